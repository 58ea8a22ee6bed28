//! What a turn did, beyond what it said.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::{Action, Segment, SegmentKind, notice};

/// How a turn ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Finished,
    Interrupted,
    /// It ended on an error, or on a tool call that failed.
    Failed,
    /// No response is known.
    #[default]
    Unknown,
}

impl Outcome {
    /// The last segment that tells of an outcome decides.
    pub fn of(segments: &[Segment]) -> Self {
        if ends_with_plan(segments) {
            return Self::Finished;
        }
        segments.iter().rev().find_map(Self::told_by).unwrap_or_default()
    }

    fn told_by(segment: &Segment) -> Option<Self> {
        match segment.kind {
            SegmentKind::Interrupt => Some(Self::Interrupted),
            SegmentKind::Notice if segment.name == notice::ERROR => Some(Self::Failed),
            SegmentKind::ToolResult if segment.is_refused => Some(Self::Interrupted),
            SegmentKind::ToolResult if segment.is_error => Some(Self::Failed),
            SegmentKind::Text | SegmentKind::ToolResult => Some(Self::Finished),
            _ => None,
        }
    }
}

/// To carry a plan out in a fresh session, the agent stops this one just as if the plan had been turned down.
fn ends_with_plan(segments: &[Segment]) -> bool {
    let is_agents = |segment: &&Segment| matches!(segment.kind, SegmentKind::Text | SegmentKind::ToolUse);
    let Some(last) = segments.iter().rev().find(is_agents) else { return false };
    matches!(last.call.action, Action::Plan { .. }) && !last.has_failed()
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    /// As short as git printed it.
    pub id: String,
    pub subject: String,
}

impl Commit {
    /// Each of `made` once, oldest first. One that was amended or rebased keeps its subject, and has its last id.
    pub fn standing(made: &[Self]) -> Vec<Self> {
        let mut subjects = HashSet::new();
        let mut standing = Vec::new();
        for commit in made.iter().rev() {
            if subjects.insert(&commit.subject) {
                standing.push(commit.clone());
            }
        }
        standing.reverse();
        standing
    }
}

/// How often a tool was called. It is stored as `[calls, failed]`, and SQL reads it by position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "[i64; 2]", into = "[i64; 2]")]
pub struct CallCount {
    pub calls: i64,
    pub failed: i64,
}

impl From<[i64; 2]> for CallCount {
    fn from([calls, failed]: [i64; 2]) -> Self {
        Self { calls, failed }
    }
}

impl From<CallCount> for [i64; 2] {
    fn from(count: CallCount) -> Self {
        [count.calls, count.failed]
    }
}

/// The work of a turn or of one of its subagents.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    pub outcome: Outcome,
    /// By the tool's name.
    pub tools: BTreeMap<String, CallCount>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commits: Vec<Commit>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pull_requests: Vec<String>,
}

#[cfg(test)]
mod tests {
    use super::Commit;

    #[test]
    fn an_amended_commit_stands_once_with_its_last_id() {
        let commit = |id: &str, subject: &str| Commit { id: id.to_owned(), subject: subject.to_owned() };
        let made = [commit("1111111", "Tax"), commit("2222222", "Tax"), commit("3333333", "Cart")];
        assert_eq!(Commit::standing(&made), [commit("2222222", "Tax"), commit("3333333", "Cart")]);
    }
}
