//! Gathers sessions from a `.jsonl` log, from an older `.json`, or from the workspace's database before that.

use std::{
    io,
    path::{Path, PathBuf},
};

use super::mutations;
use crate::{
    Json, copilot,
    editors::{self, ITEM},
    journal::{Disk, Entry, Holds, Keeper, Session, Store, raw},
};

/// A request is kept as two records, so that its prompt need not wait for its reply.
pub const REQUEST: &str = "request";
pub const REPLY: &str = "reply";
pub const EXTENSION_FOLDER: &str = "GitHub.copilot-chat";
const SESSIONS_FOLDER: &str = "chatSessions";
/// The fields of a request that are set when it is sent.
const SENT_FIELDS: &[&str] =
    &["requestId", "timestamp", "message", "variableData", "agent", "modelId", "isSystemInitiated", "confirmation"];
/// The rest of a session is its unsent draft, its queue and the account's name.
const KEPT_OF_SESSION: &[&str] = &["version", "sessionId", "creationDate", "customTitle", "initialLocation"];

pub fn stores(user: &Path, disk: &dyn Disk) -> Vec<Store> {
    let mut stores = session_files(&user.join("globalStorage/emptyWindowChatSessions"), disk);
    for workspace in disk.list(&user.join("workspaceStorage")) {
        let own = session_files(&workspace.join(SESSIONS_FOLDER), disk);
        // On a remote server, the extension's transcript may be the only copy.
        let mut transcripts = session_files(&workspace.join(EXTENSION_FOLDER).join("transcripts"), disk);
        transcripts.retain(|transcript| own.iter().all(|file| file.path.file_stem() != transcript.path.file_stem()));
        stores.extend(own.into_iter().chain(transcripts));
        stores.extend(Store::database(workspace.join("state.vscdb"), disk));
    }
    stores
}

/// Of a session that has both, the log counts.
fn session_files(folder: &Path, disk: &dyn Disk) -> Vec<Store> {
    let paths = disk.list(folder);
    let is_current = |path: &&PathBuf| match path.extension().and_then(|extension| extension.to_str()) {
        Some("jsonl") => true,
        Some("json") => !paths.contains(&path.with_extension("jsonl")),
        _ => false,
    };
    paths.iter().filter(is_current).map(|path| Store::of_one(path.clone(), Vec::new())).collect()
}

pub fn recognises(path: &Path, disk: &dyn Disk) -> Option<Store> {
    let start = disk.start_of(path);
    let is_session = recall_model::text::head(&start, 2000).contains("\"responderUsername\"");
    is_session.then(|| Store::of_one(path.to_owned(), Vec::new()))
}

pub fn gather(store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
    if store.holds == Holds::Many {
        return gather_earliest(store, disk, keeper);
    }
    if store.above(2).ends_with(EXTENSION_FOLDER) {
        let mut session = copilot::events::session(store, disk)?;
        session.is_abridged = true;
        session.is_provisional = true;
        editors::place_in_workspace(&mut session, store.above(3), disk);
        return if keeper.has_from_elsewhere(&session.id) { Ok(()) } else { keeper.keep(session) };
    }

    let mut session = Session::new(raw::stem_of(&store.path));
    let mut text = disk.text(&store.path)?;
    if store.name().ends_with(".jsonl") {
        text = mutations::replay(&session.records_in(&text));
    }
    if !text.trim().is_empty() {
        add_state(raw::parsed(&text)?, &mut session);
    }
    editors::place_in_workspace(&mut session, store.above(2), disk);
    keeper.keep(session)
}

fn gather_earliest(store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
    let listed = disk.database(&store.path)?.value(ITEM, "interactive.sessions")?;
    for state in raw::lenient(&listed).array() {
        let mut session = Session::new(state.get("sessionId").text());
        let files = ["json", "jsonl"]
            .map(|ending| store.above(1).join(SESSIONS_FOLDER).join(&session.id).with_extension(ending));
        let has_moved_to_file = files.iter().any(|file| disk.exists(file));
        if !has_moved_to_file && keeper.wants(&session.id, state.source()) {
            add_state(state, &mut session);
            editors::place_in_workspace(&mut session, store.above(1), disk);
            keeper.keep(session)?;
        }
    }
    Ok(())
}

fn add_state(state: Json<'_>, session: &mut Session) {
    session.id = state.get("sessionId").string().unwrap_or_else(|| session.id.clone());
    session.started_at = state.get("creationDate").time();
    session.name(state.get("customTitle").string(), false);
    session.describe(&raw::only(&state.object(), KEPT_OF_SESSION));

    let requests = state.get("requests").objects();
    for (position, request) in requests.iter().enumerate() {
        let id = request.get("requestId").text();
        let sent = Entry::new(REQUEST, &id, request.get("timestamp").time(), &raw::only(request, SENT_FIELDS));
        if request.get("isSystemInitiated").is_true() || request.get("confirmation").is_present() {
            session.push(sent);
        } else if id.is_empty() {
            session.open_turn_by_text(&typed_text(request.get("message")), sent);
        } else {
            session.open_turn(&id, sent);
        }

        let has_ended = request.get("result").is_present() || request.get("isCanceled").is_true();
        let ended_at = request.get("modelState").get("completedAt").time();
        let reply = Entry::new(REPLY, "", ended_at, &raw::without(request, SENT_FIELDS));
        session.push(Entry { is_streaming: !has_ended && position + 1 == requests.len(), ..reply });
    }
}

/// The oldest sessions have the text alone.
pub fn typed_text(message: Json<'_>) -> String {
    message.string().or_else(|| message.get("text").string()).unwrap_or_default()
}
