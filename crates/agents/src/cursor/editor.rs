//! Gathers the chats in the editor's databases. These hold its sign-in too, so only listed keys are read.

use std::{
    collections::{BTreeMap, HashMap},
    io,
    path::{Path, PathBuf},
};

use super::bubbles;
use crate::{
    Json,
    editors::{self, ITEM},
    journal::{Database, Disk, Entry, Keeper, Session, Store, raw},
};

pub const FILE: &str = "state.vscdb";
const GLOBAL: &str = "globalStorage";
const PANEL_KEY: &str = "workbench.panel.aichat.view.aichat.chatdata";
/// A chat's row also holds a draft, copies of files and a key of its own.
const KEPT_OF_CHAT: &[&str] = &["composerId", "name", "createdAt", "unifiedMode", "modelConfig", "workspaceIdentifier"];

/// A write gives its row a new number, so the index alone shows what changed. Only for the latest chats are the rows'
/// sizes looked at too, in case one was changed in place.
const CHATS: &str = "
    WITH chats AS MATERIALIZED (
        SELECT substr(key, 14) AS id, rowid AS number, octet_length(value) AS size
        FROM cursorDiskKV WHERE key >= 'composerData:' AND key < 'composerData;'),
    counted AS MATERIALIZED (
        SELECT *, (
            SELECT json_array(count(*), max(rowid)) FROM cursorDiskKV
            WHERE key >= 'bubbleId:' || id || ':' AND key < 'bubbleId:' || id || ';') AS bubbles
        FROM chats WHERE size > 0)
    SELECT id, concat_ws(' ', number, size, bubbles,
        CASE WHEN id IN (SELECT id FROM counted ORDER BY bubbles ->> 1 DESC LIMIT 10) THEN (
            SELECT sum(octet_length(value)) FROM cursorDiskKV
            WHERE key >= 'bubbleId:' || id || ':' AND key < 'bubbleId:' || id || ';')
        END) AS stamp
    FROM counted ORDER BY number DESC";
const CHAT: &str = "SELECT value FROM cursorDiskKV WHERE key = 'composerData:' || ?";
const BUBBLES: &str = "
    SELECT substr(key, length(?1) + 11) AS id, value FROM cursorDiskKV
    WHERE key >= 'bubbleId:' || ?1 || ':' AND key < 'bubbleId:' || ?1 || ';'";
const HEADER: &str = "SELECT value FROM composerHeaders WHERE composerId = ?";

pub fn stores(user: &Path, disk: &dyn Disk) -> Vec<Store> {
    let folders = [user.join(GLOBAL)].into_iter().chain(disk.list(&user.join("workspaceStorage")));
    folders.filter_map(|folder| Store::database(folder.join(FILE), disk)).collect()
}

/// Whether any editor on this machine has all of a chat's messages.
pub fn has_chat(id: &str, disk: &dyn Disk) -> bool {
    let has_it = |user: &PathBuf| -> io::Result<bool> {
        let mut database = disk.database(&user.join(GLOBAL).join(FILE))?;
        let row = database.value(CHAT, id)?;
        let chat = raw::lenient(&row);
        let listed = listed_bubbles(chat).len();
        Ok(listed > 0 && messages(id, chat, database.as_mut())?.len() == listed)
    };
    editors::user_folders_of(editors::CURSOR, disk.around()).iter().any(|user| has_it(user).unwrap_or(false))
}

pub fn gather(store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
    let mut database = disk.database(&store.path)?;
    if !store.above(1).ends_with(GLOBAL) {
        return gather_panel(&database.value(ITEM, PANEL_KEY)?, store, disk, keeper);
    }

    let mut projects = Projects { workspaces: store.above(2).join("workspaceStorage"), by_chat: None, disk };
    for (id, subagents) in changed_chats(database.as_mut(), keeper)? {
        let session = database.at_once(|database| session(&id, &subagents, database));
        let placed = session.map(|session| projects.place(session, database.as_mut()));
        keeper.offer(&id, placed)?;
    }
    Ok(())
}

/// By chat, those of its subagents that changed. A subagent is a chat of its own, which alone names its parent.
fn changed_chats(database: &mut dyn Database, keeper: &mut dyn Keeper) -> io::Result<BTreeMap<String, Vec<String>>> {
    let mut changed: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for row in database.rows(CHATS, &[])? {
        let id = row.text("id");
        if !keeper.wants(&id, &row.text("stamp")) {
            continue;
        }
        match topmost_parent(&id, database)? {
            Some(parent) => changed.entry(parent).or_default().push(id),
            None => {
                changed.entry(id).or_default();
            }
        }
    }
    Ok(changed)
}

/// `None` unless the chat is a subagent's.
fn topmost_parent(id: &str, database: &mut dyn Database) -> io::Result<Option<String>> {
    let mut line = vec![id.to_owned()];
    loop {
        let chat = database.value(CHAT, &line[line.len() - 1])?;
        match raw::lenient(&chat).get("subagentInfo").get("parentComposerId").string() {
            Some(parent) if !line.contains(&parent) => line.push(parent),
            _ => return Ok(line.into_iter().skip(1).next_back()),
        }
    }
}

