//! How the service tells a front end of things that are not the answer.

use std::fmt;

use recall_ingest::{Problem, Progress};
use recall_store::Error;

pub trait Listener: Send + Sync {
    fn hear(&self, notice: Notice<'_>);

    /// How far a sweep has come. `None` when it has ended.
    fn progress(&self, _progress: Option<Progress>) {}
}

pub enum Notice<'a> {
    /// A short sweep ran out of time.
    Behind,
    SweepRunning,
    SweepFailed(&'a Error),
    ForgetUnfinished,
    /// Something about one file. The sweep went on.
    Problem(&'a Problem),
    ArchivePartlyLost,
    HealingIndex,
    SyncSkipped(&'a str),
    SyncFailed(&'a Error),
    MeaningFailed(&'a Error),
}

impl fmt::Display for Notice<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Behind => {
                write!(out, "This answer may lack some of your history. `recall import` takes in the rest.")
            }
            Self::SweepRunning => write!(out, "A sweep is running, so this answer may lack the newest turns."),
            Self::SweepFailed(error) => {
                write!(out, "This answer may lack the newest turns, since the sweep failed: {error}")
            }
            Self::ForgetUnfinished => {
                write!(
                    out,
                    "This answer may lack the newest turns, since a `forget` is unfinished. `recall import` finishes it."
                )
            }
            Self::Problem(problem) => write!(out, "Warning: {}: {}", problem.path, problem.message),
            Self::ArchivePartlyLost => write!(
                out,
                "Warning: part of the archive was lost to damage, and is not in this answer. \
                 `recall recover --from FOLDER` takes it from a backup."
            ),
            Self::HealingIndex => write!(out, "The index was damaged. Building it again from the archive."),
            Self::SyncSkipped(problem) => write!(out, "Warning: sync skipped: {problem}"),
            Self::MeaningFailed(error) => {
                write!(out, "Warning: search goes by words alone, since {error}. {}", error.hint().unwrap_or_default())
            }
            Self::SyncFailed(error) => write!(out, "Warning: this is not synced yet: {error}"),
        }
    }
}
