//! All that Recall takes from its environment, read once, so that tests can supply their own.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use recall_model::Agent;

use crate::{DataFolder, Error, Platform, Result};

const PI_SESSIONS: &str = "PI_CODING_AGENT_SESSION_DIR";
/// Names the data folder on a command line, since neither a service nor every shell passes a variable on.
pub const HOME_FLAG: &str = "--recall-home";
/// How the labels of Recall's launchd jobs start.
pub const LAUNCHD_LABEL: &str = "local.recall-";

#[derive(Clone, Debug)]
pub struct Locations {
    pub platform: Platform,
    /// launchd started this process, so it has none of the terminal's permissions.
    pub is_unattended: bool,
    pub home: PathBuf,
    pub data: DataFolder,
    /// Agents' folders that their own variables moved.
    pub moved_agents: HashMap<Agent, PathBuf>,
    pub pi_sessions: Option<PathBuf>,
}

impl Locations {
    /// `data` overrides both `RECALL_HOME` and the platform's folder.
    pub fn from_environment(data: Option<PathBuf>) -> Result<Self> {
        let platform = Platform::HERE;
        let home = etcetera::home_dir().map_err(|_| Error::NoHome)?;
        let variable = |name| {
            let value = std::env::var_os(name).filter(|value| !value.is_empty())?;
            std::path::absolute(expand(Path::new(&value), &home)).ok()
        };
        let moved = data.and_then(|data| std::path::absolute(data).ok()).or_else(|| variable("RECALL_HOME"));
        let base = platform.data_folder().map_err(|_| Error::NoHome)?;
        Ok(Self {
            platform,
            is_unattended: std::env::var("XPC_SERVICE_NAME").is_ok_and(|label| label.starts_with(LAUNCHD_LABEL)),
            data: DataFolder::new(moved.unwrap_or_else(|| base.join("recall"))),
            moved_agents: Agent::ALL.into_iter().filter_map(|agent| Some((agent, variable(names(agent).1)?))).collect(),
            pi_sessions: variable(PI_SESSIONS),
            home,
        })
    }

    /// Everything under one folder, whatever the environment says.
    pub fn under(home: &Path) -> Self {
        Self {
            platform: Platform::HERE,
            is_unattended: false,
            home: home.to_owned(),
            data: DataFolder::new(home.join("recall")),
            moved_agents: HashMap::new(),
            pi_sessions: None,
        }
    }

    pub fn usual_folder(&self, agent: Agent) -> PathBuf {
        self.home.join(names(agent).0)
    }

    /// The variable that moves an agent's folder.
    pub fn variable_of(agent: Agent) -> &'static str {
        names(agent).1
    }

    /// The folder that the agent would use if it were started from here.
    pub fn active_folder(&self, agent: Agent) -> PathBuf {
        self.moved_agents.get(&agent).cloned().unwrap_or_else(|| self.usual_folder(agent))
    }

    /// False if a look at `path` would raise a dialog out of nowhere.
    pub fn can_look_unasked(&self, path: &Path) -> bool {
        !(self.is_unattended && self.platform.guards(path, &self.home))
    }

    /// With `~` for the home folder.
    pub fn abbreviate(&self, path: &Path) -> String {
        match path.strip_prefix(&self.home) {
            Ok(inside) => Path::new("~").join(inside).components().as_path().display().to_string(),
            Err(_) => path.display().to_string(),
        }
    }

    /// Resolves a leading `~`.
    pub fn expand(&self, path: &Path) -> PathBuf {
        expand(path, &self.home)
    }
}

/// An agent's folder under the home, and the variable that moves it.
fn names(agent: Agent) -> (&'static str, &'static str) {
    match agent {
        Agent::Claude => (".claude", "CLAUDE_CONFIG_DIR"),
        Agent::Codex => (".codex", "CODEX_HOME"),
        Agent::Pi => (".pi/agent", "PI_CODING_AGENT_DIR"),
    }
}

fn expand(path: &Path, home: &Path) -> PathBuf {
    path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| home.join(rest))
}
