//! `tasks/<id>/`, as Cline, Roo Code and the old Kilo Code write it: what was shown, and what the model was told.

use std::{
    io,
    path::{Path, PathBuf},
};

use recall_model::Millis;

pub use super::task_reader::{reader, shell_output};
use crate::{
    Json, Object,
    journal::{Disk, Entry, Keeper, Line, Session, Store, Untold, raw},
    toolbox::Toolbox,
};

/// The source of prompts and prose.
pub const SHOWN: &str = "shown";
/// The source of tools' results.
pub const TOLD: &str = "told";
pub const SHOWN_FILE: &str = "ui_messages.json";
pub const SHELL: &str = "execute_command";
/// The second is its old name.
const TOLD_FILES: [&str; 2] = ["api_conversation_history.json", "claude_messages.json"];
const ITEM_FILE: &str = "history_item.json";
/// Older releases keep their list of tasks here. The key is the extension's folder, in another case.
const EXTENSION_STATE: &str = "SELECT value FROM ItemTable WHERE key = ? COLLATE NOCASE";
/// How the model is told what a person typed after the first prompt.
const PROMPT_TAGS: [&str; 3] = ["<user_message>", "<feedback>", "<answer>"];

/// By the names under which they are shown.
pub const TOOLS: Toolbox = Toolbox {
    shells: &[SHELL],
    reads: &["readFile"],
    writes: &["newFileCreated"],
    replacements: &[],
    patches: &["editedExistingFile", "appliedDiff", "insertContent", "searchAndReplace"],
    subagents: &["newTask"],
    task_field: &["content"],
};

pub fn stores(home: &Path, disk: &dyn Disk) -> Vec<Store> {
    let store =
        |task: &Path| Store::of_one(task.join(SHOWN_FILE), vec![task.join(TOLD_FILES[0]), task.join(ITEM_FILE)]);
    disk.list(&home.join("tasks")).iter().map(|task| store(task)).collect()
}

pub fn side_files(store: &Store) -> Vec<PathBuf> {
    [lists_of(store.above(1)), vec![store.path.with_file_name(TOLD_FILES[1])]].concat()
}

fn lists_of(task: &Path) -> Vec<PathBuf> {
    let tasks = task.parent().unwrap_or(task);
    vec![tasks.join("_index.json"), tasks.with_file_name("state").join("taskHistory.json")]
}

pub fn is_of_task(turn: &[&Line<'_>]) -> bool {
    turn.iter().any(|line| line.kind == SHOWN || line.kind == TOLD)
}

/// The files of one task.
struct Task {
    id: String,
    shown: String,
    told: String,
    item: String,
}

impl Task {
    fn read(folder: &Path, disk: &dyn Disk) -> io::Result<Self> {
        let mut told = disk.text_if_any(&folder.join(TOLD_FILES[0]))?;
        if told.is_empty() {
            told = disk.text_if_any(&folder.join(TOLD_FILES[1]))?;
        }
        let shown = disk.text_if_any(&folder.join(SHOWN_FILE))?;
        Ok(Self { id: raw::name_of(folder).to_owned(), shown, told, item: item_of(folder, disk)? })
    }

    fn children(&self) -> Vec<String> {
        raw::lenient(&self.item).get("childIds").array().into_iter().filter_map(Json::string).collect()
    }

    fn entries(&self) -> io::Result<(Vec<Entry>, Vec<Entry>)> {
        let records = |text: &'_ str, entry: fn(Json<'_>) -> Entry| -> io::Result<Vec<Entry>> {
            if text.trim().is_empty() {
                Ok(Vec::new())
            } else {
                Ok(raw::parsed(text)?.array().into_iter().map(entry).collect())
            }
        };
        let mut shown = records(&self.shown, shown_entry)?;
        // In Roo Code, only its place tells the first prompt from a reply.
        if let Some(first) = shown.first_mut() {
            first.opens = true;
        }
        Ok((shown, records(&self.told, told_entry)?))
    }

    fn as_work(&self) -> io::Result<Vec<Entry>> {
        let (shown, told) = self.entries()?;
        Ok(shown.into_iter().chain(told).map(|entry| Entry { opens: false, ..entry }).collect())
    }
}

