//! Applies every rule to everything that Recall holds but the index, which the sweep then builds anew.

use std::{io, path::Path};

use rayon::prelude::*;
use recall_archive::{Archive, FileKey, Rule};
use recall_config::private;
use recall_secrets::{Masker, Shape, keep_shape};
use recall_store::{Result, Store};
use tokio::task::spawn_blocking;

use super::archived;
use crate::{Problem, Sieve};

/// Folders of small files that can quote a prompt or an error.
const WORKING_FOLDERS: [&str; 4] = ["spool", "logs", "state", "backups/settings"];

/// Safe to repeat. The caller holds the sweep's lock.
pub async fn erase(store: &Store) -> Result<Vec<Problem>> {
    let (rule, folder) = (Rule::load(store.folder())?, store.folder());
    let (archive, sieve) = (store.archive.clone(), Sieve::of(rule.clone()));
    let mut problems = spawn_blocking(move || erase_archive(&archive, &sieve)).await??;
    let mut unreadable = store.library.erase(&rule).await?;

    for path in files(&folder.join("archive")).chain(files(&folder.join("backups"))) {
        // Drafts of a killed run, and damaged bytes that their source has since replaced.
        if name(&path).starts_with(private::DRAFT)
            || path.extension().is_some_and(|end| end.to_string_lossy().starts_with("damaged-"))
        {
            private::remove(&path)?;
        }
    }
    let masker = rule.masker();
    for path in WORKING_FOLDERS.iter().flat_map(|name| files(&folder.join(name))).filter(|_| !masker.is_empty()) {
        mask_file(&path, &masker)?;
    }
    unreadable.extend(
        fs_err::read_dir(folder.path())?
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| name(path).starts_with("library.damaged-")),
    );
    let warning = "is a damaged database that cannot be cleaned; delete it once you no longer need it";
    problems.extend(unreadable.iter().map(|path| Problem::new(path, warning)));
    Ok(problems)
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
    let erase_file = |key: &FileKey| {
        let (is_damaged, open) = (archive.verify(key)?.1.is_some(), || archived(archive, key));
        archive
            .rewrite(key, || if is_damaged { sieve.sifted(key, &open).map(Some) } else { sieve.changed(key, &open) })?;
        let warning = "is damaged; the bytes that could not be read were dropped, as they may have held it";
        Ok(is_damaged.then(|| Problem::new(&archive.path(key), warning)))
    };
    // The hook may retire a file meanwhile, and what it archives has been sifted.
    let outcomes: Vec<_> =
        archive.files()?.par_iter().map(|(key, _)| private::if_present(erase_file(key)).map(Option::flatten)).collect();
    outcomes.into_iter().filter_map(Result::transpose).collect()
}

fn files(folder: &Path) -> impl Iterator<Item = std::path::PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

fn name(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}
