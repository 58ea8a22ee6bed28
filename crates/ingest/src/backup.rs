//! Copies all that cannot be rebuilt to a folder, and takes it back from there.

use std::{io, path::Path};

use recall_archive::{ArchiveReader, FileKey, ListedFile, Rule};
use recall_config::{Config, DataFolder, Locations, MACHINE_FILES, private};
use recall_history::roots;
use recall_store::{
    Error, Exclusions, Result, Store,
    library::{Occasion, Rows},
};
use serde::Serialize;

use crate::{
    Problem, SWEEP_LOCK, Sieve, Sweep,
    sieve::{Bytes, starts_with},
};

const MARK: &str = "recall-backup";
const SETTINGS: [&str; 5] =
    ["config.toml", "prices.toml", roots::RECORDED, roots::NAMES, recall_store::EXCLUSIONS_FILE];

#[derive(Debug, Default, Serialize)]
pub struct Copied {
    pub files: usize,
    pub files_copied: usize,
    pub bytes_copied: u64,
    pub problems: Vec<Problem>,
    /// The projects that the backup excludes, and this data folder did not.
    #[serde(skip)]
    pub exclusions_added: Vec<String>,
}

impl Copied {
    fn count(&mut self, size: u64) {
        self.files_copied += 1;
        self.bytes_copied += size;
    }
}

/// A second backup to the same folder copies only what changed, and never replaces more with less.
pub async fn backup(store: &Store, to: &Path) -> Result<Copied> {
    let target = DataFolder::new(std::path::absolute(to)?);
    let own = store.folder();
    let is_foreign = private::list(to).is_ok_and(|entries| !entries.is_empty()) && !target.join(MARK).exists();
    if is_foreign || target.path().starts_with(own.path()) {
        return Err(Error::refused(
            format!("{} is in use for something else", to.display()),
            "Name a new or empty folder outside the data folder, or an earlier backup.",
        ));
    }

    let _no_sweep = own.wait_for_lock(SWEEP_LOCK).await?;
    store.library.drain_spool().await?;
    let sieve = Sieve::of(Rule::load(own)?);
    if holds_more(store, &target, &sieve).await? {
        return Err(Error::refused(
            format!("{} holds prompts or changes that this library lacks", to.display()),
            format!("Take them back with `recall recover --from {}`, or name a new folder.", to.display()),
        ));
    }

    private::write(&target.join(MARK), b"Take it back with: recall recover --from THIS-FOLDER\n")?;
    for name in Rule::names(own)? {
        Rule::read(own, &name)?.save_without_shortcuts(&target)?;
    }
    let copied = back_up_archive(store, &ArchiveReader::open(&target)?, &sieve)?;
    store.library.copy_to(&target.library()).await?;
    for name in SETTINGS.iter().chain(&MACHINE_FILES) {
        copy(&own.join(name), &target.join(name))?;
    }
    Rule::mark_finished(&target)?;
    Ok(copied)
}

fn back_up_archive(store: &Store, there: &ArchiveReader, sieve: &Sieve) -> Result<Copied> {
    let mut files = store.archive.files()?;
    // An earlier generation must be there before the file that it was is replaced.
    files.sort_by(|a, b| b.key.cmp(&a.key));

    let mut copied = Copied::default();
    for ListedFile { key, stored_size } in files {
        copied.files += 1;
        let from = store.archive.path(&key);
        let to = there.path(&key);
        let changed = from.metadata()?.modified()?;
        if to.metadata().is_ok_and(|copy| copy.len() == stored_size && copy.modified().is_ok_and(|at| at == changed)) {
            continue;
        }

        let has_sound_copy = is_sound(there, &key);
        if !is_sound(&store.archive, &key) {
            let outcome = if has_sound_copy { "the backup keeps its own copy" } else { "so is the backup's copy" };
            copied.problems.push(Problem::new(&from, format!("is damaged, and {outcome}; run `recall verify`")));
            if has_sound_copy {
                continue;
            }
        } else if has_sound_copy && !holds(&store.archive, &key, || sifted(there, &key, sieve)) {
            let warning = "holds what the archive lacks, and was left alone; `recall recover --from` takes it back";
            copied.problems.push(Problem::new(&to, warning));
            continue;
        }

        store.archive.copy_to(&key, &to)?;
        private::open(&to)?.file().set_modified(changed)?;
        copied.count(stored_size);
    }
    Ok(copied)
}

/// A library that is damaged has nothing to lose.
async fn holds_more(store: &Store, backup: &DataFolder, sieve: &Sieve) -> Result<bool> {
    if !backup.library().exists() {
        return Ok(false);
    }
    let mut rows = match store.library.read_copy(&backup.library()).await {
        Err(error) if error.is_corruption() || matches!(error, Error::DamagedLibrary { .. }) => return Ok(false),
        rows => rows?,
    };
    sieve.rows(&mut rows);
    Ok(store.library.count_missing(&rows).await? > 0)
}

