//! The sweep: archive what changed, then index it.
//!
//! Threads take one file each and stream rows to a single writer. A file's own row is written
//! last, so a sweep that is killed at any moment leaves only work for the next one.

mod active;
mod history;
mod job;
mod outline;
mod plan;
mod reading;
mod report;
mod run;
mod shortcut;
mod store_job;
mod timed;
mod transcript;

use std::{
    collections::HashSet,
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use futures::future::BoxFuture;
use recall_archive::{Archive, KeepError, ListedFile, Rule};
use recall_config::{Config, Locations, dates};
use recall_history::roots::roots;
use recall_store::{Error, Reader, Result, Store, index::Index, vectors::Vectors};
use run::Run;
use store_job::Trust;
use tokio::task::{JoinHandle, spawn_blocking};

use crate::{
    FoundStore, Sieve, SourceFile, Sources,
    damage::{self, Scope},
    documents,
    forget::shortcuts,
    roots::remember_names,
    settle::projects,
    stores::Finder,
};

pub use active::ActiveFiles;
pub use report::{Problem, Progress, Report};

pub const SWEEP_LOCK: &str = "sweep";

#[derive(Default)]
pub struct Sweep<'a> {
    /// Build a new index from the archive.
    pub rebuild: bool,
    /// Also compare the archive's own files with the index.
    pub thorough: bool,
    /// Someone is waiting to read, so an unfinished `forget`, with its erasing and its rebuild, is left for another.
    pub is_for_reading: bool,
    /// Leave what is not done by then for a later sweep.
    pub deadline: Option<Instant>,
    /// These, in place of all that the roots hold.
    pub only: Option<Sources>,
    pub on_progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

impl Sweep<'_> {
    /// Waits for any other sweep to end first.
    pub async fn run(self, store: &Store, config: &Config) -> Result<Report> {
        let _only_sweep = store.folder().wait_for_lock(SWEEP_LOCK).await?;
        self.run_locked(store, config).await
    }

    /// Builds a new index in place of the one at `damaged`, unless someone else has done so by now.
    pub async fn replace_index(self, store: &Store, config: &Config, damaged: Option<&Path>) -> Result<()> {
        let _only_sweep = store.folder().wait_for_lock(SWEEP_LOCK).await?;
        let current = store.index.current_path();
        if current.is_some() && current.as_deref() != damaged {
            return Ok(());
        }
        Self { rebuild: true, ..self }.run_locked(store, config).await?;
        Ok(())
    }

    /// `None` if another sweep is running.
    pub async fn run_if_idle(self, store: &Store, config: &Config) -> Result<Option<Report>> {
        let Some(_only_sweep) = store.folder().try_lock(SWEEP_LOCK)? else { return Ok(None) };
        self.run_locked(store, config).await.map(Some)
    }

    /// Starts again with a new index if the one in use proves to be corrupt.
    // Boxed, or each crate that awaits it would compile all of it again.
    fn run_locked<'a>(&'a self, store: &'a Store, config: &'a Config) -> BoxFuture<'a, Result<Report>> {
        Box::pin(async move {
            let mut swept = self.attempt(store, config).await;
            if swept.as_ref().is_err_and(Error::is_corruption) {
                swept = self.attempt_with_new_index(store, config).await;
            }
            if self.thorough { archive_despite(swept, &store.locations, config) } else { swept }
        })
    }

    async fn attempt_with_new_index(&self, store: &Store, config: &Config) -> Result<Report> {
        store.library.verify().await?;
        store.index.discard()?;
        self.attempt(store, config).await
    }

    async fn attempt(&self, store: &Store, config: &Config) -> Result<Report> {
        self.make_shortcuts(store, config).await?;
        store.library.notice_if_unerased().await?;
        if self.thorough || self.rebuild || Rule::is_unfinished(store.folder()) {
            damage::return_lost_prompts(store).await?;
        }
        let is_upgrade = store.index.has_predecessor() && !store.index.exists();
        if is_upgrade && Rule::load(store.folder())?.takes_records() {
            // The first release left the summaries and titles that retell a forgotten turn.
            Rule::mark_unfinished(store.folder())?;
        }
        if !Rule::is_unfinished(store.folder()) {
            return self.sweep(store, config).await;
        }
        // Just after an upgrade there is no index to answer from, and the first must not hold what was forgotten.
        if self.is_for_reading && store.index.exists() {
            return Ok(Report { awaits_forget: true, ..Report::default() });
        }
        self.finish_forgetting(store, config).await
    }

    async fn finish_forgetting(&self, store: &Store, config: &Config) -> Result<Report> {
        store.library.drain_spool().await?;
        let left = crate::forget::erase(store).await?;
        // Words outlive their rows in a full-text index, so only a new one is clean.
        let rebuild = Sweep { rebuild: true, on_progress: self.on_progress, ..Sweep::default() };
        let mut report = rebuild.sweep(store, config).await?;
        store.index.remove_other_versions()?;
        Vectors::of(store.folder()).prune(store.reader()).await?;
        Rule::mark_finished(store.folder())?;
        if self.only.is_some() {
            report.add(self.sweep(store, config).await?);
        }
        report.problems.extend(left);
        Ok(report)
    }

    async fn make_shortcuts(&self, store: &Store, config: &Config) -> Result<()> {
        let prints = shortcuts::missing(&Rule::load(store.folder())?);
        if prints.is_empty() {
            return Ok(());
        }
        let sources = Sources {
            files: SourceFile::discover(&roots(&store.locations, config), &store.archive, &mut Vec::new()),
            stores: FoundStore::discover(&store.locations, config, &known_projects(store.reader()).await),
        };
        let folder = store.folder().clone();
        let archive = store.archive.clone();
        Ok(spawn_blocking(move || shortcuts::make(&folder, &archive, &prints, &sources)).await??)
    }

    /// An index is the last record of a turn whose bytes are damaged, so none is given up before a look for damage.
    async fn sweep(&self, store: &Store, config: &Config) -> Result<Report> {
        let has_time = self.deadline.is_none();
        let gives_up_index = self.rebuild || (has_time && store.index.has_predecessor());
        let looks_for_damage = gives_up_index || (self.thorough && has_time);
        if !looks_for_damage {
            return self.take_in(store, config).await;
        }
        let scope = if gives_up_index { Scope::All } else { damage::scope_that_is_due(store) };
        let findings = damage::safeguard(store, config, scope).await?;
        let mut report = self.take_in(store, config).await?;
        report.add(findings);
        damage::mark_sound(store)?;
        if gives_up_index {
            store.index.remove_other_versions()?;
        }
        Ok(report)
    }

    async fn take_in(&self, store: &Store, config: &Config) -> Result<Report> {
        let sieve = Arc::new(Sieve::load(&store.locations)?);
        let index = if self.rebuild { store.index.draft().await? } else { store.index.clone() };

        // Walking the folders and reading the index take about as long, so they are done side by side.
        let discovery = self.start_discovery(store, config)?;
        let mut listing = None;
        if store.archive.take_mark()? || self.thorough {
            listing = Some(start_listing(&store.archive));
        }
        catch_up_with_library(store, &index, &sieve).await?;
        if self.thorough {
            index.expire_checkpoints(dates::now()).await?;
        }
        let projects = index.session_projects().await?;
        let store_discovery = self.start_store_discovery(store, config, projects.clone());
        let mut known = index.file_states().await?;
        if listing.is_none() && known.is_empty() {
            listing = Some(start_listing(&store.archive));
        }
        let archived = match listing {
            Some(listing) => Some(listing.await.map_err(io::Error::other)??),
            None => None,
        };
        let is_thorough = archived.is_some();
        let Discovery { found: sources, mut problems } = discovery.await.map_err(io::Error::other)?;
        let Discovery { found: stores, problems: of_stores } = store_discovery.await.map_err(io::Error::other)?;
        problems.extend(of_stores);

        let has_backups = is_thorough && sources.iter().any(|source| recall_agents::is_backup(&source.key));
        let active = ActiveFiles::among(&sources, &stores);
        let report = Report { files_found: sources.len() + stores.len(), active, problems, ..Report::default() };
        let trust = self
            .trust(!stores.is_empty() && archived.as_ref().is_some_and(|files| plan::has_lost_files(&known, files)));
        let jobs = plan::jobs(&store.archive, sources, &known, archived);
        let changes_states = !jobs.is_empty() && !stores.is_empty();

        let mut run = Run::new(self, store, Arc::clone(&sieve), &index, report);
        run.carry_out(jobs).await?;
        if changes_states {
            known = index.file_states().await?;
        }
        let visited: HashSet<PathBuf> = stores.iter().map(|found| found.path().to_owned()).collect();
        run.carry_out(plan::store_jobs(&store.archive, stores, known, trust)).await?;
        if run.settle().await? && self.only.is_none() {
            let mut stores = stores_in_new_projects(store, config, &index, &projects).await?;
            stores.retain(|found| !visited.contains(found.path()));
            if !stores.is_empty() {
                run.carry_out(plan::store_jobs(&store.archive, stores, index.file_states().await?, trust)).await?;
                run.settle().await?;
            }
        }
        let mut report = run.finish().await?;

        if is_thorough && self.deadline.is_none() {
            let refreshed = documents::refresh_in(&index, &store.locations, config, &sieve).await?;
            report.problems.extend(refreshed.problems);
        }
        if has_backups && self.deadline.is_none() {
            share_backups(&store.archive);
        }
        if self.rebuild {
            index.publish().await?;
        }
        if report.sessions_changed > 0 {
            index.tidy().await?;
        }
        Ok(report)
    }

    fn trust(&self, has_lost_files: bool) -> Trust {
        if has_lost_files || self.only.is_some() {
            Trust::Nothing
        } else if self.thorough {
            Trust::Settled
        } else {
            Trust::All
        }
    }

    fn start_discovery(&self, store: &Store, config: &Config) -> io::Result<JoinHandle<Discovery<SourceFile>>> {
        let roots = roots(&store.locations, config);
        remember_names(&roots, &store.locations)?;

        let only = self.only.as_ref().map(|only| only.files.clone());
        let archive = store.archive.clone();
        Ok(spawn_blocking(move || {
            let mut problems = Vec::new();
            let found = only.unwrap_or_else(|| SourceFile::discover(&roots, &archive, &mut problems));
            Discovery { found, problems }
        }))
    }

    fn start_store_discovery(
        &self,
        store: &Store,
        config: &Config,
        projects: Vec<String>,
    ) -> JoinHandle<Discovery<FoundStore>> {
        let only = self.only.as_ref().map(|only| only.stores.clone());
        let (locations, config) = (store.locations.clone(), config.clone());
        spawn_blocking(move || {
            let mut problems = Vec::new();
            let found = only.unwrap_or_else(|| Finder::new(&locations, &config, &projects).all(&mut problems));
            Discovery { found, problems }
        })
    }
}

