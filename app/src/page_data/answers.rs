//! Cures, commands, decisions, lessons and handoffs.

use serde::{Deserialize, Serialize};

use super::Paged;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cure {
    pub turn: String,
    pub prompt: String,
    pub facts: String,
    pub command: String,
    pub error: String,
    pub is_cured: bool,
    pub outcome: String,
    pub steps: Vec<CureStep>,
    /// What the steps leave out. It may be empty.
    pub remark: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CureStep {
    /// Empty for a command.
    pub file: String,
    pub html: String,
}

/// `None` if the text holds no error.
pub type Cures = Option<Paged<Cure>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandView {
    pub html: String,
    pub folder: String,
    pub facts: String,
    pub turn: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DecisionView {
    pub question: String,
    pub chosen: String,
    pub rejected: Vec<String>,
    pub facts: String,
    pub turn: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LessonView {
    pub id: String,
    pub rule: String,
    pub standing: String,
    pub is_adopted: bool,
    pub turn: String,
}

/// The line that adopting a lesson would add, and the file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AdoptionView {
    pub rule: String,
    pub file: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HandoffView {
    pub title: String,
    pub brief: String,
    /// By the name of each agent, the command that starts it with the brief.
    pub commands: Vec<super::Figure>,
}
