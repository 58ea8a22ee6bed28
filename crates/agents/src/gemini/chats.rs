//! Gathers a chat: a header, messages that are written again whenever they change, and operations on the context.

use std::{
    collections::HashMap,
    io,
    path::{Path, PathBuf},
};

use super::{
    messages::{is_answer, restates_context, typed_text, words_of},
    projects,
};
use crate::{
    Json, Object,
    journal::{Disk, Entry, Session, Store, raw},
};

pub const HEADER: &str = "header";
pub const MESSAGE: &str = "message";
/// An earlier message under a new id, after a compaction or in a chat that was loaded from a checkpoint.
pub const COPY: &str = "copy";
pub const OPERATION: &str = "operation";
/// How many letters of a session's id stand in its file's name.
pub const ID_IN_NAME: usize = 8;

pub fn stores(home: &Path, disk: &dyn Disk) -> Vec<Store> {
    let mut stores = Vec::new();
    for project in disk.list(&home.join("tmp")) {
        let paths = disk.list(&project.join("chats"));
        // A newer release goes on in a `.jsonl` twin, and leaves the old file.
        let is_current =
            |path: &&PathBuf| is_lines(path) || (is_whole(path) && !paths.contains(&path.with_extension("jsonl")));
        for chat in paths.iter().filter(is_current) {
            stores.push(Store::of_logs(chat.clone(), subagent_files(chat, &paths, disk)));
        }
    }
    stores
}

pub fn recognises(path: &Path, disk: &dyn Disk) -> Option<Store> {
    let start = disk.start_of(path);
    let is_chat = recall_model::text::head(&start, 200).contains("\"projectHash\"");
    is_chat.then(|| Store::of_one(path.to_owned(), Vec::new()))
}

fn is_lines(path: &Path) -> bool {
    raw::name_of(path).ends_with(".jsonl")
}

fn is_whole(path: &Path) -> bool {
    raw::name_of(path).ends_with(".json")
}

/// They are in a folder beside the chat, which is named by its id.
fn subagent_files(chat: &Path, neighbours: &[PathBuf], disk: &dyn Disk) -> Vec<PathBuf> {
    let short_id = raw::stem_of(chat).rsplit('-').next().unwrap_or_default();
    let is_own = |folder: &&PathBuf| short_id.len() == ID_IN_NAME && raw::name_of(folder).starts_with(short_id);
    neighbours.iter().filter(is_own).flat_map(|folder| disk.list_ending(folder, ".jsonl")).collect()
}

pub fn session(store: &Store, disk: &dyn Disk) -> io::Result<Session> {
    let text = disk.text(&store.path)?;
    let mut session = Session::new(raw::stem_of(&store.path));
    let whole_header;
    let records = if is_lines(&store.path) {
        session.records_in(&text)
    } else {
        let chat = raw::parsed(&text)?.object();
        whole_header = raw::without(&chat, &["messages", "lastUpdated"]);
        [vec![raw::parsed(&whole_header)?], chat.get("messages").array()].concat()
    };

    let header = records.first().copied().unwrap_or_default().object();
    session.id = header.get("sessionId").string().unwrap_or(session.id);
    session.started_at = header.get("startTime").time();
    session.path = Some(format!("tmp/{}/chats/{}.jsonl", raw::name_of(store.above(2)), raw::stem_of(&store.path)));
    projects::place(&mut session, store.above(2), &header.get("projectHash").text(), &records, disk);
    if header.get("kind").text() == "subagent" {
        session.add_subagent(&session.id.clone(), "", work_in(&records));
        return Ok(session);
    }

    // The earliest chats name no model at all.
    let may_have_copies = is_lines(&store.path) || records.iter().any(|record| has_model(&record.object()));
    let copied = add_records(&records, may_have_copies, &mut session);
    session.forked_from = copied.and_then(|prompt| chat_that_typed(&prompt, store, disk));
    for file in &store.companions {
        let text = disk.text(file)?;
        let work = work_in(&session.records_in(&text));
        session.add_subagent(raw::stem_of(file), raw::stem_of(file), work);
    }
    Ok(session)
}

/// Where a message first stood.
struct FirstCopy {
    turn: String,
    position: usize,
    kind: &'static str,
}

