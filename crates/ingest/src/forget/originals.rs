//! The files that are not Recall's: finds those that still hold something forgotten, and cleans the agents' own.

use std::{
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use recall_archive::{ForgottenText, Rule};
use recall_config::{Config, private};
use recall_history::roots::roots;
use recall_secrets::Masker;
use recall_store::{Result, Store};

use crate::{
    Problem, Sieve, SourceFile,
    sieve::{Bytes, starts_with},
    sources::is_compressed,
};

const CHUNK_BYTES: u64 = 1 << 16;

/// What is done with forgotten text that an agent's own file still holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cleaning {
    Leave,
    TakeOut,
}

/// What a look through the agents' own files found.
pub struct Originals {
    /// The files that held something forgotten.
    pub holding: Vec<PathBuf>,
    pub problems: Vec<Problem>,
}

/// The agents' own files that still hold what `rule` covers, or a forgotten text.
pub fn originals(store: &Store, config: &Config, mut rule: Rule, cleaning: Cleaning) -> Result<Originals> {
    let all = Rule::load(store.folder())?;
    rule.texts = all.texts;
    rule.shortcuts = all.shortcuts;
    let sieve = Sieve::of(rule);

    let mut problems = Vec::new();
    let files = SourceFile::discover(&roots(&store.locations, config), &store.archive, &mut problems);
    let outcomes: Vec<_> = files.par_iter().map(|file| visit(file, &sieve, cleaning)).collect();

    let mut holding = Vec::new();
    for (SourceFile { path, .. }, outcome) in files.into_iter().zip(outcomes) {
        match outcome {
            Ok(true) => holding.push(path),
            Ok(false) => {}
            Err(cause) => problems.push(Problem::new(&path, format!("may still hold it: {cause}"))),
        }
    }
    holding.sort();
    Ok(Originals { holding, problems })
}

/// Returns whether the file held anything forgotten.
fn visit(file: &SourceFile, sieve: &Sieve, cleaning: Cleaning) -> io::Result<bool> {
    let Some(sifted) = sieve.changed(&file.key, &|| file.open_raw())? else { return Ok(false) };
    if cleaning == Cleaning::TakeOut {
        overwrite(&file.path, sifted)?;
    }
    Ok(true)
}

/// Databases of the agents and of older tools that still hold something forgotten, or speak of a
/// session that lost a turn. Recall does not edit them.
pub fn foreign_databases(store: &Store, config: &Config) -> Result<Vec<PathBuf>> {
    let mut rule = Rule::load(store.folder())?;
    let sessions = rule.sessions.iter().flat_map(|session| Masker::default().fingerprints(session.id(), ""));
    rule.texts.extend(sessions.map(ForgottenText::Quick));
    let masker = rule.masker();

    let mut databases: Vec<PathBuf> = Vec::new();
    for root in roots(&store.locations, config) {
        let Ok(entries) = fs_err::read_dir(root.path) else { continue };
        databases.extend(entries.flatten().map(|entry| entry.path()));
    }
    databases.extend(crate::older::find(&store.locations).into_iter().map(|found| found.path));
    // One that cannot be read is not known to hold anything.
    databases.retain(|path| is_database(path) && !is_clean(path, &masker).unwrap_or(true));
    databases.sort();
    databases.dedup();
    Ok(databases)
}

fn is_database(path: &Path) -> bool {
    let name = path.to_string_lossy();
    let name = name.trim_end_matches("-wal");
    (name.ends_with(".sqlite") || name.ends_with(".db")) && path.is_file()
}

fn is_clean(path: &Path, masker: &Masker) -> io::Result<bool> {
    let mut original = fs_err::File::open(path)?;
    let mut masked = masker.reader(fs_err::File::open(path)?);
    starts_with(&mut original, &mut masked)
}

/// In place, so that an agent which has the file open goes on appending to it. `sifted` reads ahead of the writing.
fn overwrite(path: &Path, mut sifted: Bytes) -> io::Result<()> {
    let modified = fs_err::metadata(path)?.modified()?;
    if is_compressed(path) {
        private::write_with(path, |draft| zstd::stream::copy_encode(&mut sifted, draft, 0))?;
    }
    let mut file = fs_err::OpenOptions::new().read(true).write(true).open(path)?;
    let mut new = Vec::new();
    let mut old = Vec::new();
    while sifted.by_ref().take(CHUNK_BYTES).read_to_end(&mut new)? > 0 {
        let length = Read::by_ref(&mut file).take(new.len() as u64).read_to_end(&mut old)?;
        if new != old && length == new.len() {
            file.seek(SeekFrom::Current(-(length as i64)))?;
            file.write_all(&new)?;
        }
        new.clear();
        old.clear();
    }
    recall_config::durable::flush(file.file())?;
    // The agent's own cleanup goes by this time.
    file.file().set_modified(modified)
}
