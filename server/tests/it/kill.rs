//! Kills a process partway through its work. The moment is told by what it has written, not by the clock.

use std::{path::PathBuf, process::Child, time::SystemTime};

use crate::home::Home;

/// What the data folder looks like from outside.
#[derive(PartialEq)]
pub struct Glance(Vec<FileState>);

#[derive(PartialEq)]
struct FileState {
    path: PathBuf,
    length: u64,
    modified: SystemTime,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    /// It succeeded, after this many changes to the data folder were seen.
    Finished { changes: u64 },
    /// It had begun to write, and died of the signal.
    KilledMidway,
}

impl Glance {
    pub fn at(home: &Home) -> Self {
        let mut files = Vec::new();
        for path in home.files("") {
            // A temporary file may be gone by now.
            if let Ok(metadata) = path.metadata() {
                files.push(FileState { path, length: metadata.len(), modified: metadata.modified().unwrap() });
            }
        }
        Self(files)
    }
}

/// Starts a process, and kills it once the data folder has been seen to change `limit` times.
pub fn kill_after_changes(home: &Home, limit: u64, start: impl FnOnce() -> Child) -> Ending {
    assert!(limit > 0, "a kill before the first write proves nothing");
    let mut last = Glance::at(home);
    let mut child = start();
    let mut changes = 0;

    while changes < limit && child.try_wait().unwrap().is_none() {
        let now = Glance::at(home);
        if now != last {
            changes += 1;
            last = now;
        }
        std::thread::yield_now();
    }

    child.kill().unwrap();
    let output = child.wait_with_output().unwrap();
    match output.status.code() {
        None => Ending::KilledMidway,
        Some(0) => Ending::Finished { changes },
        Some(_) => panic!("it failed by itself: {output:?}"),
    }
}

/// Kills one kind of process at a different point in each round.
#[derive(Default)]
pub struct Killer {
    /// How many changes were seen in the last run that finished.
    changes_in_a_run: Option<u64>,
    rounds: u64,
    pub kills_midway: u64,
}

impl Killer {
    /// The first round lets the process finish, to learn how much it writes.
    pub fn run(&mut self, home: &Home, start: impl FnOnce() -> Child) -> Ending {
        let limit = match self.changes_in_a_run {
            Some(changes) => 1 + seeded_below(changes.max(1), self.rounds),
            None => u64::MAX,
        };
        self.rounds += 1;

        let ending = kill_after_changes(home, limit, start);
        match ending {
            Ending::Finished { changes } => self.changes_in_a_run = Some(changes),
            Ending::KilledMidway => self.kills_midway += 1,
        }
        ending
    }
}

fn seeded_below(bound: u64, seed: u64) -> u64 {
    let hash = blake3::hash(&seed.to_le_bytes());
    let first_bytes = hash.as_bytes().first_chunk().unwrap();
    u64::from_le_bytes(*first_bytes) % bound
}
