//! claude-vault's database.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use recall_agents::claude_folder;
use recall_config::{Config, Locations, private};
use recall_model::{Agent, Millis, TurnId};
use recall_store::{
    Error, Result, Store,
    older::{OlderDatabase, OlderRow},
};

use super::{
    Haul,
    messages::{Message, Session},
    variable,
};

pub fn places(locations: &Locations) -> Vec<PathBuf> {
    let usual = [".local/share", "Library/Application Support"].map(|folder| locations.home.join(folder));
    let folders = ["XDG_DATA_HOME", "APPDATA"].into_iter().filter_map(variable).chain(usual);
    let files = variable("CLAUDE_VAULT_DB")
        .into_iter()
        .chain(folders.map(|folder| folder.join("claude-vault").join("vault.db")));
    files.filter(|file| file.is_file()).collect()
}

/// If `path` is a vault, imports it whenever it has changed.
pub async fn follow_vault(path: &Path, store: &Store) -> Result<()> {
    if !path.is_file() {
        return Ok(());
    }
    let mark = store.folder().state("vault");
    let log = PathBuf::from(format!("{}-wal", path.display()));
    let stamps = format!("{:?}", [stamp(path), stamp(&log)]);
    if fs_err::read_to_string(&mark).is_ok_and(|seen| seen == stamps) {
        return Ok(());
    }
    let unreadable = |cause: Error| {
        Error::refused(
            format!("{} cannot be read as claude-vault's database: {cause}", path.display()),
            "Put back a sound copy, or move it away to go on with what was imported from it.",
        )
    };
    if is_vault(path).await.map_err(unreadable)? {
        let mut haul = read(path).await.map_err(unreadable)?;
        haul.take(store, &Config::load(&store.locations)?).await?;
        private::write(&mark, stamps.as_bytes())?;
    }
    Ok(())
}

fn stamp(path: &Path) -> Option<(u64, Option<std::time::SystemTime>)> {
    let file = path.metadata().ok()?;
    Some((file.len(), file.modified().ok()))
}

async fn is_vault(path: &Path) -> Result<bool> {
    OlderDatabase::open(path).await?.has("sessions", "imported_at").await
}

pub async fn read(path: &Path) -> Result<Haul> {
    let mut db = OlderDatabase::open(path).await?;
    if !db.has("sessions", "imported_at").await? {
        return Err(Error::refused(format!("{} is not claude-vault's database", path.display()), "Name its vault.db."));
    }
    let mut by_session: BTreeMap<String, Vec<OlderRow>> = BTreeMap::new();
    for row in db.rows("messages").await? {
        by_session.entry(row.get("session_id").to_owned()).or_default().push(row);
    }
    let sessions: BTreeMap<_, _> =
        db.rows("sessions").await?.into_iter().map(|row| (row.get("session_id").to_owned(), row)).collect();

    let mut haul = Haul::default();
    let mut folders = BTreeMap::new();
    for (id, rows) in by_session {
        let session = sessions.get(&id).cloned().unwrap_or_default();
        let name = session.get("project").to_owned();
        let cwd = folders
            .entry(name.clone())
            .or_insert_with(|| real_folder(Path::new("/"), &name).map_or(name, |path| path.display().to_string()));
        let messages = messages_of(&id, &session, &rows);
        haul.prompts.extend(Session { agent: Agent::Claude, id: &id, cwd }.turns(messages));
    }
    Ok(haul)
}

/// In order of time.
fn messages_of(session_id: &str, session: &OlderRow, rows: &[OlderRow]) -> Vec<Message> {
    // A subagent can have overwritten the session's start, so it counts only where no message has a time.
    let first_at = rows.iter().find_map(|row| time(row.get("timestamp")));
    let mut at = first_at.or(time(session.get("started_at"))).unwrap_or(0);

    let mut messages = Vec::new();
    for (position, row) in rows.iter().enumerate() {
        at = time(row.get("timestamp")).unwrap_or(at + 1);
        let uuid = row.get("uuid");
        let id = if uuid.is_empty() {
            TurnId::of_older_tool("claude-vault", &[session_id, &position.to_string()])
        } else {
            TurnId::of_older_tool("claude-vault", &[uuid])
        };
        let same_as = if uuid.is_empty() { None } else { Some(TurnId::of_transcript(Agent::Claude, &[uuid])) };
        let is_users = row.get("role") == "user";
        messages.push(Message { id, same_as, at, is_users, text: row.get("content").to_owned() });
    }
    // Subagents' messages were added after their parent's, or before.
    messages.sort_by_key(|message| message.at);
    messages
}

fn time(text: &str) -> Option<Millis> {
    text.parse::<jiff::Timestamp>().ok().map(jiff::Timestamp::as_millisecond)
}

/// The folder under `parent` that Claude Code would call `name`, if it is still there.
fn real_folder(parent: &Path, name: &str) -> Option<PathBuf> {
    for entry in fs_err::read_dir(parent).ok()?.flatten() {
        let path = entry.path();
        let Some(rest) = name.strip_prefix(&claude_folder(&path.to_string_lossy())) else { continue };
        if !path.is_dir() {
            continue;
        }
        if rest.is_empty() {
            return Some(path);
        }
        if rest.starts_with('-')
            && let Some(found) = real_folder(&path, name)
        {
            return Some(found);
        }
    }
    None
}
