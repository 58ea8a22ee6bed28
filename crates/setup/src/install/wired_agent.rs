//! An agent together with its wiring, so that the installer never meets one that has none.

use std::{fmt, ops::Deref};

use recall_model::Agent;
use serde::{Deserialize, Serialize};

/// It is stored as the agent's key.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "Agent", into = "Agent")]
pub struct WiredAgent {
    agent: Agent,
    pub wiring: &'static dyn recall_agents::Wiring,
}

impl TryFrom<Agent> for WiredAgent {
    type Error = String;

    fn try_from(agent: Agent) -> Result<Self, String> {
        let wiring = recall_agents::of(agent).wiring().ok_or_else(|| format!("{} cannot be wired", agent.title()))?;
        Ok(Self { agent, wiring })
    }
}

impl From<WiredAgent> for Agent {
    fn from(wired: WiredAgent) -> Self {
        wired.agent
    }
}

impl Deref for WiredAgent {
    type Target = Agent;

    fn deref(&self) -> &Agent {
        &self.agent
    }
}

impl PartialEq for WiredAgent {
    fn eq(&self, other: &Self) -> bool {
        self.agent == other.agent
    }
}

impl fmt::Debug for WiredAgent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.agent.fmt(out)
    }
}
