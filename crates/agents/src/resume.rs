//! How a session is put back, and started again.

use std::path::{Path, PathBuf};

use recall_archive::{FileKey, IMPORTED};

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

    /// The program and its arguments, to start a new session with this prompt.
    fn start_command(&self, prompt: &str) -> Vec<String>;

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

impl Destination<'_> {
    /// Whether a file can go back to the path that it was archived from.
    pub(crate) fn keeps_place(&self, file: &FileKey) -> bool {
        !self.has_moved && file.root() != IMPORTED
    }
}

pub(crate) fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).to_owned()).collect()
}
