//! The files that an agent may be writing. macOS tells of no change while the writer keeps a file open, as some do.

use std::{cmp::Reverse, path::PathBuf};

use recall_config::dates;
use recall_model::DAY;

use crate::{SourceFile, sources::NANOS_PER_MILLI};

const MAX_FILES: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct ActiveFiles(Vec<ActiveFile>);

#[derive(Clone, Debug)]
struct ActiveFile {
    path: PathBuf,
    /// As a sweep found it.
    size: u64,
}

impl ActiveFiles {
    /// The latest of those that were written in the past day.
    pub(super) fn among(sources: &[SourceFile]) -> Self {
        let since = (dates::now() - DAY) * NANOS_PER_MILLI;
        let is_active = |source: &&SourceFile| source.modified > since && source.key.path().ends_with(".jsonl");
        let mut active: Vec<&SourceFile> = sources.iter().filter(is_active).collect();
        active.sort_by_key(|source| Reverse(source.modified));

        let latest = active.iter().take(MAX_FILES);
        Self(latest.map(|source| ActiveFile { path: source.path.clone(), size: source.size as u64 }).collect())
    }

    pub fn have_changed(&self) -> bool {
        self.0.iter().any(|file| file.path.metadata().is_ok_and(|now| now.len() != file.size))
    }
}
