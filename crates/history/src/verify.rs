//! Checks both databases, the rules and every archived byte, and changes nothing.

use std::{collections::HashMap, path::Path};

use rayon::prelude::*;
use recall_archive::{ArchiveReader, FileKey, Inspection, Rule};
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

impl Damage {
    fn new(path: impl AsRef<Path>, message: String, fix: &str) -> Self {
        Self { path: path.as_ref().display().to_string(), message, fix: fix.to_owned() }
    }
}

const NO_SWEEP: &str = "Until then nothing is imported, since what was forgotten could come back.";
const MEND: &str =
    "If the agent still has the file, `recall import --rebuild` mends it. The undamaged parts stay readable.";

pub async fn verify(locations: &Locations) -> Result<Verification> {
    let archive = ArchiveReader::open(&locations.data)?;
    let mut indexed_lengths: HashMap<FileKey, u64> = archive.file_keys()?.into_iter().map(|key| (key, 0)).collect();
    let mut verification = Verification::default();

    let databases = inspect_databases(locations).await?;
    indexed_lengths.extend(databases.indexed_files);
    verification.damage.extend(databases.damage);

    if let Err(error) = Rule::load(&locations.data) {
        verification.damage.push(Damage::new(locations.data.join("archive/rules"), error.to_string(), NO_SWEEP));
    }

    let files = Vec::from_iter(indexed_lengths);
    let check_all =
        move || files.par_iter().map(|(key, indexed)| check_file(&archive, key, *indexed)).collect::<Vec<_>>();
    let checked = spawn_blocking(check_all).await?;
    for file in checked {
        verification.files += 1;
        verification.bytes += file.length;
        verification.damage.extend(file.damage);
    }
    verification.damage.sort();
    Ok(verification)
}

/// A damaged library is a finding here, and not a failure.
async fn inspect_databases(locations: &Locations) -> Result<CheckedDatabases> {
    match Reader::inspect(locations, check_databases).await {
        Err(error @ Error::DamagedLibrary { .. }) => {
            let damage = Damage::new(locations.data.library(), error.to_string(), error.hint().unwrap_or_default());
            Ok(CheckedDatabases { damage: Some(damage), ..CheckedDatabases::default() })
        }
        outcome => outcome,
    }
}

#[derive(Default)]
struct CheckedDatabases {
    /// The files that a sound index knows, with their lengths.
    indexed_files: HashMap<FileKey, u64>,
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
    let damage = Damage::new(reader.folder().join("index"), findings.join("; "), "Run `recall import --rebuild`.");
    Ok(CheckedDatabases { damage: Some(damage), ..CheckedDatabases::default() })
}

/// A library that is missing is no damage where there has never been one.
fn lost_library(reader: &Reader) -> Result<Option<Damage>> {
    if SnapshotFile::list(reader.folder())?.is_empty() {
        return Ok(None);
    }
    let fix = "Run `recall import`. It puts the newest snapshot in its place.";
    Ok(Some(Damage::new(reader.folder().library(), "is missing".to_owned(), fix)))
}

struct CheckedFile {
    length: u64,
    damage: Option<Damage>,
}

/// `indexed` is the length that the index knows the file to have had.
fn check_file(archive: &ArchiveReader, key: &FileKey, indexed: u64) -> CheckedFile {
    let damaged = |length: u64, message: String| CheckedFile {
        length,
        damage: Some(Damage::new(archive.path(key), message, MEND)),
    };
    match archive.verify(key) {
        Err(error) => damaged(0, error.to_string()),
        Ok(Inspection { length, first_damage: Some(offset) }) => {
            damaged(length, format!("damaged from byte {offset} of its source"))
        }
        Ok(Inspection { length, first_damage: None }) if length < indexed => {
            damaged(length, format!("holds {length} bytes, and once held {indexed}"))
        }
        Ok(Inspection { length, first_damage: None }) => CheckedFile { length, damage: None },
    }
}
