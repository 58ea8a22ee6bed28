//! What the server sends for the pages about usage, prompts, files, documents and memory.

use recall_model::{Agent, Excerpt};
use serde::{Deserialize, Serialize};

use crate::{address::Address, data::Figure};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UsageView {
    pub totals: Vec<Figure>,
    pub days: Vec<Bar>,
    pub axis: Axis,
    pub weeks: Vec<Week>,
    pub charts: Vec<BarChart>,
    pub footnote: String,
}

/// The labels under the chart of days.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub first_day: String,
    /// The tallest bar's value.
    pub tallest: String,
    pub last_day: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Week {
    /// Empty unless a month starts in this week.
    pub month: String,
    /// From Monday on. A day with no turns is `None`.
    pub days: Vec<Option<Bar>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BarChart {
    pub heading: String,
    pub bars: Vec<Bar>,
}

/// A figure, and the way to the turns behind it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    pub label: String,
    pub value: String,
    /// Of the largest beside it.
    pub percent: u8,
    /// Empty if there are no turns.
    pub href: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PromptLibrary {
    /// Each group holds the wordings of one prompt.
    pub groups: Vec<Vec<WordingView>>,
    /// For these, a prompt can only be saved as a skill.
    pub agents_without_commands: Vec<Agent>,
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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileView {
    pub name: String,
    pub summary: String,
    pub changes: Vec<FileChange>,
    /// Where the next page starts.
    pub earlier: Option<usize>,
    /// With no file chosen: those changed lately.
    pub recent: Vec<RecentFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecentFile {
    /// Its path, shortened to show.
    pub name: String,
    pub path: String,
    pub facts: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    pub turn: String,
    pub prompt: String,
    pub facts: String,
    /// The segment that holds the first edit.
    pub segment: Option<Address>,
    pub diff_html: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DocsView {
    pub rows: Vec<DocRow>,
    pub is_partial: bool,
    pub open: Option<OpenDocument>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenDocument {
    pub id: String,
    pub html: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DocRow {
    pub id: String,
    pub title: String,
    pub excerpt: Excerpt,
    pub facts: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AuditView {
    pub is_on: bool,
    pub totals: Vec<Figure>,
    pub dominating: Vec<SourceView>,
    pub muted: Vec<SourceView>,
    pub injections: Vec<InjectionView>,
    pub searches: Vec<SearchView>,
}

/// A search that an agent made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SearchView {
    pub query: String,
    pub facts: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InjectionView {
    pub prompt: String,
    pub facts: String,
    pub text: String,
    pub sources: Vec<SourceView>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceView {
    pub id: String,
    pub title: String,
    pub href: Option<String>,
    pub remark: String,
    pub muted: bool,
}
