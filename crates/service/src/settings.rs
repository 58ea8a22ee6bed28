//! Settings that take more than a line in `config.toml`.

use std::path::{Path, PathBuf};

use recall_config::{Config, Folder, Locations, is_on_drive};
use recall_setup::install::{Installed, Installer, Services};
use recall_store::{Error, Exclusions, Result};
use recall_sync::{Exchange, Joining, Membership, SYNC_LOCK};

use crate::{Service, SweepDepth};

/// Excludes a folder, or keeps it again. Returns the folder as it is written down. It needs no database.
pub fn set_exclusion(locations: &Locations, typed: &Path, is_excluded: bool) -> Result<PathBuf> {
    let absolute = if is_on_drive(typed) { typed.to_owned() } else { std::path::absolute(locations.expand(typed))? };
    let folder = PathBuf::from(Folder::named(&absolute.to_string_lossy()).shown());
    if is_excluded {
        Config::add_exclusion(locations, &folder)?;
    } else {
        let before = Config::load(locations)?.exclude.len();
        if Config::remove_exclusion(locations, &folder)?.exclude.len() == before {
            let name = locations.abbreviate(&folder);
            return Err(Error::refused(format!("{name} is not excluded"), "`recall config` lists what is."));
        }
    }
    Exclusions::load(locations).remember(locations)?;
    Ok(folder)
}

impl Service {
    /// Wires Recall into the agents. Returns what the person must still do.
    pub async fn install(&self, has_hourly_sweep: bool) -> Result<Vec<String>> {
        let has_memory = Config::load(self.locations())?.memory.enabled;
        let installer = Installer { locations: self.locations(), is_dry_run: false, report: &|_| {} };
        let outcome = installer.install(Services { sweep: has_hourly_sweep, serve: false }, has_memory).await;
        outcome.map_err(|error| match error.downcast::<Error>() {
            Ok(error) => error,
            Err(error) => Error::refused(format!("{error:#}"), "Run `recall install` to see each step."),
        })
    }

    /// Memory has a hook of its own, so agents that are wired are wired again. Returns what the person must still do.
    pub async fn set_memory(&self, is_on: bool) -> Result<Vec<String>> {
        Config::set(self.locations(), "memory", "enabled", is_on)?;
        if Installed::find(self.locations()).is_none() {
            return Ok(Vec::new());
        }
        self.install(false).await
    }

    /// Starts a shared store, or joins the one that is there.
    pub async fn join_sync(&self, url: &str, passphrase: &str) -> Result<()> {
        let joining = Joining::look(self.locations(), url).await?;
        joining.with_passphrase(self.store.folder(), passphrase).await
    }

    /// `None` if this machine does not sync.
    pub async fn sync(&self) -> Result<Option<recall_sync::Report>> {
        self.sweep(SweepDepth::Changes).await?;
        Exchange::default().run(&self.store, &self.config()?).await
    }

    pub async fn leave_sync(&self) -> Result<()> {
        let _no_sync = self.store.folder().wait_for_lock(SYNC_LOCK).await?;
        Ok(Membership::leave(self.store.folder())?)
    }
}
