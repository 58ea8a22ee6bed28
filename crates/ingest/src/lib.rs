//! Between the agents' files and the store: the sweep takes history in, and [`read`] and [`find`]
//! take it back out of the archive.

mod cleanup;
pub mod find;
pub mod read;
pub mod roots;
mod settle;
mod sources;
mod sweep;
mod verify;

pub use cleanup::empty_turns;
pub use settle::project_of;
pub use sources::{SourceFile, is_transcript};
pub use sweep::{Problem, Progress, Report, SWEEP_LOCK, Sweep, archive_files, open_or_archive};
pub use verify::{Verification, verify};

/// Runs blocking work off the async threads.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> std::io::Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(std::io::Error::other)
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(2, usize::from)
}
