//! Where each agent keeps its files on this machine.

use std::path::PathBuf;

use recall_config::Locations;
use recall_model::Agent;

#[derive(Clone, Copy, Debug)]
pub struct Home {
    /// Under the person's home folder.
    pub folder: &'static str,
    /// The variable that moves it.
    pub variable: &'static str,
    /// A variable that the agent sets for the commands that it runs.
    pub mark: &'static str,
}

pub trait AgentFolders {
    fn usual_folder(&self, agent: Agent) -> PathBuf;

    /// Where the agent's own variable has moved its folder, if that is set.
    fn moved_folder(&self, agent: Agent) -> Option<PathBuf>;

    /// The folder that the agent would use if it were started from here.
    fn active_folder(&self, agent: Agent) -> PathBuf {
        self.moved_folder(agent).unwrap_or_else(|| self.usual_folder(agent))
    }
}

impl AgentFolders for Locations {
    fn usual_folder(&self, agent: Agent) -> PathBuf {
        self.home.join(crate::of(agent).home().folder)
    }

    fn moved_folder(&self, agent: Agent) -> Option<PathBuf> {
        self.folder_in(crate::of(agent).home().variable)
    }
}

/// The agent that started this process, if one did.
pub fn running_agent(locations: &Locations) -> Option<Agent> {
    Agent::ALL.into_iter().find(|agent| locations.variables.contains_key(crate::of(*agent).home().mark))
}
