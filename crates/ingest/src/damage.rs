//! Finds archived files that are damaged or missing, mends them from their sources, and otherwise moves what the index
//! still knows of their turns into the library, where a rebuild cannot lose it.

use std::{
    collections::{BTreeMap, HashMap},
    io::{self, Read},
    ops::Range,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use rayon::prelude::*;
use recall_archive::{Archive, ArchiveReader, FileKey, Inspection, Rule, damage_record, recorded_damage};
use recall_config::{Config, private};
use recall_history::roots::roots;
use recall_model::TurnId;
use recall_store::{
    Reader, Result, Store,
    library::{Kind, Rows},
};
use tokio::task::spawn_blocking;

use recall_agents::journal::Session;

use crate::{FoundStore, Problem, Report, Sieve, SourceFile, known_projects};

/// Its time says when every byte was last read.
const SCRUBBED: &str = "scrubbed";
const SCRUB_EVERY: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Files that are missing, were damaged before, or have been written since the last look.
    Suspects,
    All,
}

#[derive(Clone, Debug)]
pub struct DamagedFile {
    pub key: FileKey,
    pub is_missing: bool,
    /// The ranges of its source that cannot be read.
    gaps: Vec<Range<u64>>,
    indexed_length: u64,
}

/// Changes nothing.
pub async fn find(reader: &Reader, scope: Scope) -> Result<Vec<DamagedFile>> {
    let indexed = reader.index.known_files().await?;
    let looked_at = match scope {
        Scope::Suspects => modified_at(&damage_record(reader.folder())),
        Scope::All => None,
    };
    let found_before = recorded_damage(reader.folder());
    let archive = reader.archive.clone();
    let look = move || -> io::Result<Vec<DamagedFile>> {
        let mut files: BTreeMap<FileKey, u64> = archive.file_keys()?.into_iter().map(|key| (key, 0)).collect();
        files.extend(indexed.clone());
        let is_suspect = |key: &FileKey| {
            may_have_changed(&archive.path(key), looked_at) || found_before.iter().any(|found| found == key.as_str())
        };
        let suspects: Vec<_> = files.into_iter().filter(|(key, _)| is_suspect(key)).collect();

        let checked: Vec<_> =
            suspects.par_iter().map(|(key, length)| check(&archive, key, *length, &indexed)).collect();
        let mut damaged: Vec<DamagedFile> = Vec::new();
        for outcome in checked {
            damaged.extend(outcome?);
        }
        damaged.sort_by(|a, b| a.key.cmp(&b.key));
        Ok(damaged)
    };
    Ok(spawn_blocking(look).await??)
}

fn modified_at(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}

fn may_have_changed(path: &Path, since: Option<SystemTime>) -> bool {
    let Some(since) = since else { return true };
    modified_at(path).is_none_or(|written| written >= since)
}

fn check(
    archive: &ArchiveReader,
    key: &FileKey,
    indexed_length: u64,
    indexed: &HashMap<FileKey, u64>,
) -> io::Result<Option<DamagedFile>> {
    let damaged = |is_missing, gaps| Some(DamagedFile { key: key.clone(), is_missing, gaps, indexed_length });
    let Some(Inspection { length, first_damage }) = private::if_present(archive.verify(key))? else {
        let everything = 0..u64::MAX;
        return Ok(damaged(true, vec![everything]));
    };
    // A file that the hook retired, or that sync moved aside, has not lost its end.
    let latest_retired = archive.generation_key(key, archive.current_generation(key).saturating_sub(1).max(1));
    let was_replaced = length == 0 || !indexed.contains_key(&latest_retired);
    if first_damage.is_none() && (length >= indexed_length || was_replaced) {
        return Ok(None);
    }
    let mut gaps = archive.read(key)?.gaps()?;
    gaps.push(length..u64::MAX);
    Ok(damaged(false, gaps))
}

/// [`Scope::All`] once a week, since a disk can fail without changing a file's time.
pub(crate) fn scope_that_is_due(store: &Store) -> Scope {
    let Some(scrubbed_at) = modified_at(&store.folder().state(SCRUBBED)) else { return Scope::All };
    let age = SystemTime::now().duration_since(scrubbed_at).unwrap_or_default();
    if age < SCRUB_EVERY { Scope::Suspects } else { Scope::All }
}

/// Notes that what was written up to now needs no second look.
pub(crate) fn mark_sound(store: &Store) -> io::Result<()> {
    private::open(&damage_record(store.folder()))?.file().set_modified(SystemTime::now())
}

