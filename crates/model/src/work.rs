//! What a turn did, beyond what it said.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Segment, SegmentKind, notice};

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
        segments.iter().rev().find_map(Self::told_by).unwrap_or_default()
    }

    fn told_by(segment: &Segment) -> Option<Self> {
        match segment.kind {
            SegmentKind::Interrupt => Some(Self::Interrupted),
            SegmentKind::Notice if segment.name == notice::ERROR => Some(Self::Failed),
            SegmentKind::ToolResult if segment.is_error => Some(Self::Failed),
            SegmentKind::Text | SegmentKind::ToolResult => Some(Self::Finished),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    /// As short as git printed it.
    pub id: String,
    pub subject: String,
}

/// The work of a turn or of one of its subagents.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    pub outcome: Outcome,
    /// Each tool's calls, and how many of them failed.
    pub tools: BTreeMap<String, (i64, i64)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commits: Vec<Commit>,
}