/// What a walk through the agents' folders found.
struct Discovery<T> {
    found: Vec<T>,
    problems: Vec<Problem>,
}

/// A project that this sweep has learnt of may hold another agent's history.
async fn stores_in_new_projects(
    store: &Store,
    config: &Config,
    index: &Index,
    before: &[String],
) -> Result<Vec<FoundStore>> {
    let mut projects = index.session_projects().await?;
    projects.retain(|project| !before.contains(project));
    if projects.is_empty() {
        return Ok(Vec::new());
    }
    Ok(Finder::new(&store.locations, config, &projects).in_projects())
}

/// The projects in which stores are looked for. Without a sound index, there are none.
pub async fn known_projects(reader: &Reader) -> Vec<String> {
    if !reader.index.exists() {
        return Vec::new();
    }
    reader.index.session_projects().await.unwrap_or_default()
}

fn start_listing(archive: &Archive) -> JoinHandle<io::Result<Vec<ListedFile>>> {
    let archive = archive.clone();
    spawn_blocking(move || archive.files())
}

async fn catch_up_with_library(store: &Store, index: &Index, sieve: &Sieve) -> Result<()> {
    store.library.drain_spool().await?;
    index.follow_library().await?;
    index.follow_exclusions(&sieve.exclusions().entries()).await?;
    projects::look_again(store, index).await
}

