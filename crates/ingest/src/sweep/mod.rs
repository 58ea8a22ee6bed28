//! The sweep: archive what changed, then index it.
//!
//! Threads take one file each and stream rows to a single writer. A file's own row is written
//! last, so a sweep that is killed at any moment leaves only work for the next one.

mod active;
mod job;
mod outline;
mod plan;
mod reading;
mod report;
mod timed;

use std::{
    path::Path,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use job::{Job, Message, Worker};
use recall_archive::{Archive, KeepError, Rule};
use recall_config::{Config, Locations};
use recall_history::roots::roots;
use recall_store::{
    Error, Result, Store,
    index::{Batch, Index},
};
use tokio::{sync::mpsc, task::spawn_blocking};

use crate::{
    Sieve, SourceFile,
    damage::{self, Scope},
    documents,
    forget::shortcuts,
    roots::remember_names,
    settle::{Settler, projects},
};

pub use active::ActiveFiles;
pub use report::{Problem, Progress, Report};

pub const SWEEP_LOCK: &str = "sweep";

const BATCH_BYTES: usize = 3 << 20;

/// During a long sweep, readers see new turns this often.
const SHOW_EVERY: Duration = Duration::from_millis(700);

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
    /// These files, in place of all that the roots hold.
    pub only: Option<Vec<SourceFile>>,
    pub on_progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

impl Sweep<'_> {
    /// Waits for any other sweep to end first.
    pub async fn run(self, store: &Store, config: &Config) -> Result<Report> {
        let _only_sweep = store.folder().wait_for_lock(SWEEP_LOCK).await?;
        self.healing(store, config).await
    }

    /// Builds a new index in place of the one at `damaged`, unless someone else has done so by now.
    pub async fn replace_index(self, store: &Store, config: &Config, damaged: Option<&Path>) -> Result<()> {
        let _only_sweep = store.folder().wait_for_lock(SWEEP_LOCK).await?;
        let current = store.index.current_path();
        if current.is_some() && current.as_deref() != damaged {
            return Ok(());
        }
        Self { rebuild: true, ..self }.healing(store, config).await.map(drop)
    }

    /// `None` if another sweep is running.
    pub async fn run_if_idle(self, store: &Store, config: &Config) -> Result<Option<Report>> {
        let Some(_only_sweep) = store.folder().try_lock(SWEEP_LOCK)? else { return Ok(None) };
        self.healing(store, config).await.map(Some)
    }

    async fn healing(&self, store: &Store, config: &Config) -> Result<Report> {
        let mut swept = self.locked(store, config).await;
        if swept.as_ref().is_err_and(Error::is_corruption) {
            swept = async {
                store.library.verify().await?;
                store.index.discard()?;
                self.locked(store, config).await
            }
            .await;
        }
        if self.thorough { archive_despite(swept, &store.locations, config) } else { swept }
    }

    async fn locked(&self, store: &Store, config: &Config) -> Result<Report> {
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
        store.library.drain_spool().await?;
        let left = crate::forget::erase(store).await?;
        // Words outlive their rows in a full-text index, so only a new one is clean.
        let mut report =
            Sweep { rebuild: true, on_progress: self.on_progress, ..Sweep::default() }.sweep(store, config).await?;
        store.index.remove_other_versions()?;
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
        let sources = SourceFile::discover(&roots(&store.locations, config), &store.archive, &mut Vec::new());
        let (folder, archive) = (store.folder().clone(), store.archive.clone());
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
        let (only, roots, archive) = (self.only.clone(), roots(&store.locations, config), store.archive.clone());
        remember_names(&roots, &store.locations)?;
        let found = tokio::task::spawn_blocking(move || {
            let mut problems = Vec::new();
            (only.unwrap_or_else(|| SourceFile::discover(&roots, &archive, &mut problems)), problems)
        });
        let list_archive = || {
            let archive = store.archive.clone();
            tokio::task::spawn_blocking(move || archive.files())
        };
        let listing = (store.archive.take_mark()? || self.thorough).then(list_archive);
        store.library.drain_spool().await?;
        index.follow_library().await?;
        index.follow_exclusions(&sieve.exclusions().entries()).await?;
        projects::look_again(store, &index).await?;
        let known = index.file_states().await?;
        let archived = match listing.or_else(|| known.is_empty().then(list_archive)) {
            Some(listing) => Some(listing.await.map_err(std::io::Error::other)??),
            None => None,
        };
        let thorough = archived.is_some();
        let (sources, problems) = found.await.map_err(std::io::Error::other)?;
        let report =
            Report { files_found: sources.len(), active: ActiveFiles::among(&sources), problems, ..Report::default() };
        let [current, mut earlier] = plan::jobs(&store.archive, sources, &known, archived);

        let mut run = Run {
            sweep: self,
            store,
            sieve: Arc::clone(&sieve),
            settler: Settler::new(store, &index),
            index: &index,
            report,
            progress: Progress::default(),
        };
        if !current.is_empty() || !earlier.is_empty() {
            store.archive.mark_sweep_unfinished()?;
            // Only once a rewritten file has given up its turns can its earlier generation take them.
            earlier.extend(run.work(current).await?);
            run.work(earlier).await?;
        }
        run.report.sessions_changed += run.settler.settle_all().await?;
        index.merge_responses().await?;
        if !run.report.is_behind {
            store.archive.mark_sweep_finished()?;
        }
        if thorough && self.deadline.is_none() {
            run.report.problems.extend(documents::refresh_in(&index, &store.locations, config, &sieve).await?.problems);
        }
        if self.rebuild {
            index.publish().await?;
        }
        if run.report.sessions_changed > 0 {
            index.tidy().await?;
        }
        Ok(run.report)
    }
}

