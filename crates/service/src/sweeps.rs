//! Every sweep that a front end starts, and the chores that follow one.

use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use recall_archive::recorded_damage;
use recall_config::Config;
use recall_ingest::{
    Progress, Report, Sources, Sweep,
    documents::{self, Refreshed},
};
use recall_model::text::grouped;
use recall_store::{Error, Result};

use crate::{Freshness, Notice, Service, findings::record_sweep};

/// How long a search or a list may spend on catching up.
const CATCH_UP_TIME: Duration = Duration::from_secs(1);

/// How much a sweep looks at, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SweepDepth {
    /// The agents' files that have changed.
    Changes,
    /// Also the archive's own files, and the documents.
    Everything,
    /// The same, into a new index.
    Rebuild,
}

impl Service {
    /// Waits for any other sweep to end first.
    pub async fn sweep(&self, depth: SweepDepth) -> Result<Report> {
        let report = self.run(depth.sweep()).await?;
        self.do_chores(depth, &report).await?;
        Ok(report)
    }

    /// `None` if another sweep is running.
    pub async fn sweep_if_idle(&self, depth: SweepDepth) -> Result<Option<Report>> {
        let show = |progress: Progress| self.listener.progress(Some(progress));
        let sweep = Sweep { on_progress: Some(&show), ..depth.sweep() };
        let outcome = sweep.run_if_idle(&self.store, &self.config()?).await;
        self.listener.progress(None);
        let Some(report) = outcome? else { return Ok(None) };
        self.tell_of(&report.problems);
        self.do_chores(depth, &report).await?;
        Ok(Some(report))
    }

    /// A sweep, and then an exchange with the other machines.
    pub async fn sweep_and_sync(&self, depth: SweepDepth) -> Result<Report> {
        let report = self.sweep(depth).await?;
        self.sync_in_passing().await;
        Ok(report)
    }

    /// Takes in these files alone. That says nothing of the rest, so no chores follow.
    pub async fn sweep_files(&self, sources: Sources) -> Result<Report> {
        self.run(Sweep { only: Some(sources), ..Sweep::default() }).await
    }

    /// Being offline is no fault of the caller's own work. Sync keeps its own account, for the health checks.
    pub async fn sync_in_passing(&self) {
        match recall_sync::Exchange::default().run(&self.store, &self.last_good_config()).await {
            Ok(Some(report)) => {
                for problem in &report.problems {
                    self.listener.hear(Notice::SyncSkipped(problem));
                }
            }
            Ok(None) => {}
            Err(error) => self.listener.hear(Notice::SyncFailed(&error)),
        }
    }

    /// Reads the Markdown files that have changed.
    pub async fn refresh_documents(&self) -> Result<Refreshed> {
        documents::refresh(&self.store, &Config::load(self.locations())?).await
    }

    /// Before a read.
    pub(crate) async fn freshen(&self, freshness: Freshness, may_sweep: bool) -> Result<()> {
        // Just after an upgrade there is no index to answer from.
        if may_sweep || !self.store.index.exists() {
            match freshness {
                Freshness::Recent => self.catch_up().await?,
                Freshness::Complete => {
                    self.complete().await?;
                }
                Freshness::Whole => refuse_if_unread(&self.complete().await?)?,
            }
        }
        if freshness == Freshness::Whole {
            self.tell_of_losses().await?;
        }
        Ok(())
    }

    /// An answer is worth more than being current, so whatever stops this sweep is only a notice.
    async fn catch_up(&self) -> Result<()> {
        let deadline = Instant::now() + CATCH_UP_TIME;
        let sweep = Sweep { is_for_reading: true, deadline: Some(deadline), ..Sweep::default() };
        match sweep.run_if_idle(&self.store, &self.config()?).await {
            Ok(Some(report)) if report.awaits_forget => self.listener.hear(Notice::ForgetUnfinished),
            Ok(Some(report)) if report.is_behind => self.listener.hear(Notice::Behind),
            Ok(Some(report)) => {
                self.tell_of(&report.problems);
                if let Err(error) = self.do_chores(SweepDepth::Changes, &report).await {
                    tracing::warn!("what a sweep found could not be recorded: {error}");
                }
            }
            Ok(None) => self.listener.hear(Notice::SweepRunning),
            Err(error) => self.listener.hear(Notice::SweepFailed(&error)),
        }
        Ok(())
    }

    async fn complete(&self) -> Result<Report> {
        let report = self.run(Sweep { is_for_reading: true, ..Sweep::default() }).await?;
        if report.awaits_forget {
            return Err(Error::refused(
                "the answer would not be whole, since a `forget` is unfinished",
                "Run `recall import` to finish it.",
            ));
        }
        self.do_chores(SweepDepth::Changes, &report).await?;
        Ok(report)
    }

    async fn tell_of_losses(&self) -> Result<()> {
        let has_rescued_turns = self.store.reader().index.count_rescued().await? > 0;
        if has_rescued_turns || !recorded_damage(self.store.folder()).is_empty() {
            self.listener.hear(Notice::ArchivePartlyLost);
        }
        Ok(())
    }

    async fn run(&self, sweep: Sweep<'_>) -> Result<Report> {
        let show = |progress: Progress| self.listener.progress(Some(progress));
        let outcome = Sweep { on_progress: Some(&show), ..sweep }.run(&self.store, &self.config()?).await;
        self.listener.progress(None);
        let report = outcome?;
        self.tell_of(&report.problems);
        Ok(report)
    }

    // Boxed, or each crate that awaits it would compile all of it again.
    fn do_chores<'a>(&'a self, depth: SweepDepth, report: &'a Report) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            record_sweep(self.store.reader(), report).await?;
            if depth > SweepDepth::Changes {
                self.store.library.routine_snapshots().await?;
                self.prune_vectors().await?;
            }
            Ok(())
        })
    }
}

impl SweepDepth {
    fn sweep<'a>(self) -> Sweep<'a> {
        Sweep { rebuild: self == Self::Rebuild, thorough: self > Self::Changes, ..Sweep::default() }
    }
}

fn refuse_if_unread(report: &Report) -> Result<()> {
    let unread = report.problems.iter().filter(|problem| problem.unread && !problem.is_of_store).count();
    if unread > 0 {
        let files = if unread == 1 { "file" } else { "files" };
        return Err(Error::refused(
            format!("the answer would not be whole, since {} {files} could not be read", grouped(unread as i64)),
            "Make them readable, or add --no-sweep to answer from what is already kept.",
        ));
    }
    Ok(())
}
