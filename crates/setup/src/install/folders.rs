//! Which of the agents' folders the installer may change.

use std::path::{Path, PathBuf};

use anyhow::Result;
use recall_agents::AgentFolders;
use recall_config::Config;
use recall_history::roots::roots;
use recall_store::Error;

use super::{Installed, Installer, wiring::Wiring};

impl Installer<'_> {
    /// One for each agent folder that exists, and is not another home's.
    pub(super) fn wirings(&self, before: &Installed) -> Result<Vec<Wiring>> {
        let mut wirings = self.known_wirings(before)?;
        wirings.retain(|wiring| !self.is_another_homes(wiring, before));
        Ok(wirings)
    }

    /// Like [`Self::wirings`], but it reports those that it leaves out, and fails if none is left.
    pub(super) fn wirings_to_install(&self, before: &Installed) -> Result<Vec<Wiring>> {
        let mut wirings = Vec::new();
        let skipped = Config::load(self.locations)?.skip_agents;
        for wiring in self.known_wirings(before)?.into_iter().filter(|wiring| !skipped.contains(&wiring.agent)) {
            if self.is_another_homes(&wiring, before) {
                self.report_left_alone(&wiring);
            } else {
                wirings.push(wiring);
            }
        }

        if wirings.is_empty() {
            let problem = format!("no agent was found in {}", self.locations.home.display());
            return Err(Error::refused(problem, "Start your agent once, then run `recall install` again.").into());
        }
        Ok(wirings)
    }

    fn report_left_alone(&self, wiring: &Wiring) {
        let variable = recall_agents::of(*wiring.agent).home_variable();
        let way =
            variable.map(|name| format!(" To take it over, install with {name} set to {}.", wiring.folder.display()));
        let file = wiring.file();
        (self.report)(&format!(
            "Left alone: {} is outside this home, and may be another's.{}",
            file.display(),
            way.unwrap_or_default()
        ));
    }

    /// Those that were installed before, then one for each other source of history.
    fn known_wirings(&self, before: &Installed) -> Result<Vec<Wiring>> {
        let config = Config::load(self.locations)?;
        let mut wirings = before.wirings.clone();
        wirings.retain(|wiring| wiring.folder.is_dir());
        for root in roots(self.locations, &config).into_iter().filter(|root| !root.is_flat && !root.is_abandoned) {
            let Some(new) = Wiring::new(root.agent, &root.path, self.locations) else { continue };
            let is_there = root.path.is_dir() || new.folder.is_dir();
            if is_there && !wirings.iter().any(|known| known.file() == new.file()) {
                wirings.push(new);
            }
        }
        Ok(wirings)
    }

    /// A source of history may be an old computer's disk, and the links in a copied home can lead into the original.
    fn is_another_homes(&self, wiring: &Wiring, before: &Installed) -> bool {
        let file = dunce::canonicalize(wiring.file()).unwrap_or_else(|_| real_path(&wiring.folder));
        let is_named_by_variable = self.locations.moved_folder(*wiring.agent).as_ref() == Some(&wiring.folder);
        if is_named_by_variable || file.starts_with(real_path(&self.locations.home)) {
            return false;
        }

        let is_linked_from_here = wiring.folder.starts_with(&self.locations.home);
        let was_installed = before.wirings.iter().any(|known| known.folder == wiring.folder);
        if !is_linked_from_here && !was_installed {
            return true;
        }

        let is_in_earlier_home = before.earlier_homes.iter().any(|home| file.starts_with(real_path(home)));
        is_in_earlier_home || wiring.serves_another(self.locations.data.path())
    }
}

/// With its links followed, if it exists.
fn real_path(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}
