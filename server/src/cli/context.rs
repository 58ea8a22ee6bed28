//! What every command starts from.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::Result;
use recall_ingest::Sweep;
use recall_store::{Config, Error, Locations, Store};

use super::ui;

/// How long a command that reads may spend on catching up.
const SWEEP_TIME: Duration = Duration::from_secs(1);

pub struct Context {
    pub locations: Locations,
    pub json: bool,
    no_sweep: bool,
}

impl Context {
    pub fn new(folder: Option<PathBuf>, json: bool, no_sweep: bool) -> Result<Self> {
        Ok(Self { locations: Locations::from_environment(folder)?, json, no_sweep })
    }

    pub fn config(&self) -> Result<Config> {
        Ok(Config::load(&self.locations)?)
    }

    /// After an upgrade, the hook and the sweeper must not stay behind.
    pub fn refresh_installed_copies(&self) {
        match recall_hooks::install::Installed::refresh_copies(&self.locations.data) {
            Ok(true) => ui::note("The installed hook and sweeper now match this version."),
            Ok(false) => {}
            Err(error) => ui::note(&format!("Warning: the installed hook and sweeper could not be updated: {error:#}")),
        }
    }

    /// The store as it is.
    pub async fn store(&self) -> Result<Store> {
        Ok(Store::open(self.locations.clone()).await?)
    }

    /// The store, after a short sweep.
    pub async fn current_store(&self) -> Result<Store> {
        let store = self.store().await?;
        if self.no_sweep {
            return Ok(store);
        }
        let sweep = Sweep { deadline: Some(Instant::now() + SWEEP_TIME), ..Sweep::default() };
        match sweep.run_if_idle(&store, &self.config()?).await {
            Ok(Some(report)) if report.is_behind => {
                ui::note("This answer may lack some of your history. `recall import` takes in the rest.")
            }
            Ok(Some(report)) => {
                report.problems.iter().for_each(ui::problem);
                // An answer is worth more than this note, which the next sweep writes again.
                let _ = recall_hooks::health::record_sweep(&store, &report).await;
            }
            Ok(None) => ui::note("A sweep is running, so this answer may lack the newest turns."),
            Err(error) => ui::note(&format!("This answer may lack the newest turns, since the sweep failed: {error}")),
        }
        Ok(store)
    }

    /// If `error` is damage to the index, builds a new one and returns true.
    pub async fn heal_damaged_index(&self, error: &anyhow::Error) -> Result<bool> {
        if !error.downcast_ref().is_some_and(Error::is_corruption) {
            return Ok(false);
        }
        let store = self.store().await?;
        store.library.verify().await?;
        ui::note("The index was damaged. Building it again from the archive.");
        store.index.discard()?;
        Sweep::default().run(&store, &self.config()?).await?;
        Ok(true)
    }
}
