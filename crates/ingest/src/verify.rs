//! Checks both databases and every archived byte, and changes nothing.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicUsize, Ordering},
};

use recall_store::{
    Error, Result, Store,
    archive::{Archive, FileKey},
};
use serde::Serialize;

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

const MEND: &str =
    "If the agent still has the file, `recall import --rebuild` mends it. The undamaged parts stay readable.";

pub async fn verify(store: &Store) -> Result<Verification> {
    let mut damage = Vec::new();
    match store.library.verify().await {
        Err(error @ Error::DamagedLibrary { .. }) => {
            let (path, fix) =
                (store.folder().library().display().to_string(), error.hint().unwrap_or_default().to_owned());
            damage.push(Damage { path, message: error.to_string(), fix });
        }
        other => other?,
    }
    let findings = store.index.verify().await?;
    let indexed = if findings.is_empty() && damage.is_empty() { store.indexed_files().await? } else { Vec::new() };
    damage.extend(findings.into_iter().map(|message| Damage {
        path: store.folder().join("index").display().to_string(),
        message,
        fix: "Run `recall import --rebuild`.".to_owned(),
    }));
    let mut files: HashMap<FileKey, u64> = store.archive.files()?.into_iter().map(|(key, _)| (key, 0)).collect();
    files.extend(indexed);
    let (archive, files) = (store.archive.clone(), Vec::from_iter(files));
    let checked = crate::blocking(move || check_all(&archive, &files)).await?;
    let (files, bytes) = (checked.len(), checked.iter().map(|(length, _)| length).sum());
    damage.extend(checked.into_iter().filter_map(|(_, damage)| damage));
    damage.sort();
    Ok(Verification { files, bytes, damage })
}

fn check_all(archive: &Archive, files: &[(FileKey, u64)]) -> Vec<(u64, Option<Damage>)> {
    let next = AtomicUsize::new(0);
    let work = || {
        let files = std::iter::from_fn(|| files.get(next.fetch_add(1, Ordering::Relaxed)));
        files.map(|(key, indexed)| check(archive, key, *indexed)).collect::<Vec<_>>()
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..crate::cores()).map(|_| scope.spawn(work)).collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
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
