//! Makes the cost of a large file that grows follow its growth, and not its size.
//!
//! In any doubt the whole file is read. So it is while anything is excluded or forgotten, since the sieve judges a file
//! as a whole. What a shortcut has passed over is read by a thorough sweep half an hour later, or by the next after that.

use std::time::SystemTime;

use recall_agents::Checkpoint;
use recall_archive::KeepError;
use recall_config::dates;
use recall_model::{Account, MINUTE, Millis};
use recall_store::{
    Result,
    index::{CheckpointRow, FileRow},
};
use serde::{Deserialize, Serialize};

use super::{
    job::{Job, Worker},
    timed::Timed,
};
use crate::{SourceFile, sources::is_compressed};

/// A smaller file is read whole in a few milliseconds.
const MIN_BYTES: i64 = 1 << 20;
/// Under an hour, so that the hourly sweep finds it due.
const CHECK_AFTER: Millis = 30 * MINUTE;

/// Where the reading of a file can go on.
#[derive(Serialize, Deserialize)]
pub enum Place {
    Transcript(TranscriptPlace),
    History(HistoryPlace),
}

#[derive(Serialize, Deserialize)]
pub struct TranscriptPlace {
    pub checkpoint: Checkpoint,
    /// Of its open turn.
    pub position: i64,
}

#[derive(Serialize, Deserialize)]
pub struct HistoryPlace {
    pub offset: u64,
    /// The latest time of a prompt before it.
    pub latest: Millis,
    pub account: Account,
}

/// A place holds only while none of this changes.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    generation: u32,
    /// Of the source. A file that was saved anew under its old name has another.
    created: Option<SystemTime>,
    /// Of Recall, whose parsers may differ.
    version: String,
}

/// A way past the part of a file that was read before.
pub struct Shortcut {
    pub place: Place,
    /// When all of the file should be read again.
    pub check_by: Millis,
    /// Of the file that `place` is in.
    pub identity: Identity,
}

impl Place {
    fn offset(&self) -> u64 {
        match self {
            Self::Transcript(place) => place.checkpoint.offset(),
            Self::History(place) => place.offset,
        }
    }
}

/// Leaves `place` with the file's row. `check_by` is that of the shortcut that was taken, if one was.
pub fn save_place(identity: Option<Identity>, place: Option<Place>, check_by: Option<Millis>, row: &mut FileRow) {
    let state = identity.zip(place).and_then(|saved| serde_json::to_vec(&saved).ok());
    row.checkpoint = state.map(|state| CheckpointRow { check_by, state });
    if row.checkpoint.is_none() && check_by.is_some() {
        // Nothing would remember that part of the file was passed over, so the next sweep reads it.
        row.state.source_modified = 0;
    }
}

impl Worker {
    /// Archives what the source has gained. `None` if the whole of it must be compared.
    pub(super) fn keep_by_shortcut(&mut self, job: &Job, source: &SourceFile) -> Result<Option<Shortcut>> {
        let Some(known) = job.known.filter(|known| source.size > known.source_size) else { return Ok(None) };
        let Some(identity) = self.identity(job) else { return Ok(None) };
        // If the index cannot answer, the archiving must go on.
        let Ok(Some(row)) = self.runtime.block_on(self.index.checkpoint(job.key.id())) else { return Ok(None) };
        let Ok((saved, place)) = serde_json::from_slice::<(Identity, Place)>(&row.state) else { return Ok(None) };
        if saved != identity {
            return Ok(None);
        }

        // Whatever is wrong with the source, the whole comparison meets it too, and tells of it.
        let Ok(file) = std::fs::File::open(&source.path) else { return Ok(None) };
        let file = Timed::new(file, self.deadline);
        let kept = match self.archive.keep_growth(&job.key, file, place.offset(), known.length as u64) {
            Ok(Some(kept)) => kept,
            Ok(None) | Err(KeepError::Source(_)) => return Ok(None),
            Err(KeepError::Archive(error)) => return Err(error.into()),
        };
        self.count_kept(kept, &source.path);
        let check_by = row.check_by.unwrap_or_else(|| dates::now() + CHECK_AFTER);
        Ok(Some(Shortcut { place, check_by, identity }))
    }

    pub(super) fn may_take_shortcuts(&self, job: &Job) -> bool {
        let is_large_and_plain = |source: &SourceFile| source.size >= MIN_BYTES && !is_compressed(&source.path);
        self.sieve.is_empty() && job.source.as_ref().is_some_and(is_large_and_plain)
    }

    /// `None` for a file that takes no shortcuts.
    pub(super) fn identity(&self, job: &Job) -> Option<Identity> {
        let source = job.source.as_ref().filter(|_| self.may_take_shortcuts(job))?;
        Some(Identity {
            generation: self.archive.current_generation(&job.key),
            created: source.path.metadata().ok()?.created().ok(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
        })
    }
}
