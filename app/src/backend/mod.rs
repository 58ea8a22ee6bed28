//! The server's side of the app: it asks the store, and shapes the answers for the page.

mod changes;
mod files;
mod layout;
mod listing;
mod memory;
mod prompts;
mod reading;
mod status;
mod time;
mod usage;

use std::sync::Arc;

use leptos::prelude::{expect_context, use_context};
use recall_config::Config;
use recall_ingest::Progress;
use recall_store::{Error, Result, Store, Verbatim};
use tokio::sync::{mpsc, watch};

use crate::{
    Language,
    data::{Answer, Failure},
};

pub struct Backend {
    pub store: Store,
    pub config: Config,
    pub is_demo: bool,
    /// Every open page hears when this changes.
    pub activity: watch::Sender<Activity>,
    pub sweeps: mpsc::UnboundedSender<Wanted>,
}

/// What the server's sweeps have found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Activity {
    pub revision: String,
    /// Set during a long sweep.
    pub progress: Option<Progress>,
    pub problems: Vec<recall_setup::health::Problem>,
}

/// A reason to sweep, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wanted {
    Changes,
    Everything,
    Rebuild,
}

pub(crate) struct Request {
    pub backend: Arc<Backend>,
    /// The reader is the person's own, so it shows everything as it was written.
    history: Verbatim,
    language: Language,
}

impl Request {
    pub async fn answer<T>(work: impl AsyncFnOnce(&Self) -> Result<T>) -> Answer<T> {
        let backend: Arc<Backend> = expect_context();
        let request = Self { history: backend.store.verbatim(), backend, language: use_context().unwrap_or_default() };
        work(&request).await.map_err(|error| request.failure(&error))
    }

    fn store(&self) -> &Verbatim {
        &self.history
    }

    fn failure(&self, error: &Error) -> Failure {
        if error.is_corruption() {
            self.backend.want(Wanted::Rebuild);
        }
        let known =
            |key: &str| Failure { message: self.language.t(key), hint: self.language.t(&format!("{key}_hint")) };
        match error {
            Error::NotFound(_) => known("failure.not_found"),
            Error::Ambiguous { .. } => known("failure.ambiguous"),
            _ if error.is_corruption() => known("failure.damaged_index"),
            _ => Failure {
                message: self.language.with("failure.other", &[("cause", &error.to_string())]),
                hint: error.hint().map_or_else(|| self.language.t("failure.other_hint"), str::to_owned),
            },
        }
    }
}

impl Backend {
    pub fn want(&self, sweep: Wanted) {
        // The sweeper stops only when the server does.
        let _ = self.sweeps.send(sweep);
    }
}
