//! Reads the tables `sessions` and `messages`, and no other.

use std::io;

use crate::{
    Json,
    journal::{Database, Disk, Entry, Family, Keeper, Member, Row, Session, Store, families, raw},
};

const MESSAGE: &str = "message";
/// What Crush sends in the person's name after it has made a summary.
const AFTER_SUMMARY: &str = "The previous session was interrupted because it got too long";

/// Its times are whole seconds, so sizes tell of a change too.
const SESSIONS: &str = "
    SELECT id, parent_session_id, concat_ws(' ', updated_at, title,
        (SELECT concat_ws(' ', count(*), max(updated_at), sum(octet_length(parts)))
         FROM messages WHERE session_id = sessions.id)) AS stamp
    FROM sessions ORDER BY created_at, rowid";
const SESSION: &str = "SELECT title, created_at, updated_at FROM sessions WHERE id = ?";
/// Its columns differ between releases.
const MESSAGES: &str = "SELECT * FROM messages WHERE session_id = ? ORDER BY created_at, rowid";

pub fn gather(store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
    let mut database = disk.database(&store.path)?;
    let member =
        |row: &Row| Member { id: row.text("id"), parent: row.text("parent_session_id"), stamp: row.text("stamp") };
    let members: Vec<Member> = database.rows(SESSIONS, &[])?.iter().map(member).collect();
    for family in families(&members) {
        if keeper.wants(&family.head.id, &family.stamp()) {
            keeper.offer(&family.head.id, database.at_once(|database| session(&family, store, database)))?;
        }
    }
    Ok(())
}

fn session(family: &Family<'_>, store: &Store, database: &mut dyn Database) -> io::Result<Session> {
    let id = &family.head.id;
    let mut session = Session::new(id);
    session.folder = store.project.clone().unwrap_or_default();
    for row in database.rows(SESSION, &[id])? {
        session.name(Some(row.text("title")), false);
        session.started_at = row.time("created_at");
        session.updated_at = row.time("updated_at");
    }

    if family.is_orphaned() {
        session.add_subagent(id, id, entries(id, database)?);
    } else {
        for entry in entries(id, database)? {
            if entry.opens {
                session.open_turn(&entry.key.clone(), entry);
            } else {
                session.push(entry);
            }
        }
    }
    for Member { id, .. } in &family.subagents {
        // Its id is `<message>$$<call>`.
        let call_id = id.rsplit('$').next().unwrap_or(id);
        session.add_subagent(id, call_id, entries(id, database)?);
    }
    Ok(session)
}

fn entries(session_id: &str, database: &mut dyn Database) -> io::Result<Vec<Entry>> {
    Ok(database.rows(MESSAGES, &[session_id])?.iter().map(entry).collect())
}

fn entry(row: &Row) -> Entry {
    let stored_parts = row.text("parts");
    let parts = raw::lenient(&stored_parts);
    let column = |name: &str| raw::quoted(&row.text(name));
    let record = raw::object([
        ("id", column("id").as_str()),
        ("role", &column("role")),
        ("model", &column("model")),
        ("provider", &column("provider")),
        ("created_at", &column("created_at")),
        ("is_summary_message", &column("is_summary_message")),
        ("parts", &if parts.is_array() { parts.source().to_owned() } else { column("parts") }),
    ]);

    let role = row.text("role");
    let has_ended = parts.objects().iter().any(|part| part.kind() == "finish");
    Entry {
        opens: role == "user" && !text_of(parts).starts_with(AFTER_SUMMARY),
        is_streaming: role == "assistant" && !has_ended,
        ..Entry::new(MESSAGE, &row.text("id"), row.time("created_at"), &record)
    }
}

pub fn text_of(parts: Json<'_>) -> String {
    let texts: String = parts
        .objects()
        .iter()
        .filter(|part| part.kind() == "text")
        .map(|part| part.get("data").get("text").text())
        .collect();
    texts.trim().to_owned()
}
