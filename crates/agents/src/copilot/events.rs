//! Gathers a session's events, and puts them back. Its subagents write into the same file.

use std::{
    collections::{BTreeMap, HashMap},
    io,
    path::Path,
};

use yaml_rust2::YamlLoader;

use super::Copilot;
use crate::{
    Object, Revival, Revive,
    journal::{Disk, Entry, KeptSession, Session, Store, raw},
    resume::words,
};

pub const EVENT: &str = "event";
/// The end of a run of an older release, which is the only record of that run's tokens.
pub const TOTALS: &str = "totals";
/// The same, in a run whose answers have told their own output.
pub const INPUT_TOTALS: &str = "input_totals";
const EVENTS_FILE: &str = "events.jsonl";
const SNAPSHOT: &str = "accountingSnapshot";
const WORKSPACE_FILE: &str = "workspace.yaml";

pub fn stores(home: &Path, disk: &dyn Disk) -> Vec<Store> {
    let mut stores = Vec::new();
    for path in disk.list(&home.join("session-state")) {
        if raw::name_of(&path).ends_with(".jsonl") {
            stores.push(Store::of_logs(path, Vec::new()));
        } else {
            stores.push(Store::of_logs(path.join(EVENTS_FILE), vec![path.join(WORKSPACE_FILE)]));
        }
    }
    stores
}

pub fn recognises(path: &Path, disk: &dyn Disk) -> Option<Store> {
    let start = disk.start_of(path);
    let is_session = raw::lenient(start.lines().next()?).get("type").text() == "session.start";
    is_session.then(|| Store::of_one(path.to_owned(), vec![path.with_file_name(WORKSPACE_FILE)]))
}

pub fn session(store: &Store, disk: &dyn Disk) -> io::Result<Session> {
    let name = if store.name() == EVENTS_FILE { raw::name_of(store.above(1)) } else { raw::stem_of(&store.path) };
    let mut session = Session::new(name);
    let text = disk.text(&store.path)?;
    let mut shutdown_kind = TOTALS;
    // By subagent, the turn that started it.
    let mut callers: HashMap<String, String> = HashMap::new();
    for event in session.records_in(&text) {
        let fields = event.object();
        note_context(&fields, &mut session);
        let data = fields.get("data");
        match fields.kind().as_ref() {
            "session.usage_record" => shutdown_kind = EVENT,
            // Its totals include those of the runs before it.
            "session.shutdown" if shutdown_kind != TOTALS && data.get(SNAPSHOT).is_present() => shutdown_kind = EVENT,
            "assistant.message" if shutdown_kind == TOTALS && data.get("outputTokens").is_present() => {
                shutdown_kind = INPUT_TOTALS;
            }
            _ => {}
        }

        let kind = if fields.kind() == "session.shutdown" { shutdown_kind } else { EVENT };
        let id = fields.get("id").text();
        let entry = Entry::new(kind, &id, fields.get("timestamp").time(), event.source());
        if let Some(subagent) = subagent_of(&fields) {
            let turn = callers.entry(subagent.clone()).or_insert_with(|| session.turn().to_owned());
            session.push_in(turn, Entry { subagent: Some(subagent), ..entry });
        } else if is_prompt(&fields) && !id.is_empty() {
            session.open_turn(&id, entry);
        } else {
            session.push_after_call(&data.get("toolCallId").text(), entry);
        }
    }

    for file in &store.companions {
        add_workspace(&disk.text_if_any(file)?, &mut session);
    }
    Ok(session)
}

fn note_context(event: &Object<'_>, session: &mut Session) {
    let data = event.get("data");
    match event.kind().as_ref() {
        "session.start" => {
            session.id = data.get("sessionId").string().unwrap_or_else(|| session.id.clone());
            // A fork keeps the time of its parent's first event, and tells its own here.
            session.started_at = data.get("startTime").time();
            session.branch = data.get("context").get("branch").string();
            session.move_to(data.get("context").get("cwd").string());
        }
        "session.resume" => session.move_to(data.get("context").get("cwd").string()),
        "session.context_changed" => session.move_to(data.get("cwd").string()),
        "session.info" if data.get("infoType").text() == "fork" => {
            session.forked_from = parent_in(&data.get("message").text()).or(session.forked_from.take());
        }
        _ => {}
    }
}

/// From `Forked from "Title" (ID) as "Title (fork)".`
fn parent_in(message: &str) -> Option<String> {
    let is_id = |word: &&str| word.len() == 36 && word.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    message.strip_prefix("Forked from")?.split(['(', ')', ' ', '.']).find(is_id).map(str::to_owned)
}

/// Older releases name only the call that started it.
fn subagent_of(event: &Object<'_>) -> Option<String> {
    event.get("agentId").string().or_else(|| event.get("data").get("parentToolCallId").string())
}

fn is_prompt(event: &Object<'_>) -> bool {
    let data = event.get("data");
    event.kind() == "user.message" && !data.get("source").is_present() && !data.get("isAutopilotContinuation").is_true()
}

fn add_workspace(text: &str, session: &mut Session) {
    let documents = YamlLoader::load_from_str(text).unwrap_or_default();
    let Some(workspace) = documents.first() else { return };
    let title = workspace["name"].as_str().or(workspace["summary"].as_str());
    session.name(title.map(str::to_owned), workspace["user_named"].as_bool() == Some(true));
    session.has_loose_title = true;
    if session.folder.is_empty() {
        session.folder = workspace["cwd"].as_str().unwrap_or_default().to_owned();
    }
    session.describe(&raw::text_record(text));
}

impl Revive for Copilot {
    fn command(&self, session: &KeptSession<'_>) -> Option<Vec<String>> {
        Some(words(&["copilot", &format!("--resume={}", session.id)]))
    }

    fn revival(&self, session: &KeptSession<'_>, cwd: &str) -> Option<Revival> {
        let folder = format!("session-state/{}", session.id);
        let mut files = BTreeMap::from([(format!("{folder}/{EVENTS_FILE}"), session.json_lines(|_| true))]);
        // It holds the title, and would send Copilot CLI back to the old folder.
        if let Some(about) = session.about.filter(|_| cwd == session.folder) {
            files.insert(format!("{folder}/{WORKSPACE_FILE}"), about.get("text").text().into_owned());
        }
        Some(Revival::Files(files))
    }
}
