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
    let (mut haul, mut folders) = (Haul::default(), BTreeMap::new());
    for (id, rows) in by_session {
        let session = sessions.get(&id).cloned().unwrap_or_default();
        let name = session.get("project").to_owned();
        let cwd = folders
            .entry(name.clone())
            .or_insert_with(|| real_folder(Path::new("/"), &name).map_or(name, |path| path.display().to_string()));
        // A subagent can have overwritten the session's start, so it counts only where no message has a time.
        let mut at =
            rows.iter().find_map(|row| time(row.get("timestamp"))).or(time(session.get("started_at"))).unwrap_or(0);
        let message = |(position, row): (usize, &OlderRow)| {
            at = time(row.get("timestamp")).unwrap_or(at + 1);
            let (uuid, position) = (row.get("uuid"), position.to_string());
            Message {
                id: TurnId::of_older_tool(
                    "claude-vault",
                    &if uuid.is_empty() { vec![&id, &*position] } else { vec![uuid] },
                ),
                same_as: (!uuid.is_empty()).then(|| TurnId::of_transcript(Agent::Claude, &[uuid])),
                at,
                is_users: row.get("role") == "user",
                text: row.get("content").to_owned(),
            }
        };
        let mut messages: Vec<_> = rows.iter().enumerate().map(message).collect();
        // Subagents' messages were added after their parent's, or before.
        messages.sort_by_key(|message| message.at);
        haul.prompts.extend(Session { agent: Agent::Claude, id: &id, cwd }.turns(messages));
    }
    Ok(haul)
}

fn time(text: &str) -> Option<Millis> {
    text.parse::<jiff::Timestamp>().ok().map(jiff::Timestamp::as_millisecond)
}

/// The folder under `parent` that Claude Code would call `name`, if it is still there.
fn real_folder(parent: &Path, name: &str) -> Option<PathBuf> {
    fs_err::read_dir(parent).ok()?.flatten().map(|entry| entry.path()).find_map(|path| {
        let rest = name.strip_prefix(&claude_folder(&path.to_string_lossy())).filter(|_| path.is_dir())?;
        if rest.is_empty() { Some(path) } else { rest.starts_with('-').then(|| real_folder(&path, name))? }
    })
}
