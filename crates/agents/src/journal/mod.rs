//! Journals: how Recall keeps the sessions that an agent rewrites, stores in a database, or files without their folder.
//!
//! A journal is an append-only file of JSON lines, one to a session. Each line wraps one of the agent's own records.
//! A record that changes is appended again, and its last revision counts. One that the agent deletes stays, marked.
//!
//! The way in has three steps:
//!
//! 1. The agent's [`Journals`] finds its [`Store`]s, and gathers a [`Session`] from each.
//! 2. [`Session::draft`] writes that out as a journal of its own, which the sieve judges like any transcript.
//! 3. [`Journal::additions`] picks the lines of the draft that the archived journal lacks.

mod additions;
mod contents;
mod disk;
mod draft;
mod families;
mod kept;
mod line;
pub(crate) mod raw;
mod read;
mod session;
mod survey;

use std::{
    io,
    path::{Path, PathBuf},
};

pub use contents::Journal;
pub use disk::{Database, Disk, Row, Seekable};
pub use draft::Draft;
pub(crate) use families::{Family, Member, families};
pub use kept::KeptSession;
pub use line::{Line, SHAPE};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
pub(crate) use read::parse;
use recall_model::{stable_number, text::head};
pub(crate) use session::print_of;
pub use session::{Entry, Session, Title, Untold};
pub(crate) use survey::survey;

use crate::{Files, Json, Role, builder::Builder};

const FOLDER: &str = "journals";
const UNSAFE_IN_NAMES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
/// Every file system takes a name of this length.
const MAX_NAME_CHARS: usize = 160;

/// All that is needed to keep an agent's sessions in journals, and to read those.
pub trait Journals: Sync {
    /// Where it keeps sessions under one of its homes. This runs in every sweep, so it reads as little as it can.
    fn stores(&self, _home: &Path, _disk: &dyn Disk) -> Vec<Store> {
        Vec::new()
    }

    /// The same, inside a project's folder.
    fn store_in_project(&self, _project: &Path, _disk: &dyn Disk) -> Option<Store> {
        None
    }

    /// The store at a path that a person named, if it is this agent's.
    fn recognises(&self, _path: &Path, _disk: &dyn Disk) -> Option<Store> {
        None
    }

    /// Hands a store's sessions to `keeper`.
    fn gather(&self, store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()>;

    /// A reader for one turn, which has these lines.
    fn reader<'a>(&self, turn: &'a [&'a Line<'a>]) -> LineReader<'a>;

    /// The files besides a store's own that repeat its words, for `forget` to name. They need not exist.
    fn side_files(&self, _store: &Store, _disk: &dyn Disk) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether every call in such a turn gets a result once it has run. An edit without one was then never made.
    fn records_results(&self, _turn: &[&Line<'_>]) -> bool {
        false
    }

    /// The folders under its home that are worth watching for changes, with all that is in them.
    fn watched(&self) -> &'static [&'static str] {
        &[]
    }
}

/// Adds what a line says to the current turn.
pub type LineReader<'a> = Box<dyn FnMut(&Line<'_>, &mut Builder<'_>) -> Use + 'a>;

/// What a line is for. That decides whether it goes when a turn is forgotten.
#[derive(Clone, Debug, PartialEq)]
pub enum Use {
    /// It holds words of its own turn alone.
    Conversation,
    /// It holds nobody's words, and the agent needs it to resume.
    Header,
    /// It retells earlier turns, and goes with any of them.
    Summary,
    /// It is not shown. It may repeat any turn, and goes with any of them.
    Bookkeeping,
    /// The same, for a kind that is not understood.
    Unknown(String),
}

/// A file, a folder or a database in which an agent keeps sessions.
#[derive(Clone, Debug)]
pub struct Store {
    pub path: PathBuf,
    /// Other files whose change is a change of the store. They need not exist.
    pub companions: Vec<PathBuf>,
    pub holds: Holds,
    /// The folder that its sessions ran in, if only its place tells that.
    pub project: Option<String>,
    /// Its files of JSON lines only grow, and their records have ids. So a forgotten text can be masked in them.
    pub is_maskable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    One,
    /// It asks [`Keeper::wants`] before it reads each.
    Many,
    /// Many, as they once were. A later export adds to the same journals.
    Export,
}

