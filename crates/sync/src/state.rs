//! What this machine knows of the shared store. Losing it costs one sync that reads and sends more than it needs to.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
};

use recall_store::{
    DataFolder, Result, Store,
    archive::{Archive, FileKey},
    dates,
    library::Position,
    private,
};
use serde::{Deserialize, Serialize};

use crate::{
    Report,
    log::{Chunk, Entry},
};

const STATE: &str = "sync.json";
const STATUS: &str = "sync-status.json";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// The machine and the library that this is true of.
    owner: String,
    /// This machine's name in the store, once it has written there.
    pub writer: String,
    pub written: u64,
    /// Entry number `written`, until the store is known to have it.
    pub outbox: Option<Entry>,
    /// For each other writer, its head's stamp and how many of its entries were asked for.
    pub read: BTreeMap<String, (String, u64)>,
    pub waiting_entries: BTreeSet<(String, u64)>,
    pub waiting_libraries: BTreeSet<String>,
    pub waiting_chunks: Vec<Chunk>,
    pub library: Position,
    /// The names of the rules that the store has.
    pub rules: BTreeSet<String>,
    pub store_holds_forgotten: bool,
    /// What was excluded when files and rows were last held back.
    pub exclusions: BTreeSet<String>,
    /// This machine's files that were sent without what was then excluded.
    pub sent_in_part: BTreeSet<String>,
    /// By [`file_id`], how much of each file the store has, and its size here when it had no more.
    pub files: BTreeMap<String, (u64, u64)>,
}

pub fn file_id(file: &str, generation: u32) -> String {
    blake3::hash(format!("{file} {generation}").as_bytes()).to_hex()[..20].to_owned()
}

impl State {
    pub async fn load(store: &Store) -> Result<Self> {
        let owner = format!("{} {}", store.archive.machine(), store.library.identity().await?);
        Ok(read::<Self>(store.folder(), STATE)
            .filter(|state| state.owner == owner)
            .unwrap_or(Self { owner, ..Self::default() }))
    }

    pub fn save(&self, folder: &DataFolder) -> io::Result<()> {
        let json = serde_json::to_vec(self)?;
        if fs_err::read(folder.state(STATE)).is_ok_and(|old| old == json) {
            Ok(())
        } else {
            private::write(&folder.state(STATE), &json)
        }
    }

    pub fn start_again(&mut self) {
        *self = Self { owner: std::mem::take(&mut self.owner), ..Self::default() };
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
            self.files.values_mut().for_each(|(_, size_then)| *size_then = 0);
        }
        self.exclusions = entries;
        Ok(())
    }

    pub fn discard(folder: &DataFolder) -> io::Result<()> {
        [STATE, STATUS].iter().try_for_each(|name| private::remove(&folder.state(name)))
    }

    pub fn note_held(&mut self, chunk: &Chunk) {
        let (length, _) = self.files.entry(file_id(&chunk.file, chunk.generation)).or_default();
        *length = chunk.range.end.max(*length);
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
        let before = Self::load(folder);
        let status = match outcome
            .as_ref()
            .map_or_else(|error| Some(error.to_string()), |report| report.problems.first().cloned())
        {
            None => Self { succeeded_at: Some(dates::now()), ..Self::default() },
            cause => Self { failures: before.failures + 1, cause, ..before },
        };
        private::write(&folder.state(STATUS), &serde_json::to_vec(&status)?)
    }
}

fn read<T: serde::de::DeserializeOwned>(folder: &DataFolder, name: &str) -> Option<T> {
    serde_json::from_slice(&fs_err::read(folder.state(name)).ok()?).ok()
}
