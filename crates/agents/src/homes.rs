//! Where each agent keeps its files on this machine.

use std::path::PathBuf;

use recall_config::{Locations, Platform};
use recall_model::Agent;

use crate::Surroundings;

/// Under the home folder, where desktop programs keep their settings on each system.
const APPLICATION_FOLDERS: [(Platform, &str); 3] = [
    (Platform::Linux, ".config"),
    (Platform::MacOs, "Library/Application Support"),
    (Platform::Windows, "AppData/Roaming"),
];

pub trait AgentFolders {
    /// `None` for an agent that has no folder of its own.
    fn usual_folder(&self, agent: Agent) -> Option<PathBuf>;

    /// Where the agent's own variable has moved its folder, if that is set.
    fn moved_folder(&self, agent: Agent) -> Option<PathBuf>;

    /// The folder that the agent would use if it were started from here.
    fn active_folder(&self, agent: Agent) -> Option<PathBuf> {
        self.moved_folder(agent).or_else(|| self.usual_folder(agent))
    }
}

impl AgentFolders for Locations {
    fn usual_folder(&self, agent: Agent) -> Option<PathBuf> {
        crate::of(agent).home(self)
    }

    fn moved_folder(&self, agent: Agent) -> Option<PathBuf> {
        crate::of(agent).moved_home(self)
    }
}

/// The agent that started this process, if one did.
pub fn running_agent(locations: &Locations) -> Option<Agent> {
    let has_marked =
        |agent: &Agent| crate::of(*agent).mark().is_some_and(|mark| locations.variables.contains_key(mark));
    Agent::ALL.into_iter().find(has_marked)
}

/// Where desktop programs keep their settings on this system.
pub(crate) fn application_folder(around: &dyn Surroundings) -> Option<PathBuf> {
    let (_, folder) = APPLICATION_FOLDERS.iter().find(|(platform, _)| *platform == around.platform())?;
    Some(around.home().join(folder))
}

/// Where a variable has moved that folder.
pub(crate) fn moved_application_folder(around: &dyn Surroundings) -> Option<PathBuf> {
    match around.platform() {
        Platform::Linux => around.folder_variable("XDG_CONFIG_HOME"),
        Platform::MacOs => None,
        Platform::Windows => around.folder_variable("APPDATA"),
    }
}

/// Where a variable has moved the folder for programs' data. `XDG_DATA_HOME` holds on Linux alone.
pub(crate) fn moved_data_folder(around: &dyn Surroundings) -> Option<PathBuf> {
    match around.platform() {
        Platform::Linux => around.folder_variable("XDG_DATA_HOME"),
        Platform::MacOs => None,
        Platform::Windows => around.folder_variable("LOCALAPPDATA"),
    }
}

/// Those of every system that exist, since a home may have been copied from another.
pub(crate) fn application_folders(around: &dyn Surroundings) -> Vec<PathBuf> {
    let usual = APPLICATION_FOLDERS.iter().map(|(_, folder)| around.home().join(folder));
    existing(usual.chain(moved_application_folder(around)), around)
}

/// A folder of this name under `~/.config`, or where `XDG_CONFIG_HOME` says. Terminal programs use it on every system.
pub(crate) fn in_xdg_settings(name: &str, around: &dyn Surroundings) -> PathBuf {
    let settings = around.folder_variable("XDG_CONFIG_HOME").unwrap_or_else(|| around.home().join(".config"));
    settings.join(name)
}

pub(crate) fn existing(folders: impl IntoIterator<Item = PathBuf>, around: &dyn Surroundings) -> Vec<PathBuf> {
    folders.into_iter().filter(|folder| around.exists(folder)).collect()
}
