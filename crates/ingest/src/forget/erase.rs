//! Applies every rule to everything that Recall holds but the index, which the sweep then builds anew.

use std::{
    io,
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use recall_archive::{Archive, FileKey, Rule};
use recall_config::{DataFolder, private};
use recall_secrets::{Masker, Shape, keep_shape};
use recall_store::{Result, Store};
use tokio::task::spawn_blocking;

use super::archived;
use crate::{Problem, Sieve};

/// Folders of small files that can quote a prompt or an error.
const WORKING_FOLDERS: [&str; 4] = ["spool", "logs", "state", "backups/settings"];

/// Safe to repeat. The caller holds the sweep's lock.
pub async fn erase(store: &Store) -> Result<Vec<Problem>> {
    let folder = store.folder();
    let rule = Rule::load(folder)?;
    let archive = store.archive.clone();
    let sieve = Sieve::of(rule.clone());
    let mut problems = spawn_blocking(move || erase_archive(&archive, &sieve)).await??;
    let mut unreadable = store.library.erase(&rule).await?;
    remove_leftovers(folder)?;
    mask_working_files(folder, &rule.masker())?;

    let paths = fs_err::read_dir(folder.path())?.flatten().map(|entry| entry.path());
    unreadable.extend(paths.filter(|path| name(path).starts_with("library.damaged-")));
    let warning = "is a damaged database that cannot be cleaned; delete it once you no longer need it";
    problems.extend(unreadable.iter().map(|path| Problem::new(path, warning)));
    Ok(problems)
}

/// Drafts of a killed run, and damaged bytes that their source has since replaced.
fn remove_leftovers(folder: &DataFolder) -> io::Result<()> {
    for path in files(&folder.join("archive")).chain(files(&folder.join("backups"))) {
        let is_draft = name(&path).starts_with(private::DRAFT);
        let is_set_aside = path.extension().is_some_and(|end| end.to_string_lossy().starts_with("damaged-"));
        if is_draft || is_set_aside {
            private::remove(&path)?;
        }
    }
    Ok(())
}

fn mask_working_files(folder: &DataFolder, masker: &Masker) -> io::Result<()> {
    if masker.is_empty() {
        return Ok(());
    }
    for path in WORKING_FOLDERS.iter().flat_map(|name| files(&folder.join(name))) {
        mask_file(&path, masker)?;
    }
    Ok(())
}

fn mask_file(path: &Path, masker: &Masker) -> io::Result<()> {
    let Some(original) = private::if_present(fs_err::read(path))? else { return Ok(()) };
    let mut bytes = original.clone();
    if !masker.mask(&mut bytes) {
        return Ok(());
    }
    if serde_json::from_slice::<serde::de::IgnoredAny>(&original).is_ok() {
        keep_shape(&original, &mut bytes, Shape::default());
    }
    private::write(path, &bytes)
}

/// Returns the files that are damaged.
fn erase_archive(archive: &Archive, sieve: &Sieve) -> io::Result<Vec<Problem>> {
    let outcomes: Vec<_> = archive.file_keys()?.par_iter().map(|key| erase_file(archive, sieve, key)).collect();
    let mut problems = Vec::new();
    for outcome in outcomes {
        // The hook may retire a file meanwhile, and what it archives has been sifted.
        if let Some(Some(problem)) = private::if_present(outcome)? {
            problems.push(problem);
        }
    }
    Ok(problems)
}

fn erase_file(archive: &Archive, sieve: &Sieve, key: &FileKey) -> io::Result<Option<Problem>> {
    let open = || archived(archive, key);
    if archive.verify(key)?.first_damage.is_none() {
        archive.rewrite(key, || sieve.changed(key, &open))?;
        return Ok(None);
    }
    archive.rewrite(key, || sieve.sifted(key, &open).map(Some))?;
    let warning = "is damaged; the bytes that could not be read were dropped, as they may have held it";
    Ok(Some(Problem::new(&archive.path(key), warning)))
}

fn files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

fn name(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}
