//! The time between two of the server's sweeps, and what ends it.

use std::time::{Duration, Instant};

use recall_app::backend::Backend;
use recall_ingest::{ActiveFiles, known_projects};
use recall_service::SweepDepth;
use tokio::{
    sync::mpsc::UnboundedReceiver,
    task::block_in_place,
    time::{sleep, timeout},
};

use super::watcher::Watcher;

/// How often to look for new folders and changed stores.
pub const PERIOD: Duration = Duration::from_secs(15);
const LOOK_AT_ACTIVE_FILES: Duration = Duration::from_secs(1);
/// A sweep that finds nothing still looks at every file. With this much rest for each, that costs about a thousandth of
/// a core.
const REST_PER_FILE: Duration = Duration::from_millis(15);
const LONGEST_REST: Duration = Duration::from_secs(600);
/// An agent writes several lines at a time.
const SETTLING: Duration = Duration::from_millis(25);

pub struct Quiet<'a> {
    pub backend: &'a Backend,
    pub watcher: &'a mut Watcher,
    pub active: ActiveFiles,
}

/// How long to go without a sweep while nothing is heard of.
pub fn longest_rest(files: usize, is_all_well: bool) -> Duration {
    if !is_all_well {
        return PERIOD;
    }
    REST_PER_FILE.mul_f64(files as f64).clamp(PERIOD, LONGEST_REST)
}

impl Quiet<'_> {
    /// One sweep serves all the requests that have come by then, so it is as deep as the deepest.
    pub async fn wait_for_next_sweep(
        mut self,
        wanted: &mut UnboundedReceiver<SweepDepth>,
        rest: Duration,
    ) -> SweepDepth {
        let mut depth = timeout(rest, self.wait_for_a_reason(wanted)).await.unwrap_or(SweepDepth::Changes);
        sleep(SETTLING).await;
        while let Ok(also_wanted) = wanted.try_recv() {
            depth = depth.max(also_wanted);
        }
        depth
    }

    async fn wait_for_a_reason(&mut self, wanted: &mut UnboundedReceiver<SweepDepth>) -> SweepDepth {
        let mut looked_around_at = Instant::now();
        loop {
            if let Ok(reason) = timeout(LOOK_AT_ACTIVE_FILES, wanted.recv()).await {
                return reason.unwrap_or(SweepDepth::Changes);
            }
            if self.active.has_transcript_changed() {
                return SweepDepth::Changes;
            }
            if looked_around_at.elapsed() > PERIOD {
                if self.watcher.watch_new_folders() || self.has_store_changed().await {
                    return SweepDepth::Changes;
                }
                looked_around_at = Instant::now();
            }
        }
    }

    async fn has_store_changed(&self) -> bool {
        let service = &self.backend.service;
        let projects = known_projects(service.store().reader()).await;
        block_in_place(|| self.active.has_store_changed(service.locations(), &service.last_good_config(), &projects))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_history_is_swept_less_often_unless_something_has_failed() {
        assert_eq!(longest_rest(500, true), PERIOD);
        assert_eq!(longest_rest(20_000, true), Duration::from_secs(300));
        assert_eq!(longest_rest(1_000_000, true), LONGEST_REST);
        assert_eq!(longest_rest(20_000, false), PERIOD);
    }
}
