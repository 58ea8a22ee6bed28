//! Decides which files a sweep must read.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use recall_agents::{Role, role};
use recall_archive::{ArchiveReader, FileKey};
use recall_store::index::FileState;

use super::job::Job;
use crate::SourceFile;

/// Jobs for current files, newest first, and for earlier generations. With `archived`, the
/// archive's files and their sizes, it also finds those that the index does not reflect.
pub fn jobs(
    archive: &ArchiveReader,
    sources: Vec<SourceFile>,
    known: &HashMap<i64, FileState>,
    archived: Option<Vec<(FileKey, u64)>>,
) -> [Vec<Job>; 2] {
    let mut stored_sizes: Option<HashMap<FileKey, u64>> = archived.map(|files| files.into_iter().collect());
    let mut jobs = Vec::new();
    for source in sources {
        let state = known.get(&source.key.id()).copied();
        let archive_differs = stored_sizes.as_mut().is_some_and(|sizes| match sizes.remove(&source.key) {
            Some(size) => size == 0 || state.is_none_or(|state| state.stored_size != size as i64),
            None => {
                let was_never_here = state.is_some_and(|state| state.stored_size == 0);
                !(was_never_here && archive.earlier_keys(&source.key).any(|key| sizes.contains_key(&key)))
            }
        });
        if archive_differs
            || state.is_none_or(|state| (state.source_size, state.source_modified) != (source.size, source.modified))
        {
            jobs.push(Job { key: source.key.clone(), source: Some(source), known: state, stored_size: 0 });
        }
    }
    let sourceless = stored_sizes.unwrap_or_default();
    // A new earlier generation means that the current file was replaced, perhaps by one of the same size.
    let retired = sourceless.keys().filter(|key| key.generation().is_some() && !known.contains_key(&key.id()));
    let replaced: HashSet<_> = retired.filter_map(|key| Some(key.as_str().rsplit_once('.')?.0.to_owned())).collect();
    for (key, stored_size) in sourceless {
        let state = known.get(&key.id()).copied();
        if replaced.contains(key.as_str()) || state.is_none_or(|state| state.stored_size != stored_size as i64) {
            jobs.push(Job { key, source: None, known: state, stored_size });
        }
    }
    // History comes last, when it is known which of its sessions have transcripts.
    jobs.sort_by_cached_key(|job| {
        let is_history = role(&job.key).is_some_and(|(_, role)| role == Role::History);
        (is_history, Reverse(job.source.as_ref().map(|source| source.modified)), job.key.clone())
    });
    let (current, earlier) = jobs.into_iter().partition(|job| job.key.generation().is_none());
    [current, earlier]
}
