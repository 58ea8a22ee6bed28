//! A turn as one transcript tells it, what it cost, and the account of a file's records.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::{AddAssign, Range},
};

use serde::{Deserialize, Serialize};

use crate::{Commit, FileNote, Millis, Segment, TurnId, lineage::Lineage};

/// One sighting of what a person typed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub id: TurnId,
    pub text: String,
    pub at: Millis,
    /// The agent's id for the prompt. It is not unique, and is sometimes wrong.
    pub prompt_id: Option<String>,
    pub cwd: String,
}

/// A prompt and all that followed it, as one transcript tells it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub prompt: Prompt,
    /// False for work that no prompt started. Its `prompt` then has no text.
    pub has_prompt: bool,
    pub lineage: Lineage,
    /// The prompt's time, pushed forward where the clock stepped back, so that it sorts in file order.
    pub sort_at: Millis,
    pub ended_at: Millis,
    /// Its bytes in the transcript.
    pub span: Range<u64>,
    /// Codex's number for the prompt's record, which rewinds refer to.
    pub ordinal: Option<i64>,
    /// The record says that it was copied from another session.
    pub is_copy: bool,
    /// It was imported from another agent's session, which may be archived too.
    pub is_imported: bool,
    /// Its segments lack some of its text, as there was too much to index.
    pub is_clipped: bool,
    pub branch: Option<String>,
    pub model: Option<String>,
    pub segments: Vec<Segment>,
    /// One entry per API response.
    pub usage: Vec<Usage>,
    pub commits: Vec<Commit>,
    /// The addresses of those that it opened or was linked with.
    pub pull_requests: Vec<String>,
    /// An outline has none.
    #[serde(skip)]
    pub file_notes: Vec<FileNote>,
    /// The folders that its work moved into, besides the prompt's.
    pub visited: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub response_id: String,
    pub at: Millis,
    /// The subagent that it was for, if that one's steps are recorded inside the turn.
    pub subagent: Option<String>,
    pub model: String,
    pub tokens: Tokens,
    /// It was asked for at the fast tier, which costs more.
    pub is_fast: bool,
    /// What the agent says it cost, in US dollars.
    pub recorded_cost: Option<f64>,
}

/// `input_tokens` never includes cached tokens, whichever agent counted them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    pub input_tokens: i64,
    pub output_tokens: i64,
    pub cache_read_tokens: i64,
    pub cache_write_tokens: i64,
    /// The part of `cache_write_tokens` that was cached for an hour, which costs more.
    pub cache_write_1h_tokens: i64,
}

impl Tokens {
    /// For counts whose `input_tokens` include the cached ones.
    pub fn without_cached_input(self) -> Self {
        let cached = self.cache_read_tokens.saturating_add(self.cache_write_tokens);
        Self { input_tokens: self.input_tokens.saturating_sub(cached).max(0), ..self }
    }

    pub fn total(self) -> i64 {
        self.input_tokens
            .saturating_add(self.output_tokens)
            .saturating_add(self.cache_read_tokens)
            .saturating_add(self.cache_write_tokens)
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.cache_read_tokens = self.cache_read_tokens.saturating_add(more.cache_read_tokens);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(more.cache_write_tokens);
        self.cache_write_1h_tokens = self.cache_write_1h_tokens.saturating_add(more.cache_write_1h_tokens);
    }
}

/// What became of every record in a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Account {
    pub used: u64,
    pub ignored: u64,
    pub unknown: u64,
    pub damaged: u64,
    /// Lines past the size limit: archived, but not read.
    pub oversized: u64,
    /// Turns with more text than is indexed.
    pub clipped_turns: u64,
    pub unknown_types: BTreeMap<String, u64>,
}

impl Account {
    /// Enough to diagnose a format change, however many types a file invents.
    const MAX_UNKNOWN_TYPES: usize = 32;
    const MAX_TYPE_CHARS: usize = 80;

    pub fn note_unknown(&mut self, kind: &str, count: u64) {
        self.unknown += count;
        self.name_unknown(kind, count);
    }

    fn name_unknown(&mut self, kind: &str, count: u64) {
        let kind = crate::text::head(kind, Self::MAX_TYPE_CHARS);
        if self.unknown_types.len() < Self::MAX_UNKNOWN_TYPES || self.unknown_types.contains_key(kind) {
            *self.unknown_types.entry(kind.to_owned()).or_default() += count;
        }
    }
}

impl AddAssign<&Self> for Account {
    fn add_assign(&mut self, more: &Self) {
        self.used += more.used;
        self.ignored += more.ignored;
        self.unknown += more.unknown;
        self.damaged += more.damaged;
        self.oversized += more.oversized;
        self.clipped_turns += more.clipped_turns;
        for (kind, count) in &more.unknown_types {
            self.name_unknown(kind, *count);
        }
    }
}
