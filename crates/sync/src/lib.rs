//! One history on several machines, through storage that cannot read it. `docs/sync.md` has the
//! threat model, and `docs/internals/formats.md` the format.
//!
//! Each machine writes a numbered log of [`log::Entry`], and reads the others'. Everything is
//! idempotent, so a sync that is cut off is simply run again. Each machine also puts back what
//! the store has lost, as far as it has it.

mod aws;
mod bucket;
mod copies;
mod founding;
mod held;
mod joining;
mod keys;
mod log;
mod membership;
mod mend;
mod pull;
mod push;
mod remote;
mod state;
mod strays;
mod survey;

use std::{
    collections::{BTreeMap, HashSet},
    sync::{Arc, atomic::Ordering},
};

use copies::Copies;
use futures::future::BoxFuture;
use keys::Keys;
use recall_archive::Rule;
use recall_config::Config;
use recall_ingest::{Outgoing, Sweep};
use recall_store::{Error, Result, Store};
use remote::{Flaw, Remote};
use serde::Serialize;
use state::State;

pub use joining::Joining;
pub use membership::Membership;
pub use state::Status;

/// Held for the whole of an exchange.
pub const SYNC_LOCK: &str = "sync";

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
    /// Read every object, even those that do not seem to have changed.
    pub repair: bool,
    pub on_progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

/// One sync. Each of its steps is a module, which adds its own methods to this type.
struct Run<'a> {
    exchange: &'a Exchange<'a>,
    store: &'a Store,
    config: &'a Config,
    remote: Remote,
    state: State,
    copies: Copies,
    /// The ids of library rows that the store is known to hold, and that need not be sent.
    stored_rows: HashSet<String>,
    /// By path, the objects that could be neither read nor put back.
    flaws: BTreeMap<String, Flaw>,
    /// Loaded once there is something to send.
    outgoing: Option<Arc<Outgoing>>,
    report: Report,
}

impl Exchange<'_> {
    /// `None` if this machine does not sync.
    pub async fn run(&self, store: &Store, config: &Config) -> Result<Option<Report>> {
        let Some(loaded) = Membership::load(store.folder()).transpose() else { return Ok(None) };
        let _only_sync = store.folder().wait_for_lock(SYNC_LOCK).await?;

        // A membership that cannot be read is recorded like any other failure.
        let outcome = match loaded {
            Ok(membership) => self.run_locked(store, config, &membership).await,
            Err(error) => Err(error),
        };
        Status::record(store.folder(), &outcome)?;
        outcome.map(Some)
    }

    // Boxed, or each crate that awaits it would compile all of it again.
    fn run_locked<'a>(
        &'a self,
        store: &'a Store,
        config: &'a Config,
        membership: &'a Membership,
    ) -> BoxFuture<'a, Result<Report>> {
        Box::pin(async move {
            let remote = membership.remote(&store.locations)?;
            let state = State::load(store.folder(), store.archive.machine(), remote.keys.author());
            let mut run = Run {
                exchange: self,
                store,
                config,
                remote,
                state,
                copies: Copies::of(store.folder()),
                stored_rows: HashSet::new(),
                flaws: BTreeMap::new(),
                outgoing: None,
                report: Report::default(),
            };

            run.recognise_store(&membership.url).await?;
            let outcome = if membership.is_push_only() { run.push_only().await } else { run.exchange().await };
            run.save()?;
            outcome?;

            Ok(Report {
                requests: run.remote.requests.load(Ordering::Relaxed),
                bytes_received: run.remote.bytes_received.load(Ordering::Relaxed),
                ..run.report
            })
        })
    }
}

impl Run<'_> {
    async fn exchange(&mut self) -> Result<()> {
        let survey = self.survey().await?;
        self.flush().await?;
        self.pull(survey).await?;
        self.finish_forgetting().await?;
        self.mend().await?;
        self.push().await?;
        self.empty_strays().await?;
        self.report_flaws();
        if self.report.objects_received > 0 {
            Sweep::default().run(self.store, self.config).await?;
        }
        Ok(())
    }

    async fn push_only(&mut self) -> Result<()> {
        if self.exchange.repair {
            return Err(Error::refused("a push-only machine cannot read the store", "Repair it from a full member."));
        }
        self.flush().await?;
        self.survey_blindly().await;
        self.finish_forgetting().await?;
        self.push().await?;
        self.empty_strays().await
    }

    /// Nothing may leave or arrive while a rule has yet to be applied here.
    async fn finish_forgetting(&mut self) -> Result<()> {
        self.store.library.notice_if_unerased().await?;
        if Rule::is_unfinished(self.store.folder()) {
            Sweep::default().run(self.store, self.config).await?;
        }
        Ok(())
    }

    fn save(&mut self) -> std::io::Result<()> {
        self.state.note_touched(&self.remote);
        self.state.save(self.store.folder())
    }

    fn note_flaw(&mut self, flaw: Flaw) {
        self.flaws.insert(flaw.path.clone(), flaw);
    }

    /// What a repair has reported is not reported again. Otherwise an object that no machine has would warn forever.
    fn report_flaws(&mut self) {
        self.state.known_losses.retain(|path| self.flaws.contains_key(path));
        for (path, flaw) in &self.flaws {
            if self.exchange.repair || !self.state.known_losses.contains(path) {
                self.report.problems.push(flaw.to_string());
            }
            if self.exchange.repair {
                self.state.known_losses.insert(path.clone());
            }
        }
    }

    async fn outgoing(&mut self) -> Result<Arc<Outgoing>> {
        if let Some(outgoing) = &self.outgoing {
            return Ok(Arc::clone(outgoing));
        }
        let outgoing = Arc::new(Outgoing::load(self.store).await?);
        self.outgoing = Some(Arc::clone(&outgoing));
        Ok(outgoing)
    }

    fn show(&self, progress: Progress) {
        if let Some(on_progress) = self.exchange.on_progress {
            on_progress(progress);
        }
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> std::io::Result<T> + Send + 'static) -> std::io::Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(std::io::Error::other)?
}
