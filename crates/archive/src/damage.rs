//! Which archived files were found damaged, so that the app tells of them and the next thorough sweep looks there.

use std::{collections::BTreeSet, io, path::PathBuf, sync::PoisonError};

use recall_config::{DataFolder, private};

use crate::{Archive, ArchiveReader, FileKey};

/// A list of keys. Its time says when the archive was last looked through.
pub fn damage_record(folder: &DataFolder) -> PathBuf {
    folder.state("damaged-files.json")
}

/// The keys of the files that were damaged when they were last read.
pub fn recorded_damage(folder: &DataFolder) -> Vec<String> {
    // The record only says where to look. If it is lost, reading those files finds the damage again.
    private::read_own_json(&damage_record(folder)).unwrap_or_default()
}

impl ArchiveReader {
    /// Remembers in memory alone, since a reader writes nothing.
    pub fn met_damage(&self, key: &FileKey) {
        self.damage_met.lock().unwrap_or_else(PoisonError::into_inner).insert(key.clone());
    }
}

impl Archive {
    /// Adds to the record what readers have met since the last call.
    pub fn record_damage_met(&self) -> io::Result<()> {
        let met: BTreeSet<FileKey> =
            std::mem::take(&mut self.damage_met.lock().unwrap_or_else(PoisonError::into_inner));
        if met.is_empty() {
            return Ok(());
        }

        let mut keys = recorded_damage(&self.folder);
        let known = keys.len();
        for key in met {
            if !keys.contains(&key.0) {
                keys.push(key.0);
            }
        }
        if keys.len() == known {
            return Ok(());
        }
        private::write(&damage_record(&self.folder), &serde_json::to_vec(&keys)?)
    }
}