impl Store {
    pub fn of_one(path: PathBuf, companions: Vec<PathBuf>) -> Self {
        Self { path, companions, holds: Holds::One, project: None, is_maskable: false }
    }

    /// The same, for files that are maskable.
    pub fn of_logs(path: PathBuf, companions: Vec<PathBuf>) -> Self {
        Self { is_maskable: true, ..Self::of_one(path, companions) }
    }

    pub fn of_many(path: PathBuf, companions: Vec<PathBuf>) -> Self {
        Self { path, companions, holds: Holds::Many, project: None, is_maskable: false }
    }

    /// `None` if there is none. Its latest writes are in its write-ahead log.
    pub fn database(path: PathBuf, disk: &dyn Disk) -> Option<Self> {
        let mut log = path.clone().into_os_string();
        log.push("-wal");
        disk.exists(&path).then(|| Self::of_many(path, vec![log.into()]))
    }

    pub fn maskable_files(&self) -> impl Iterator<Item = &PathBuf> {
        let files = [&self.path].into_iter().chain(&self.companions);
        files.filter(|file| self.is_maskable && raw::name_of(file).ends_with(".jsonl"))
    }

    /// The name of its file or folder.
    pub fn name(&self) -> &str {
        raw::name_of(&self.path)
    }

    /// The folder that is `levels` above it.
    pub fn above(&self, levels: usize) -> &Path {
        self.path.ancestors().nth(levels).unwrap_or(&self.path)
    }
}

/// Takes the sessions of one store.
pub trait Keeper {
    /// Whether a session must be read. `stamp` is any text that changes whenever the session does.
    fn wants(&mut self, session_id: &str, stamp: &str) -> bool;

    /// Whether a session has a journal already, from another store.
    fn has_from_elsewhere(&self, session_id: &str) -> bool;

    /// Shows the records of all journals from this agent's folder. That is slow.
    fn each_kept_record(&self, visit: &mut dyn FnMut(Json<'_>)) -> io::Result<()>;

    /// An error ends the gathering.
    fn keep(&mut self, session: Session) -> io::Result<()>;

    /// One session could not be read. The others still can.
    fn pass_over(&mut self, session_id: &str, cause: io::Error);
}

impl dyn Keeper + '_ {
    /// Keeps a session, or passes over it if it could not be read.
    pub fn offer(&mut self, session_id: &str, session: io::Result<Session>) -> io::Result<()> {
        match session {
            Ok(session) => return self.keep(session),
            Err(cause) => self.pass_over(session_id, cause),
        }
        Ok(())
    }
}

/// Where the journals of a session are, under its agent's root in the archive.
pub fn folder_of(session_id: &str) -> String {
    let name = utf8_percent_encode(session_id, UNSAFE_IN_NAMES).to_string();
    if (1..=MAX_NAME_CHARS).contains(&name.len()) {
        return format!("{FOLDER}/{name}");
    }
    format!("{FOLDER}/{}{:016x}", head(&name, MAX_NAME_CHARS), stable_number(&[session_id.as_bytes()]))
}

/// A session has a journal for each store that it was found in, since two copies of it need not agree.
pub fn path_of(session_id: &str, store_name: &str) -> String {
    format!("{}/{store_name}.jsonl", folder_of(session_id))
}

/// For a journal that has lost its header.
fn session_in(path: &str) -> String {
    let name = path.rsplit('/').nth(1).unwrap_or_default();
    percent_decode_str(name).decode_utf8_lossy().into_owned()
}

/// The archived files of an agent that is kept in journals. None of its own files is copied.
pub(crate) struct JournalFiles;

impl Files for JournalFiles {
    fn entries(&self) -> &'static [&'static str] {
        &[]
    }

    fn role(&self, path: &str) -> Option<Role> {
        let is_journal = path.split('/').next() == Some(FOLDER) && path.ends_with(".jsonl");
        is_journal.then_some(Role::Transcript)
    }
}
