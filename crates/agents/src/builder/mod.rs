//! Gathers what the agents' readers find into turns. It holds one turn at a time.

mod journaled;
mod prompts;
mod segments;
mod turns;

use std::collections::{HashMap, HashSet};

use recall_model::{Account, Agent, Millis, Turn, TurnId, Usage};
use serde::{Deserialize, Serialize};

use self::prompts::Prompts;
use crate::{
    Head, Parsed, is_blanked,
    json::{Json, Object},
    parse::Verdict,
};

/// How much of one turn's prompt, and of its prose and tool input, an outline keeps.
pub const MAX_INDEXED_BYTES: usize = 8 << 20;
/// The same, of its output.
const MAX_OUTPUT_BYTES: usize = 2 * MAX_INDEXED_BYTES;

/// How many of a turn's latest responses are searched for one whose usage is reported again.
const NEARBY_RESPONSES: usize = 64;

#[derive(Default)]
pub enum Mode<'a> {
    /// Split into turns, and drop what is never indexed: images, and text past the limits.
    Outline(&'a mut dyn FnMut(&Head, Turn)),
    /// The input is one turn: keep all of it.
    #[default]
    Whole,
}

/// It is saved in checkpoints, with all but its mode.
#[derive(Serialize, Deserialize)]
pub struct Builder<'a> {
    pub head: Head,
    pub cwd: String,
    /// Where the current record's calls began, if `cwd` may already be where they ended.
    pub folder_before_calls: Option<String>,
    pub branch: Option<String>,
    pub model: Option<String>,
    /// The current record's own id, where it has one.
    pub record_id: Option<String>,
    /// While set, segments go inside the call at this position.
    pub inside_call: Option<usize>,
    /// Files outside the agent's folder that results spilled into.
    pub outside_files: Vec<String>,

    agent: Agent,
    #[serde(skip)]
    mode: Mode<'a>,
    account: Account,

    turn: Turn,
    /// How much of the current turn counts against [`MAX_INDEXED_BYTES`].
    kept_bytes: usize,
    kept_output_bytes: usize,
    records_in_turn: usize,
    /// For each command that was left running, by its process, the id of the call that started it.
    running: HashMap<String, String>,

    /// The current record's time, or else the latest before it.
    at: Millis,
    /// When the current records were first written, if they are copies with a later time.
    true_time: Option<Millis>,
    /// Where the current record starts.
    offset: u64,
    blocks_in_record: usize,
    /// A part of the current record that was not understood.
    unknown_part: Option<String>,

    prompts: Prompts,
    seen_prompts: HashSet<TurnId>,
    /// The latest prompt started no turn.
    is_repeat: bool,
    last_sort_at: Option<Millis>,

    /// The latest id that the first release gave to a record here, and how many it has given.
    released_id: Option<TurnId>,
    released_count: usize,
    /// The first release started no turn where the current one starts, and no demoted prompt has come since.
    is_promoted: bool,
    /// Which of the turn's demoted prompts the current record follows, counted from 1.
    part: Option<usize>,
    /// What the work is about, for a transcript that turns out to have no prompt.
    topic: Option<String>,
}

impl<'a> Builder<'a> {
    pub fn new(agent: Agent, mode: Mode<'a>) -> Self {
        Self {
            head: Head::default(),
            cwd: String::new(),
            folder_before_calls: None,
            branch: None,
            model: None,
            record_id: None,
            inside_call: None,
            outside_files: Vec::new(),
            agent,
            mode,
            account: Account::default(),
            turn: Turn::default(),
            kept_bytes: 0,
            kept_output_bytes: 0,
            records_in_turn: 0,
            running: HashMap::new(),
            at: 0,
            true_time: None,
            offset: 0,
            blocks_in_record: 0,
            unknown_part: None,
            prompts: Prompts::default(),
            seen_prompts: HashSet::new(),
            is_repeat: false,
            last_sort_at: None,
            released_id: None,
            released_count: 0,
            is_promoted: true,
            part: None,
            topic: None,
        }
    }

    /// `None` if something would be lost, as a tool call in the current turn would.
    pub(crate) fn save(&self) -> Option<String> {
        let saved_turn = serde_json::to_string(&self.turn).ok()?;
        let restored_turn: Turn = serde_json::from_str(&saved_turn).ok()?;
        if restored_turn == self.turn { serde_json::to_string(self).ok() } else { None }
    }

    pub(crate) fn restore(saved: &str, mode: Mode<'a>) -> serde_json::Result<Self> {
        let builder: Self = serde_json::from_str(saved)?;
        Ok(Self { mode, ..builder })
    }

    pub fn keeps_bodies(&self) -> bool {
        matches!(self.mode, Mode::Whole)
    }

