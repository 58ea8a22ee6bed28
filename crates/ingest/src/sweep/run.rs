//! Hands a sweep's jobs to threads, and writes what they find to the index in batches.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
    vec,
};

use recall_store::{
    Result, Store,
    index::{Batch, BatchWriter, Index},
};
use tokio::sync::mpsc;

use super::{
    Progress, Report, Sweep,
    job::{Job, Message, Worker},
    plan::Jobs,
};
use crate::{Sieve, settle::Settler};

const BATCH_BYTES: usize = 3 << 20;
const MAX_QUEUED_MESSAGES: usize = 96;
const MAX_THREADS: usize = 16;

/// During a long sweep, readers see new turns this often.
const SHOW_EVERY: Duration = Duration::from_millis(700);

pub struct Run<'a> {
    sweep: &'a Sweep<'a>,
    store: &'a Store,
    sieve: Arc<Sieve>,
    index: &'a Index,
    settler: Settler<'a>,
    report: Report,
    progress: Progress,
}

impl<'a> Run<'a> {
    pub fn new(sweep: &'a Sweep<'a>, store: &'a Store, sieve: Arc<Sieve>, index: &'a Index, report: Report) -> Self {
        let settler = Settler::new(store, index);
        Self { sweep, store, sieve, index, settler, report, progress: Progress::default() }
    }

    pub async fn carry_out(&mut self, jobs: Jobs) -> Result<()> {
        if jobs.is_empty() {
            return Ok(());
        }
        let Jobs { current, mut earlier } = jobs;
        self.store.archive.mark_sweep_unfinished()?;
        // Only once a rewritten file has given up its turns can its earlier generation take them.
        let retired = self.work(current).await?;
        earlier.extend(retired);
        self.work(earlier).await?;
        Ok(())
    }

    /// Settles the sessions that changed. Returns whether this sweep has changed any.
    pub async fn settle(&mut self) -> Result<bool> {
        self.report.sessions_changed += self.settler.settle_all().await?;
        Ok(self.report.sessions_changed > 0)
    }

    pub async fn finish(self) -> Result<Report> {
        self.index.merge_responses().await?;
        if !self.report.is_behind {
            self.store.archive.mark_sweep_finished()?;
        }
        Ok(self.report)
    }

    /// Returns jobs for the earlier generations that these left behind.
    async fn work(&mut self, jobs: Vec<Job>) -> Result<Vec<Job>> {
        if self.report.is_behind {
            return Ok(Vec::new());
        }
        self.progress.files += jobs.len();
        self.progress.bytes += jobs.iter().map(Job::size).sum::<u64>();

        let mut messages = self.start_workers(jobs);
        let mut writer = self.index.batch_writer();
        let mut batch = Batch::default();
        let mut batch_bytes = 0;
        let mut shown_at = Instant::now();
        let mut retired = Vec::new();
        while let Some(message) = messages.recv().await {
            match message {
                Message::Turn(turn) => {
                    batch_bytes += turn.weight();
                    batch.turns.push(*turn);
                }
                Message::Secrets(secrets) => batch.secrets.extend(secrets),
                Message::Indexed(file) => {
                    batch_bytes += file.output.as_ref().map_or(0, |output| output.weight());
                    batch.files.push(*file);
                }
                Message::Retired(job) => retired.push(*job),
                Message::Done { size, report } => self.count_done(size, *report),
                Message::Failed(error) => return Err(error),
            }

            let should_show = shown_at.elapsed() > SHOW_EVERY;
            if batch_bytes > BATCH_BYTES || should_show {
                self.write(&mut writer, std::mem::take(&mut batch)).await?;
                batch_bytes = 0;
            }
            if should_show {
                self.report.sessions_changed += self.settler.settle_now_and_then().await?;
                shown_at = Instant::now();
            }
        }
        if !batch.is_empty() {
            self.write(&mut writer, batch).await?;
        }
        Ok(retired)
    }

    fn count_done(&mut self, size: u64, report: Report) {
        self.report.add(report);
        self.progress.files_done += 1;
        self.progress.bytes_done += size;
        if let Some(show) = self.sweep.on_progress {
            show(self.progress);
        }
    }

    /// The index never mentions bytes that a power cut could still take from the archive.
    async fn write(&mut self, writer: &mut BatchWriter, batch: Batch) -> Result<()> {
        self.store.archive.flush()?;
        self.report.turns_written += writer.write(batch).await?;
        Ok(())
    }

    fn start_workers(&self, jobs: Vec<Job>) -> mpsc::Receiver<Message> {
        let (sender, messages) = mpsc::channel(MAX_QUEUED_MESSAGES);
        // One more than there are cores, since each spends part of its time waiting for the disk.
        let cores = std::thread::available_parallelism().map_or(2, usize::from);
        let threads = (cores + 1).min(MAX_THREADS).min(jobs.len());

        let queue = Arc::new(Mutex::new(jobs.into_iter()));
        for _ in 0..threads {
            let worker = Worker::new(
                self.store.archive.clone(),
                Arc::clone(&self.sieve),
                self.index.clone(),
                sender.clone(),
                self.sweep.deadline,
            );
            let queue = Arc::clone(&queue);
            std::thread::spawn(move || work_through(&queue, worker));
        }
        messages
    }
}

fn work_through(queue: &Mutex<vec::IntoIter<Job>>, mut worker: Worker) {
    while let Some(job) = next_job(queue) {
        let takes_another = worker.run(&job);
        if !takes_another {
            break;
        }
    }
}

/// The queue is locked only while a job is taken from it.
fn next_job(queue: &Mutex<vec::IntoIter<Job>>) -> Option<Job> {
    queue.lock().ok()?.next()
}
