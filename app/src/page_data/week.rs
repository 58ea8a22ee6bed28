//! The first screen: where the person left off, and what got done in one week.

use recall_model::Commit;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WeekView {
    pub title: String,
    pub summary: String,
    /// A day in the nearest week with any work, before this one and after it.
    pub earlier: Option<String>,
    pub later: Option<String>,
    /// Empty unless it is the latest week.
    pub left_off: Vec<LeftOff>,
    pub lessons_waiting: usize,
    pub sessions_held_alone: usize,
    /// Newest first.
    pub days: Vec<DayView>,
    pub markdown: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeftOff {
    pub session: String,
    pub last_turn: String,
    pub title: String,
    pub facts: String,
    /// The one that it ended on.
    pub error: Option<String>,
    pub work: String,
    pub resume: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DayView {
    /// As a filter takes it.
    pub date: String,
    pub name: String,
    pub entries: Vec<DoneView>,
    /// How many more sessions it had.
    pub others: usize,
}

/// One session's work on one day, or the commits that the person made by hand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DoneView {
    /// The session, and its first turn of that day.
    pub start: Option<(String, String)>,
    pub project: String,
    pub title: String,
    pub facts: String,
    pub commits: Vec<Commit>,
    pub pull_requests: Vec<String>,
}
