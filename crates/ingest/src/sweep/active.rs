//! The files that an agent may be writing. macOS tells of no change while the writer keeps a file open, as some do.

use std::{cmp::Reverse, path::PathBuf};

use recall_config::dates;
use recall_model::DAY;

use crate::SourceFile;

const MOST: usize = 32;
const NANOS_PER_MILLI: i64 = 1_000_000;

/// Each with the size that a sweep found it to have.
#[derive(Clone, Debug, Default)]
pub struct ActiveFiles(Vec<(PathBuf, u64)>);

impl ActiveFiles {
    /// The latest of those that were written in the past day.
    pub(super) fn among(sources: &[SourceFile]) -> Self {
        let since = (dates::now() - DAY) * NANOS_PER_MILLI;
        let is_active = |source: &&SourceFile| source.modified > since && source.key.path().ends_with(".jsonl");
        let mut active: Vec<&SourceFile> = sources.iter().filter(is_active).collect();
        active.sort_by_key(|source| Reverse(source.modified));
        Self(active.iter().take(MOST).map(|source| (source.path.clone(), source.size as u64)).collect())
    }

    pub fn have_changed(&self) -> bool {
        self.0.iter().any(|(path, size)| path.metadata().is_ok_and(|file| file.len() != *size))
    }
}
