//! Gathers a session's records, and puts them back.

use std::{collections::BTreeMap, io, path::Path};

use serde_json::json;

use super::Kimi;
use crate::{
    Json, Revival, Revive,
    builder::content_text,
    journal::{Disk, Entry, KeptSession, Session, Store, Untold, print_of, raw},
    markup::slash_command,
    resume::words,
};

const RECORD: &str = "record";
const STATE_FILE: &str = "state.json";
const MAIN: &str = "main";

/// A store's path is that of the main agent's records. Its first companion is its state.
pub fn stores(home: &Path, disk: &dyn Disk) -> Vec<Store> {
    let workspaces =
        disk.list(&home.join("sessions")).into_iter().filter(|folder| !raw::name_of(folder).starts_with('.'));
    let mut stores = Vec::new();
    for folder in workspaces.flat_map(|workspace| disk.list(&workspace)) {
        let subagents = disk.list(&folder.join("agents")).into_iter().filter(|agent| !agent.ends_with(MAIN));
        let companions = [folder.join(STATE_FILE)].into_iter().chain(subagents.map(|agent| agent.join("wire.jsonl")));
        stores.push(Store::of_logs(folder.join(wire_of(MAIN)), companions.collect()));
    }
    stores
}

fn wire_of(agent: &str) -> String {
    format!("agents/{agent}/wire.jsonl")
}

pub fn session(store: &Store, disk: &dyn Disk) -> io::Result<Session> {
    let folder = store.above(3);
    let mut session = Session::new(raw::name_of(folder));
    session.path = Some(format!("sessions/{}/{}", raw::name_of(store.above(4)), session.id));
    let state = disk.text_if_any(&folder.join(STATE_FILE))?;
    if raw::lenient(&state).is_object() {
        add_state(raw::lenient(&state), &mut session);
    }

    let text = disk.text(&store.path)?;
    for record in session.records_in(&text) {
        let entry = entry(record);
        if session.folder.is_empty() {
            session.folder = record.get("environmentDisclosure").get("cwd").text().into_owned();
        }
        if let Some(typed) = typed_text(record) {
            let by_time = || format!("{}:{}", record.get("time").count(), print_of(&typed));
            session.open_turn(&record.get("promptId").string().unwrap_or_else(by_time), entry);
            continue;
        }
        if record.get("type").text() == "context.undo" {
            session.undo_turns(usize::try_from(record.get("count").count()).unwrap_or(0));
        }
        let event = record.get("event");
        let answered_call = event.get("toolCallId").string().filter(|_| event.get("type").text() == "tool.result");
        session.push_after_call(&answered_call.unwrap_or_default(), entry);
    }
    session.untold = session.folder.is_empty().then_some(Untold::Wholly);

    for file in store.companions.iter().skip(1) {
        let text = disk.text_if_any(file)?;
        let records = session.records_in(&text).into_iter();
        let work = records.map(|record| Entry { opens: record.get("type").text() == "turn.prompt", ..entry(record) });
        let id = file.parent().map(raw::name_of).unwrap_or_default();
        session.add_subagent(id, &raw::quoted(id), work.collect());
    }
    Ok(session)
}

fn add_state(state: Json<'_>, session: &mut Session) {
    session.folder = state.get("cwd").string().or_else(|| state.get("workDir").string()).unwrap_or_default();
    session.started_at = state.get("createdAt").time();
    session.forked_from = state.get("forkedFrom").string();
    let is_chosen = state.get("isCustomTitle").is_true() || state.get("titleKind").text() == "custom";
    session.name(state.get("title").string(), is_chosen);
    session.describe(state.source());
}

fn entry(record: Json<'_>) -> Entry {
    Entry::new(RECORD, "", record.get("time").time(), record.source())
}

/// `None` unless the record is a prompt that a person gave.
pub fn typed_text(record: Json<'_>) -> Option<String> {
    if !matches!(record.get("type").text().as_ref(), "turn.prompt" | "turn.steer") {
        return None;
    }
    let origin = record.get("origin").object();
    match origin.get("kind").text().as_ref() {
        "user" => Some(content_text(record.get("input"))),
        "skill_activation" if origin.get("trigger").text() == "user-slash" => {
            Some(slash_command(&format!("skill:{}", origin.get("skillName").text()), &origin.get("skillArgs").text()))
        }
        _ => None,
    }
}

impl Revive for Kimi {
    fn command(&self, session: &KeptSession<'_>) -> Option<Vec<String>> {
        Some(words(&["kimi", "-S", session.id]))
    }

    fn revival(&self, session: &KeptSession<'_>, _cwd: &str) -> Option<Revival> {
        let folder = session.path.as_ref()?;
        let mut files: BTreeMap<String, String> = BTreeMap::new();
        for line in &session.lines {
            let agent = if line.subagent.is_empty() { MAIN } else { &line.subagent };
            files.entry(format!("{folder}/{}", wire_of(agent))).or_default().extend([line.record.source(), "\n"]);
        }

        // Its own record goes when any turn is forgotten.
        let last_time = session.lines.iter().filter_map(|line| line.record.get("time").time()).max();
        let least = json!({
            "id": session.id, "version": 2, "cwd": session.folder, "createdAt": last_time, "updatedAt": last_time,
            "agents": { MAIN: { "type": MAIN } },
        });
        let state = session.about.map_or_else(|| least.to_string(), |about| about.source().to_owned());
        files.insert(format!("{folder}/{STATE_FILE}"), state);
        Some(Revival::Files(files))
    }

    fn needs_own_folder(&self) -> bool {
        true
    }
}
