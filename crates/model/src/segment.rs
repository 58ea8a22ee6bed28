use serde::{Deserialize, Serialize};

use crate::{FileRecord, ToolCall};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SegmentKind {
    #[default]
    Text,
    Thinking,
    ToolUse,
    ToolResult,
    Image,
    Notice,
    Interrupt,
}

/// The names that a notice can have.
pub mod notice {
    pub const COMMAND: &str = "command";
    pub const SHELL: &str = "shell";
    pub const OUTPUT: &str = "output";
    pub const TASK: &str = "task";
    pub const COMPACTION: &str = "compaction";
    pub const ERROR: &str = "error";
    pub const MESSAGE: &str = "message";
    /// What a person typed without starting a turn: an answer, a refusal, or a remark beside a result.
    pub const TYPED: &str = "typed";
    pub const TEAMMATE: &str = "teammate";
    /// Something that happened outside the session, such as a failed build.
    pub const EVENT: &str = "event";
    pub const HOOK: &str = "hook";
    /// Stands before and after the part of a turn that was undone, such as a reply that was asked for again.
    pub const UNDONE: &str = "undone";
    pub const GOAL: &str = "goal";
}

/// One piece of a turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Segment {
    pub kind: SegmentKind,
    /// A tool's name, an image's media type, or one of [`notice`].
    pub name: String,
    /// Text. For a tool call, its input as the agent wrote it; for an image, base64.
    pub body: String,
    /// The record and block that it came from. An edit is kept under this key.
    pub key: String,
    /// Shared by a tool call and its result.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub call_id: String,
    /// What a tool call is. Other segments have the default.
    #[serde(skip)]
    pub call: ToolCall,
    pub is_error: bool,
    /// The person turned this call down. It then has `is_error` too, since it did nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_refused: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<FileEdit>,
    /// It is never redacted, so only a verbatim handle keeps it.
    #[serde(skip)]
    pub file_record: Option<Box<FileRecord>>,
    /// The name of the side file that holds a result in full.
    #[serde(skip)]
    pub spill: Option<String>,
    /// The id of the subagent that this call started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subagent: Option<String>,
    /// What the agent wrote, if a person has since edited `body`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original: Option<String>,
    /// What happened inside this call: a subagent's work, or the tools that a script ran.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub segments: Vec<Segment>,
}

impl Segment {
    pub fn new(kind: SegmentKind, name: impl Into<String>, body: impl Into<String>) -> Self {
        Self { kind, name: name.into(), body: body.into(), ..Self::default() }
    }

    pub fn is_notice(&self, name: &str) -> bool {
        self.kind == SegmentKind::Notice && self.name == name
    }

    /// Whether it is said between the person and the agents, as opposed to output, thinking and other notices.
    pub fn is_conversation(&self) -> bool {
        matches!(self.kind, SegmentKind::Text | SegmentKind::ToolUse)
            || self.is_notice(notice::TYPED)
            || self.is_notice(notice::TEAMMATE)
    }

    pub fn has_failed(&self) -> bool {
        self.is_error && !self.is_refused
    }

    /// Whether this call asks Recall itself. What it is told is history already, and is not searched twice.
    pub fn asks_recall(&self) -> bool {
        self.call.asks_recall && self.edits.is_empty()
    }

    /// `segments` and all that is nested in them, in reading order.
    pub fn walk(segments: &[Self]) -> impl Iterator<Item = &Self> {
        let mut stack: Vec<&Self> = segments.iter().rev().collect();
        std::iter::from_fn(move || {
            let next = stack.pop()?;
            stack.extend(next.segments.iter().rev());
            Some(next)
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileEdit {
    pub path: String,
    #[serde(flatten)]
    pub change: Change,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct ChangedLines {
    pub added: usize,
    pub removed: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum Change {
    Write {
        content: String,
    },
    Replace {
        old: String,
        new: String,
    },
    /// Unified-diff hunks. Their `@@` lines may lack line numbers.
    Patch {
        diff: String,
    },
    Delete,
}
