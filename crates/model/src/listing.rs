//! What lists and searches ask for and return.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{
    Agent, Commit, Millis, Outcome, SegmentPath, SessionKey, Tokens, TurnId,
    text::{Piece, split_marked},
};

/// What English output shows in place of a prompt, for work that none started.
pub const NO_PROMPT: &str = "(no prompt)";

/// Narrows a list or a search. Every field that is set must hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    /// A folder or a project's name, as a person typed it.
    pub project: Option<String>,
    /// `project` may not be part of a name, or the name of several projects. For what destroys or exports.
    pub never_guesses: bool,
    /// A project's whole path.
    pub exact_project: Option<String>,
    /// A project's whole path, whose turns are left out.
    pub except_project: Option<String>,
    pub agent: Option<Agent>,
    pub session: Option<SessionKey>,
    pub except_session: Option<SessionKey>,
    /// One of these sessions.
    pub among_sessions: Option<Vec<SessionKey>>,
    pub since: Option<Millis>,
    /// The first instant that is left out.
    pub before: Option<Millis>,
    pub tags: Vec<String>,
    pub bookmarked: bool,
    /// A machine's name, or the start of its id.
    pub machine: Option<String>,
    /// The git branch that the turn was typed on.
    pub branch: Option<String>,
    /// Part of the path of a file that the turn changed.
    pub file: Option<String>,
    /// A model that the turn or its subagents used.
    pub model: Option<String>,
    /// A tool that the turn or its subagents called.
    pub tool: Option<String>,
    /// A tool that failed in the turn.
    pub failed_tool: Option<String>,
    /// Leaves out the turns that no prompt started.
    pub only_prompts: bool,
    /// Deleted turns, in place of all others.
    pub deleted: bool,
}

impl Filter {
    /// What `project` is set to by an agent that wants more than its own.
    pub const ALL_PROJECTS: &str = "all";

    /// For someone who works in `own_project`: that one, unless they name another or all.
    pub fn scoped(self, own_project: Option<&str>) -> Self {
        match self.project.as_deref() {
            Some(Self::ALL_PROJECTS) if !self.never_guesses => Self { project: None, ..self },
            None if own_project.is_some() => Self { exact_project: own_project.map(str::to_owned), ..self },
            _ => self,
        }
    }

    /// The same, in every project but the one that it is held to. `None` if it is held to none.
    pub fn elsewhere(&self) -> Option<Self> {
        let project = self.exact_project.clone()?;
        Some(Self { except_project: Some(project), exact_project: None, ..self.clone() })
    }

