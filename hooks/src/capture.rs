//! Saves a prompt: first to the spool, which needs no database, and from there to the library.

use std::{io, time::Duration};

use anyhow::{Result, ensure};
use recall_config::{Locations, private};
use recall_ingest::note_project;
use recall_setup::health::{self, Code, Problem};
use recall_store::{
    library::Library,
    spool::{Caught, Spool},
};

/// Each hook also takes in this many prompts that earlier ones had to leave.
const TAKEN_AT_ONCE: usize = 50;

/// Fails only if the prompt could not even be spooled. The process ends `patience` after that.
pub fn save(locations: &Locations, prompt: &Caught, cwd: Option<&str>, patience: Duration) -> Result<(), Problem> {
    let spool = Spool::new(&locations.data);
    spool.put(prompt).map_err(|error| cannot_save(&error))?;
    exit_after(patience);

    // It only serves the health checks.
    let _ = health::note_activity(&locations.data);
    // Whatever stops this, the prompt waits in the spool, and a backlog there is reported.
    if let Err(error) = insert(locations, &spool, cwd) {
        tracing::warn!("a prompt waits in the spool: {error:#}");
    }
    Ok(())
}

/// For a prompt that is left to the sweep. The process ends after `patience`.
pub fn pass_over(locations: &Locations, patience: Duration) {
    exit_after(patience);
    // It only serves the health checks.
    let _ = health::note_activity(&locations.data);
}

/// Does all that saving a prompt takes, and saves none.
pub fn rehearse(locations: &Locations) -> Result<()> {
    let trial = locations.data.join("spool").join("probe");
    private::write(&trial, b"")?;
    private::remove(&trial)?;

    let has_library = insert(locations, &Spool::new(&locations.data), None)?;
    ensure!(has_library, "there is no library yet");
    Ok(())
}

pub fn cannot_save(error: &io::Error) -> Problem {
    Problem::new(Code::CannotSave, [("cause", error.to_string())])
}

fn exit_after(patience: Duration) {
    // If no thread can be had, the agent's own time limit ends the hook.
    let _ = std::thread::Builder::new().spawn(move || {
        std::thread::sleep(patience);
        std::process::exit(0);
    });
}

/// Also notes which project `cwd` belongs to. Returns false if there is no library yet.
fn insert(locations: &Locations, spool: &Spool, cwd: Option<&str>) -> Result<bool> {
    spool.settle(None)?;
    let mut waiting = spool.waiting()?;
    let latest = waiting.split_off(waiting.len().saturating_sub(TAKEN_AT_ONCE));

    crate::runtime()?.block_on(async {
        let Some(library) = Library::open_if_ready(&locations.data).await? else { return Ok(false) };
        library.take(&latest).await?;
        if let Some(cwd) = cwd {
            note_project(&library, locations, cwd).await?;
        }
        Ok(true)
    })
}
