//! Decides which files a sweep must read.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    sync::Arc,
};

use recall_agents::{Role, role};
use recall_archive::{ArchiveReader, FileKey, ListedFile};
use recall_store::index::FileState;

use super::{
    job::Job,
    store_job::{StoreJob, Trust},
};
use crate::{FoundStore, SourceFile};

/// The size on disk of each archived file.
type StoredSizes = HashMap<FileKey, u64>;

pub struct Jobs {
    /// For current files, newest first.
    pub current: Vec<Job>,
    /// For earlier generations.
    pub earlier: Vec<Job>,
}

impl Jobs {
    pub fn is_empty(&self) -> bool {
        self.current.is_empty() && self.earlier.is_empty()
    }
}

/// With `archived`, the archive's files and their sizes, it also finds those that the index does not reflect.
pub fn jobs(
    archive: &ArchiveReader,
    sources: Vec<SourceFile>,
    known: &HashMap<i64, FileState>,
    archived: Option<Vec<ListedFile>>,
) -> Jobs {
    // Each source takes its own file out, which leaves those that only the archive has.
    let mut stored_sizes: Option<StoredSizes> = archived.map(sizes_by_key);
    let mut jobs = Vec::new();
    for source in sources {
        let state = known.get(&source.key.id()).copied();
        let mut needs_reading = state.is_none_or(|state| has_changed(&source, state));
        if let Some(sizes) = &mut stored_sizes {
            needs_reading |= match sizes.remove(&source.key) {
                Some(size) => size == 0 || !is_indexed_at(size, state),
                None => !is_archived_from_before_move(archive, &source.key, state, sizes),
            };
        }
        if needs_reading {
            jobs.push(Job::of_source(source, state));
        }
    }
    jobs.extend(jobs_without_source(&stored_sizes.unwrap_or_default(), known));

    // History comes last, when it is known which of its sessions have transcripts.
    jobs.sort_by_cached_key(|job| {
        let is_history = role(&job.key).is_some_and(|file| file.role == Role::History);
        let modified = job.source.as_ref().map(|source| source.modified);
        (is_history, Reverse(modified), job.key.clone())
    });
    let (current, earlier) = jobs.into_iter().partition(|job| job.key.generation().is_none());
    Jobs { current, earlier }
}

/// For the stores that have changed.
pub fn store_jobs(
    archive: &ArchiveReader,
    stores: Vec<FoundStore>,
    states: HashMap<i64, FileState>,
    trust: Trust,
) -> Jobs {
    let states = Arc::new(states);
    let mut current = Vec::new();
    for found in stores {
        let key = found.key(archive);
        if !trust.is_current(states.get(&key.id()), found.stamp) {
            let store = Some(StoreJob { found, states: Arc::clone(&states), trust });
            current.push(Job { store, ..Job::of_archived(key, None, 0) });
        }
    }
    Jobs { current, earlier: Vec::new() }
}

/// Whether the index knows a file that the archive no longer has. If that was a journal, its store can write it again.
pub fn has_lost_files(known: &HashMap<i64, FileState>, archived: &[ListedFile]) -> bool {
    let present: HashSet<i64> = archived.iter().map(|file| file.key.id()).collect();
    known.iter().any(|(id, state)| state.stored_size > 0 && !present.contains(id))
}

fn sizes_by_key(files: Vec<ListedFile>) -> StoredSizes {
    files.into_iter().map(|file| (file.key, file.stored_size)).collect()
}

fn has_changed(source: &SourceFile, state: FileState) -> bool {
    state.source_size != source.size || state.source_modified != source.modified
}

fn is_indexed_at(stored_size: u64, state: Option<FileState>) -> bool {
    state.is_some_and(|state| state.stored_size == stored_size as i64)
}

fn is_archived_from_before_move(
    archive: &ArchiveReader,
    key: &FileKey,
    state: Option<FileState>,
    sizes: &StoredSizes,
) -> bool {
    let was_never_here = state.is_some_and(|state| state.stored_size == 0);
    was_never_here && archive.earlier_keys(key).any(|earlier| sizes.contains_key(&earlier))
}

fn jobs_without_source(files: &StoredSizes, known: &HashMap<i64, FileState>) -> Vec<Job> {
    // A new earlier generation means that the current file was replaced, perhaps by one of the same size.
    let newly_retired = files.keys().filter(|key| key.generation().is_some() && !known.contains_key(&key.id()));
    let replaced: HashSet<FileKey> = newly_retired.map(FileKey::without_generation).collect();

    let mut jobs = Vec::new();
    for (key, &stored_size) in files {
        let state = known.get(&key.id()).copied();
        if replaced.contains(key) || !is_indexed_at(stored_size, state) {
            jobs.push(Job::of_archived(key.clone(), state, stored_size));
        }
    }
    jobs
}
