//! This machine's copy of one generation of a file, opened once and compared chunk by chunk.

use std::{
    io,
    sync::{Arc, Mutex, PoisonError},
};

use recall_archive::ArchivedFile;

use crate::{blocking, keys::Keys, log::Chunk};

pub struct HeldFile {
    file: Arc<Mutex<ArchivedFile>>,
    pub length: u64,
}

/// As much of a chunk as this machine has.
pub struct Held {
    pub members: Vec<u8>,
    /// It is all here, no rule has changed it, and nothing was left out when it was sent.
    pub is_as_sent: bool,
}

impl HeldFile {
    pub fn new(file: ArchivedFile) -> Self {
        Self { length: file.length(), file: Arc::new(Mutex::new(file)) }
    }

    /// An error if those bytes are damaged here.
    pub async fn part(&self, chunk: &Chunk, keys: &Arc<Keys>) -> io::Result<Held> {
        let file = Arc::clone(&self.file);
        let chunk = chunk.clone();
        let keys = Arc::clone(keys);
        let range = chunk.range.start..chunk.range.end.min(self.length);
        blocking(move || {
            let members = file.lock().unwrap_or_else(PoisonError::into_inner).members_for(range)?;
            let is_as_sent = chunk.is_named_after(&keys, &members)?;
            Ok(Held { members, is_as_sent })
        })
        .await
    }
}