/// A task's entry in the list of tasks, wherever that is kept. Empty if it has none.
fn item_of(task: &Path, disk: &dyn Disk) -> io::Result<String> {
    let own = disk.start_of(&task.join(ITEM_FILE));
    if !own.is_empty() {
        return Ok(own);
    }
    let item_in = |items: Json<'_>| {
        let item = items.array().into_iter().find(|item| item.get("id").text() == raw::name_of(task));
        item.map(|item| item.source().to_owned())
    };

    for list in lists_of(task) {
        let text = disk.text_if_any(&list)?;
        let listed = raw::lenient(&text);
        if let Some(item) = item_in(listed).or_else(|| item_in(listed.get("entries"))) {
            return Ok(item);
        }
    }

    let Some(extension) = task.ancestors().nth(2) else { return Ok(String::new()) };
    let editors_database = extension.with_file_name("state.vscdb");
    if !disk.exists(&editors_database) {
        return Ok(String::new());
    }
    let state = disk.database(&editors_database)?.value(EXTENSION_STATE, raw::name_of(extension))?;
    Ok(item_in(raw::lenient(&state).get("taskHistory")).unwrap_or_default())
}

pub fn gather(store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
    let task = Task::read(store.above(1), disk)?;
    let item = raw::lenient(&task.item);
    let sibling = |id: &str| Task::read(&store.above(2).join(recall_model::text::file_name(id)), disk);

    let mut session = Session::new(&task.id);
    let named_folder = item.get("workspace").string().or_else(|| item.get("cwdOnTaskInitialization").string());
    session.folder = named_folder.or_else(|| folder_in_environment(&task.told)).unwrap_or_default();
    session.untold = session.folder.is_empty().then_some(Untold::Wholly);
    match item.get("parentTaskId").string() {
        // It is gathered with the task that opened it.
        Some(parent) if sibling(&parent)?.children().contains(&task.id) => return Ok(()),
        Some(_) => session.add_subagent(&task.id, &task.id, task.as_work()?),
        None => add_messages(&task, &mut session)?,
    }

    let mut seen = vec![task.id.clone()];
    let mut waiting = task.children();
    while let Some(id) = waiting.pop() {
        if !seen.contains(&id) {
            let child = sibling(&id)?;
            session.add_subagent(&id, &id, child.as_work()?);
            waiting.extend(child.children());
            seen.push(id);
        }
    }
    keeper.keep(session)
}

fn add_messages(task: &Task, session: &mut Session) -> io::Result<()> {
    let (shown, told) = task.entries()?;
    let mut turns = Vec::new();
    for entry in shown {
        if entry.opens {
            session.open_turn(&format!("{}:{}", task.id, entry.key), entry);
            turns.push(session.turn().to_owned());
        } else {
            session.push(entry);
        }
    }

    let Some(first_turn) = turns.first() else { return Ok(()) };
    let mut prompts_told = 0;
    for (position, entry) in told.into_iter().enumerate() {
        // Older releases give these no times.
        prompts_told += usize::from(position > 0 && tells_prompt(raw::lenient(&entry.record)));
        let turn = match entry.at {
            Some(at) => session.turn_at(at),
            None => turns[prompts_told.min(turns.len() - 1)].clone(),
        };
        session.push_in(if turn.is_empty() { first_turn } else { &turn }, entry);
    }
    Ok(())
}

/// Whether a message to the model holds what a person typed.
pub fn tells_prompt(message: Json<'_>) -> bool {
    message.get("role").text() == "user" && PROMPT_TAGS.iter().any(|tag| message.source().contains(tag))
}

/// What a shown message is: `text`, `tool`, `command` and so on.
pub fn subject_of(message: &Object<'_>) -> String {
    message.get("say").string().or_else(|| message.get("ask").string()).unwrap_or_default()
}

fn shown_entry(message: Json<'_>) -> Entry {
    let fields = message.object();
    let subject = subject_of(&fields);
    let at: Option<Millis> = fields.get("ts").time();
    let mut record = message.source().to_owned();
    if subject == "api_req_started" {
        // Its copy of the request is what the model was told, which is kept once.
        let text = fields.get("text").text();
        record = raw::with_texts(&fields, &[("text", &raw::without(&raw::lenient(&text).object(), &["request"]))]);
    }
    Entry {
        opens: subject == "user_feedback",
        is_streaming: fields.get("partial").is_true(),
        ..Entry::new(SHOWN, &at.unwrap_or_default().to_string(), at, &record)
    }
}

fn told_entry(message: Json<'_>) -> Entry {
    let at = message.get("ts").time();
    Entry::new(TOLD, &at.map(|at| format!("told:{at}")).unwrap_or_default(), at, message.source())
}

/// From the first message's line `# Current Workspace Directory (/home/kim/shop) Files`.
fn folder_in_environment(told: &str) -> Option<String> {
    let first = raw::lenient(told).array().into_iter().next()?;
    let text = crate::builder::content_text(first.get("content"));
    let is_heading = |line: &&str| {
        line.starts_with("# Current Workspace Directory (") || line.starts_with("# Current Working Directory (")
    };
    let (_, from_folder) = text.lines().rfind(is_heading)?.split_once('(')?;
    Some(from_folder.rsplit_once(") Files")?.0.to_owned())
}
