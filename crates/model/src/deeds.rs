//! The commands that a turn ran, and the decisions that the person made in it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Deeds {
    pub runs: Vec<Run>,
    pub decisions: Vec<Decision>,
    /// Files were changed after the last run.
    pub ends_with_edits: bool,
}

/// One run of a shell command.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub call_id: String,
    pub command: String,
    /// Empty if only its turn's is known.
    pub folder: String,
    pub verdict: Verdict,
    /// For a failure, the lines that tell of it, most telling first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<String>,
    /// The failure is a test's or a compiler's, so no other way of typing the command cures it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_in_code: bool,
    /// Files were changed since the run before it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub follows_edits: bool,
    /// The subagent that ran it. Empty for the session's own agent.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub subagent: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Passed,
    Failed,
    /// It only probed, was cut short, or a pipe hid how it ended.
    #[default]
    Untold,
}

/// What the person chose when asked, or a plan that they turned down.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub question: String,
    pub chosen: String,
    pub rejected: Vec<String>,
}

impl Deeds {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty() && self.decisions.is_empty() && !self.ends_with_edits
    }
}

impl Run {
    /// The line that says most about its failure.
    pub fn error(&self) -> &str {
        self.errors.first().map_or("", String::as_str)
    }
}
