//! What the server sends to the page: ready to show, with times formatted and HTML escaped.

use recall_model::{Excerpt, ProjectCount, TagCount};
use serde::{Deserialize, Serialize};

/// What went wrong, and what to do about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub message: String,
    pub hint: String,
}

pub type Answer<T> = Result<T, Failure>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    pub turns: usize,
    pub sessions: usize,
    pub bookmarks: usize,
    pub deleted: usize,
    pub projects: Vec<ProjectCount>,
    pub tags: Vec<TagCount>,
    /// Each one's id, name and turns. Empty if there is only one.
    pub machines: Vec<(String, String, i64)>,
    /// Kept from before their project was excluded, and shown nowhere.
    pub excluded_turns: usize,
    /// Those whose data has not been taken over.
    pub older_tools: Vec<String>,
    /// Percent done, during a long sweep.
    pub importing: Option<u8>,
    pub problems: Vec<Failure>,
    pub sources: Vec<SourceFolder>,
    pub is_demo: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceFolder {
    pub agent: String,
    pub path: String,
    pub exists: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub offset: usize,
    pub rows: Vec<Row>,
    pub total: usize,
    /// `total` is where counting stopped.
    pub has_more: bool,
    /// No row has every word.
    pub is_partial: bool,
    /// Tool output was searched.
    pub scanned: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub id: String,
    pub is_session: bool,
    pub headline: Excerpt,
    pub detail: Excerpt,
    pub facts: String,
    pub tags: Vec<String>,
    pub when: String,
    pub bookmarked: bool,
    pub is_live: bool,
}

/// The search whose matches are marked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sought {
    pub q: String,
    pub mode: String,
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
    /// The turns that the pages before and after this one start from.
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
    pub forked_from: Option<String>,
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
    /// Each one's short name and full path.
    pub files: Vec<(String, String)>,
    pub commits: Vec<recall_model::Commit>,
    /// Edits and notes that lost to those of another machine.
    pub outvoted_edits: Vec<String>,
    /// The path of the segment to scroll to.
    pub target: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub enum Block {
    Prose(Text),
    Step(Step),
    /// Several steps, folded into one line.
    Run {
        summary: String,
        steps: Vec<Step>,
    },
    Image {
        path: String,
    },
    Notice {
        html: String,
        is_error: bool,
    },
}

/// Some or all of a text.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
pub struct Text {
    /// `p` for the prompt, else the segment's position, as in `3` or `3.12`.
    pub path: String,
    pub html: String,
    /// Not Markdown: line breaks and spaces count.
    pub is_plain: bool,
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
    pub path: String,
    pub name: String,
    pub label_html: String,
    pub size: String,
    pub failed: bool,
    /// Lines added and removed.
    pub changes: Option<(usize, usize)>,
    pub has_match: bool,
    /// Set if it is to start out open.
    pub body: Option<StepBody>,
}

#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
pub struct StepBody {
    pub input_html: String,
    pub blocks: Vec<Block>,
    pub output: Option<Text>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub text: String,
    /// Set if `text` is an edit.
    pub original: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub facts: Vec<(String, String)>,
    pub problems: Vec<Failure>,
    pub sources: Vec<SourceFolder>,
    /// Each snapshot's name, time and size.
    pub backups: Vec<[String; 3]>,
    pub is_sweeping: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Groups {
    pub projects: Vec<ProjectCount>,
    /// Each merged folder, and the project that it is part of.
    pub merges: Vec<(String, String)>,
    pub tags: Vec<TagCount>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    Bookmark {
        turn: String,
        is_on: bool,
    },
    Tag {
        turn: String,
        name: String,
        is_on: bool,
    },
    /// With no new name, removes the tag from every turn.
    RenameTag {
        old: String,
        new: Option<String>,
    },
    Note {
        turn: String,
        text: String,
    },
    /// With no text, reverts to the original.
    Edit {
        turn: String,
        path: String,
        text: Option<String>,
    },
    /// A turn or a session.
    Delete {
        id: String,
    },
    Undelete {
        turns: Vec<String>,
    },
    /// Deletes those of these turns that are still empty.
    CleanUp {
        turns: Vec<String>,
    },
    Alias {
        project: String,
        name: String,
    },
    /// With no project to merge into, separates it again.
    Merge {
        project: String,
        into: Option<String>,
    },
    Mute {
        source: String,
        is_on: bool,
    },
    Sweep {
        rebuild: bool,
    },
}
