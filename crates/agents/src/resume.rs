//! How a session is put back, and started again.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use recall_archive::{FileKey, IMPORTED};

use crate::journal::KeptSession;

/// Where a session is to go on.
pub struct Destination<'a> {
    /// The agent's home.
    pub home: &'a Path,
    /// Set if the session came from a folder that holds transcripts directly, and that is still there.
    pub flat_folder: Option<&'a Path>,
    /// The folder to work in.
    pub cwd: &'a str,
    /// `cwd` is not the folder that the session began in.
    pub has_moved: bool,
    /// The latest of the session's own transcripts.
    pub transcript: &'a FileKey,
    /// Every archived transcript of the session.
    pub copies: Vec<&'a FileKey>,
}

pub trait Resume: Sync {
    /// Where the agent expects one of the session's files.
    fn place(&self, file: &FileKey, to: &Destination<'_>) -> PathBuf;

    /// The program and its arguments, to be run in `to.cwd`.
    fn command(&self, session_id: &str, to: &Destination<'_>) -> Vec<String>;

    /// Whether the transcript at `path` can be found only from the folder `cwd`.
    fn is_filed_under(&self, _path: &str, _cwd: &str) -> bool {
        false
    }

    /// Whether a fork holds no copy of its past, and needs the files that it points into.
    fn needs_ancestors(&self) -> bool {
        false
    }

    /// Whether a session belongs with the sign-in of the home that it came from.
    fn needs_own_home(&self) -> bool {
        true
    }
}

/// For an agent whose sessions are kept in journals.
pub trait Revive: Sync {
    /// The program and its arguments, to be run in the session's folder. `None` if it cannot open this kind of session.
    fn command(&self, session: &KeptSession<'_>) -> Option<Vec<String>>;

    /// What gives the agent a session that it has lost, to go on in `cwd`. `None` if nothing can.
    fn revival(&self, _session: &KeptSession<'_>, _cwd: &str) -> Option<Revival> {
        None
    }

    /// Whether the agent finds a session only from the folder where that began.
    fn needs_own_folder(&self) -> bool {
        false
    }
}

pub enum Revival {
    /// The content of each file, by its path under the agent's home.
    Files(BTreeMap<String, String>),
    /// The agent's own importer: its command, which is given one more word, the path of a file with this content.
    Import { command: Vec<String>, content: String },
}

impl Destination<'_> {
    /// Whether a file can go back to the path that it was archived from.
    pub(crate) fn keeps_place(&self, file: &FileKey) -> bool {
        !self.has_moved && file.root() != IMPORTED
    }
}

pub(crate) fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).to_owned()).collect()
}
