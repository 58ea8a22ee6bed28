//! Gathers what the agents' readers find into turns. It holds one turn at a time.

mod prompts;
mod segments;

use std::collections::HashSet;

use recall_model::{Account, Agent, Millis, Prompt, Segment, SegmentKind, Turn, TurnId, Usage, notice};

use self::prompts::Prompts;
use crate::{
    Head, Parsed, is_blanked,
    json::{Json, Object},
    parse::Verdict,
};

/// How much of one turn's prompt, and of its prose and tool input, an outline keeps.
pub const MAX_INDEXED_BYTES: usize = 8 << 20;

/// How many of a turn's latest responses are searched for one whose usage is reported again.
const NEARBY_RESPONSES: usize = 64;

pub enum Mode<'a> {
    /// Split into turns, and drop the bodies that are never indexed.
    Outline(&'a mut dyn FnMut(&Head, Turn)),
    /// The input is one turn: keep all of it.
    Whole,
}

pub struct Builder<'a> {
    pub head: Head,
    pub cwd: String,
    pub branch: Option<String>,
    pub model: Option<String>,
    /// The current record's own id, where it has one.
    pub record_id: Option<String>,
    /// While set, segments go inside the call at this position.
    pub inside_call: Option<usize>,
    /// Files outside the agent's folder that results spilled into.
    pub outside_files: Vec<String>,

    agent: Agent,
    mode: Mode<'a>,
    account: Account,

    turn: Turn,
    /// How much of the current turn counts against [`MAX_INDEXED_BYTES`].
    kept_bytes: usize,
    records_in_turn: usize,

    /// The current record's time, or else the latest before it.
    at: Millis,
    /// Where the current record starts.
    offset: u64,
    blocks_in_record: usize,
    /// A part of the current record that was not understood.
    unknown_part: Option<String>,

    prompts: Prompts,
    seen_prompts: HashSet<TurnId>,
    /// The latest prompt started no turn.
    is_repeat: bool,
}

impl<'a> Builder<'a> {
    pub fn new(agent: Agent, mode: Mode<'a>) -> Self {
        Self {
            head: Head::default(),
            cwd: String::new(),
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
            records_in_turn: 0,
            at: 0,
            offset: 0,
            blocks_in_record: 0,
            unknown_part: None,
            prompts: Prompts::default(),
            seen_prompts: HashSet::new(),
            is_repeat: false,
        }
    }

    pub fn keeps_bodies(&self) -> bool {
        matches!(self.mode, Mode::Whole)
    }

    pub fn begin_record(&mut self, record: &Object<'_>, offset: u64) {
        let timestamp = record.get("timestamp");
        if let Some(at) = timestamp.time() {
            self.at = at;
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
        let adds_to_turn = self.has_prompt() && self.blocks_in_record > 0;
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

    fn has_prompt(&self) -> bool {
        self.prompts.count() > 0
    }

    /// Starts a turn, unless this prompt has been seen before. `keys` identify the prompt's record in every copy of it.
    pub fn prompt(&mut self, keys: &[&str], text: String, prompt_id: Option<String>) -> Option<&mut Turn> {
        let id = TurnId::of_transcript(self.agent, keys);
        let is_new = self.seen_prompts.insert(id.clone());
        // Input that is read whole is one turn, so a second prompt in it can only repeat an earlier one.
        let has_its_one_turn = self.keeps_bodies() && self.has_prompt();
        self.is_repeat = !is_new || has_its_one_turn;
        if self.is_repeat {
            return None;
        }

        let sort_at = if self.has_prompt() { self.at.max(self.turn.sort_at + 1) } else { self.at };
        // Work that came before the first prompt has no turn of its own, so it opens the first.
        let has_early_work = !self.has_prompt() && self.turn.segments.iter().any(is_work);
        if !self.keeps_bodies() && !has_early_work {
            self.end_turn(self.offset);
        }

        let text = self.clip_prompt(text);
        self.prompts.push(id.clone());
        self.records_in_turn = 0;
        self.turn.prompt = Prompt { id, text, at: self.at, prompt_id, cwd: self.cwd.clone() };
        self.turn.sort_at = sort_at;
        self.turn.ended_at = self.at;
        self.turn.branch = self.branch.clone().filter(|branch| !is_blanked(branch));
        self.turn.model = self.model.clone();
        Some(&mut self.turn)
    }

    fn clip_prompt(&mut self, text: String) -> String {
        if self.keeps_bodies() || text.len() <= MAX_INDEXED_BYTES {
            return text;
        }
        self.account.clipped_turns += 1;
        clipped(&text, MAX_INDEXED_BYTES)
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
    pub fn usage(&mut self, usage: Usage) {
        let has_id = !usage.response_id.is_empty();
        let mut nearby = self.turn.usage.iter_mut().rev().take(NEARBY_RESPONSES);
        match nearby.find(|earlier| has_id && earlier.response_id == usage.response_id) {
            Some(earlier) => *earlier = usage,
            None => self.turn.usage.push(usage),
        }
    }

    /// Hands the current turn to the sink, if it has a prompt. The next one starts at the offset `end`.
    fn end_turn(&mut self, end: u64) {
        let next = Turn { span: end..end, ..Turn::default() };
        let mut turn = std::mem::replace(&mut self.turn, next);
        turn.span.end = end;
        self.kept_bytes = 0;

        if self.has_prompt()
            && let Mode::Outline(sink) = &mut self.mode
        {
            sink(&self.head, turn);
        }
    }

    pub fn finish(mut self, length: u64) -> Parsed {
        if self.has_prompt() && !self.keeps_bodies() {
            self.end_turn(length);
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

/// Of the notices, only a summary and a shell command count as work.
fn is_work(segment: &Segment) -> bool {
    segment.kind != SegmentKind::Notice || segment.name == notice::COMPACTION || segment.name == notice::SHELL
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
