//! Makes a session of OpenCode's messages, wherever they were stored.
//!
//! A record is a message with its parts, `{info, parts}`, as OpenCode's own export has it.

use std::{collections::HashMap, io};

use recall_model::Millis;

use crate::{
    Json,
    journal::{Entry, Family, Session, print_of, raw},
};

pub const MESSAGE: &str = "message";
/// The title of a session that has none yet.
const UNTITLED: &str = "New session - ";

/// One of OpenCode's sessions, which may be a subagent's.
#[derive(Default)]
pub struct Stored {
    pub info: String,
    /// In order.
    pub messages: Vec<String>,
    /// Rows that are not JSON.
    pub damaged: Vec<String>,
}

pub fn message_record(info: &str, parts: &[String]) -> String {
    raw::object([("info", info), ("parts", &raw::array(parts))])
}

/// `load` gives the session that has an id.
pub fn session(family: &Family<'_>, load: &mut dyn FnMut(&str) -> io::Result<Stored>) -> io::Result<Session> {
    let own = load(&family.head.id)?;
    let mut session = described(&family.head.id, raw::parsed(&own.info)?);
    own.damaged.iter().for_each(|text| session.push_damaged(text));
    if family.is_orphaned() {
        session.add_subagent(&family.head.id, &family.head.id, entries(&own));
    } else {
        add_messages(&own, &mut session);
    }

    for subagent in &family.subagents {
        session.add_subagent(&subagent.id, &subagent.id, entries(&load(&subagent.id)?));
    }
    Ok(session)
}

fn described(id: &str, info: Json<'_>) -> Session {
    let mut session = Session::new(id);
    session.folder = info.get("directory").text().into_owned();
    session.started_at = info.get("time").get("created").time();
    session.updated_at = info.get("time").get("updated").time();
    session.name(info.get("title").string().filter(|title| !title.starts_with(UNTITLED)), false);
    session.describe(&raw::only(
        &info.object(),
        &["id", "slug", "projectID", "directory", "title", "version", "time", "revert"],
    ));
    session
}

fn add_messages(stored: &Stored, session: &mut Session) {
    let undone_from = raw::lenient(&stored.info).get("revert").get("messageID").string();
    let mut is_undone = false;
    let mut turn_of_message: HashMap<String, String> = HashMap::new();
    for mut entry in entries(stored) {
        is_undone |= undone_from.as_ref() == Some(&entry.key);
        entry.is_undone = is_undone;
        let id = entry.key.clone();
        let message = raw::lenient(&entry.record);

        if let Some(text) = typed_text(message) {
            // A fork gives its copies new ids, and keeps their times.
            session.open_turn(&format!("{}:{}", entry.at.unwrap_or_default(), print_of(&text)), entry);
            turn_of_message.insert(id, session.turn().to_owned());
        } else {
            // A prompt that is typed during a turn is stored at once, before that turn's last answers.
            let asked_in = turn_of_message.get(message.get("info").get("parentID").text().as_ref());
            let turn = asked_in.map_or(session.turn(), String::as_str).to_owned();
            session.push_in(&turn, Entry { opens: false, ..entry });
        }
    }
}

fn entries(stored: &Stored) -> Vec<Entry> {
    stored.messages.iter().map(|record| entry(record)).collect()
}

fn entry(record: &str) -> Entry {
    let message = raw::lenient(record);
    let info = message.get("info").object();
    let is_answer = info.get("role").text() == "assistant";
    let has_ended = info.get("time").get("completed").is_present() || info.get("error").is_present();
    // A message is stored a moment before its parts.
    let is_streaming = if is_answer { !has_ended } else { message.get("parts").array().is_empty() };
    Entry {
        is_streaming,
        opens: !is_answer,
        ..Entry::new(MESSAGE, &info.get("id").text(), created_at(info.get("time")), record)
    }
}

pub fn created_at(time: Json<'_>) -> Option<Millis> {
    time.get("created").time()
}

/// What a person typed. `None` if the message is an answer, or all of it is OpenCode's own.
pub fn typed_text(message: Json<'_>) -> Option<String> {
    if message.get("info").get("role").text() != "user" {
        return None;
    }
    let mut texts = Vec::new();
    for part in message.get("parts").objects() {
        let is_added = part.get("synthetic").is_true() || part.get("ignored").is_true();
        match part.kind().as_ref() {
            "text" if !is_added => texts.push(part.get("text").text()),
            "subtask" => texts.push(part.get("prompt").text()),
            _ => {}
        }
    }
    (!texts.is_empty()).then(|| texts.join("\n"))
}