/// Archives without indexing, which needs no database and no sweep lock.
pub fn archive_files(archive: &Archive, sieve: &Sieve, files: &[SourceFile]) -> Result<Vec<Problem>> {
    let mut problems = Vec::new();
    for file in files.iter().filter(|file| sieve.admits(file)) {
        match archive.keep(&file.key, || sieve.open(file), None) {
            Ok(kept) if kept.appended > 0 || kept.earlier.is_some() => archive.mark_ahead_of_index()?,
            Ok(_) => {}
            Err(KeepError::Source(cause)) => problems.extend(Problem::unreadable(&file.path, &cause)),
            Err(KeepError::Archive(error)) => return Err(error.into()),
        }
    }
    archive.flush()?;
    Ok(problems)
}

/// Opens the store. If a database prevents that, still archives before it says so.
pub async fn open_or_archive(locations: &Locations, config: &Config) -> Result<Store> {
    archive_despite(Store::open(locations.clone()).await, locations, config)
}

/// Passes `outcome` on. If it is the failure of a database, archives first, since that needs none.
fn archive_despite<T>(outcome: Result<T>, locations: &Locations, config: &Config) -> Result<T> {
    if outcome.as_ref().is_err_and(|error| !matches!(error, Error::Io(_))) {
        let archive = Archive::open(&locations.data)?;
        let sieve = Sieve::load(locations)?;
        let sources = SourceFile::discover(&roots(locations, config), &archive, &mut Vec::new());
        for found in FoundStore::discover(locations, config, &[]) {
            if let Err(error) = found.journal_all(&archive, &sieve) {
                tracing::warn!("{} was not journaled: {error}", found.path().display());
            }
        }
        archive_files(&archive, &sieve, &sources)?;
    }
    outcome
}

/// An agent backs the same content up again in every session. Not every disk has links, and it only saves room.
fn share_backups(archive: &Archive) {
    let shared = archive.files().and_then(|mut files| {
        files.retain(|file| recall_agents::is_backup(&file.key));
        archive.share_contents(files)
    });
    if let Err(error) = shared {
        tracing::warn!("equal backups of files are stored more than once: {error}");
    }
}
