//! Runs long tasks apart from the requests that asked for them, and keeps how each went.

use std::{
    collections::BTreeMap,
    panic::AssertUnwindSafe,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use futures::FutureExt;
use recall_service::SweepDepth;
use recall_store::{Error, Result};
use tokio::runtime::Handle;

use super::{Backend, Request, failures, tasks::Worker};
use crate::{
    change::{Job, JobState, Jobs, Task},
    data::Failure,
};

#[derive(Default)]
pub struct JobBoard(Mutex<Jobs>);

impl JobBoard {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<Job, JobState>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn states(&self) -> Jobs {
        self.lock().clone()
    }

    /// Returns whether it was idle, and is now the caller's to run.
    fn claim(&self, job: Job) -> bool {
        let mut jobs = self.lock();
        let is_idle = !matches!(jobs.get(&job), Some(JobState::Running { .. }));
        if is_idle {
            jobs.insert(job, JobState::Running { percent: None });
        }
        is_idle
    }
}

impl Backend {
    pub(super) fn report(&self, job: Job, state: JobState) {
        let before = self.jobs.lock().insert(job, state.clone());
        if before != Some(state) {
            self.announce();
        }
    }
}

impl Request {
    /// Does nothing while its job is running.
    pub(super) fn start(&self, task: &Task) -> Result<()> {
        let job = task.job();
        if self.backend.is_demo && matches!(job, Job::Install | Job::Sync) {
            return Err(Error::refused("the demo is not wired to anything", "Run `recall` for your own history."));
        }
        if !self.backend.jobs.claim(job) {
            return Ok(());
        }

        // On a thread of its own, since much of the work blocks, and stopping the server must not wait for it.
        let worker = Worker { backend: Arc::clone(&self.backend), language: self.language };
        let task = task.clone();
        let runtime = Handle::current();
        std::thread::spawn(move || runtime.block_on(run(worker, task)));
        self.backend.announce();
        Ok(())
    }
}

async fn run(worker: Worker, task: Task) {
    let state = match AssertUnwindSafe(worker.carry_out(&task)).catch_unwind().await {
        Ok(Ok(lines)) => JobState::Done(lines),
        Ok(Err(error)) => JobState::Failed(failures::of_error(&error, worker.language)),
        Err(_) => JobState::Failed(Failure::worded("failure.other", worker.language)),
    };
    worker.backend.report(task.job(), state);
    worker.backend.want(SweepDepth::Changes);
}
