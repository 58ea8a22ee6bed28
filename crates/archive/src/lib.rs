//! Every transcript and side file, byte for byte: `archive/<machine>/<root>/<path>.gz`.
//!
//! A file only grows. If its source shrinks or is rewritten, it becomes an earlier generation,
//! `<path>.1.gz`. Nothing here needs a database.

mod damage;
mod key;
mod member;
mod reader;
mod rewrite;
mod rules;
mod share;
mod unflushed;
mod writer;

use std::{
    collections::BTreeSet,
    io,
    ops::Deref,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use recall_config::{DataFolder, Lock, durable, private};

pub use damage::{damage_record, recorded_damage};
pub use key::{FileKey, IMPORTED, portable_path};
pub use reader::{ArchivedFile, ByteReader, Inspection};
pub use rewrite::{pack, unpack};
pub use rules::{Clock, ForgottenText, PromptTime, Reach, Rule, SessionName};
use unflushed::Unflushed;
pub use writer::{KeepError, Kept};

/// A file in `state/` that says that the archive may hold what the index has not seen.
const AHEAD: &str = "archive-ahead";
/// The same mark, once a sweep has taken it.
const UNFINISHED: &str = "sweep-unfinished";

/// An archive that can be added to.
#[derive(Clone)]
pub struct Archive {
    reader: ArchiveReader,
    /// Shared by all clones.
    unflushed: Arc<Unflushed>,
}

/// An archive that can only be read.
#[derive(Clone)]
pub struct ArchiveReader {
    folder: DataFolder,
    machine: String,
    /// The ids that this data folder had on other hosts.
    earlier_machines: Vec<String>,
    /// Shared by all clones.
    damage_met: Arc<Mutex<BTreeSet<FileKey>>>,
}

#[derive(Clone, Debug)]
pub struct ListedFile {
    pub key: FileKey,
    /// Its size on disk.
    pub stored_size: u64,
}

impl ArchiveReader {
    /// Creates nothing.
    pub fn open(folder: &DataFolder) -> io::Result<Self> {
        Self::of_machine(folder, folder.last_machine()?.unwrap_or_default())
    }

    fn of_machine(folder: &DataFolder, machine: String) -> io::Result<Self> {
        Ok(Self {
            folder: folder.clone(),
            machine,
            earlier_machines: folder.earlier_machines()?,
            damage_met: Arc::default(),
        })
    }

    /// Keeps writers from a file. `None` where nobody has written, as in a backup.
    fn lock_to_read(&self, key: &FileKey) -> Option<Lock> {
        self.folder.lock_if_present(&key.lock_name())
    }

    pub fn machine(&self) -> &str {
        &self.machine
    }

    /// Whether `machine` is this one, now or before its data folder moved to this host.
    pub fn is_own(&self, machine: &str) -> bool {
        machine == self.machine || self.earlier_machines.iter().any(|earlier| earlier == machine)
    }

    /// The keys that one of this machine's files had before the data folder moved to this host.
    pub fn earlier_keys(&self, key: &FileKey) -> impl Iterator<Item = FileKey> {
        self.earlier_machines.iter().map(|machine| key.on_machine(machine))
    }

    /// The machines whose files are here.
    pub fn machines(&self) -> io::Result<Vec<String>> {
        let folders = private::list(&self.folder.join("archive"))?;
        let names = folders.iter().filter_map(|folder| folder.file_name()?.to_str());
        Ok(names.filter(|name| *name != "rules").map(str::to_owned).collect())
    }

    /// The key for one of this machine's files.
    pub fn key(&self, root: &str, path: &str) -> FileKey {
        FileKey(format!("{}/{root}/{path}", self.machine))
    }

    pub fn path(&self, key: &FileKey) -> PathBuf {
        self.folder.join("archive").join(format!("{}.gz", key.0))
    }

    /// The key of every archived file.
    pub fn file_keys(&self) -> io::Result<Vec<FileKey>> {
        Ok(self.entries()?.into_iter().map(|(key, _)| key).collect())
    }

    /// Every archived file.
    pub fn files(&self) -> io::Result<Vec<ListedFile>> {
        let mut files = Vec::new();
        for (key, entry) in self.entries()? {
            files.push(ListedFile { key, stored_size: entry.metadata()?.len() });
        }
        Ok(files)
    }

    /// It reads only the folders, which is much quicker than asking after each file.
    fn entries(&self) -> io::Result<Vec<(FileKey, walkdir::DirEntry)>> {
        let top = self.folder.join("archive");
        if !top.exists() {
            return Ok(Vec::new());
        }

        let mut found = Vec::new();
        // The first two levels are machines and roots.
        let entries = walkdir::WalkDir::new(&top).min_depth(3).into_iter();
        for entry in entries.filter_entry(|entry| !private::is_litter(entry.file_name())) {
            let entry = entry?;
            let name = portable_path(entry.path().strip_prefix(&top).unwrap_or(entry.path()));
            if entry.file_type().is_file()
                && let Some(key) = name.strip_suffix(".gz")
            {
                found.push((FileKey(key.to_owned()), entry));
            }
        }
        Ok(found)
    }
}

impl Deref for Archive {
    type Target = ArchiveReader;

    fn deref(&self) -> &ArchiveReader {
        &self.reader
    }
}

impl Archive {
    /// Gives the data folder a machine's id, if it has none for this host.
    pub fn open(folder: &DataFolder) -> io::Result<Self> {
        Ok(Self { reader: ArchiveReader::of_machine(folder, folder.machine()?)?, unflushed: Arc::default() })
    }

    fn lock(&self, key: &FileKey) -> io::Result<Lock> {
        self.folder.lock(&key.lock_name())
    }

    /// Makes durable what has been kept or appended. Call it before anything else mentions those bytes.
    pub fn flush(&self) -> io::Result<()> {
        self.unflushed.hand_over()?;
        durable::flush_folder(self.folder.path())
    }

    /// Has the next flush cover this file too. Another process may have written it, and not flushed it yet.
    pub fn rely_on(&self, key: &FileKey) {
        self.unflushed.add_with_folder(&self.path(key));
    }

    /// Notes that the archive may hold what the index has not seen.
    pub fn mark_ahead_of_index(&self) -> io::Result<()> {
        private::open(&self.folder.state(AHEAD)).map(drop)
    }

    /// Whether the archive may be ahead. The mark becomes the calling sweep's own, so that one
    /// which the hook sets meanwhile is left for the next.
    pub fn take_mark(&self) -> io::Result<bool> {
        private::if_present(fs_err::rename(self.folder.state(AHEAD), self.folder.state(UNFINISHED)))?;
        Ok(self.folder.state(UNFINISHED).exists())
    }

    pub fn mark_sweep_unfinished(&self) -> io::Result<()> {
        private::open(&self.folder.state(UNFINISHED)).map(drop)
    }

    pub fn mark_sweep_finished(&self) -> io::Result<()> {
        private::remove(&self.folder.state(UNFINISHED))
    }
}
