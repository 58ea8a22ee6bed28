//! Checks both databases, the rules and every archived byte, and changes nothing.

use std::collections::HashMap;

use rayon::prelude::*;
use recall_archive::{ArchiveReader, FileKey, Rule};
use recall_config::Locations;
use recall_store::{Error, Reader, Result, library::SnapshotFile};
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
    let (archive, mut damage) = (ArchiveReader::open(&locations.data)?, Vec::new());
    let mut files: HashMap<FileKey, u64> = archive.files()?.into_iter().map(|(key, _)| (key, 0)).collect();
    match Reader::inspect(locations, check_databases).await {
        Err(error @ Error::DamagedLibrary { .. }) => {
            let (path, fix) =
                (locations.data.library().display().to_string(), error.hint().unwrap_or_default().to_owned());
            damage.push(Damage { path, message: error.to_string(), fix });
        }
        outcome => {
            let checked = outcome?;
            files.extend(checked.indexed_files);
            damage.extend(checked.damage);
        }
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

#[derive(Default)]
struct CheckedDatabases {
    /// The files that a sound index knows, with their lengths.
    indexed_files: Vec<(FileKey, u64)>,
    damage: Option<Damage>,
}

async fn check_databases(reader: &Reader) -> Result<CheckedDatabases> {
    if !reader.library.is_ready().await? {
        return Ok(CheckedDatabases { damage: lost_library(reader)?, ..CheckedDatabases::default() });
    }
    reader.library.verify().await?;
    let findings = if reader.index.exists() { reader.index.verify().await? } else { Vec::new() };
    if findings.is_empty() {
        return Ok(CheckedDatabases { indexed_files: reader.index.known_files().await?, damage: None });
    }
    let damage = Damage {
        path: reader.folder().join("index").display().to_string(),
        message: findings.join("; "),
        fix: "Run `recall import --rebuild`.".to_owned(),
    };
    Ok(CheckedDatabases { damage: Some(damage), ..CheckedDatabases::default() })
}

/// A library that is missing is no damage where there has never been one.
fn lost_library(reader: &Reader) -> Result<Option<Damage>> {
    let has_snapshots = !SnapshotFile::list(reader.folder())?.is_empty();
    Ok(has_snapshots.then(|| Damage {
        path: reader.folder().library().display().to_string(),
        message: "is missing".to_owned(),
        fix: "Run `recall import`. It puts the newest snapshot in its place.".to_owned(),
    }))
}

fn check(archive: &ArchiveReader, key: &FileKey, indexed: u64) -> (u64, Option<Damage>) {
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
