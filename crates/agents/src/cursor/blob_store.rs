//! The command line's chats: `chats/<hash of the folder>/<chat>/store.db`, which holds messages by their hashes.

use std::{io, path::Path};

use super::messages::{self, STORED, sent_text};
use crate::{
    Json,
    journal::{Database, Disk, Holds, Session, Store, Untold, raw},
};

pub const FILE: &str = "store.db";
const META: &str = "SELECT value FROM meta WHERE key = ?";
const BLOB: &str = "SELECT data FROM blobs WHERE id = ?";

pub fn stores(home: &Path, disk: &dyn Disk) -> Vec<Store> {
    let chats = disk.list(&home.join("chats")).into_iter().flat_map(|project| disk.list(&project));
    let stores = chats.filter_map(|chat| Store::database(chat.join(FILE), disk));
    stores.map(|store| Store { holds: Holds::One, ..store }).collect()
}

/// Zero if there is no such chat, or it cannot be read.
pub fn prompt_count(home: &Path, id: &str, disk: &dyn Disk) -> usize {
    let projects = disk.list(&home.join("chats"));
    let store = projects.iter().find_map(|project| Store::database(project.join(id).join(FILE), disk));
    store.and_then(|store| session(&store, disk).ok()).map_or(0, |session| session.prompt_count())
}

pub fn session(store: &Store, disk: &dyn Disk) -> io::Result<Session> {
    let mut session = Session::new(raw::name_of(store.above(1)));
    // After a summary, the earlier messages are no longer listed.
    session.is_partial = true;
    let records = disk.database(&store.path)?.at_once(|database| read_chat(database, &mut session))?;
    let records: Vec<Json<'_>> = records.iter().filter_map(|record| Json::parse(record)).collect();
    messages::add_all(records.iter().map(|record| messages::entry(STORED, *record)).collect(), &mut session);

    let described = disk.start_of(&store.path.with_file_name("meta.json"));
    let described = raw::lenient(&described);
    session.name(described.get("title").string(), false);
    match described.get("cwd").string().or_else(|| records.iter().find_map(|record| folder_in_context(*record))) {
        Some(folder) => session.folder = folder,
        None => session.untold = Some(Untold::Wholly),
    }
    Ok(session)
}

/// Returns its messages in order. The rest of its `meta` row is not kept, since that holds a key.
fn read_chat(database: &mut dyn Database, session: &mut Session) -> io::Result<Vec<String>> {
    let meta =
        hex::decode(database.value(META, "0")?).map_err(|_| io::Error::other("its `meta` row is not understood"))?;
    let meta = String::from_utf8_lossy(&meta);
    let meta = raw::lenient(&meta);
    session.started_at = meta.get("createdAt").time();
    session.name(meta.get("name").string(), false);

    let root = database.rows(BLOB, &[&meta.get("latestRootBlobId").text()])?.pop().unwrap_or_default();
    let hashes =
        message_hashes(root.bytes("data")).ok_or_else(|| io::Error::other("its list of messages is not understood"))?;
    let mut records = Vec::new();
    for hash in hashes {
        records.extend(database.rows(BLOB, &[&hex::encode(hash)])?.iter().map(|row| row.text("data")));
    }
    Ok(records)
}

fn folder_in_context(message: Json<'_>) -> Option<String> {
    let sent = sent_text(message);
    let context = crate::markup::element(&sent, "user_info")?;
    context.lines().find_map(|line| line.strip_prefix("Workspace Path: ")).map(str::to_owned)
}

/// The values of field 1 in a protocol buffer.
fn message_hashes(mut buffer: &[u8]) -> Option<Vec<&[u8]>> {
    const FIRST_FIELD_AS_BYTES: usize = 0b1_010;
    let mut hashes = Vec::new();
    while !buffer.is_empty() {
        let tag = take_number(&mut buffer)?;
        let length = match tag & 0b111 {
            0 => take_number(&mut buffer).map(|_| 0)?,
            1 => 8,
            2 => take_number(&mut buffer)?,
            5 => 4,
            _ => return None,
        };
        let value = buffer.split_off(..length)?;
        if tag == FIRST_FIELD_AS_BYTES {
            hashes.push(value);
        }
    }
    Some(hashes)
}

/// Seven bits to a byte, lowest first. The eighth says that more follow.
fn take_number(buffer: &mut &[u8]) -> Option<usize> {
    let length = buffer.iter().position(|byte| *byte < 0x80)? + 1;
    let bytes = buffer.split_off(..length)?;
    Some(bytes.iter().rev().fold(0, |number, byte| (number << 7) | usize::from(byte & 0x7f)))
}
