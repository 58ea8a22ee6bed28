//! Between the agents' files and the store: the sweep takes history in, and [`read`] and [`find`]
//! take it back out of the archive.

pub mod backup;
mod cleanup;
pub mod damage;
pub mod documents;
pub mod find;
pub mod forget;
pub mod older;
mod outgoing;

pub mod read;
mod restore;
pub mod roots;
mod settle;
mod sieve;
mod sources;
mod sweep;
mod verify;

pub use cleanup::empty_turns;
pub use outgoing::Outgoing;
pub use restore::{Profile, Restoration};
pub use settle::projects::note_project;
pub use sieve::{Admission, Sieve, starts_with};
pub use sources::{SourceFile, is_transcript};
pub use sweep::{ActiveFiles, Problem, Progress, Report, SWEEP_LOCK, Sweep, archive_files, open_or_archive};
pub use verify::{Verification, verify};
