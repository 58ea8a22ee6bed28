//! Finds the changes of which no watcher tells, at far less cost than a sweep.
//!
//! macOS tells of no change while the writer keeps a file open, as some do. Most stores are not watched at all.

use std::{cmp::Reverse, collections::BTreeMap, path::PathBuf};

use recall_config::{Config, Locations, dates};
use recall_model::DAY;

use crate::{FoundStore, SourceFile, sources::NANOS_PER_MILLI};

const MAX_FILES: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct ActiveFiles {
    transcripts: Vec<ActiveFile>,
    store_stamps: BTreeMap<PathBuf, i64>,
}

#[derive(Clone, Debug)]
struct ActiveFile {
    path: PathBuf,
    /// As a sweep found it.
    size: u64,
}

impl ActiveFiles {
    pub(super) fn among(sources: &[SourceFile], stores: &[FoundStore]) -> Self {
        Self { transcripts: latest_transcripts(sources), store_stamps: stamps(stores) }
    }

    pub fn has_transcript_changed(&self) -> bool {
        self.transcripts.iter().any(|file| file.path.metadata().is_ok_and(|now| now.len() != file.size))
    }

    /// A store that is new counts too.
    pub fn has_store_changed(&self, locations: &Locations, config: &Config, projects: &[String]) -> bool {
        stamps(&FoundStore::discover(locations, config, projects)) != self.store_stamps
    }
}

/// The latest of those that were written in the past day.
fn latest_transcripts(sources: &[SourceFile]) -> Vec<ActiveFile> {
    let since = (dates::now() - DAY) * NANOS_PER_MILLI;
    let is_active = |source: &&SourceFile| source.modified > since && source.key.path().ends_with(".jsonl");
    let mut active: Vec<&SourceFile> = sources.iter().filter(is_active).collect();
    active.sort_by_key(|source| Reverse(source.modified));

    let latest = active.iter().take(MAX_FILES);
    latest.map(|source| ActiveFile { path: source.path.clone(), size: source.size as u64 }).collect()
}

fn stamps(stores: &[FoundStore]) -> BTreeMap<PathBuf, i64> {
    stores.iter().map(|store| (store.path().to_owned(), store.stamp)).collect()
}
