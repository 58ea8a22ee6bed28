//! Gathers threads. Zed cannot save while its database is being read, so each query is short.

use std::io::{self, Read};

use crate::{
    Json,
    journal::{Database, Disk, Entry, Family, Keeper, Member, Row, Session, Store, families, raw},
};

pub const MESSAGE: &str = "message";
/// The model and the tokens of a turn's last request, which the thread keeps apart from its messages.
pub const USAGE: &str = "usage";
const MAX_THREAD_BYTES: u64 = 1_000_000_000;

/// A row can change while its time stands still.
const THREADS: &str = "SELECT id, concat_ws(' ', rowid, updated_at, summary, octet_length(data)) AS stamp FROM threads";
/// Older releases have no such column.
const PARENTS: &str = "SELECT id, parent_id FROM threads WHERE parent_id IS NOT NULL";
const THREAD: &str = "SELECT * FROM threads WHERE id = ?";

pub fn gather(store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
    let mut database = disk.database(&store.path)?;
    let threads = database.rows(THREADS, &[])?;
    let subagents = database.rows(PARENTS, &[]).unwrap_or_default();
    let member = |thread: &Row| {
        let as_subagent = subagents.iter().find(|subagent| subagent.bytes("id") == thread.bytes("id"));
        let parent = as_subagent.map(|subagent| subagent.text("parent_id")).unwrap_or_default();
        Member { id: thread.text("id"), parent, stamp: thread.text("stamp") }
    };

    let members: Vec<Member> = threads.iter().map(member).collect();
    for family in families(&members) {
        if keeper.wants(&family.head.id, &family.stamp()) {
            keeper.offer(&family.head.id, session(&family, database.as_mut()))?;
        }
    }
    Ok(())
}

fn session(family: &Family<'_>, database: &mut dyn Database) -> io::Result<Session> {
    let mut session = Session::new(&family.head.id);
    let row = database.rows(THREAD, &[&session.id])?.pop().unwrap_or_default();
    let text = content_of(&row)?;
    let thread = raw::parsed(&text)?;
    describe(&row, thread, &mut session);
    if family.is_orphaned() {
        session.add_subagent(&family.head.id, "", work_in(thread));
    } else {
        add_messages(thread, &mut session);
    }

    for Member { id, .. } in &family.subagents {
        let text = content_of(&database.rows(THREAD, &[id])?.pop().unwrap_or_default())?;
        session.add_subagent(id, id, work_in(raw::parsed(&text)?));
    }
    Ok(session)
}

fn content_of(row: &Row) -> io::Result<String> {
    match row.text("data_type").as_str() {
        "json" => Ok(row.text("data")),
        "zstd" => {
            let mut text = String::new();
            zstd::Decoder::new(row.bytes("data"))?.take(MAX_THREAD_BYTES).read_to_string(&mut text)?;
            Ok(text)
        }
        other => Err(io::Error::other(format!("its data is of the unknown type `{other}`"))),
    }
}

fn describe(row: &Row, thread: Json<'_>, session: &mut Session) {
    let snapshot = thread.get("initial_project_snapshot");
    let worktrees = snapshot.get("worktree_snapshots").array();
    let mut folders: Vec<String> = row.text("folder_paths").lines().map(str::to_owned).collect();
    folders.extend(worktrees.iter().filter_map(|worktree| worktree.get("worktree_path").string()));
    session.folder = folders.first().cloned().unwrap_or_default();
    session.other_folders = folders;

    let git = worktrees.first().copied().unwrap_or_default().get("git_state");
    session.branch = git.get("current_branch").string();
    session.remote = git.get("remote_url").string();
    session.started_at = row.time("created_at").or(snapshot.get("timestamp").time());
    session.updated_at = row.time("updated_at");
    session.name(Some(row.text("summary")), false);
}

fn add_messages(thread: Json<'_>, session: &mut Session) {
    let messages = thread.get("messages").array();
    for (position, message) in messages.iter().enumerate() {
        let Some(typed) = typed_text(*message) else {
            let is_last = position + 1 == messages.len();
            session.push(Entry { is_streaming: is_last && awaits_result(*message), ..entry(*message) });
            continue;
        };
        // Zed gives an older thread's prompts new ids when it opens that.
        session.open_turn_by_text(&typed, entry(*message));
        let tokens = thread.get("request_token_usage").get(&message.get("User").get("id").text());
        let model = thread.get("model").get("model");
        let usage = raw::object([("model", model.source()), ("tokens", tokens.source())]);
        session.push(Entry::new(USAGE, USAGE, None, &usage));
    }
}

fn entry(message: Json<'_>) -> Entry {
    Entry::new(MESSAGE, "", None, message.source())
}

fn work_in(thread: Json<'_>) -> Vec<Entry> {
    thread.get("messages").array().into_iter().map(entry).collect()
}

fn awaits_result(message: Json<'_>) -> bool {
    let answer = message.get("Agent");
    let calls = answer.get("content").array().into_iter().filter(|part| part.get("ToolUse").is_present());
    calls.count() > answer.get("tool_results").object().entries().count()
}

/// `None` unless a person sent the message. A mention is attached, and not typed.
pub fn typed_text(message: Json<'_>) -> Option<String> {
    if message.get("User").is_present() {
        return Some(
            message.get("User").get("content").array().into_iter().map(|part| part.get("Text").text()).collect(),
        );
    }
    // Before version 0.3.
    let is_sent = message.get("role").text() == "user" && !message.get("is_hidden").is_true();
    let segments = message.get("segments").array().into_iter().map(|segment| segment.get("text").text());
    let typed: String = segments.chain([message.get("text").text()]).collect();
    (is_sent && !typed.is_empty()).then_some(typed)
}
