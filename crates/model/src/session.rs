//! The key that tells one session from every other.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Agent;

/// Names a session. Its id alone does not, since two agents can give the same one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SessionKey {
    pub agent: Agent,
    pub session_id: String,
}

impl SessionKey {
    pub fn new(agent: Agent, session_id: impl Into<String>) -> Self {
        Self { agent, session_id: session_id.into() }
    }

    /// Reads what [`fmt::Display`] writes, as in `codex:019a…`.
    pub fn parse(text: &str) -> Option<Self> {
        let (agent, session_id) = text.split_once(':')?;
        Some(Self::new(agent.parse().ok()?, session_id))
    }
}

impl fmt::Display for SessionKey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.agent, self.session_id)
    }
}