/// Returns a prompt that was copied here before any was typed, which tells of a fork.
fn add_records(records: &[Json<'_>], may_have_copies: bool, session: &mut Session) -> Option<String> {
    let objects: Vec<Object<'_>> = records.iter().map(|record| record.object()).collect();
    let mut first_copies: HashMap<String, FirstCopy> = HashMap::new();
    let mut copied_prompt = None;
    for (index, (record, fields)) in records.iter().zip(&objects).enumerate() {
        let mut entry = entry(*record);
        if entry.kind != MESSAGE {
            follow_operation(fields, &first_copies, session);
            session.push(entry);
            continue;
        }
        if let Some(first) = first_copies.get(&entry.key) {
            session.push_in(&first.turn, Entry { kind: first.kind, ..entry });
            continue;
        }

        let typed = typed_text(fields);
        if may_have_copies && is_copy(&objects, index) {
            entry.kind = COPY;
            copied_prompt = typed.clone().filter(|_| session.turn().is_empty()).or(copied_prompt);
        }
        let (id, kind, position) = (entry.key.clone(), entry.kind, session.position());
        if kind == MESSAGE && typed.is_some() && id.is_empty() {
            session.open_turn_by_text(&typed.unwrap_or_default(), entry);
        } else if kind == MESSAGE && typed.is_some() {
            session.open_turn(&id, entry);
        } else {
            session.push(entry);
        }
        if !id.is_empty() {
            first_copies.insert(id, FirstCopy { turn: session.turn().to_owned(), position, kind });
        }
    }
    copied_prompt
}

fn entry(record: Json<'_>) -> Entry {
    let fields = record.object();
    let kind = match (fields.has("type"), fields.has("sessionId")) {
        (true, _) => MESSAGE,
        (false, true) => HEADER,
        (false, false) => OPERATION,
    };
    Entry::new(kind, &fields.get("id").text(), fields.get("timestamp").time(), record.source())
}

/// `$patch` and `$set.messages` say what the model sees next, and not what happened. They would drop real prompts.
fn follow_operation(operation: &Object<'_>, first_copies: &HashMap<String, FirstCopy>, session: &mut Session) {
    session.name(operation.get("$set").get("summary").string().or_else(|| operation.get("summary").string()), false);
    if let Some(first_undone) = first_copies.get(operation.get("$rewindTo").text().as_ref()) {
        session.undo_from(first_undone.position);
    }
}

/// A copied answer has no model, and nor has a copied prompt's answer. Until that comes, a copy is known by its time,
/// which is that of the message before it.
fn is_copy(records: &[Object<'_>], index: usize) -> bool {
    let message = &records[index];
    if is_answer(message) {
        return !has_model(message);
    }
    if typed_text(message).is_none() {
        return false;
    }

    let keeps_context = |later: &&Object<'_>| later.kind() != "user" || !restates_context(&words_of(later));
    match records[index + 1..].iter().take_while(keeps_context).find(|later| is_answer(later)) {
        Some(answer) => !has_model(answer),
        None => {
            let previous = records[..index].iter().rfind(|earlier| earlier.has("type"));
            previous.is_some_and(|previous| previous.get("timestamp").source() == message.get("timestamp").source())
        }
    }
}

fn has_model(answer: &Object<'_>) -> bool {
    answer.get("model").string().is_some()
}

/// The earliest chat beside this one in which a person typed `prompt`.
fn chat_that_typed(prompt: &str, store: &Store, disk: &dyn Disk) -> Option<String> {
    let earlier = disk.list_ending(store.above(1), ".jsonl").into_iter().filter(|chat| *chat != store.path);
    earlier.into_iter().find_map(|chat| {
        let text = disk.text(&chat).ok()?;
        let records: Vec<Object<'_>> = text.lines().map(|line| raw::lenient(line).object()).collect();
        let is_typed_at =
            |index: usize| typed_text(&records[index]).as_deref() == Some(prompt) && !is_copy(&records, index);
        (0..records.len()).any(is_typed_at).then(|| records[0].get("sessionId").string())?
    })
}

fn work_in(records: &[Json<'_>]) -> Vec<Entry> {
    records.iter().map(|record| Entry { opens: typed_text(&record.object()).is_some(), ..entry(*record) }).collect()
}
