//! Keeps rows of the tables `session`, `message` and `part`, and of no other.

use std::{collections::HashMap, io, path::Path};

use super::conversation::{self, Stored, message_record};
use crate::{
    Json,
    journal::{Database, Disk, Family, Keeper, Member, Row, Session, Store, families, raw},
};

/// A look at every part's time would read the whole database, so only the latest sessions get one.
const SESSIONS: &str = "
    SELECT id, parent_id, concat_ws(' ', time_updated, title, directory, revert,
        (SELECT concat(count(*), ' ', max(time_updated)) FROM message WHERE session_id = session.id),
        (SELECT count(*) FROM part WHERE session_id = session.id),
        CASE WHEN id IN (SELECT id FROM session ORDER BY time_updated DESC LIMIT 20)
            THEN (SELECT concat(max(time_updated), ' ', sum(octet_length(data))) FROM part WHERE session_id = session.id)
        END) AS stamp
    FROM session ORDER BY time_created, id";
const SESSION: &str = "
    SELECT json_object('id', id, 'slug', slug, 'projectID', project_id, 'directory', directory, 'title', title,
        'version', version, 'time', json_object('created', time_created, 'updated', time_updated),
        'revert', CASE WHEN json_valid(revert) THEN json_object('messageID', revert ->> 'messageID') END) AS value
    FROM session WHERE id = ?";
const MESSAGES: &str = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id";
const PARTS: &str = "SELECT id, message_id, data FROM part WHERE session_id = ? ORDER BY id";
/// A fork names no parent, but its first message is older than itself, and as old as one of that parent's.
const FORKED_FROM: &str = "
    SELECT parent.id AS value
    FROM session AS fork, session AS parent
    WHERE fork.id = ?1 AND parent.time_created < fork.time_created AND parent.directory = fork.directory
        AND EXISTS (
            SELECT 1 FROM message WHERE session_id = parent.id AND time_created =
                (SELECT max(time_created) FROM message WHERE session_id = ?1 AND time_created < fork.time_created))
    ORDER BY parent.time_created LIMIT 1";

/// A newer server keeps messages in this table. Older releases have none.
const SERVERS_SESSIONS: &str = "
    SELECT id FROM session
    WHERE NOT EXISTS (SELECT 1 FROM message WHERE session_id = session.id)
        AND EXISTS (SELECT 1 FROM session_message WHERE session_id = session.id AND type = 'user')";

pub fn stores(home: &Path, program: &str, disk: &dyn Disk) -> Vec<Store> {
    let databases = disk.list_ending(home, ".db").into_iter().filter(|path| raw::name_of(path).starts_with(program));
    databases.filter_map(|path| Store::database(path, disk)).collect()
}

pub fn gather(store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
    let mut database = disk.database(&store.path)?;
    let members: Vec<Member> = database.rows(SESSIONS, &[])?.iter().map(member).collect();
    for family in families(&members) {
        if keeper.wants(&family.head.id, &family.stamp()) {
            keeper.offer(&family.head.id, database.at_once(|database| session(&family, database)))?;
        }
    }
    for row in database.rows(SERVERS_SESSIONS, &[]).unwrap_or_default() {
        keeper.pass_over(&row.text("id"), io::Error::other("Recall does not know the table `session_message`"));
    }
    Ok(())
}

/// Whether any database in `home` has the session.
pub fn has_session(home: &Path, id: &str, disk: &dyn Disk) -> bool {
    let has_it = |path: &Path| Ok::<_, io::Error>(!disk.database(path)?.value(SESSION, id)?.is_empty());
    disk.list_ending(home, ".db").iter().any(|path| has_it(path).unwrap_or(false))
}

fn member(row: &Row) -> Member {
    Member { id: row.text("id"), parent: row.text("parent_id"), stamp: row.text("stamp") }
}

fn session(family: &Family<'_>, database: &mut dyn Database) -> io::Result<Session> {
    let mut session = conversation::session(family, &mut |id| load(id, database))?;
    session.forked_from = Some(database.value(FORKED_FROM, &session.id)?).filter(|parent| !parent.is_empty());
    Ok(session)
}

fn load(session_id: &str, database: &mut dyn Database) -> io::Result<Stored> {
    let mut stored = Stored { info: database.value(SESSION, session_id)?, ..Stored::default() };
    let mut with_ids = |row: &Row, more: &[(&str, &str)]| {
        let data = row.text("data");
        let Some(fields) = Json::parse(&data) else {
            stored.damaged.push(data);
            return None;
        };
        let id = row.text("id");
        let ids = [&[("id", id.as_str()), ("sessionID", session_id)], more].concat();
        Some(raw::with_texts(&fields.object(), &ids))
    };

    let mut parts: HashMap<String, Vec<String>> = HashMap::new();
    for row in database.rows(PARTS, &[session_id])? {
        let message_id = row.text("message_id");
        let part = with_ids(&row, &[("messageID", &message_id)]);
        parts.entry(message_id).or_default().extend(part);
    }
    for row in database.rows(MESSAGES, &[session_id])? {
        let Some(info) = with_ids(&row, &[]) else { continue };
        stored.messages.push(message_record(&info, &parts.remove(&row.text("id")).unwrap_or_default()));
    }
    Ok(stored)
}
