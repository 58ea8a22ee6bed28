//! What a sweep hands to the index. Rows are made on the sweep's threads, ready to insert.

use std::{collections::BTreeSet, ops::Range};

use recall_agents::Plans;
use recall_archive::FileKey;
use recall_model::{
    Account, Millis, Prompt, Segment, SessionKey, Tokens, TurnId, Usage, Work, lineage::Lineage, stable_number,
};
use serde::Serialize;

use super::{
    CheckpointRow, Output,
    text::{ResponseText, Searchable},
};
use crate::{search::Tokenizer, sql};

/// The position of a turn that no transcript holds. It is below any real one.
const NO_POSITION: i64 = i64::MIN / 2;
/// Roughly the bytes that a [`TurnRow`] takes without its texts.
const BARE_TURN_WEIGHT: usize = 512;

/// The id of a session's row.
pub(crate) fn session_number(session: &SessionKey) -> i64 {
    stable_number(&[session.agent.key().as_bytes(), session.session_id.as_bytes()])
}

/// What a file was like when it was last indexed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FileState {
    pub source_size: i64,
    /// In nanoseconds.
    pub source_modified: i64,
    pub length: i64,
    pub stored_size: i64,
}

/// Written after all of a file's turns, so that a sweep killed before then reads the file again.
pub struct FileRow {
    pub key: FileKey,
    pub state: FileState,
    pub account: Option<Account>,
    pub transcript: Option<TranscriptRow>,
    /// Turns that the file once held and now does not.
    pub vanished: Vec<TurnId>,
    pub titles: Vec<SessionTitle>,
    pub sightings: Vec<Sighting>,
    /// Of a subagent, or of a call whose result spilled into this file.
    pub output: Option<Output>,
    pub checkpoint: Option<CheckpointRow>,
}

impl FileRow {
    pub fn new(key: FileKey, state: FileState) -> Self {
        Self {
            key,
            state,
            account: None,
            transcript: None,
            vanished: Vec::new(),
            titles: Vec::new(),
            sightings: Vec::new(),
            output: None,
            checkpoint: None,
        }
    }
}

/// A title that is kept outside the transcripts.
pub struct SessionTitle {
    pub session: SessionKey,
    pub title: String,
}

pub struct TranscriptRow {
    pub session: SessionKey,
    pub subagent_id: Option<String>,
    pub cwd: String,
    pub remote: Option<String>,
    pub first_at: Millis,
    pub last_at: Millis,
    pub title: Option<String>,
    pub title_is_custom: bool,
    pub forked_from: Option<String>,
    pub is_continuation: bool,
    /// Turns of this session's earlier transcripts are undone from this `ordinal` on.
    pub undoes_from: Option<i64>,
    pub rewound: Vec<TurnId>,
    pub changed_files: Vec<String>,
    pub tokens: Tokens,
    pub work: Work,
    /// Those that are in none of its turns.
    pub responses: Vec<ResponseRow>,
    /// A subagent's words, which join those of the turn that started it.
    pub words: Option<String>,
}

/// Where a prompt was seen, other than in a transcript. A turn prefers the ids of earlier kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum SightingSource {
    /// What the index knew of a turn when its transcript was found damaged.
    Rescued,
    Hook,
    History,
    /// The original Recall, which had a hook of its own.
    OlderHook,
    /// A tool that copied its text from transcripts.
    OlderCopy,
    /// An id that a turn, or a part of one, had before. It comes with its turn.
    Former,
    /// An id of a subagent's transcript. Its `prompt_id` names the subagent.
    Subagent,
}

impl SightingSource {
    /// Those whose text and time tell which turn they are of.
    pub const OF_PROMPTS: [Self; 5] = [Self::Rescued, Self::Hook, Self::History, Self::OlderHook, Self::OlderCopy];

    /// The name that is stored.
    pub fn key(self) -> &'static str {
        self.into()
    }
}

/// How a sighting was joined to its turn. The names, in lower case, are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum MatchedBy {
    Id,
    Text,
    /// It matched none, and its id leads to the turn that is nearest in time.
    Nearest,
    /// It matched none, and is a turn of its own.
    Alone,
}

#[derive(Clone, Debug)]
pub struct Sighting {
    pub source: SightingSource,
    pub session: SessionKey,
    /// It named no session, and `session` was made up for it.
    pub is_stray: bool,
    pub machine: String,
    pub prompt: Prompt,
    /// The transcript's prompt that an older tool says this is.
    pub same_as: Option<TurnId>,
}

/// The tokens of one API response.
pub struct ResponseRow {
    pub(crate) id: i64,
    pub(crate) usage: Usage,
}

