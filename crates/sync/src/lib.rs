//! One history on several machines, through storage that cannot read it. `docs/sync.md` has the
//! format and the threat model.
//!
//! Each machine writes a numbered log of [`log::Entry`], and reads the others'. Everything is
//! idempotent, so a sync that is cut off is simply run again.

mod aws;
mod keys;
mod log;
mod mend;
mod pull;
mod push;
mod remote;
mod setup;
mod state;

use std::sync::{Arc, atomic::Ordering};

use keys::Keys;
use recall_ingest::{Outgoing, Sweep};
use recall_store::{Config, Error, Result, Rule, Store};
use remote::Remote;
use serde::Serialize;
pub use setup::{Joining, Membership};
use state::State;
pub use state::Status;

/// Requests in flight.
const AT_ONCE: usize = 8;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    pub objects_sent: u64,
    pub bytes_sent: u64,
    pub objects_received: u64,
    pub bytes_received: u64,
    pub objects_replaced: u64,
    /// Each is a `forget` on another machine.
    pub rules_received: u64,
    pub requests: u64,
    /// Objects that were skipped. They are tried again next time.
    pub problems: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub is_sending: bool,
    pub done: usize,
    pub total: usize,
}

#[derive(Default)]
pub struct Exchange<'a> {
    /// Read every object, and put back those that are damaged or missing.
    pub repair: bool,
    pub on_progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

struct Run<'a> {
    exchange: &'a Exchange<'a>,
    store: &'a Store,
    config: &'a Config,
    remote: Remote,
    state: State,
    /// The library rows that this run pulled, and need not push back.
    arrived: std::collections::HashSet<String>,
    /// Loaded once there is something to send.
    outgoing: Option<Arc<Outgoing>>,
    report: Report,
}

impl Exchange<'_> {
    /// `None` if this machine does not sync.
    pub async fn run(&self, store: &Store, config: &Config) -> Result<Option<Report>> {
        let Some(membership) = Membership::load(store.folder()).transpose() else { return Ok(None) };
        let _only_sync = store.folder().wait_for_lock("sync").await?;
        let outcome = async { self.locked(store, config, &membership?).await }.await;
        Status::record(store.folder(), &outcome)?;
        outcome.map(Some)
    }

    async fn locked(&self, store: &Store, config: &Config, membership: &Membership) -> Result<Report> {
        let remote = membership.connect(&store.locations).await?;
        let state = State::load(store).await?;
        let mut run = Run {
            exchange: self,
            store,
            config,
            remote,
            state,
            arrived: Default::default(),
            outgoing: None,
            report: Report::default(),
        };
        let outcome = run.exchange().await;
        run.state.save(store.folder())?;
        outcome?;
        let [requests, bytes_received] =
            [&run.remote.requests, &run.remote.bytes_received].map(|count| count.load(Ordering::Relaxed));
        Ok(Report { requests, bytes_received, ..run.report })
    }
}

impl Run<'_> {
    async fn exchange(&mut self) -> Result<()> {
        if self.remote.keys.can_read() {
            self.notice_rollback().await?;
        }
        self.flush().await?;
        if self.remote.keys.can_read() {
            self.pull().await?;
        } else if self.exchange.repair {
            return Err(Error::refused("a push-only machine cannot read the store", "Repair it from a full member."));
        }
        self.finish_forgetting().await?;
        if self.remote.keys.can_read() && (self.exchange.repair || self.state.store_holds_forgotten) {
            self.mend().await?;
        }
        self.push().await?;
        if self.report.objects_received > 0 {
            Sweep::default().run(self.store, self.config).await?;
        }
        Ok(())
    }

    /// Nothing may leave or arrive while a rule has yet to be applied here.
    async fn finish_forgetting(&mut self) -> Result<()> {
        if Rule::is_unfinished(self.store.folder()) {
            Sweep::default().run(self.store, self.config).await?;
        }
        self.state.store_holds_forgotten |= !Rule::names(self.store.folder())?.is_subset(&self.state.rules);
        Ok(())
    }

    async fn outgoing(&mut self) -> Result<Arc<Outgoing>> {
        if let Some(outgoing) = &self.outgoing {
            return Ok(Arc::clone(outgoing));
        }
        Ok(Arc::clone(self.outgoing.insert(Arc::new(Outgoing::load(self.store).await?))))
    }

    fn show(&self, is_sending: bool, done: usize, total: usize) {
        self.exchange.on_progress.inspect(|show| show(Progress { is_sending, done, total }));
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> std::io::Result<T> + Send + 'static) -> std::io::Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(std::io::Error::other)?
}
