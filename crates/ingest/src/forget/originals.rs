//! The files that are not Recall's: finds those that still hold something forgotten, and cleans the agents' own.

use std::{
    cell::Cell,
    collections::HashMap,
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use recall_archive::{ArchiveReader, ForgottenText, Rule};
use recall_config::{Config, private};
use recall_history::roots::roots;
use recall_secrets::Masker;
use recall_store::{Result, Store};

use crate::{
    FoundStore, Problem, Sieve, SourceFile,
    sieve::{Bytes, starts_with},
    sources::is_compressed,
    stores::whole_draft,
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
    /// The stores and files that hold something forgotten, and that Recall does not edit.
    pub uncleaned: Vec<PathBuf>,
    pub problems: Vec<Problem>,
}

/// The agents' own files that still hold what `rule` covers, or a forgotten text.
pub fn originals(
    store: &Store,
    config: &Config,
    stores: &[FoundStore],
    mut rule: Rule,
    cleaning: Cleaning,
) -> Result<Originals> {
    let mut turns_alone = rule.clone();
    turns_alone.texts.clear();
    turns_alone.shortcuts.clear();
    let all = Rule::load(store.folder())?;
    rule.texts = all.texts;
    rule.shortcuts = all.shortcuts;
    let mut texts_alone = Rule::default();
    texts_alone.texts.clone_from(&rule.texts);
    texts_alone.shortcuts.clone_from(&rule.shortcuts);
    let sieves = Sieves { all: Sieve::of(rule), texts: Sieve::of(texts_alone), turns: Sieve::of(turns_alone) };
    let sieve = &sieves.all;

    let mut problems = Vec::new();
    let files = SourceFile::discover(&roots(&store.locations, config), &store.archive, &mut problems);
    let outcomes: Vec<_> = files.par_iter().map(|file| visit(file, sieve, cleaning)).collect();

    let mut holding = Vec::new();
    for (SourceFile { path, .. }, outcome) in files.into_iter().zip(outcomes) {
        match outcome {
            Ok(true) => holding.push(path),
            Ok(false) => {}
            Err(cause) => problems.push(Problem::new(&path, format!("may still hold it: {cause}"))),
        }
    }
    let mut originals = Originals { holding, uncleaned: Vec::new(), problems };
    let mut known_files = HashMap::new();
    for found in stores {
        if let Err(cause) = visit_store(found, &store.archive, &sieves, cleaning, &mut known_files, &mut originals) {
            originals.problems.push(Problem::new(found.path(), format!("may still hold it: {cause}")));
        }
    }
    originals.holding.sort();
    originals.uncleaned.sort();
    originals.uncleaned.dedup();
    Ok(originals)
}

struct Sieves {
    all: Sieve,
    /// It masks forgotten texts, and takes no turn out.
    texts: Sieve,
    /// It takes turns out, and masks no text.
    turns: Sieve,
}

/// A text can be masked in a file that its agent only appends to. Anything else is the agent's to delete.
/// `known_files` says of each file that was looked at whether it holds a text, since stores share some.
fn visit_store(
    found: &FoundStore,
    archive: &ArchiveReader,
    sieves: &Sieves,
    cleaning: Cleaning,
    known_files: &mut HashMap<PathBuf, bool>,
    originals: &mut Originals,
) -> io::Result<()> {
    let count_before = originals.holding.len();
    for path in found.store.maskable_files() {
        let Some(metadata) = private::if_present(path.metadata())? else { continue };
        // Such a name is no agent's, so the file is taken for JSON lines of any shape.
        let file = SourceFile::new(archive.key("", ".jsonl"), path.to_owned(), &metadata);
        if visit(&file, &sieves.texts, cleaning)? {
            originals.holding.push(path.to_owned());
        }
    }
    let mut is_named = cleaning == Cleaning::Leave && originals.holding.len() > count_before;

    let masker = sieves.texts.masker();
    let is_unseen = |path: &PathBuf| !is_database(path) && !found.store.maskable_files().any(|seen| seen == path);
    for path in found.files().into_iter().filter(|path| !masker.is_empty() && path.is_file() && is_unseen(path)) {
        if !known_files.contains_key(&path) {
            known_files.insert(path.clone(), !is_clean(&path, masker)?);
        }
        if known_files[&path] {
            is_named = true;
            originals.uncleaned.push(path);
        }
    }
    // A file that is named for a text says nothing of the store's turns.
    let sieve = if is_named { &sieves.turns } else { &sieves.all };
    if sieve.is_empty() {
        return Ok(());
    }

    let holds_it = Cell::new(false);
    found.each_session(&mut |_| !holds_it.get(), &mut |session| {
        let draft = whole_draft(&session);
        let open = || Ok(Box::new(io::Cursor::new(draft.clone())) as Bytes);
        if sieve.changed(&found.journal_key(archive, &session.id), &open)?.is_some() {
            holds_it.set(true);
        }
        Ok(())
    })?;
    if holds_it.get() {
        originals.uncleaned.push(found.path().to_owned());
    }
    Ok(())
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
    [".sqlite", ".db", ".vscdb"].iter().any(|ending| name.ends_with(ending)) && path.is_file()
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
