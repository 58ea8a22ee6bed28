//! `sessions/<id>/`: the session's own record, and a file of messages for each of its agents.

use std::{io, path::Path};

use recall_model::{SegmentKind, Tokens, notice};
use serde_json::json;

use crate::{
    Json, Object, blocks,
    builder::{Builder, content_text},
    input_text,
    journal::{Disk, Entry, Line, Session, Store, Untold, Use, raw},
    markup::{Element, after_elements},
};

pub const MESSAGE: &str = "message";
pub const SHELL: &str = "run_commands";
const MESSAGES_ENDING: &str = ".messages.json";

pub fn stores(sessions: &Path, disk: &dyn Disk) -> Vec<Store> {
    let mut stores = Vec::new();
    for folder in disk.list(sessions) {
        let own = folder.join(format!("{}{MESSAGES_ENDING}", raw::name_of(&folder)));
        if !disk.exists(&own) {
            continue;
        }
        let mut others = disk.list_ending(&folder, ".json");
        others.retain(|file| *file != own);
        stores.push(Store::of_one(own, others));
    }
    stores
}

pub fn session(store: &Store, disk: &dyn Disk) -> io::Result<Session> {
    let mut session = Session::new(raw::name_of(store.above(1)));
    let described = disk.text_if_any(&store.path.with_file_name(format!("{}.json", session.id)))?;
    add_description(raw::lenient(&described), &mut session);

    let text = disk.text(&store.path)?;
    let file = raw::parsed(&text)?;
    let messages = file.get("messages").array();
    // A compaction may take the place of earlier messages.
    session.is_partial = messages.iter().any(|message| is_summary(*message));
    if matches!(file.get("agent").text().as_ref(), "" | "lead") {
        add_messages(&messages, &mut session);
    } else {
        session.add_subagent(&session.id.clone(), "", messages.into_iter().map(entry).collect());
    }

    for file in &store.companions {
        let Some(id) = raw::name_of(file).strip_suffix(MESSAGES_ENDING) else { continue };
        let text = disk.text(file)?;
        session.add_subagent(id, id, raw::parsed(&text)?.get("messages").array().into_iter().map(entry).collect());
    }
    Ok(session)
}

fn add_description(described: Json<'_>, session: &mut Session) {
    session.folder = described.get("cwd").text().into_owned();
    session.untold = session.folder.is_empty().then_some(Untold::Wholly);
    session.started_at = described.get("started_at").time();
    session.branch = described.get("metadata").get("git").get("branch").string();
    session.name(described.get("metadata").get("title").string(), false);
    session.describe(&raw::only(
        &described.object(),
        &["version", "session_id", "source", "provider", "model", "started_at"],
    ));
}

fn add_messages(messages: &[Json<'_>], session: &mut Session) {
    for message in messages {
        let entry = entry(*message);
        match typed_text(*message) {
            Some(text) if entry.key.is_empty() => session.open_turn_by_text(&text, entry),
            Some(_) => session.open_turn(&format!("{}:{}", entry.key, entry.at.unwrap_or_default()), entry),
            None => session.push(entry),
        }
    }
}

fn entry(message: Json<'_>) -> Entry {
    Entry::new(MESSAGE, &message.get("id").text(), message.get("ts").time(), message.source())
}

fn is_summary(message: Json<'_>) -> bool {
    message.get("metadata").get("kind").text().contains("compaction")
}

/// `None` unless a person sent the message.
fn typed_text(message: Json<'_>) -> Option<String> {
    let is_clients = message.get("metadata").get("displayRole").is_present() || is_summary(message);
    if message.get("role").text() != "user" || is_clients {
        return None;
    }
    let blocks = message.get("content").objects();
    let sent = content_text(message.get("content"));
    let words = after_elements(&sent, |tag| tag == "mode_notice");
    let typed = match Element::leading(words) {
        Some(wrapper) if wrapper.tag == "user_input" => {
            after_elements(wrapper.up_to_last_closing(), |tag| tag == "mode_notice").to_owned()
        }
        Some(wrapper) if wrapper.tag == "user_command" => {
            let name = wrapper.attribute("slash").unwrap_or_default().trim_start_matches('/');
            crate::markup::slash_command(name, wrapper.inside)
        }
        _ if words.starts_with("[SYSTEM]") || blocks.iter().any(|block| block.kind() == "tool_result") => return None,
        _ => words.to_owned(),
    };
    (!typed.is_empty()).then_some(typed)
}

pub fn read(line: &Line<'_>, out: &mut Builder<'_>) -> Use {
    let message = line.record;
    let blocks = message.get("content").objects();
    if is_summary(message) {
        out.notice(notice::COMPACTION, &content_text(message.get("content")));
        return Use::Summary;
    }

    match typed_text(message) {
        Some(typed) if line.opens => line.prompt(&typed, out),
        Some(task) => out.notice(notice::MESSAGE, &task),
        None => {}
    }
    let is_answer = message.get("role").text() == "assistant";
    if is_answer {
        out.text(SegmentKind::Text, "", &message.get("content").text());
    }
    for block in blocks.iter().filter(|block| is_answer || block.kind() != "text") {
        read_block(block, out);
    }

    let metrics = message.get("metrics");
    let tokens = Tokens {
        input_tokens: metrics.get("inputTokens").count(),
        output_tokens: metrics.get("outputTokens").count(),
        cache_read_tokens: metrics.get("cacheReadTokens").count(),
        cache_write_tokens: metrics.get("cacheWriteTokens").count(),
        ..Tokens::default()
    };
    out.use_model(message.get("modelInfo").get("id").string());
    out.spent("", tokens.without_cached_input(), metrics.get("cost").float());
    Use::Conversation
}

/// One call can run several commands. Each becomes a call of its own, with its own result.
fn read_block(block: &Object<'_>, out: &mut Builder<'_>) {
    let commands = block.get("input").get("commands").array();
    let outcomes = block.get("content").objects();
    if block.get("name").text() == SHELL && !commands.is_empty() {
        for (position, command) in commands.iter().enumerate() {
            let input = json!({ "command": input_text(command.source()).trim_end() });
            out.push_call(SHELL, &format!("{}:{position}", block.get("id").text()), &input.to_string());
        }
    } else if outcomes.iter().any(|outcome| outcome.has("success")) {
        let id = block.get("tool_use_id").text();
        for (position, outcome) in outcomes.iter().enumerate() {
            let own_id = format!("{id}:{position}");
            let id = if out.call(&own_id).is_some() { own_id.as_str() } else { &id };
            let succeeded = outcome.get("success").is_true();
            let body = input_text(outcome.get("result").source()) + &outcome.get("error").text();
            out.finish_with_status(id, body, !succeeded, succeeded.then_some(0));
        }
    } else if block.kind() == "tool_result" {
        // A single outcome is JSON inside a string.
        let body = content_text(block.get("content"));
        let has_failed = block.get("is_error").is_true() || raw::lenient(&body).get("success").source() == "false";
        out.finish_call(&block.get("tool_use_id").text(), body, has_failed);
    } else {
        blocks::read(block, out);
    }
}
