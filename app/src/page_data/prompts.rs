//! The prompt library.

use recall_model::Agent;
use serde::{Deserialize, Serialize};

use super::Paged;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PromptLibrary {
    pub groups: Paged<PromptGroup>,
    /// Which turns were not looked at. It is empty unless there are very many.
    pub remark: String,
    /// The agents on this machine for which a prompt can be saved.
    pub targets: Vec<ReuseTarget>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReuseTarget {
    pub agent: Agent,
    /// Without them, a prompt can only be saved as a skill.
    pub has_commands: bool,
}

/// The wordings of one prompt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PromptGroup {
    pub uses: usize,
    pub wordings: Vec<WordingView>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct WordingView {
    pub text: String,
    /// How often it was used, and how that went.
    pub record: String,
    pub bookmarked: bool,
    pub latest_turn: String,
}

/// A prompt to save as an agent's command or skill.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reuse {
    pub text: String,
    pub name: String,
    pub agent: Agent,
    pub as_skill: bool,
}
