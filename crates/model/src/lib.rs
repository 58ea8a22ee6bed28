//! Recall's plain types and ids. No I/O, so the browser shares them with the server.

mod agent;
mod deeds;
mod file_record;
mod id;
pub mod lineage;
mod listing;
mod note;
mod number;
mod segment;
mod segment_path;
mod session;
pub mod text;
mod tool_call;
mod turn;
mod words;
mod work;

pub use agent::Agent;
pub use deeds::{Decision, Deeds, Run, Verdict};
pub use file_record::{Backup, Before, FileNote, FileRecord};
pub use id::TurnId;
pub use listing::{
    Correction, Excerpt, Filter, Hit, LikelyClone, MachineCount, Match, MergedFolder, NO_PROMPT, Part, ProjectCount,
    SessionSummary, TagCount, TurnSummary, Via,
};
pub use note::{Document, Note};
pub use number::stable_number;
pub use segment::{Change, ChangedLines, FileEdit, Segment, SegmentKind, notice};
pub use segment_path::{LocatedSegment, SegmentPath};
pub use session::SessionKey;
pub use tool_call::{Action, Task, TaskState, ToolCall};
pub use turn::{Account, Prompt, Tokens, Turn, Usage};
pub use words::Words;
pub use work::{CallCount, Commit, Outcome, Work};

/// Milliseconds since the Unix epoch.
pub type Millis = i64;

pub const MINUTE: Millis = 60_000;
pub const HOUR: Millis = 60 * MINUTE;
pub const DAY: Millis = 24 * HOUR;
