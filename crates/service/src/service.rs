//! An open data folder, with its settings.

use std::sync::{Arc, Mutex, PoisonError};

use recall_config::{Config, Locations};
use recall_ingest::{Problem, open_or_archive};
use recall_meaning::Embedder;
use recall_store::{Result, Store};

use crate::{Listener, Notice};

/// Clones share their connections.
#[derive(Clone)]
pub struct Service {
    pub(crate) store: Store,
    pub(crate) listener: Arc<dyn Listener>,
    /// Loaded when it is first needed.
    pub(crate) embedder: Arc<Mutex<Option<Arc<Embedder>>>>,
    bad_settings: BadSettings,
    last_good_config: Arc<Mutex<Config>>,
}

/// What a sweep does while `config.toml` cannot be used. Exclusions hold either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadSettings {
    /// Someone is there to hear of it.
    Refuse,
    /// The archiving must go on, and the health checks tell of it.
    UseLastGood,
}

impl Service {
    /// Creates whatever is missing.
    pub async fn open(locations: &Locations, bad_settings: BadSettings, listener: Arc<dyn Listener>) -> Result<Self> {
        Self::new(Store::open_to_read(locations.clone()).await?, bad_settings, listener).await
    }

    /// For a process whose job is to keep history. If a database cannot be opened, it still archives before it says so.
    pub async fn open_to_keep(
        locations: &Locations,
        bad_settings: BadSettings,
        listener: Arc<dyn Listener>,
    ) -> Result<Self> {
        let store = open_or_archive(locations, &Config::load_leniently(locations)).await?;
        Self::new(store, bad_settings, listener).await
    }

    async fn new(store: Store, bad_settings: BadSettings, listener: Arc<dyn Listener>) -> Result<Self> {
        // After an upgrade the first sweep makes the index, since a missing index is how it knows of the upgrade.
        if !store.index.has_predecessor() {
            store.index.start().await?;
        }
        Ok(Self { store, listener, embedder: Arc::default(), bad_settings, last_good_config: Arc::default() })
    }

    /// For work that only the command line does, such as a backup or `restore`.
    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn locations(&self) -> &Locations {
        &self.store.locations
    }

    /// The settings as they are now, since a server can run for days.
    pub fn config(&self) -> Result<Config> {
        match self.bad_settings {
            BadSettings::Refuse => Ok(Config::load(self.locations())?),
            BadSettings::UseLastGood => Ok(self.last_good_config()),
        }
    }

    pub fn last_good_config(&self) -> Config {
        let mut last_good = self.last_good_config.lock().unwrap_or_else(PoisonError::into_inner);
        if let Ok(config) = Config::load(self.locations()) {
            *last_good = config;
        }
        last_good.clone()
    }

    pub(crate) fn tell_of(&self, problems: &[Problem]) {
        for problem in problems {
            self.listener.hear(Notice::Problem(problem));
        }
    }
}
