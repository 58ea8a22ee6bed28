//! What this machine knows of the shared store. Losing it costs one sync that reads and sends more than it needs to.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
};

use recall_archive::{Archive, FileKey};
use recall_config::{DataFolder, dates, private};
use recall_model::Millis;
use recall_store::{
    Result,
    library::{Mark, Position},
};
use serde::{Deserialize, Serialize};

use crate::{
    Report,
    bucket::Stamp,
    copies::Copies,
    keys::Author,
    log::{Chunk, Entry, PUSH_ONLY, Place},
    remote::Remote,
};

const STATE: &str = "sync.json";
const STATUS: &str = "sync-status.json";
const FILE_ID_DIGITS: usize = 20;
const WRITER_ID_BYTES: usize = 8;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// The machine that is the writer.
    machine: String,
    /// This machine's name in the store, once it has written there.
    pub writer: String,
    pub written: u64,
    /// Entry number `written`, until the store is known to have it.
    pub outbox: Option<Entry>,

    /// By writer.
    pub heads: BTreeMap<String, Head>,
    /// The entries that were taken in or written. One without a stamp has changed since, and is read again.
    pub entries: BTreeMap<Place, Option<Stamp>>,
    /// By name, the data objects that were sound when they were last read or written, and have not changed since.
    pub objects: BTreeMap<String, Stamp>,
    /// Some object has been dropped from those, and is not on a list below yet.
    pub has_doubtful_objects: bool,
    /// When a bucket was last listed whole.
    pub listed_at: Millis,

    /// The objects of rows that have yet to be read.
    pub waiting_libraries: BTreeSet<String>,
    /// Those that have yet to be added to the archive.
    pub waiting_chunks: Vec<Chunk>,
    /// By name, those that are not known to be sound and free of what was forgotten.
    pub unchecked_chunks: BTreeMap<String, Chunk>,
    /// The names of chunks that disagreed with this machine's version of their file, which has been moved aside.
    pub disputed_chunks: BTreeSet<String>,
    /// The paths of objects that a repair could not put back. They are still tried, but no longer reported.
    pub known_losses: BTreeSet<String>,

    /// How far the library has been sent.
    pub library: Position,
    /// Where the library ended after the last exchange of rows.
    pub library_mark: Mark,
    /// The names of the rules that the store has.
    pub rules: BTreeSet<String>,
    /// The names of the rules for which every object has been put on a list above.
    pub checked_rules: BTreeSet<String>,
    /// What was excluded when files and rows were last held back.
    pub exclusions: BTreeSet<String>,
    /// This machine's files that were sent without what was then excluded.
    pub sent_in_part: BTreeSet<String>,
    /// By [`file_id`].
    files: BTreeMap<String, FileProgress>,
}

/// How far one generation of a file has been sent. It is saved as a pair of numbers.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(from = "(u64, u64)", into = "(u64, u64)")]
pub struct FileProgress {
    /// How much of it the store has.
    pub stored_length: u64,
    /// Its size on disk when there was last nothing to send. It is not opened again until that changes.
    pub settled_size: u64,
}

impl From<(u64, u64)> for FileProgress {
    fn from((stored_length, settled_size): (u64, u64)) -> Self {
        Self { stored_length, settled_size }
    }
}

