//! The server's sweeps: when a file changes, when asked, and every 15 seconds in case an event was lost.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use recall_app::backend::{Activity, Backend, Wanted};
use recall_config::Config;
use recall_ingest::{ActiveFiles, Progress, Report, Sweep};
use recall_setup::health::{self, Problem};
use recall_store::Result;
use tokio::{
    sync::mpsc::UnboundedReceiver,
    time::{sleep, timeout},
};

use super::watcher::Watcher;

const PERIOD: Duration = Duration::from_secs(15);
const LOOK_AT_ACTIVE_FILES: Duration = Duration::from_secs(1);
const THOROUGH_PERIOD: Duration = Duration::from_secs(3600);

const SYNC_PERIOD: Duration = Duration::from_secs(300);
/// An agent writes several lines at a time.
const SETTLING: Duration = Duration::from_millis(25);
const WHILE_BUSY: Duration = Duration::from_millis(300);

/// A sweep that is shorter than this shows no progress.
const PROGRESS_EVERY: Duration = Duration::from_millis(750);

pub async fn run(backend: Arc<Backend>, mut wanted: UnboundedReceiver<Wanted>) {
    let (mut watcher, mut next, mut last_thorough) = (Watcher::new(&backend), Wanted::Everything, Instant::now());
    loop {
        watcher.watch_new_folders();
        let started = Instant::now();
        let outcome = sweep(&backend, next).await;
        publish(&backend, outcome.as_ref().err().map(Problem::of_error)).await;
        if matches!(outcome, Ok(None)) {
            sleep(WHILE_BUSY).await;
            continue;
        }
        if next == Wanted::Changes {
            // However busy a huge transcript is, re-reading it takes a third of the time at most.
            sleep((2 * started.elapsed()).min(PERIOD)).await;
        } else {
            last_thorough = Instant::now();
        }
        let active = outcome.ok().flatten().map(|report| report.active).unwrap_or_default();
        next = timeout(PERIOD, wait_for_a_reason(&mut wanted, &active)).await.unwrap_or(Wanted::Changes);
        sleep(SETTLING).await;
        let overdue = (last_thorough.elapsed() > THOROUGH_PERIOD).then_some(Wanted::Everything);
        next = std::iter::from_fn(|| wanted.try_recv().ok()).chain(overdue).fold(next, Wanted::max);
    }
}

async fn wait_for_a_reason(wanted: &mut UnboundedReceiver<Wanted>, active: &ActiveFiles) -> Wanted {
    loop {
        match timeout(LOOK_AT_ACTIVE_FILES, wanted.recv()).await {
            Ok(reason) => return reason.unwrap_or(Wanted::Changes),
            Err(_) if active.have_changed() => return Wanted::Changes,
            Err(_) => {}
        }
    }
}

/// Apart from the sweeps, so that a slow network never holds up the page. Failures reach the health checks.
pub async fn sync_now_and_then(backend: &Backend) {
    loop {
        let _ = recall_sync::Exchange::default().run(&backend.store, &current_config(backend)).await;
        sleep(SYNC_PERIOD).await;
    }
}

/// A folder that has just been added must not wait for a restart.
pub(super) fn current_config(backend: &Backend) -> Config {
    Config::load(&backend.store.locations).unwrap_or_else(|_| backend.config.clone())
}

/// `None` if another process is sweeping.
async fn sweep(backend: &Backend, wanted: Wanted) -> Result<Option<Report>> {
    let shown = std::sync::Mutex::new(Instant::now());
    let show = |progress: Progress| {
        if let Some(mut shown) = shown.lock().ok().filter(|shown| shown.elapsed() > PROGRESS_EVERY) {
            *shown = Instant::now();
            backend.activity.send_modify(|activity| activity.progress = Some(progress));
        }
    };
    // Before its first turn, an empty page must not say that there is no history.
    if backend.activity.borrow().revision.is_empty() {
        backend.activity.send_modify(|activity| activity.progress = Some(Progress::default()));
    }
    let sweep = Sweep {
        rebuild: wanted == Wanted::Rebuild,
        thorough: wanted > Wanted::Changes,
        on_progress: Some(&show),
        ..Sweep::default()
    };
    let Some(report) = sweep.run_if_idle(&backend.store, &current_config(backend)).await? else { return Ok(None) };
    recall_service::record_sweep(&backend.store, &report).await?;
    if wanted > Wanted::Changes {
        backend.store.library.routine_snapshots().await?;
    }
    Ok(Some(report))
}

async fn publish(backend: &Backend, failure: Option<Problem>) {
    let latest = Activity {
        revision: backend.store.revision().await.unwrap_or_else(|error| error.to_string()),
        progress: None,
        problems: failure.into_iter().chain(health::problems(&backend.store.locations)).collect(),
    };
    backend.activity.send_if_modified(|activity| std::mem::replace(activity, latest) != *activity);
}
