//! `logs.json`, the lines that were typed in a project. It is all that is left of a chat that has been deleted, and
//! all that the earliest releases wrote.

use std::{collections::BTreeMap, io, path::Path};

use recall_model::{MINUTE, text::head};

use super::{chats::ID_IN_NAME, messages::words_of, projects};
use crate::{
    Json,
    journal::{Disk, Entry, Keeper, Session, Store, raw},
};

pub const TYPED_LINE: &str = "typed_line";
/// How long after a line is logged its message may be sent.
const SENT_WITHIN: u64 = (2 * MINUTE).unsigned_abs();

pub fn stores(home: &Path, disk: &dyn Disk) -> Vec<Store> {
    let logs = disk.list(&home.join("tmp")).into_iter().map(|project| project.join("logs.json"));
    logs.filter(|log| disk.exists(log)).map(|log| Store::of_many(log, Vec::new())).collect()
}

pub fn gather(store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
    let text = disk.text(&store.path)?;
    let mut by_session: BTreeMap<String, Vec<Json<'_>>> = BTreeMap::new();
    for line in raw::parsed(&text)?.array() {
        by_session.entry(line.get("sessionId").text().into_owned()).or_default().push(line);
    }

    let chats = disk.list(&store.above(1).join("chats"));
    by_session.retain(|id, lines| {
        let has_chat = chats.iter().any(|chat| raw::stem_of(chat).ends_with(head(id, ID_IN_NAME)));
        !has_chat && !keeper.has_from_elsewhere(id) && keeper.wants(id, &lines.len().to_string())
    });

    // A resumed chat logs its lines under a new id.
    for chat in chats.iter().filter(|chat| raw::name_of(chat).contains(".json")) {
        if !by_session.is_empty() {
            let text = disk.text_if_any(chat)?;
            let messages = text.lines().map(raw::lenient).chain(raw::lenient(&text).get("messages").array());
            messages.for_each(|message| drop_told(message, &mut by_session));
        }
    }
    if !by_session.is_empty() {
        keeper.each_kept_record(&mut |record| drop_told(record, &mut by_session))?;
    }

    for (id, lines) in by_session {
        keeper.keep(session(id, &lines, store, disk))?;
    }
    Ok(())
}

/// Drops the sessions that logged a chat's `message`.
fn drop_told(message: Json<'_>, by_session: &mut BTreeMap<String, Vec<Json<'_>>>) {
    let message = message.object();
    let Some(sent_at) = message.get("timestamp").time().filter(|_| message.kind() == "user") else { return };
    let words = words_of(&message);
    let is_same = |line: &Json<'_>| {
        let is_near = line.get("timestamp").time().is_some_and(|at| at.abs_diff(sent_at) < SENT_WITHIN);
        is_near && line.get("message").string().is_some_and(|typed| words.contains(typed.trim()))
    };
    by_session.retain(|_, lines| !lines.iter().any(is_same));
}

fn session(id: String, lines: &[Json<'_>], store: &Store, disk: &dyn Disk) -> Session {
    let mut session = Session::new(id);
    session.is_abridged = true;
    session.is_provisional = true;
    projects::place(&mut session, store.above(1), "", &[], disk);
    for line in lines {
        let entry = Entry::new(TYPED_LINE, "", line.get("timestamp").time(), line.source());
        if is_command(&line.get("message").text()) {
            session.push(entry);
        } else {
            session.open_turn(&format!("{}:{}", session.id, line.get("messageId").count()), entry);
        }
    }
    session
}

/// As opposed to a prompt that starts with a path.
pub fn is_command(line: &str) -> bool {
    let first_word = line.split_whitespace().next().unwrap_or_default();
    first_word.starts_with('!') || first_word.strip_prefix('/').is_some_and(|name| !name.contains('/'))
}