impl From<FileProgress> for (u64, u64) {
    fn from(progress: FileProgress) -> Self {
        (progress.stored_length, progress.settled_size)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Head {
    /// The most entries that it has ever counted.
    pub count: u64,
    /// `None` if it must be read again.
    pub stamp: Option<Stamp>,
}

fn file_id(file: &str, generation: u32) -> String {
    let hash = blake3::hash(format!("{file} {generation}").as_bytes());
    hash.to_hex()[..FILE_ID_DIGITS].to_owned()
}

impl State {
    pub fn load(folder: &DataFolder, machine: &str, author: Author) -> Self {
        let mut state: Self = read(folder, STATE).unwrap_or_default();
        if state.machine.is_empty() && author == Author::Member {
            // The first release kept no copies of the entries that it read.
            state.start_again();
        }
        if state.machine != machine {
            // The host that this data folder came from may go on with its log.
            state.writer.clear();
            machine.clone_into(&mut state.machine);
        }
        state
    }

    pub fn save(&self, folder: &DataFolder) -> io::Result<()> {
        let json = serde_json::to_vec(self)?;
        let path = folder.state(STATE);
        if fs_err::read(&path).is_ok_and(|old| old == json) {
            return Ok(());
        }
        private::write(&path, &json)
    }

    /// Forgets all that it knew of the store.
    pub fn start_again(&mut self) {
        let Self { machine, exclusions, sent_in_part, .. } = std::mem::take(self);
        *self = Self { machine, exclusions, sent_in_part, ..Self::default() };
    }

    /// Goes on as a new writer, whose first entry is the one in the outbox, or the next.
    pub fn leave_log(&mut self, author: Author) -> io::Result<()> {
        let prefix = if author == Author::PushOnly { PUSH_ONLY } else { "" };
        self.writer = format!("{prefix}{}", private::random_hex(WRITER_ID_BYTES)?);
        self.written = u64::from(self.outbox.is_some());
        Ok(())
    }

    /// Marks every object to be read again.
    pub fn doubt_everything(&mut self) {
        for head in self.heads.values_mut() {
            head.stamp = None;
        }
        for stamp in self.entries.values_mut() {
            *stamp = None;
        }
        self.objects.clear();
        self.has_doubtful_objects = true;
        self.listed_at = 0;
    }

    /// Takes note of the data objects that were just read or written.
    pub fn note_touched(&mut self, remote: &Remote) {
        for (name, stamp) in remote.take_touched() {
            match stamp {
                Some(stamp) => self.objects.insert(name, stamp),
                None => self.objects.remove(&name),
            };
        }
    }

    /// If anything is no longer excluded, what was held back is offered again.
    pub fn follow_exclusions(&mut self, entries: BTreeSet<String>, archive: &Archive) -> io::Result<()> {
        if !self.exclusions.is_subset(&entries) {
            // Bytes that a machine has are never sent to it again, so the whole file comes as a new generation.
            for key in self.sent_in_part.iter().filter_map(|key| FileKey::checked(key)) {
                archive.repeat(&key)?;
            }
            self.sent_in_part.clear();
            self.library = Position::default();
            for progress in self.files.values_mut() {
                progress.settled_size = 0;
            }
        }
        self.exclusions = entries;
        Ok(())
    }

    pub fn discard(folder: &DataFolder) -> io::Result<()> {
        Copies::of(folder).discard()?;
        private::remove(&folder.state(STATE))?;
        private::remove(&folder.state(STATUS))
    }

    pub fn progress_of(&mut self, file: &str, generation: u32) -> &mut FileProgress {
        self.files.entry(file_id(file, generation)).or_default()
    }

    /// Notes that the store has a chunk. Call it in the order of their ranges: what follows a gap does not count, so
    /// that the gap is sent again.
    pub fn note_stored(&mut self, chunk: &Chunk) {
        let progress = self.progress_of(&chunk.file, chunk.generation);
        if chunk.range.start <= progress.stored_length {
            progress.stored_length = progress.stored_length.max(chunk.range.end);
        }
    }

    /// The most entries that a writer's head is known to have counted.
    pub fn known_count(&self, writer: &str) -> u64 {
        self.heads.get(writer).map_or(0, |head| head.count)
    }
}

/// How the last syncs went.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Status {
    pub succeeded_at: Option<i64>,
    /// In a row.
    pub failures: u32,
    pub cause: Option<String>,
}

impl Status {
    pub fn load(folder: &DataFolder) -> Self {
        read(folder, STATUS).unwrap_or_default()
    }

    pub(crate) fn record(folder: &DataFolder, outcome: &Result<Report>) -> io::Result<()> {
        let cause = match outcome {
            Ok(report) => report.problems.first().cloned(),
            Err(error) => Some(error.to_string()),
        };
        let status = if cause.is_some() {
            let before = Self::load(folder);
            Self { succeeded_at: before.succeeded_at, failures: before.failures + 1, cause }
        } else {
            Self { succeeded_at: Some(dates::now()), ..Self::default() }
        };
        private::write(&folder.state(STATUS), &serde_json::to_vec(&status)?)
    }
}

/// `None` if the file is missing or damaged. Both files can be made again by a sync.
fn read<T: serde::de::DeserializeOwned>(folder: &DataFolder, name: &str) -> Option<T> {
    private::read_own_json(&folder.state(name))
}
