//! What has been written to the archive, and is not yet on the disk for sure.

use std::{
    collections::BTreeSet,
    io, mem,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
    thread,
};

use recall_config::{Platform, durable, private};

/// A file system writes its log once for all the files that wait at the same moment.
const MAX_THREADS: usize = 8;

#[derive(Default)]
pub struct Unflushed {
    waiting: Mutex<BTreeSet<Written>>,
    /// Nobody is told that all is handed over while another is still at it.
    handing_over: Mutex<()>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Written {
    File(PathBuf),
    Folder(PathBuf),
}

impl Unflushed {
    pub fn add(&self, file: &Path) {
        self.extend([Written::File(file.to_owned())]);
    }

    /// For a file that was made or renamed.
    pub fn add_with_folder(&self, file: &Path) {
        self.extend([Written::File(file.to_owned()), Written::Folder(private::parent(file).to_owned())]);
    }

    /// Hands it all over to the drive. After a failure, all of it is still waiting.
    pub fn hand_over(&self) -> io::Result<()> {
        let _only_one = self.handing_over.lock().unwrap_or_else(PoisonError::into_inner);
        let waiting = mem::take(&mut *self.waiting.lock().unwrap_or_else(PoisonError::into_inner));
        let waiting = Vec::from_iter(waiting);
        let outcome = hand_over_side_by_side(&waiting);
        if outcome.is_err() {
            self.extend(waiting);
        }
        outcome
    }

    fn extend(&self, written: impl IntoIterator<Item = Written>) {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner).extend(written);
    }
}

impl Written {
    /// One that has been removed or renamed since needs nothing under this name.
    fn hand_over(&self) -> io::Result<()> {
        let outcome = match self {
            Self::File(path) => {
                // Windows flushes only a file that is open for writing.
                let is_windows = Platform::HERE == Platform::Windows;
                let opened = fs_err::OpenOptions::new().read(true).write(is_windows).open(path);
                opened.and_then(|file| durable::hand_over(file.file()))
            }
            Self::Folder(path) => durable::hand_over_folder(path),
        };
        private::if_present(outcome).map(drop)
    }
}

fn hand_over_side_by_side(written: &[Written]) -> io::Result<()> {
    let hand_over_all = |share: &[Written]| share.iter().try_for_each(Written::hand_over);
    if written.len() < MAX_THREADS {
        return hand_over_all(written);
    }
    thread::scope(|scope| {
        let shares = written.chunks(written.len().div_ceil(MAX_THREADS));
        let threads: Vec<_> = shares.map(|share| scope.spawn(move || hand_over_all(share))).collect();
        for thread in threads {
            thread.join().map_err(|_| io::Error::other("a thread that flushes the archive has failed"))??;
        }
        Ok(())
    })
}
