//! Every transcript and side file, byte for byte: `archive/<machine>/<root>/<path>.gz`.
//!
//! A file only grows. If its source shrinks or is rewritten, it becomes an earlier generation,
//! `<path>.1.gz`. Nothing here needs a database.

mod damage;
mod member;
mod reader;
mod rewrite;
mod rules;
mod writer;

use std::{
    collections::BTreeSet,
    io,
    ops::Deref,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use recall_config::{DataFolder, Lock, durable, private};
use recall_model::Agent;

pub use damage::{damage_record, recorded_damage};
pub use reader::{ArchivedFile, Reader};
pub use rewrite::{pack, unpack};
pub use rules::{Clock, ForgottenText, PromptTime, Reach, Rule, SessionName};
pub use writer::{KeepError, Kept};

/// The root for files that came from outside any agent's folder: `imported/<agent>/<path>`.
pub const IMPORTED: &str = "imported";

const AHEAD: &str = "archive-ahead";
const UNFINISHED: &str = "sweep-unfinished";

/// An archive that can be added to.
#[derive(Clone)]
pub struct Archive(ArchiveReader);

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

/// An archived file's name: `<machine>/<root>/<path>`, and `.<generation>` if it is an earlier one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileKey(String);

impl ArchiveReader {
    /// Creates nothing.
    pub fn open(folder: &DataFolder) -> io::Result<Self> {
        Self::of_machine(folder, folder.last_machine().unwrap_or_default())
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

    /// Every archived file, with its size on disk.
    pub fn files(&self) -> io::Result<Vec<(FileKey, u64)>> {
        let (top, mut files) = (self.folder.join("archive"), Vec::new());
        if !top.exists() {
            return Ok(files);
        }
        for entry in walkdir::WalkDir::new(&top)
            .min_depth(3)
            .into_iter()
            .filter_entry(|entry| !private::is_litter(entry.file_name()))
        {
            let entry = entry?;
            let name = portable_path(entry.path().strip_prefix(&top).unwrap_or(entry.path()));
            if let Some(key) = name.strip_suffix(".gz").filter(|_| entry.file_type().is_file()) {
                files.push((FileKey(key.to_owned()), entry.metadata()?.len()));
            }
        }
        Ok(files)
    }
}

impl Deref for Archive {
    type Target = ArchiveReader;

    fn deref(&self) -> &ArchiveReader {
        &self.0
    }
}

impl Archive {
    /// Gives the data folder a machine's id, if it has none for this host.
    pub fn open(folder: &DataFolder) -> io::Result<Self> {
        Ok(Self(ArchiveReader::of_machine(folder, folder.machine()?)?))
    }

    fn lock(&self, key: &FileKey) -> io::Result<Lock> {
        self.folder.lock(&key.lock_name())
    }

    /// Makes durable what has been kept or appended. Call it before anything else mentions those bytes.
    pub fn flush(&self) -> io::Result<()> {
        durable::flush_folder(self.folder.path())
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

impl FileKey {
    /// A key that was made earlier and kept as text.
    pub fn stored(key: String) -> Self {
        Self(key)
    }

    /// A key that came from elsewhere. `None` unless it names a file inside a machine's folder.
    pub fn checked(key: &str) -> Option<Self> {
        let is_plain = |part: &str| {
            !matches!(part, "" | "." | "..") && !part.contains('\0') && (cfg!(unix) || !part.contains(['\\', ':']))
        };
        (key.split('/').count() >= 3 && key.split('/').all(is_plain) && !key.starts_with("rules/"))
            .then(|| Self(key.to_owned()))
    }

    /// The file itself can be renamed, so its lock is one of a fixed set beside it.
    fn lock_name(&self) -> String {
        const LOCKS: u8 = 64;
        format!("archive-{}", blake3::hash(self.0.as_bytes()).as_bytes()[0] % LOCKS)
    }

    fn on_machine(&self, machine: &str) -> Self {
        Self(format!("{machine}{}", &self.0[self.machine().len()..]))
    }

    fn at_generation(&self, generation: u32) -> Self {
        Self(format!("{}.{generation}", self.0))
    }

    /// Its row in the index.
    pub fn id(&self) -> i64 {
        recall_model::stable_number(&[self.0.as_bytes()])
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn machine(&self) -> &str {
        self.parts()[0]
    }

    pub fn root(&self) -> &str {
        self.parts()[1]
    }

    /// Roots are named `<agent>` or `<agent>-<hash>`.
    pub fn agent(&self) -> Option<Agent> {
        let [_, root, rest] = self.parts();
        if root == IMPORTED { rest.split('/').next() } else { root.split('-').next() }?.parse().ok()
    }

    /// The source's path under its agent's folder.
    pub fn path(&self) -> &str {
        let path = self.path_with_generation();
        self.generation().and_then(|_| path.rsplit_once('.')).map_or(path, |(path, _)| path)
    }

    /// `None` for the current one. Side files of other kinds are never read by generation.
    pub fn generation(&self) -> Option<u32> {
        let (name, number) = self.0.rsplit_once('.')?;
        number.parse().ok().filter(|_| name.ends_with(".jsonl") || name.ends_with(".json"))
    }

    /// Another file under the same agent's folder. `path` may come from a transcript, so it cannot climb.
    pub fn sibling(&self, path: &str) -> Option<Self> {
        let folder = &self.0[..self.0.len() - self.path_with_generation().len()];
        let stays_inside = path.split(['/', '\\']).all(|part| !matches!(part, "" | "." | "..") && !part.contains(':'));
        stays_inside.then(|| Self(format!("{folder}{path}")))
    }

    fn path_with_generation(&self) -> &str {
        match self.parts() {
            [_, IMPORTED, rest] => rest.split_once('/').map_or(rest, |(_, path)| path),
            [_, _, rest] => rest,
        }
    }

    fn parts(&self) -> [&str; 3] {
        let mut parts = self.0.splitn(3, '/');
        [(); 3].map(|()| parts.next().unwrap_or_default())
    }
}

/// A relative path with `/` between its parts, and `%XX` for each byte that is not UTF-8.
pub fn portable_path(path: &Path) -> String {
    let mut text = String::new();
    for (position, part) in path.iter().enumerate() {
        text.push_str(if position == 0 { "" } else { "/" });
        for chunk in part.as_encoded_bytes().utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|byte| format!("%{byte:02X}")));
        }
    }
    text
}