    pub fn begin_record(&mut self, record: &Object<'_>, offset: u64) {
        let timestamp = record.get("timestamp");
        if let Some(at) = timestamp.time() {
            self.at = self.true_time.unwrap_or(at);
            self.head.first_at.get_or_insert(at);
            self.head.last_at = self.head.last_at.max(at);
        } else if timestamp.is_present() {
            self.unknown_part = Some("timestamp/(unreadable)".to_owned());
        }

        self.offset = offset;
        self.blocks_in_record = 0;
        self.record_id = None;
        self.inside_call = None;
        self.records_in_turn += 1;
    }

    pub fn end_record(&mut self, verdict: Verdict) {
        let adds_to_turn = self.has_turn() && self.blocks_in_record > 0;
        if adds_to_turn && self.cwd != self.turn.prompt.cwd && !self.turn.visited.contains(&self.cwd) {
            self.turn.visited.insert(self.cwd.clone());
        }

        let verdict = match self.unknown_part.take() {
            Some(part) => Verdict::Unknown(part),
            None => verdict,
        };
        match verdict {
            Verdict::Used => self.account.used += 1,
            Verdict::Ignored => self.account.ignored += 1,
            Verdict::Unknown(kind) if kind.is_empty() => self.account.note_unknown("(no type)", 1),
            Verdict::Unknown(kind) => self.account.note_unknown(&kind, 1),
        }
    }

    /// Counts the current record as unknown, though its other blocks are still used.
    pub fn unknown_block(&mut self, kind: &str) {
        self.unknown_part = Some(format!("block/{kind}"));
    }

    pub fn set_cwd(&mut self, cwd: Option<String>) {
        let Some(cwd) = cwd.filter(|cwd| !is_blanked(cwd)) else { return };
        if self.head.cwd.is_empty() {
            self.head.cwd.clone_from(&cwd);
        }
        self.cwd = cwd;
    }

    /// It holds for the records after the current one, until it is set again.
    pub fn set_true_time(&mut self, at: Option<Millis>) {
        self.true_time = at;
    }

    pub fn set_model(&mut self, model: Option<String>) {
        if model.is_some() && self.inside_call.is_none() {
            self.turn.model = model;
        }
    }

    /// The current record's time, or else the latest before it.
    pub fn time(&self) -> Millis {
        self.at
    }

    /// The current record's time as part of an id, the same however it was spelled.
    pub fn time_key(&self) -> String {
        self.at.to_string()
    }

    pub fn prompt_count(&self) -> usize {
        self.prompts.count()
    }

    /// How many prompts the first release had found by now.
    pub fn released_count(&self) -> usize {
        self.released_count
    }

    /// The id of the current turn. It is empty before the first.
    pub fn turn_id(&self) -> &TurnId {
        &self.turn.prompt.id
    }

    /// Notes which record the latest prompt follows. An earlier prompt at the same place was rewound.
    pub fn prompt_follows(&mut self, parent: String) {
        if !self.is_repeat {
            self.prompts.latest_follows(parent);
        }
    }

    /// Marks the last `count` turns that still stand as undone.
    pub fn roll_back(&mut self, count: usize) {
        self.prompts.roll_back(count);
    }

    /// A later report for the same response replaces the earlier one.
    pub fn usage(&mut self, mut usage: Usage) {
        usage.at = self.at;
        if let Some(call) = self.inside_call.and_then(|position| self.turn.segments.get(position)) {
            usage.subagent.clone_from(&call.subagent);
        }

        let has_id = !usage.response_id.is_empty();
        let mut nearby = self.turn.usage.iter_mut().rev().take(NEARBY_RESPONSES);
        match nearby.find(|earlier| has_id && earlier.response_id == usage.response_id) {
            Some(earlier) => *earlier = usage,
            None => self.turn.usage.push(usage),
        }
    }

    /// Drops all that was gathered so far, which turned out to be a copy of another transcript.
    pub fn discard_work(&mut self) {
        self.turn = Turn::default();
        self.kept_bytes = 0;
        self.kept_output_bytes = 0;
        self.topic = None;
    }

    pub fn finish(mut self, length: u64) -> Parsed {
        if self.prompts.count() == 0 && self.head.title.is_none() {
            self.head.title = self.topic.take();
        }
        if self.head.subagent_id.is_none() && !self.keeps_bodies() {
            self.end_last_turn(length);
        }
        self.turn.span.end = length;
        Parsed {
            head: self.head,
            rest: self.turn,
            rewound: self.prompts.into_rewound(),
            outside_files: self.outside_files,
            account: self.account,
        }
    }
}

/// A copy of the start of `text`. Truncating it in place would keep all of its memory.
fn clipped(text: &str, max_bytes: usize) -> String {
    let end = text.floor_char_boundary(max_bytes);
    text[..end].to_owned()
}

/// The text of a `content` field, which is a string or a list of blocks.
pub fn content_text(content: Json<'_>) -> String {
    if content.is_text() {
        return content.text().into_owned();
    }
    let blocks = content.objects();
    let texts: Vec<_> = blocks.iter().map(|block| block.get("text").text()).filter(|text| !text.is_empty()).collect();
    texts.join("\n")
}