    pub fn of_session(session: &SessionKey) -> Self {
        Self { session: Some(session.clone()), ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnSummary {
    pub id: TurnId,
    pub session_id: String,
    /// What finds its session again: the id, after the agent if another agent has that id too.
    pub session_handle: String,
    pub session_title: String,
    pub agent: Agent,
    /// The repository that it was typed in, or else its session's project.
    pub project: String,
    pub project_name: String,
    pub cwd: String,
    /// `cwd` is outside the project, and in no other repository that is known.
    pub is_typed_elsewhere: bool,
    pub machine: String,
    /// Known once a machine has synced.
    pub machine_name: Option<String>,
    pub at: Millis,
    pub ended_at: Millis,
    /// With the person's edit, if there is one.
    pub prompt: String,
    /// False for work that no prompt started. Its `prompt` is then empty.
    pub has_prompt: bool,
    pub edited: bool,
    pub branch: Option<String>,
    pub model: Option<String>,
    pub tokens: Tokens,
    pub files: Vec<String>,
    pub commits: Vec<Commit>,
    pub pull_requests: Vec<String>,
    pub outcome: Outcome,
    /// False if only the hook or `history.jsonl` saw the prompt.
    pub has_transcript: bool,
    pub rewound: bool,
    pub bookmarked: bool,
    pub deleted: bool,
    pub tags: Vec<String>,
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionSummary {
    pub session_id: String,
    /// What finds it again: the id, after the agent if another agent has that id too.
    pub handle: String,
    pub agent: Agent,
    pub project: String,
    pub project_name: String,
    pub title: String,
    pub started_at: Millis,
    pub ended_at: Millis,
    pub turn_count: i64,
    /// Prompts, plus one for each that was answered.
    pub message_count: i64,
    pub first_user_message: String,
    pub forked_from: Option<String>,
    /// The id of the session that made the plan which this one carries out.
    pub planned_in: Option<String>,
    /// The id of the session that carries out a plan which this one made.
    pub carried_out_in: Option<String>,
}

impl TurnSummary {
    /// What stands for the turn in a list.
    pub fn caption(&self) -> &str {
        if self.has_prompt || self.edited { &self.prompt } else { NO_PROMPT }
    }

    pub fn session(&self) -> SessionKey {
        SessionKey::new(self.agent, &self.session_id)
    }
}

impl SessionSummary {
    pub fn key(&self) -> SessionKey {
        SessionKey::new(self.agent, &self.session_id)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProjectCount {
    pub path: String,
    /// Its alias, else its folder's name. If another has that name too, a folder above it follows in brackets.
    pub name: String,
    pub turns: i64,
    /// The turns that a prompt started.
    pub prompts: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MachineCount {
    pub id: String,
    pub name: String,
    pub prompts: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MergedFolder {
    pub path: String,
    /// The path of the project that it is part of.
    pub project: String,
}

/// Two projects that look like copies of one repository.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LikelyClone {
    pub project: ProjectCount,
    /// The one with more turns.
    pub of: ProjectCount,
    /// How many files were changed in both.
    pub shared_files: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TagCount {
    pub name: String,
    pub turns: i64,
}

/// The part of a turn that a search looks in, or found its match in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Prompt,
    Response,
    Tools,
    Subagent,
    Output,
}

/// Whether the parts that were asked for hold every word of the query, as it was typed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Match {
    #[default]
    All,
    Some,
}

/// What led a search to a hit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Via {
    #[default]
    Words,
    Output,
    /// A word was corrected or completed.
    Spelling,
    Meaning,
}

/// A word that the history does not hold, and the one that was sought in its place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Correction {
    pub typed: String,
    pub sought: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    pub turn: TurnSummary,
    pub matched: Match,
    pub via: Via,
    /// It holds only some of the words that were sought, or none.
    pub is_partial: bool,
    pub part: Part,
    /// The segment that the excerpt is from. `None` for the prompt.
    pub place: Option<SegmentPath>,
    pub excerpt: Excerpt,
    /// The whole prompt or prose that the excerpt is from. Empty for any other part.
    pub message: String,
}

impl Hit {
    /// A turn that holds every word, with nothing yet to show for it.
    pub fn new(turn: TurnSummary) -> Self {
        Self {
            turn,
            matched: Match::All,
            via: Via::Words,
            is_partial: false,
            part: Part::Prompt,
            place: None,
            excerpt: Excerpt::default(),
            message: String::new(),
        }
    }

    /// Why it is there, in English. `None` if it simply holds every word.
    pub fn reason(&self) -> Option<&'static str> {
        match self.via {
            Via::Output if self.part == Part::Output => Some("in tool output"),
            Via::Output => Some("in thinking"),
            Via::Meaning => Some("close in meaning"),
            _ if self.is_partial => Some("some of the words"),
            Via::Spelling => Some("another spelling"),
            Via::Words => None,
        }
    }
}

/// A short text and the byte ranges in it that matched: sorted, and not overlapping.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    pub text: String,
    pub marks: Vec<Range<usize>>,
}

impl Excerpt {
    /// The text in order, each piece with whether it is marked.
    pub fn pieces(&self) -> Vec<Piece<'_>> {
        split_marked(&self.text, &self.marks)
    }
}
