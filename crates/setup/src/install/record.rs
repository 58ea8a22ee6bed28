//! The record of an installation, and the problems that show when it is compared with what is there now.

use std::{collections::BTreeSet, path::PathBuf};

use anyhow::Result;
use recall_agents::AgentFolders;
use recall_config::Locations;
use recall_model::Agent;
use serde::{Deserialize, Serialize};

use super::{binaries::Binaries, wiring::Wiring};
use crate::{
    health::Code,
    jobs::{Job, Manager},
    problem::Problem,
    state::StateFile,
};

/// What `install` did, so that it can be checked and undone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Installed {
    pub(super) binaries: Binaries,
    pub(super) wirings: Vec<Wiring>,
    pub(super) manager: Option<Manager>,
    pub(super) jobs: BTreeSet<Job>,
    /// The home folder at the time. The first release recorded none of these.
    pub(super) home: Option<PathBuf>,
    /// The homes that this one was moved or copied from.
    pub(super) earlier_homes: Vec<PathBuf>,
    /// The data folder that the jobs were registered for.
    pub(super) jobs_data: Option<PathBuf>,
}

impl StateFile for Installed {
    const NAME: &str = "installed.json";
}

impl Installed {
    /// If the home folder has been moved or copied since, the agents' folders are those in the present one.
    pub fn find(locations: &Locations) -> Option<Self> {
        let mut installed = Self::load(&locations.data)?;
        let old_home = installed.home.clone().or_else(|| installed.home_of_usual_folders(locations));
        if let Some(old_home) = old_home.filter(|old_home| *old_home != locations.home) {
            for wiring in &mut installed.wirings {
                if let Ok(inside) = wiring.folder.strip_prefix(&old_home) {
                    wiring.folder = locations.home.join(inside);
                }
            }
            installed.earlier_homes.push(old_home);
        }
        Some(installed)
    }

    /// For a record that names no home: `/home/kim`, if an agent's folder was `/home/kim/<its usual name>`.
    fn home_of_usual_folders(&self, locations: &Locations) -> Option<PathBuf> {
        self.wirings.iter().find_map(|wiring| {
            let usual = locations.usual_folder(*wiring.agent)?;
            let name = usual.strip_prefix(&locations.home).ok()?;
            if !wiring.folder.ends_with(name) {
                return None;
            }
            let home = wiring.folder.ancestors().nth(name.components().count())?;
            Some(home.to_owned())
        })
    }

    pub fn has_sweeper(&self) -> bool {
        self.jobs.contains(&Job::Sweep)
    }

    /// The agents whose hook is registered and can run.
    pub fn capturing(&self, locations: &Locations) -> Vec<Agent> {
        let works =
            |wiring: &&Wiring| wiring.has_hook() && wiring.folder.is_dir() && wiring.problem(locations).is_none();
        let agents: BTreeSet<Agent> = self.wirings.iter().filter(works).map(|wiring| *wiring.agent).collect();
        agents.into_iter().collect()
    }

    /// What only the person can do.
    pub fn to_do(&self, locations: &Locations) -> Vec<String> {
        self.wirings.iter().filter_map(|wiring| wiring.awaits(locations)).collect()
    }

    /// Those that show in small files.
    pub(crate) fn problems(&self, locations: &Locations) -> Vec<Problem> {
        let mut problems: Vec<_> = self.wirings.iter().filter_map(|wiring| wiring.problem(locations)).collect();
        if let Some(old) = self.jobs_data.as_ref().filter(|old| *old != locations.data.path()) {
            problems.push(Problem::new(Code::ServiceMoved, [("path", old.display().to_string())]));
        }
        if self.binaries.are_ahead_of_copies(&locations.data) {
            problems.push(Problem::new(Code::StaleCopy, []));
        }
        problems
    }

    /// The first problem that shows only when the hooks are run, or the programs compared.
    pub fn failure(&self, locations: &Locations) -> Option<Problem> {
        if let Some(failure) = self.wirings.iter().find_map(|wiring| wiring.failure(locations)) {
            return Some(failure);
        }
        let running = Binaries::beside_this_program().ok()?;
        let is_another = running.folder != self.binaries.folder && running.differ_from_copies(&locations.data);
        is_another.then(|| Problem::new(Code::OtherCopy, [("path", self.binaries.folder.display().to_string())]))
    }

    /// After an upgrade, brings the installed copies up to this program. Returns whether they changed.
    pub fn refresh_copies(locations: &Locations) -> Result<bool> {
        let data = &locations.data;
        let Some(installed) = Self::load(data) else { return Ok(false) };
        // A program that is apart from the other two is no upgrade.
        let Ok(binaries) = Binaries::beside_this_program() else { return Ok(false) };
        if !binaries.succeed(&installed.binaries, data) {
            return Ok(false);
        }

        binaries.copy_to(data, locations.platform)?;
        Self { binaries, ..installed }.save(data)?;
        Ok(true)
    }
}
