//! Gives a session back to an agent from its journal. An agent's database is never written.

use std::{
    collections::BTreeMap,
    io::{Read, Write},
    path::{Path, PathBuf},
};

use recall_agents::{
    AgentFolders, Revival, Revive,
    journal::{Journal, KeptSession},
};
use recall_archive::FileKey;
use recall_config::{Config, Folder, private};
use recall_history::Verbatim;
use recall_model::SessionKey;
use recall_store::{Error, Result, SessionFile, Store};

use crate::{FoundStore, Import, Outgoing, Restored, backup::is_sound, known_projects};

pub struct Plan {
    pub command: Vec<String>,
    /// The agent no longer has the session.
    pub is_lost: bool,
}

/// `main` is the fullest of the session's `journals`.
pub async fn plan(
    history: &Verbatim,
    config: &Config,
    session: &SessionKey,
    journals: &[SessionFile],
    main: &SessionFile,
    cwd: &Path,
) -> Result<Plan> {
    let title = session.agent.title();
    let cannot_open = || refusal(session, format!("{title} cannot be started on this session from outside"));
    let revive = recall_agents::of(session.agent).revive().ok_or_else(cannot_open)?;
    let bytes = history.archive.read(&main.file)?.read_all()?;
    let journal = Journal::read(&bytes);
    let kept = KeptSession::new(&session.session_id, &journal);
    let command = revive.command(&kept).ok_or_else(cannot_open)?;
    if revive.needs_own_folder() && !Folder::at(cwd).is(&Folder::at(&kept.folder)) {
        return Err(refusal(session, format!("{title} resumes this session only in {}", kept.folder)));
    }

    let keys: Vec<&FileKey> = journals.iter().map(|file| &file.file).collect();
    let stores = FoundStore::discover(&history.locations, config, &known_projects(history).await);
    let is_lost = stores.iter().all(|found| found.still_has(&keys).is_empty());
    if is_lost {
        revival(revive, session, &kept, cwd)?;
    }
    Ok(Plan { command, is_lost })
}

pub fn carry_out(
    store: &Store,
    outgoing: &Outgoing,
    session: &SessionKey,
    key: &FileKey,
    cwd: &Path,
) -> Result<Restored> {
    let description = recall_agents::of(session.agent);
    let (Some(revive), Some(home)) = (description.revive(), store.locations.active_folder(session.agent)) else {
        return Ok(Restored::default());
    };
    if !is_sound(&store.archive, key) {
        let problem = format!("{} is damaged", store.archive.path(key).display());
        return Err(Error::refused(problem, "`recall export` gives the parts that can be read."));
    }

    let mut bytes = Vec::new();
    outgoing.open(&store.archive, key)?.read_to_end(&mut bytes)?;
    let journal = Journal::read(&bytes);
    match revival(revive, session, &KeptSession::new(&session.session_id, &journal), cwd)? {
        Revival::Files(files) => Ok(Restored { files: write_missing(&home, files, key)?, import: None }),
        Revival::Import { command, content } => {
            Ok(Restored { files: Vec::new(), import: Some(Import { command, content }) })
        }
    }
}

fn revival(revive: &dyn Revive, session: &SessionKey, kept: &KeptSession<'_>, cwd: &Path) -> Result<Revival> {
    let cannot_take =
        || refusal(session, format!("{} no longer has this session, and cannot take it back", session.agent.title()));
    revive.revival(kept, &cwd.to_string_lossy()).ok_or_else(cannot_take)
}

fn refusal(session: &SessionKey, problem: String) -> Error {
    let id = &session.session_id;
    Error::refused(problem, format!("`recall handoff {id}` gives a brief with which any agent can carry on."))
}

/// A file that is there already is the agent's, and stays. Returns those that were written.
fn write_missing(home: &Path, files: BTreeMap<String, String>, journal: &FileKey) -> Result<Vec<PathBuf>> {
    // Their paths come from the journal, so they must not climb.
    if let Some(path) = files.keys().find(|path| journal.sibling(path).is_none()) {
        return Err(Error::refused(
            format!("{path:?} is not a path that an agent would give"),
            "`recall export` gives its text.",
        ));
    }
    let mut written = Vec::new();
    for (path, content) in files {
        let path = home.join(path);
        if path.symlink_metadata().is_err() {
            private::create_with(&path, |draft| draft.write_all(content.as_bytes()))?;
            written.push(path);
        }
    }
    Ok(written)
}
