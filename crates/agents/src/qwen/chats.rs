//! Gathers a chat with its subagents, and puts one back.

use std::{
    collections::{BTreeMap, HashMap},
    io,
    path::Path,
};

use recall_model::text::dashed;

use super::Qwen;
use crate::{
    Json, Object, Revival, Revive,
    journal::{Disk, Entry, KeptSession, Session, Store, raw},
    resume::words,
};

pub const RECORD: &str = "record";

pub fn stores(home: &Path, disk: &dyn Disk) -> Vec<Store> {
    let mut stores = Vec::new();
    for project in disk.list(&home.join("projects")) {
        let chats = ["chats", "chats/archive"].map(|folder| disk.list_ending(&project.join(folder), ".jsonl"));
        for chat in chats.concat() {
            let subagents = disk.list_ending(&project.join("subagents").join(raw::stem_of(&chat)), ".jsonl");
            stores.push(Store::of_logs(chat, subagents));
        }
    }
    stores
}

/// Its records are Claude Code's on the outside, and hold parts.
pub fn recognises(path: &Path, disk: &dyn Disk) -> Option<Store> {
    let start = disk.start_of(path);
    let mut messages = start.lines().map(raw::lenient).filter(|record| record.get("message").is_present());
    let first = messages.next()?;
    let is_chat = first.get("uuid").is_present() && first.get("message").get("parts").is_array();
    is_chat.then(|| Store::of_one(path.to_owned(), Vec::new()))
}

pub fn session(store: &Store, disk: &dyn Disk) -> io::Result<Session> {
    let mut session = Session::new(raw::stem_of(&store.path));
    let text = disk.text(&store.path)?;
    // By a record's id, the position of what follows it.
    let mut ends: HashMap<String, usize> = HashMap::new();
    for record in session.records_in(&text) {
        let fields = record.object();
        note_context(&fields, &mut session);
        if fields.get("subtype").text() == "rewind" {
            // It follows the same record as the prompt that it undoes.
            let parent = fields.get("parentUuid").string();
            let first_undone = parent.map_or(Some(0), |parent| ends.get(&parent).copied());
            session.undo_from(first_undone.unwrap_or(usize::MAX));
        }

        let entry = entry(record);
        let id = entry.key.clone();
        if is_prompt(&fields) {
            session.open_turn(&id, entry);
        } else {
            let parts = fields.get("message").get("parts").array();
            let call_id = parts.into_iter().find_map(|part| part.get("functionResponse").get("id").string());
            session.push_after_call(&call_id.unwrap_or_default(), entry);
        }
        ends.insert(id, session.position());
    }

    for file in &store.companions {
        let text = disk.text(file)?;
        let records = session.records_in(&text).into_iter();
        let work = records.map(|record| Entry { opens: record.get("type").text() == "user", ..entry(record) });
        // Its id ends in that of the call that started it.
        let id = raw::stem_of(file).trim_start_matches("agent-");
        session.add_subagent(id, id.rsplit('-').next().unwrap_or(id), work.collect());
    }
    Ok(session)
}

fn note_context(record: &Object<'_>, session: &mut Session) {
    session.move_to(record.get("cwd").string());
    session.branch = session.branch.take().or_else(|| record.get("gitBranch").string());
    session.forked_from = record.get("forkedFrom").get("sessionId").string().or(session.forked_from.take());
    let payload = record.get("systemPayload");
    session.name(payload.get("customTitle").string(), payload.get("titleSource").text() != "auto");
}

fn entry(record: Json<'_>) -> Entry {
    let entry = Entry::new(RECORD, &record.get("uuid").text(), record.get("timestamp").time(), record.source());
    Entry { folder: record.get("cwd").string(), ..entry }
}

fn is_prompt(record: &Object<'_>) -> bool {
    record.kind() == "user"
        && record.get("uuid").is_present()
        && !record.get("isSidechain").is_true()
        && matches!(record.get("subtype").text().as_ref(), "" | "mid_turn_user_message")
        && matches!(record.get("provenance").text().as_ref(), "" | "real_user")
}

impl Revive for Qwen {
    fn command(&self, session: &KeptSession<'_>) -> Option<Vec<String>> {
        session.has(RECORD).then(|| words(&["qwen", "--resume", session.id]))
    }

    fn revival(&self, session: &KeptSession<'_>, _cwd: &str) -> Option<Revival> {
        let is_on_windows = !session.folder.starts_with('/');
        let folder = if is_on_windows { dashed(&session.folder).to_lowercase() } else { dashed(&session.folder) };
        let path = format!("projects/{folder}/chats/{}.jsonl", session.id);
        Some(Revival::Files(BTreeMap::from([(path, chained(session))])))
    }

    fn needs_own_folder(&self) -> bool {
        true
    }
}

/// Qwen Code follows each record to its parent, so one whose parent was forgotten gets the record before it.
fn chained(session: &KeptSession<'_>) -> String {
    let mut chat = String::new();
    let mut ids: Vec<String> = Vec::new();
    for record in session.lines.iter().filter(|line| line.subagent.is_empty()).map(|line| line.record) {
        let has_lost_parent =
            record.get("parentUuid").string().is_some_and(|parent| !ids.iter().rev().any(|id| *id == parent));
        match ids.last() {
            Some(previous) if has_lost_parent => {
                chat.push_str(&raw::with_texts(&record.object(), &[("parentUuid", previous)]))
            }
            _ => chat.push_str(record.source()),
        }
        chat.push('\n');
        ids.push(record.get("uuid").text().into_owned());
    }
    chat
}
