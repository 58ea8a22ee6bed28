//! Checks both databases, the rules and every archived byte, and changes nothing.

use std::collections::HashMap;

use rayon::prelude::*;
use recall_archive::{Archive, FileKey, Rule};
use recall_config::Locations;
use recall_store::{Error, Result, Store};
use serde::Serialize;
use tokio::task::spawn_blocking;

#[derive(Debug, Default, Serialize)]
pub struct Verification {
    pub files: usize,
    pub bytes: u64,
    pub damage: Vec<Damage>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Damage {
    pub path: String,
    pub message: String,
    pub fix: String,
}

const NO_SWEEP: &str = "Until then nothing is imported, since what was forgotten could come back.";
const MEND: &str =
    "If the agent still has the file, `recall import --rebuild` mends it. The undamaged parts stay readable.";

pub async fn verify(locations: &Locations) -> Result<Verification> {
    let (archive, mut damage) = (Archive::open(&locations.data)?, Vec::new());
    let mut files: HashMap<FileKey, u64> = archive.files()?.into_iter().map(|(key, _)| (key, 0)).collect();
    match check_databases(locations, &mut damage).await {
        Err(error @ Error::DamagedLibrary { .. }) => {
            let (path, fix) =
                (locations.data.library().display().to_string(), error.hint().unwrap_or_default().to_owned());
            damage.push(Damage { path, message: error.to_string(), fix });
        }
        indexed => files.extend(indexed?),
    }
    if let Err(error) = Rule::load(&locations.data) {
        let (path, fix) = (locations.data.join("archive/rules").display().to_string(), NO_SWEEP.to_owned());
        damage.push(Damage { path, message: error.to_string(), fix });
    }
    let files = Vec::from_iter(files);
    let checked = spawn_blocking(move || {
        files.par_iter().map(|(key, indexed)| check(&archive, key, *indexed)).collect::<Vec<_>>()
    })
    .await?;
    let (files, bytes) = (checked.len(), checked.iter().map(|(length, _)| length).sum());
    damage.extend(checked.into_iter().filter_map(|(_, damage)| damage));
    damage.sort();
    Ok(Verification { files, bytes, damage })
}

/// Returns the files that a sound index knows, with their lengths.
async fn check_databases(locations: &Locations, damage: &mut Vec<Damage>) -> Result<Vec<(FileKey, u64)>> {
    let store = Store::open(locations.clone()).await?;
    store.library.verify().await?;
    let findings = store.index.verify().await?;
    if findings.is_empty() {
        return store.index.known_files().await;
    }
    let path = locations.data.join("index").display().to_string();
    damage.push(Damage { path, message: findings.join("; "), fix: "Run `recall import --rebuild`.".to_owned() });
    Ok(Vec::new())
}

fn check(archive: &Archive, key: &FileKey, indexed: u64) -> (u64, Option<Damage>) {
    let (length, message) = match archive.verify(key) {
        Err(error) => (0, Some(error.to_string())),
        Ok((length, Some(offset))) => (length, Some(format!("damaged from byte {offset} of its source"))),
        Ok((length, None)) => {
            (length, (length < indexed).then(|| format!("holds {length} bytes, and once held {indexed}")))
        }
    };
    (
        length,
        message.map(|message| Damage { path: archive.path(key).display().to_string(), message, fix: MEND.to_owned() }),
    )
}
