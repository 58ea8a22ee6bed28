//! The server's side of the app: it asks the service, and shapes the answers for the page.

mod audit;
mod changes;
mod display;
mod docs;
mod files;
mod layout;
mod listing;
mod prompts;
mod reading;
mod status;
mod texts;
mod time;
mod usage;

use std::sync::Arc;

use leptos::prelude::{expect_context, use_context};
use recall_ingest::Progress;
use recall_service::{ReadRequest, Service, SweepDepth, Visit};
use recall_store::{Error, Result};
use tokio::sync::{mpsc, watch};

use crate::{
    Language,
    data::{Answer, Failure},
};

pub use listing::listed_search;

/// What all requests share.
pub struct Backend {
    pub service: Service,
    pub is_demo: bool,
    /// Every open page hears when this changes.
    pub activity: watch::Sender<Activity>,
    pub sweeps: mpsc::UnboundedSender<SweepDepth>,
}

/// What the server's sweeps have found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Activity {
    pub revision: String,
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
        backend.read(in_request).await.map_err(|error| failure(&error, language))
    }

    pub fn visit(&self) -> &Visit {
        &self.visit
    }
}

impl Backend {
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

fn failure(error: &Error, language: Language) -> Failure {
    let known = |key: &str| Failure { message: language.t(key), hint: language.t(&format!("{key}_hint")) };
    match error {
        Error::NotFound(_) => known("failure.not_found"),
        Error::Ambiguous { .. } => known("failure.ambiguous"),
        _ if error.is_corruption() => known("failure.damaged_index"),
        _ => Failure {
            message: language.with("failure.other", &[("cause", &error.to_string())]),
            hint: error.hint().map_or_else(|| language.t("failure.other_hint"), str::to_owned),
        },
    }
}