impl ResponseRow {
    /// A response with no id is known by its place in `owner`, which names the turn in every copy of it.
    pub fn all(owner: &str, usage: Vec<Usage>) -> Vec<Self> {
        let mut rows = Vec::new();
        for (position, usage) in usage.into_iter().enumerate() {
            if usage.tokens.total() > 0 {
                let id = if usage.response_id.is_empty() {
                    stable_number(&[owner.as_bytes(), &(position as u64).to_le_bytes()])
                } else {
                    stable_number(&[usage.response_id.as_bytes()])
                };
                rows.push(Self { id, usage });
            }
        }
        rows
    }
}

/// A subagent's work, as its caller's transcript tells it. It counts only if the subagent's own is missing.
#[derive(Serialize)]
pub struct Trace {
    pub subagent_id: String,
    pub tokens: Tokens,
    pub work: Work,
}

pub struct TurnRow {
    pub prompt: Prompt,
    pub session: SessionKey,
    pub machine: String,
    pub sort_at: Millis,
    pub ended_at: Millis,
    pub file: Option<i64>,
    pub generation: u32,
    /// The other folders that its work moved into.
    pub visited: BTreeSet<String>,
    /// Its place among the turns of its transcript.
    pub position: i64,
    /// Its bytes in the transcript.
    pub span: Range<u64>,
    /// Of several transcripts that hold a turn, the one with the lowest claim has it. It is a key to sort by.
    pub claim: Vec<u8>,
    pub digest: i64,
    pub segment_count: i64,
    /// The number that the agent gave its prompt's record, if the agent numbers them.
    pub ordinal: Option<i64>,
    pub branch: Option<String>,
    pub model: Option<String>,
    pub tokens: Tokens,
    /// `None` unless it started a subagent. Ids can be missing: one that is still running has none.
    pub subagents: Option<Vec<String>>,
    pub changed_files: Vec<String>,
    pub work: Work,
    pub traces: Vec<Trace>,
    pub has_prompt: bool,
    pub is_imported: bool,
    pub lineage: Lineage,
    pub plans: Plans,
    pub responses: Vec<ResponseRow>,
    /// Empty until [`Self::with_text`] fills it.
    pub text: Searchable,
    pub output: Output,
}

impl TurnRow {
    /// A turn of which only the prompt is known.
    pub fn new(prompt: Prompt, session: SessionKey, machine: String) -> Self {
        Self {
            sort_at: prompt.at,
            ended_at: prompt.at,
            prompt,
            session,
            machine,
            file: None,
            generation: 0,
            visited: BTreeSet::new(),
            position: NO_POSITION,
            span: 0..0,
            claim: Vec::new(),
            digest: 0,
            segment_count: 0,
            ordinal: None,
            branch: None,
            model: None,
            tokens: Tokens::default(),
            subagents: None,
            changed_files: Vec::new(),
            work: Work::default(),
            traces: Vec::new(),
            has_prompt: true,
            is_imported: false,
            lineage: Lineage::default(),
            plans: Plans::default(),
            responses: Vec::new(),
            text: Searchable::default(),
            output: Output::default(),
        }
    }

    /// Equal digests mean that the row need not be written again.
    pub fn digest_with(&self, segments: &[Segment]) -> i64 {
        let Prompt { text, at, prompt_id, cwd, .. } = &self.prompt;

        // These tuples are only hashed. Digests are stored, so a change to them has every turn written again.
        let place =
            (session_number(&self.session), self.sort_at, self.ended_at, self.position, &self.span, self.ordinal);
        let facts = (at, prompt_id, cwd, self.segment_count, &self.branch, &self.model, self.tokens, &self.subagents);
        let done = (&self.changed_files, &self.work, &self.traces, &self.visited);
        let lineage = (&self.lineage.former_id, self.lineage.demoted.len());
        let rest = sql::json(&(place, facts, done, lineage, self.generation));

        let mut parts = vec![rest.as_bytes(), &self.claim, text.as_bytes()];
        parts.extend(Segment::walk(segments).map(|segment| segment.body.as_bytes()));
        stable_number(&parts)
    }

    pub fn with_text(self, response: &ResponseText, tokenizer: &mut Tokenizer) -> Self {
        Self { text: Searchable::new(&self.prompt.text, response, tokenizer), ..self }
    }

    /// Roughly the memory that it takes.
    pub fn weight(&self) -> usize {
        BARE_TURN_WEIGHT + self.prompt.text.len() + self.text.weight() + self.output.weight()
    }
}
