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

/// The agents' own files that still hold what `rule` covers, or a forgotten text. With `clean`, it is taken out of them.
pub fn originals(store: &Store, config: &Config, mut rule: Rule, clean: bool) -> Result<(Vec<PathBuf>, Vec<Problem>)> {
    let all = Rule::load(store.folder())?;
    rule.texts = all.texts;
    rule.shortcuts = all.shortcuts;
    let (sieve, mut problems) = (Sieve::of(rule), Vec::new());
    let files = SourceFile::discover(&roots(&store.locations, config), &store.archive, &mut problems);
    let visit = |file: &SourceFile| match sieve.changed(&file.key, &|| file.open_raw())? {
        Some(sifted) if clean => overwrite(&file.path, sifted).map(|()| true),
        sifted => Ok(sifted.is_some()),
    };
    let mut holding = Vec::new();
    let outcomes: Vec<_> = files.par_iter().map(|file| (file.path.clone(), visit(file))).collect();
    for (path, outcome) in outcomes {
        match outcome {
            Ok(holds) => holding.extend(holds.then_some(path)),
            Err(cause) => problems.push(Problem::new(&path, format!("may still hold it: {cause}"))),
        }
    }
    holding.sort();
    Ok((holding, problems))
}

/// Databases of the agents and of older tools that still hold something forgotten, or speak of a
/// session that lost a turn. Recall does not edit them.
pub fn foreign_databases(store: &Store, config: &Config) -> Result<Vec<PathBuf>> {
    let mut rule = Rule::load(store.folder())?;
    let sessions = rule.sessions.iter().flat_map(|session| Masker::default().fingerprints(session.id(), ""));
    rule.texts.extend(sessions.map(ForgottenText::Quick));
    let masker = rule.masker();
    let beside = roots(&store.locations, config)
        .into_iter()
        .filter_map(|root| fs_err::read_dir(root.path).ok())
        .flatten()
        .flatten();
    let mut databases: Vec<_> = beside
        .map(|entry| entry.path())
        .chain(crate::older::find(&store.locations).into_iter().map(|found| found.path))
        .collect();
    databases.retain(|path| {
        let is_database =
            [".sqlite", ".db"].iter().any(|ending| path.to_string_lossy().trim_end_matches("-wal").ends_with(ending));
        let is_clean = || starts_with(&mut fs_err::File::open(path)?, &mut masker.reader(fs_err::File::open(path)?));
        is_database && path.is_file() && !is_clean().unwrap_or(true)
    });
    databases.sort();
    databases.dedup();
    Ok(databases)
}

/// In place, so that an agent which has the file open goes on appending to it. `sifted` reads ahead of the writing.
fn overwrite(path: &Path, mut sifted: Bytes) -> io::Result<()> {
    let modified = fs_err::metadata(path)?.modified()?;
    if is_compressed(path) {
        private::write_with(path, |draft| zstd::stream::copy_encode(&mut sifted, draft, 0))?;
    }
    let mut file = fs_err::OpenOptions::new().read(true).write(true).open(path)?;
    let (mut new, mut old) = (Vec::new(), Vec::new());
    while sifted.by_ref().take(1 << 16).read_to_end(&mut new)? > 0 {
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
