//! The server's side of the app: it asks the service, and shapes the answers for the page.

mod answers;
mod audit;
mod changes;
mod display;
mod docs;
mod failures;
mod files;
mod filters;
mod jobs;
mod layout;
mod lessons;
mod listing;
mod overview;
mod paging;
mod prompts;
mod reading;
mod rows;
mod secrets;
mod session_pages;
mod settings;
mod status;
mod tasks;
mod texts;
mod time;
mod usage;
mod versions;
mod week;

use std::sync::{Arc, atomic::AtomicI64};

use leptos::prelude::{expect_context, use_context};
use recall_ingest::Progress;
use recall_service::{ReadRequest, Service, SweepDepth, Visit};
use recall_store::Result;
use tokio::sync::{mpsc, watch};

use crate::{Language, data::Answer};

pub use listing::listed_turns;
pub use time::clock;

/// What all requests share.
pub struct Backend {
    pub service: Service,
    pub is_demo: bool,
    /// Every open page hears when this changes.
    pub activity: watch::Sender<Activity>,
    /// When the last sweep ended, or 0 before the first.
    pub swept_at: AtomicI64,
    sweeps: mpsc::UnboundedSender<SweepDepth>,
    jobs: jobs::JobBoard,
    waiting_lessons: lessons::LastCount,
}

/// What the server's sweeps have found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Activity {
    pub revision: String,
    /// See [`clock`].
    pub clock: String,
    /// Set during a long sweep.
    pub progress: Option<Progress>,
    pub problems: Vec<recall_setup::health::Problem>,
}

/// One call of a server function. Each module here adds the methods for its page.
pub(crate) struct Request {
    pub backend: Arc<Backend>,
    visit: Visit,
    language: Language,
}

impl Request {
    /// Runs `work`, and explains its failure in the page's language.
    pub async fn answer<T, Work>(work: impl Fn(Self) -> Work) -> Answer<T>
    where
        Work: Future<Output = Result<T>>,
    {
        let backend: Arc<Backend> = expect_context();
        let language: Language = use_context().unwrap_or_default();
        let in_request = |visit: Visit| work(Self { backend: Arc::clone(&backend), visit, language });
        backend.read(in_request).await.map_err(|error| failures::of_error(&error, language))
    }

    pub fn visit(&self) -> &Visit {
        &self.visit
    }
}

impl Backend {
    pub fn new(
        service: Service,
        is_demo: bool,
        activity: watch::Sender<Activity>,
        sweeps: mpsc::UnboundedSender<SweepDepth>,
    ) -> Self {
        Self {
            service,
            is_demo,
            activity,
            swept_at: AtomicI64::new(0),
            sweeps,
            jobs: jobs::JobBoard::default(),
            waiting_lessons: lessons::LastCount::default(),
        }
    }

    /// Tells every open page of a change that is not in the store.
    fn announce(&self) {
        self.activity.send_modify(|_| {});
    }

    /// The reader is the person's own, so it shows everything as it was written.
    async fn read<T, Work>(&self, work: impl Fn(Visit) -> Work) -> Result<T>
    where
        Work: Future<Output = Result<T>>,
    {
        self.service.read(&ReadRequest::from_browser(true), work).await
    }

    /// Asks for a sweep, without waiting for it.
    pub fn want(&self, sweep: SweepDepth) {
        // The sweeper stops only when the server does.
        let _ = self.sweeps.send(sweep);
    }
}
