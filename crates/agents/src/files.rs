//! Which of an agent's files are kept, and how they belong together.

use recall_archive::FileKey;
use recall_model::{Agent, SessionKey};

/// What a file under an agent's folder is to Recall.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Transcript,
    /// Every line that was typed: `history.jsonl`.
    History,
    /// Session titles, kept apart from the transcripts.
    Titles,
    /// Kept, and read only when a turn points to it.
    Side,
}

/// Whose file it is, and what it is to Recall.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileRole {
    pub agent: Agent,
    pub role: Role,
}

/// Every path here starts from the agent's home, and has `/` between its parts.
pub trait Files: Sync {
    /// The files and folders that hold history. Transcripts are in the first.
    fn entries(&self) -> &'static [&'static str];

    /// `None` for a file that must not be archived.
    fn role(&self, path: &str) -> Option<Role>;

    /// What stands in a record whose text goes on in a side file.
    fn spill_mark(&self) -> Option<&'static str> {
        None
    }

    /// Where the file that a result spilled into is kept, given the transcript's path and session.
    fn spill_path(&self, _transcript: &str, _session_id: &str, name: &str) -> String {
        format!("spilled/{name}")
    }

    /// Where the agent's backup of a file is, if it makes any.
    fn backup_path(&self, _session_id: &str, _name: &str) -> Option<String> {
        None
    }

    /// The names of the side files that a record points to.
    fn spills_in(&self, _record: &str) -> Vec<String> {
        Vec::new()
    }

    /// The session that a side file, or a subagent's transcript, is filed under.
    fn owner<'a>(&self, _path: &'a str) -> Option<&'a str> {
        None
    }

    /// The names by which a transcript may point to a side file: its own, or the id of its call or its subagent.
    fn side_names<'a>(&self, _path: &'a str) -> Vec<&'a str> {
        Vec::new()
    }

    /// Inside a session's own folder, the one that holds its subagents' transcripts.
    fn subagents_folder(&self) -> Option<&'static str> {
        None
    }

    /// The name of the side file that goes with a subagent's transcript of this name.
    fn subagents_side_file(&self, _transcript_name: &str) -> Option<String> {
        None
    }

    /// The other way round.
    fn subagents_transcript(&self, _side_file_name: &str) -> Option<String> {
        None
    }

    /// For a pasted text, the list of typed lines that names it.
    fn list_naming(&self, _path: &str) -> Option<&'static str> {
        None
    }

    /// The project that a file is filed under, spelled as [`recall_model::text::dashed`] does.
    fn dashed_project<'a>(&self, _path: &'a str) -> Option<&'a str> {
        None
    }
}

/// What an archived file is, from its name alone.
pub fn role(key: &FileKey) -> Option<FileRole> {
    let agent = key.agent()?;
    let role = crate::of(agent).files().role(key.path())?;
    Some(FileRole { agent, role })
}

pub fn is_transcript(key: &FileKey) -> bool {
    role(key).is_some_and(|file| file.role == Role::Transcript)
}

/// The session that a side file is filed under.
pub fn owner(key: &FileKey) -> Option<SessionKey> {
    let agent = key.agent()?;
    let session_id = crate::of(agent).files().owner(key.path())?;
    Some(SessionKey::new(agent, session_id))
}

/// Whether it is the agent's copy of one of the person's files.
pub fn is_backup(key: &FileKey) -> bool {
    let Some(session) = owner(key) else { return false };
    let name = recall_model::text::file_name(key.path());
    crate::of(session.agent).files().backup_path(&session.session_id, name).is_some_and(|path| path == key.path())
}

/// A record that holds one of these may have more of its text in a side file.
pub fn spill_marks() -> impl Iterator<Item = &'static str> {
    Agent::ALL.into_iter().filter_map(|agent| crate::of(agent).files().spill_mark())
}
