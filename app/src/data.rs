//! What the server sends to the page: ready to show, with times formatted and HTML escaped.

use recall_model::{Agent, ChangedLines, Commit, Correction, Excerpt, MachineCount, Millis, ProjectCount, TagCount};
use serde::{Deserialize, Serialize};

use crate::{
    address::Address,
    language::Language,
    route::{SearchMode, spelling},
};

/// What went wrong, and what to do about it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub message: String,
    pub hint: String,
    /// In English, as the system or another part of Recall told it. It may be empty.
    pub cause: String,
}

impl Failure {
    /// The text of `key`, with that of its hint.
    pub fn worded(key: &str, language: Language) -> Self {
        Self { message: language.t(key), hint: language.t(&format!("{key}_hint")), cause: String::new() }
    }
}

pub type Answer<T> = Result<T, Failure>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    /// Otherwise the history could not be read, and the counts mean nothing.
    pub is_known: bool,
    pub prompts: usize,
    pub sessions: usize,
    pub bookmarks: usize,
    pub deleted: usize,
    pub projects: Vec<ProjectCount>,
    pub tags: Vec<TagCount>,
    /// Empty if there is only one.
    pub machines: Vec<MachineCount>,
    /// Those of which there is any session.
    pub agents: Vec<Agent>,
    /// Kept from before their project was excluded, and shown nowhere.
    pub excluded_turns: usize,
    /// Those whose data has not been taken over.
    pub older_tools: Vec<String>,
    /// Percent done, during a long sweep.
    pub importing: Option<u8>,
    pub problems: Vec<Failure>,
    pub sources: Vec<SourceFolder>,
    /// How many agents have a hook that works.
    pub agents_captured: usize,
    pub is_demo: bool,
}

impl Overview {
    pub fn failed(failure: Failure) -> Self {
        Self { problems: vec![failure], ..Self::default() }
    }
}

/// A folder that Recall looks for history in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceFolder {
    pub agent: String,
    pub path: String,
    pub exists: bool,
}

/// One page of the list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub offset: usize,
    pub rows: Vec<Row>,
    pub total: usize,
    /// `total` is where counting stopped.
    pub has_more: bool,
    /// The archive itself was read, which can take seconds.
    pub scanned: bool,
    pub corrections: Vec<Correction>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub id: String,
    pub is_session: bool,
    pub headline: Excerpt,
    pub detail: Excerpt,
    pub facts: String,
    pub tags: Vec<String>,
    pub at: Millis,
    pub when: String,
    /// Empty in a list that is not in the order of time.
    pub day: String,
    pub starts_day: bool,
    pub files: usize,
    pub commits: usize,
    pub has_failed: bool,
    pub bookmarked: bool,
    pub is_live: bool,
    /// Why a search listed it, unless it simply holds every word.
    pub reason: String,
    /// Where a hit opens.
    pub passage: Option<RowPassage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowPassage {
    pub turn: String,
    pub address: Option<Address>,
    /// The words to mark there, if they are not those that were typed.
    pub mark: String,
}

/// The search whose matches are marked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sought {
    pub q: String,
    #[serde(with = "spelling::choice")]
    pub mode: SearchMode,
    /// `q` is letters to find, and `mode` does not count.
    pub is_find: bool,
}

impl Sought {
    pub fn is_blank(&self) -> bool {
        self.q.trim().is_empty()
    }
}

/// A stretch of a turn that is shown as one, and holds marks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MarkedPart {
    pub turn: String,
    pub address: Address,
    /// The start of a text's page, or for a call, what [`crate::address::Opened`] takes.
    pub offset: usize,
    pub is_input: bool,
    pub marks: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnPage {
    pub session: SessionHead,
    pub turn: TurnView,
    pub number: usize,
    pub previous: Option<String>,
    pub next: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionPage {
    pub session: SessionHead,
    pub outline: Vec<OutlineItem>,
    pub turns: Vec<TurnView>,
    /// The turn that the page before this one leads up to, and the one that the next starts from.
    pub earlier: Option<String>,
    pub later: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionHead {
    pub id: String,
    pub title: String,
    pub project: String,
    pub project_name: String,
    pub turn_count: usize,
    pub links: Vec<SessionLink>,
    /// The command that brings it back, if a transcript of it was kept.
    pub resume: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutlineItem {
    pub id: String,
    pub number: usize,
    pub prompt: String,
    pub has_match: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TurnView {
    pub id: String,
    pub prompt: Text,
    pub facts: Vec<String>,
    pub bookmarked: bool,
    pub rewound: bool,
    pub deleted: bool,
    pub has_transcript: bool,
    pub is_live: bool,
    pub tags: Vec<String>,
    pub note: String,
    pub blocks: Vec<Block>,
    /// How many blocks were left out to show only the answer.
    pub hidden_steps: usize,
    pub files: Vec<ChangedFile>,
    pub commits: Vec<Commit>,
    pub pull_requests: Vec<String>,
    /// Edits and notes that lost to those of another machine.
    pub outvoted_edits: Vec<String>,
    /// The part to scroll to, after the step that holds it if it is a result.
    pub targets: Vec<Address>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangedFile {
    /// Its path, shortened to show.
    pub name: String,
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub enum Block {
    Prose(Text),
    /// What the person typed in the middle of the turn.
    Typed(Text),
    Step(Step),
    /// Several steps, folded into one line.
    Run {
        summary: String,
        steps: Vec<Step>,
    },
    Image {
        path: Address,
    },
    Notice {
        path: Address,
        html: String,
        is_error: bool,
    },
}

/// Some or all of a text.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
pub struct Text {
    pub path: Address,
    pub html: String,
    /// Not Markdown: line breaks and spaces count.
    pub is_plain: bool,
    /// `html` shows the bytes from `start` to `end`, out of `length`.
    pub start: usize,
    pub end: usize,
    pub length: usize,
    /// Only the start was sent, until the reader asks for it.
    pub is_preview: bool,
    pub edited: bool,
}

/// A tool call, or anything else that is one line until it is opened.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
pub struct Step {
    pub path: Address,
    pub name: String,
    pub label_html: String,
    pub size: String,
    pub failed: bool,
    pub refused: bool,
    pub changes: Option<ChangedLines>,
    pub has_match: bool,
    /// Set if it is to start out open.
    pub body: Option<StepBody>,
}

#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
pub struct StepBody {
    pub input_html: String,
    /// Only the start of a long input is in `input_html`.
    pub is_cut: bool,
    pub blocks: Vec<Block>,
    pub output: Option<Text>,
}

/// A text as it was written, to copy or to edit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WrittenText {
    pub text: String,
    /// Set if `text` is an edit.
    pub original: Option<String>,
}

/// Leads to a session that this one came from, or that goes on from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionLink {
    pub id: String,
    pub label: String,
}