pub(crate) fn is_sound(archive: &ArchiveReader, key: &FileKey) -> bool {
    archive.verify(key).is_ok_and(|found| found.first_damage.is_none())
}

fn sifted(archive: &ArchiveReader, key: &FileKey, sieve: &Sieve) -> io::Result<Bytes> {
    sieve.sifted(key, &|| Ok(Box::new(archive.read(key)?.whole_reader())))
}

/// Whether some generation of `key` starts with all that `open` gives.
fn holds(archive: &ArchiveReader, key: &FileKey, open: impl Fn() -> io::Result<Bytes>) -> bool {
    let starts = |held: FileKey| starts_with(&mut archive.read(&held)?.whole_reader(), &mut open()?);
    let mut latest_first = (1..=archive.current_generation(key)).rev();
    // One that cannot be read holds nothing.
    latest_first.any(|number| starts(archive.generation_key(key, number)).unwrap_or(false))
}

/// Lets a new data folder go on as the machine that a backup is of, so that nothing is archived twice.
pub fn adopt_identity(folder: &DataFolder, backup: &Path) -> io::Result<()> {
    if folder.size_of("archive") > 0 {
        return Ok(());
    }
    MACHINE_FILES.iter().try_for_each(|name| copy(&backup.join(name), &folder.join(name)))
}

/// Adds what a backup holds to what is here. Nothing that is here is lost, and nothing forgotten returns.
pub async fn restore_backup(store: &Store, from: &Path) -> Result<Copied> {
    let source = DataFolder::new(from);
    let own = store.folder();
    if !source.library().is_file() {
        return Err(Error::refused(
            format!("{} is not a backup", from.display()),
            "Name a folder that `recall backup` wrote.",
        ));
    }
    let rows = store.library.read_copy(&source.library()).await?;

    let no_sweep = own.wait_for_lock(SWEEP_LOCK).await?;
    store.library.snapshot(Occasion::BeforeChange).await?;
    for name in SETTINGS.iter().filter(|name| !own.join(name).exists()) {
        copy(&source.join(name), &own.join(name))?;
    }
    let excluded_there = Exclusions::load(&Locations { data: source.clone(), ..store.locations.clone() });
    let mut copied = Copied { exclusions_added: excluded_there.add_to(&store.locations)?, ..Copied::default() };
    for name in Rule::names(&source)? {
        Rule::read(&source, &name)?.save(own)?;
    }
    restore_archive(store, &source, &mut copied)?;
    add(store, rows).await?;
    drop(no_sweep);

    let config = Config::load(&store.locations)?;
    Sweep { rebuild: true, thorough: true, ..Sweep::default() }.run(store, &config).await?;
    Ok(copied)
}

fn restore_archive(store: &Store, backup: &DataFolder, copied: &mut Copied) -> Result<()> {
    let sieve = Sieve::of(Rule::load(store.folder())?);
    let there = ArchiveReader::open(backup)?;
    store.archive.mark_ahead_of_index()?;
    for ListedFile { key, stored_size } in there.files()? {
        copied.files += 1;
        let open = || sifted(&there, &key, &sieve);
        let is_here = store.archive.path(&key).exists();
        if !is_sound(&there, &key) {
            let outcome = if is_here { "the copy that is here stays" } else { "only part of it can be read" };
            copied.problems.push(Problem::new(&there.path(&key), format!("is damaged, and {outcome}")));
            if !is_here {
                there.copy_to(&key, &store.archive.path(&key))?;
                store.archive.rewrite(&key, || open().map(Some))?;
                copied.count(stored_size);
            }
        } else if !holds(&store.archive, &key, open) {
            store.archive.keep(&key, open, Some(0))?;
            copied.count(stored_size);
        }
    }
    store.archive.flush()?;
    Ok(())
}

/// Makes bookmarks, tags, notes, edits, names and deletions what they were in a snapshot. Later prompts stay.
pub async fn restore_snapshot(store: &Store, snapshot: &Path) -> Result<()> {
    let rows = store.library.read_copy(snapshot).await?;
    store.library.snapshot(Occasion::BeforeChange).await?;
    let rows = add(store, rows).await?;
    store.library.return_to(&rows).await
}

/// Returns the rows that were not forgotten.
async fn add(store: &Store, mut rows: Rows) -> Result<Rows> {
    Sieve::of(Rule::load(store.folder())?).rows(&mut rows);
    store.library.add_rows(&rows).await?;
    Ok(rows)
}

/// Does nothing if there is no such file.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let Some(bytes) = private::if_present(fs_err::read(from))? else { return Ok(()) };
    private::write(to, &bytes)
}