/// The caller holds the sweep's lock.
pub(crate) async fn safeguard(store: &Store, config: &Config, scope: Scope) -> Result<Report> {
    let mut damaged = find(store.reader(), scope).await?;
    let mut report = Report::default();
    // A source that is read through a rule which the archive has yet to follow would not match it.
    if !damaged.is_empty() && !Rule::is_unfinished(store.folder()) {
        damaged = mend(store, config, damaged, &mut report).await?;
    }
    for file in &damaged {
        let rescued = rescue(store, file).await?;
        let state = if file.is_missing { "is missing" } else { "is damaged" };
        let message =
            format!("{state}, and no source can mend it. `recall recover --from FOLDER` takes it from a backup");
        report.problems.push(Problem::new(&store.archive.path(&file.key), message));
        report.rescued.extend(rescued);
    }
    let keys: Vec<&str> = damaged.iter().map(|file| file.key.as_str()).collect();
    private::write(&damage_record(store.folder()), &serde_json::to_vec(&keys).map_err(io::Error::from)?)?;
    if scope == Scope::All {
        private::write(&store.folder().state(SCRUBBED), b"")?;
    }
    Ok(report)
}

/// Returns those that are still damaged.
async fn mend(
    store: &Store,
    config: &Config,
    damaged: Vec<DamagedFile>,
    report: &mut Report,
) -> Result<Vec<DamagedFile>> {
    let sieve = Sieve::load(&store.locations)?;
    let archive = store.archive.clone();
    let sources = SourceFile::discover(&roots(&store.locations, config), &archive, &mut Vec::new());
    let stores = FoundStore::discover(&store.locations, config, &known_projects(store.reader()).await);
    let mend_all = move || {
        let mut problems = Vec::new();
        let mut left = Vec::new();
        for file in damaged {
            let mended_by = mend_file(&archive, &sieve, &sources, &file);
            match mended_by.or_else(|| mend_journal(&archive, &sieve, &stores, &file)) {
                Some(source) => {
                    problems.push(Problem::new(&source, "its archived copy was damaged, and has been mended"))
                }
                None => left.push(file),
            }
        }
        (problems, left)
    };
    let (problems, left) = spawn_blocking(mend_all).await?;
    report.problems.extend(problems);
    Ok(left)
}

/// Returns the source that mended it. After any failure the file is simply still damaged, which the caller reports.
fn mend_file(archive: &Archive, sieve: &Sieve, sources: &[SourceFile], file: &DamagedFile) -> Option<PathBuf> {
    let is_its_source =
        |source: &SourceFile| source.key == file.key || archive.earlier_keys(&source.key).any(|key| key == file.key);
    let source = sources.iter().find(|&source| is_its_source(source) && sieve.admits(source))?;

    // Nothing is added under an earlier id, since the host that had it may still be using it.
    let is_earlier = source.key != file.key;
    let length = if is_earlier { file.indexed_length } else { u64::MAX };
    if length == 0 {
        return None;
    }
    let open = || sieve.open(source).map(|bytes| bytes.take(length));
    if is_earlier && !archive.is_start_of(&file.key, open().ok()?).ok()? {
        return None;
    }

    let kept = archive.keep(&file.key, open, Some(0)).ok()?;
    archive.flush().ok()?;
    archive.mark_ahead_of_index().ok()?;
    let is_whole = kept.earlier.is_none() && kept.length >= file.indexed_length;
    is_whole.then(|| source.path.clone())
}

/// The same for a journal, which its store can write again unless some record in it has changed since.
fn mend_journal(archive: &Archive, sieve: &Sieve, stores: &[FoundStore], file: &DamagedFile) -> Option<PathBuf> {
    let found = stores.iter().find(|found| found.wrote(&file.key))?;
    let is_its_own = |session_id: &str| found.journal_key(archive, session_id) == file.key;
    let mut mend =
        |session: Session| if is_its_own(&session.id) { found.mend(archive, sieve, session) } else { Ok(()) };
    found.each_session(&mut |session_id| is_its_own(session_id), &mut mend).ok()?;
    archive.flush().ok()?;
    archive.mark_ahead_of_index().ok()?;

    let inspection = archive.verify(&file.key).ok()?;
    let is_whole = inspection.first_damage.is_none() && inspection.length >= file.indexed_length;
    is_whole.then(|| found.path().to_owned())
}

/// Returns the turns that lost some of their bytes.
async fn rescue(store: &Store, file: &DamagedFile) -> Result<Vec<TurnId>> {
    let edits = store.library.facts(Kind::Edit).await?;
    let mut remnants = store.index.remnants(&file.key, &edits).await?;
    remnants.retain(|turn| file.gaps.iter().any(|gap| gap.start < turn.span.end && turn.span.start < gap.end));
    let mut rows = Rows { prompts: remnants.into_iter().map(|turn| turn.row).collect(), ..Rows::default() };
    Sieve::of(Rule::load(store.folder())?).rows(&mut rows);
    store.library.add_rows(&rows).await?;
    Ok(rows.prompts.into_iter().map(|row| row.id).collect())
}

/// An index is also the last record of the prompts that were caught after a copy of the library which was put back.
pub(crate) async fn return_lost_prompts(store: &Store) -> Result<()> {
    if !store.index.exists() {
        return Ok(());
    }
    let mut rows = store.index.prompts_missing_from_library().await?;
    if !rows.is_empty() {
        Sieve::of(Rule::load(store.folder())?).rows(&mut rows);
        store.library.add_rows(&rows).await?;
    }
    Ok(())
}
