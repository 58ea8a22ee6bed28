//! The server's sweeps: when a file changes, when asked, and now and then in case an event was lost.

use std::{
    sync::{Arc, Mutex, PoisonError, atomic::Ordering},
    time::{Duration, Instant},
};

use recall_app::backend::{Activity, Backend, clock};
use recall_config::dates;
use recall_ingest::{Progress, Report};
use recall_service::{Listener, Notice, SweepDepth};
use recall_setup::health::{self, Problem};
use recall_store::Result;
use tokio::{
    sync::{mpsc::UnboundedReceiver, watch},
    time::sleep,
};

use super::{
    quiet::{PERIOD, Quiet, longest_rest},
    watcher::Watcher,
};

const THOROUGH_PERIOD: Duration = Duration::from_secs(3600);
const MEANING_PAUSE: Duration = Duration::from_secs(5);
const SYNC_PERIOD: Duration = Duration::from_secs(300);

/// How long to wait when another process is sweeping.
const WHILE_BUSY: Duration = Duration::from_millis(300);

/// A sweep that is shorter than this shows no progress.
const PROGRESS_EVERY: Duration = Duration::from_millis(750);

pub async fn run(backend: Arc<Backend>, mut wanted: UnboundedReceiver<SweepDepth>) {
    let mut watcher = Watcher::new(&backend);
    let mut depth = SweepDepth::Everything;
    let mut last_thorough = Instant::now();

    loop {
        watcher.watch_new_folders();
        let started = Instant::now();
        let outcome = sweep(&backend, depth).await;
        if matches!(outcome, Ok(Some(_))) {
            backend.swept_at.store(dates::now(), Ordering::Relaxed);
        }
        publish(&backend, outcome.as_ref().err().map(Problem::of_error)).await;
        if matches!(outcome, Ok(None)) {
            sleep(WHILE_BUSY).await;
            continue;
        }

        if depth == SweepDepth::Changes {
            // However busy the agents are, sweeping takes a third of the time at most.
            sleep((2 * started.elapsed()).min(PERIOD)).await;
        } else {
            last_thorough = Instant::now();
        }

        // A sweep that failed has found no files, so it is soon tried again.
        let report = outcome.ok().flatten().unwrap_or_default();
        let has_failed = report.problems.iter().any(|problem| problem.unread);
        let rest = longest_rest(report.files_found, watcher.sees_all() && !has_failed);
        let quiet = Quiet { backend: &backend, watcher: &mut watcher, active: report.active };
        depth = quiet.wait_for_next_sweep(&mut wanted, rest).await;
        if last_thorough.elapsed() > THOROUGH_PERIOD {
            depth = depth.max(SweepDepth::Everything);
        }
    }
}

/// Apart from the sweeps, so that a slow network never holds up the page. Failures reach the health checks.
pub async fn sync_now_and_then(backend: &Backend) {
    loop {
        let reader = backend.service.store().reader();
        let before = reader.revision().await.ok();
        backend.service.sync_in_passing().await;
        if reader.revision().await.ok() != before {
            // The open pages hear of changes after a sweep.
            backend.want(SweepDepth::Changes);
        }
        sleep(SYNC_PERIOD).await;
    }
}

/// Gives new turns their vectors, a moment after the history has changed.
pub async fn keep_up_meaning(backend: &Backend) {
    let mut changes = backend.activity.subscribe();
    loop {
        sleep(MEANING_PAUSE).await;
        changes.mark_unchanged();
        backend.service.keep_up_meaning(&|_| {}).await;
        // The sender lives as long as the backend does.
        let _ = changes.changed().await;
    }
}

/// `None` if another process is sweeping.
async fn sweep(backend: &Backend, depth: SweepDepth) -> Result<Option<Report>> {
    // Before its first turn, an empty page must not say that there is no history.
    if backend.activity.borrow().revision.is_empty() {
        backend.activity.send_modify(|activity| activity.progress = Some(Progress::default()));
    }
    backend.service.sweep_if_idle(depth).await
}

/// Tells the open pages how far a long sweep has come.
pub struct Pages {
    activity: watch::Sender<Activity>,
    /// When the running sweep began, or was last shown.
    shown_at: Mutex<Option<Instant>>,
}

impl Pages {
    pub fn new(activity: watch::Sender<Activity>) -> Self {
        Self { activity, shown_at: Mutex::default() }
    }
}

impl Listener for Pages {
    /// The health checks tell the pages of what lasts, and the log would get the same lines every few seconds.
    fn hear(&self, _notice: Notice<'_>) {}

    fn progress(&self, progress: Option<Progress>) {
        let mut shown_at = self.shown_at.lock().unwrap_or_else(PoisonError::into_inner);
        if progress.is_none() {
            *shown_at = None;
            self.activity.send_if_modified(|activity| activity.progress.take().is_some());
            return;
        }

        let since = *shown_at.get_or_insert_with(Instant::now);
        if since.elapsed() > PROGRESS_EVERY {
            *shown_at = Some(Instant::now());
            self.activity.send_modify(|activity| activity.progress = progress);
        }
    }
}

/// Tells the open pages how a sweep ended, if that changes anything for them.
async fn publish(backend: &Backend, failure: Option<Problem>) {
    // A revision is only compared with the last one, so an error's text can serve as one.
    let revision = backend.service.store().reader().revision().await.unwrap_or_else(|error| error.to_string());
    let problems = failure.into_iter().chain(health::problems(backend.service.locations())).collect();
    let clock = clock(backend.service.store().reader()).await;
    let latest = Activity { revision, clock, progress: None, problems };

    backend.activity.send_if_modified(|activity| {
        let has_changed = *activity != latest;
        *activity = latest;
        has_changed
    });
}