struct Run<'a> {
    sweep: &'a Sweep<'a>,
    store: &'a Store,
    sieve: Arc<Sieve>,
    index: &'a Index,
    settler: Settler<'a>,
    report: Report,
    progress: Progress,
}

impl Run<'_> {
    /// Returns jobs for the earlier generations that these left behind.
    async fn work(&mut self, jobs: Vec<Job>) -> Result<Vec<Job>> {
        if self.report.is_behind {
            return Ok(Vec::new());
        }
        self.progress.files += jobs.len();
        self.progress.bytes += jobs.iter().map(Job::size).sum::<u64>();
        let mut messages = self.start_workers(jobs);
        let (mut batch, mut weight, mut shown, mut retired) = (Batch::default(), 0, Instant::now(), Vec::new());
        while let Some(message) = messages.recv().await {
            match message {
                Message::Turn(turn) => {
                    weight += turn.weight();
                    batch.turns.push(*turn);
                }
                Message::Secrets(secrets) => batch.secrets.extend(secrets),
                Message::Indexed(file) => batch.files.push(*file),
                Message::Retired(job) => retired.push(job),
                Message::Done { size, report } => {
                    self.report.add(*report);
                    self.progress.files_done += 1;
                    self.progress.bytes_done += size;
                    self.sweep.on_progress.inspect(|show| show(self.progress));
                }
                Message::Failed(error) => return Err(error),
            }
            let should_show = shown.elapsed() > SHOW_EVERY;
            if weight > BATCH_BYTES || should_show {
                self.write(std::mem::take(&mut batch)).await?;
                weight = 0;
            }
            if should_show {
                self.report.sessions_changed += self.settler.settle_now_and_then().await?;
                shown = Instant::now();
            }
        }
        if !batch.is_empty() {
            self.write(batch).await?;
        }
        Ok(retired)
    }

    /// The index never mentions bytes that a power cut could still take from the archive.
    async fn write(&mut self, batch: Batch) -> Result<()> {
        self.store.archive.flush()?;
        self.report.turns_written += self.index.write(batch).await?;
        Ok(())
    }

    fn start_workers(&self, jobs: Vec<Job>) -> mpsc::Receiver<Message> {
        let (sender, messages) = mpsc::channel(96);
        // One more than there are cores, since each spends part of its time waiting for the disk.
        let cores = std::thread::available_parallelism().map_or(2, usize::from);
        let threads = (cores.min(15) + 1).min(jobs.len());
        let queue = Arc::new(Mutex::new(jobs.into_iter()));
        for _ in 0..threads {
            let mut worker = Worker::new(
                self.store.archive.clone(),
                Arc::clone(&self.sieve),
                self.index.clone(),
                sender.clone(),
                self.sweep.deadline,
            );
            let queue = Arc::clone(&queue);
            std::thread::spawn(move || {
                while let Some(job) = queue.lock().ok().and_then(|mut jobs| jobs.next())
                    && worker.run(&job)
                {}
            });
        }
        messages
    }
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

fn archive_despite<T>(outcome: Result<T>, locations: &Locations, config: &Config) -> Result<T> {
    if outcome.as_ref().is_err_and(|error| !matches!(error, Error::Io(_))) {
        let archive = Archive::open(&locations.data)?;
        archive_files(
            &archive,
            &Sieve::load(locations)?,
            &SourceFile::discover(&roots(locations, config), &archive, &mut Vec::new()),
        )?;
    }
    outcome
}
