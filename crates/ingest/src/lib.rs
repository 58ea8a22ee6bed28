//! All that writes history: the sweep, the join, exclusion, `forget`, `restore`, backups and the importers.
//!
//! A *sweep* copies what is new in the agents' files to the archive, then indexes it. On the way, every byte passes
//! through the [`Sieve`], which blanks what was forgotten and what belongs to an excluded project. Last, each session
//! that changed is *settled*: the prompts that hooks and history files saw are *joined* to its transcripts' turns.

pub mod backup;
pub mod damage;
pub mod documents;
pub mod forget;
pub mod older;

mod outgoing;
mod restore;
mod revive;
mod roots;
mod settle;
mod sieve;
mod sources;
mod stores;
mod sweep;

pub use outgoing::Outgoing;
pub use restore::{Import, Profile, Restoration, Restored};
pub use roots::remember_roots;
pub use settle::projects::note_project;
pub use sieve::{Admission, Sieve, starts_with};
pub use sources::{SourceFile, Sources};
pub use stores::{FoundStore, journals_in_stores};
pub use sweep::{
    ActiveFiles, Problem, Progress, Report, SWEEP_LOCK, Sweep, archive_files, known_projects, open_or_archive,
};
