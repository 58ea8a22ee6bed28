//! Lets `uninstall` give a settings file back byte for byte, if nobody else has changed it since `install`.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::Result;
use recall_config::{DataFolder, HOME_FLAG, private};
use serde::{Deserialize, Serialize};

use super::json_file::{Edit, copies_folder};
use crate::state::StateFile;

#[derive(Default, Serialize, Deserialize)]
pub struct Originals(BTreeMap<PathBuf, Hashes>);

#[derive(Serialize, Deserialize)]
struct Hashes {
    /// Of the file before Recall was in it. A copy of that is among the copies of settings.
    original: String,
    /// Of the file as Recall last wrote it.
    written: String,
}

impl StateFile for Originals {
    const NAME: &str = "originals.json";
}

impl Originals {
    /// For an edit that puts Recall into a file.
    pub fn note(data: &DataFolder, edit: &Edit) -> Result<()> {
        let (Some(old), Some(new)) = (&edit.old, &edit.new) else { return Ok(()) };
        let mut originals = Self::load(data).unwrap_or_default();
        let earlier = originals.0.remove(&edit.path).filter(|known| known.written == hash(old));
        let has_recall = String::from_utf8_lossy(old).contains(HOME_FLAG);
        let original = if has_recall { earlier.map(|known| known.original) } else { Some(hash(old)) };
        if let Some(original) = original {
            originals.0.insert(edit.path.clone(), Hashes { original, written: hash(new) });
        }
        Ok(originals.save(data)?)
    }

    /// The original content of each file that is still as Recall wrote it.
    pub fn of_untouched(data: &DataFolder) -> Result<Vec<(PathBuf, Vec<u8>)>> {
        let copies = private::list(&copies_folder(data))?.into_iter().filter_map(|copy| fs_err::read(copy).ok());
        let copies: BTreeMap<String, Vec<u8>> = copies.map(|bytes| (hash(&bytes), bytes)).collect();

        let mut untouched = Vec::new();
        for (path, hashes) in Self::load(data).unwrap_or_default().0 {
            if fs_err::read(&path).is_ok_and(|now| hash(&now) == hashes.written)
                && let Some(original) = copies.get(&hashes.original)
            {
                untouched.push((path, original.clone()));
            }
        }
        Ok(untouched)
    }
}

fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex().to_string()
}