fn session(id: &str, subagents: &[String], database: &mut dyn Database) -> io::Result<Session> {
    let mut session = Session::new(id);
    let row = database.value(CHAT, id)?;
    // A subagent can outlast its parent.
    session.is_partial = row.is_empty();
    if !row.is_empty() {
        let chat = raw::parsed(&row)?;
        session.started_at = chat.get("createdAt").time();
        session.updated_at = chat.get("lastUpdatedAt").time();
        session.folder = editors::path_of(chat.get("workspaceIdentifier").get("uri"));
        session.name(chat.get("name").string(), false);
        session.describe(&raw::only(&chat.object(), KEPT_OF_CHAT));

        let messages = messages(id, chat, database)?;
        if chat.get("subagentInfo").is_present() || chat.get("isSubagent").is_true() {
            session.add_subagent(id, id, messages);
        } else {
            bubbles::add_all(messages, &mut session);
        }
    }

    for subagent in subagents {
        let row = database.value(CHAT, subagent)?;
        session.add_subagent(subagent, subagent, messages(subagent, raw::lenient(&row), database)?);
    }
    Ok(session)
}

/// In early 2025 they were the bubbles themselves. Since then they only name rows.
fn listed_bubbles(chat: Json<'_>) -> Vec<Json<'_>> {
    let headers = chat.get("fullConversationHeadersOnly").array();
    if headers.is_empty() { chat.get("conversation").array() } else { headers }
}

fn messages(id: &str, chat: Json<'_>, database: &mut dyn Database) -> io::Result<Vec<Entry>> {
    let rows = database.rows(BUBBLES, &[id])?;
    let stored: HashMap<String, String> = rows.iter().map(|row| (row.text("id"), row.text("value"))).collect();
    let is_inline = chat.get("fullConversationHeadersOnly").array().is_empty();

    let mut entries = Vec::new();
    for listed in listed_bubbles(chat) {
        let row = stored.get(listed.get("bubbleId").text().as_ref()).and_then(|row| Json::parse(row));
        entries.extend(row.or(is_inline.then_some(listed)).map(bubbles::entry));
    }
    if let Some(last) = entries.last_mut().filter(|last| !last.opens) {
        last.is_streaming |= chat.get("status").text() == "generating";
    }
    Ok(entries)
}

/// In 2024, a workspace's own database held its chats.
fn gather_panel(panel: &str, store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
    for tab in raw::lenient(panel).get("tabs").array() {
        let mut session = Session::new(tab.get("tabId").text());
        if !keeper.wants(&session.id, tab.source()) {
            continue;
        }
        session.updated_at = tab.get("lastSendTime").time();
        session.name(tab.get("chatTitle").string(), false);
        editors::place_in_workspace(&mut session, store.above(1), disk);
        bubbles::add_all(tab.get("bubbles").array().into_iter().map(bubbles::entry).collect(), &mut session);
        keeper.keep(session)?;
    }
    Ok(())
}

/// Finds the folder of a chat whose row does not name it.
struct Projects<'a> {
    workspaces: PathBuf,
    /// Each chat's folder in `workspaceStorage`. It is read when it is first needed.
    by_chat: Option<HashMap<String, PathBuf>>,
    disk: &'a dyn Disk,
}

impl Projects<'_> {
    fn place(&mut self, mut session: Session, database: &mut dyn Database) -> Session {
        if session.folder.is_empty() && session.has_conversation() {
            session.folder = folder_in_header(&session.id, database).unwrap_or_default();
        }
        if session.folder.is_empty() && session.has_conversation() {
            let disk = self.disk;
            let by_chat = self.by_chat.get_or_insert_with(|| workspaces_by_chat(&self.workspaces, disk));
            match by_chat.get(&session.id) {
                Some(workspace) => editors::place_in_workspace(&mut session, workspace, disk),
                None => bubbles::place_by_tools(&mut session, disk),
            }
        }
        session
    }
}

/// Only Cursor 3 has headers: at first in one item, and then in a table.
fn folder_in_header(id: &str, database: &mut dyn Database) -> Option<String> {
    let folder_of = |header: Json<'_>| Some(editors::path_of(header.get("workspaceIdentifier").get("uri")));
    let own_row = database.value(HEADER, id).unwrap_or_default();
    if !own_row.is_empty() {
        return folder_of(raw::lenient(&own_row));
    }
    let all = database.value(ITEM, "composer.composerHeaders").ok()?;
    let headers = raw::lenient(&all).get("allComposers").array();
    folder_of(headers.into_iter().find(|header| header.get("composerId").text() == id)?)
}

fn workspaces_by_chat(workspaces: &Path, disk: &dyn Disk) -> HashMap<String, PathBuf> {
    let mut by_chat = HashMap::new();
    for workspace in disk.list(workspaces) {
        // A workspace that cannot be read is reported when its own turn comes.
        let listed = disk.database(&workspace.join(FILE)).and_then(|mut own| own.value(ITEM, "composer.composerData"));
        for chat in raw::lenient(&listed.unwrap_or_default()).get("allComposers").array() {
            by_chat.insert(chat.get("composerId").text().into_owned(), workspace.clone());
        }
    }
    by_chat
}
