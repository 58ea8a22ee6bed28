//! The settings that are in force.

use recall_model::Agent;
use serde::{Deserialize, Serialize};

use crate::{
    change::{Jobs, MemoryOption},
    data::SourceFolder,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub capture: Capture,
    pub exclusions: Vec<String>,
    /// Kept from before their project was excluded.
    pub excluded_turns: usize,
    pub folders: Vec<AgentFolder>,
    pub documents: Vec<String>,
    pub has_memory: bool,
    /// Each, and whether it is on.
    pub memory_options: Vec<(MemoryOption, bool)>,
    pub has_meaning: bool,
    pub meaning_state: String,
    /// `None` if this machine does not sync.
    pub sync: Option<Vec<super::Figure>>,
    pub jobs: Jobs,
}

/// What keeps the history while the app is closed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Capture {
    pub is_installed: bool,
    /// The names of those whose hook works.
    pub agents: Vec<String>,
    pub has_hourly_sweep: bool,
    /// What only the person can do. It is in English.
    pub to_do: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentFolder {
    pub agent: Agent,
    pub folder: SourceFolder,
    /// The person added it, and so can take it away.
    pub is_added: bool,
}

/// A likely credential. Its value never reaches the page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SecretView {
    pub id: String,
    pub kind: String,
    pub masked: String,
    /// The one that holds it in its latest turn, redacted. It may be empty.
    pub line: String,
    pub facts: String,
    pub latest_turn: Option<String>,
}

/// What erasing a secret would do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ErasurePreview {
    /// The lines around it in its latest turn, redacted.
    pub lines: Vec<String>,
    /// A sentence to each.
    pub effects: Vec<String>,
}
