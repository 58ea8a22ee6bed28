//! Gathers what the agents' readers find into turns. It holds one turn at a time.

use std::collections::{HashMap, HashSet};

use recall_model::{Account, Action, Agent, Millis, Prompt, Segment, SegmentKind, Turn, TurnId, Usage, notice};

use crate::{
    Head, Parsed, commits, is_blanked,
    json::{Json, Object},
    parse::Verdict,
    tools,
};

/// How much of one turn's prompt, and of its prose and tool input, an outline keeps.
pub const MAX_INDEXED_BYTES: usize = 8 << 20;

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
    pub outside_files: Vec<String>,
    agent: Agent,
    mode: Mode<'a>,
    account: Account,
    turn: Turn,
    has_prompt: bool,
    kept_bytes: usize,
    at: Millis,
    offset: u64,
    records_in_turn: usize,
    blocks_in_record: usize,
    unknown_part: Option<String>,
    prompts: Vec<TurnId>,
    seen: HashSet<TurnId>,
    is_repeat: bool,
    prompt_by_parent: HashMap<String, usize>,
    rewound: Vec<TurnId>,
    abandoned_branches: Vec<(usize, usize)>,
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
            has_prompt: false,
            kept_bytes: 0,
            at: 0,
            offset: 0,
            records_in_turn: 0,
            blocks_in_record: 0,
            unknown_part: None,
            prompts: Vec::new(),
            seen: HashSet::new(),
            is_repeat: false,
            prompt_by_parent: HashMap::new(),
            rewound: Vec::new(),
            abandoned_branches: Vec::new(),
        }
    }

    pub fn keeps_bodies(&self) -> bool {
        matches!(self.mode, Mode::Whole)
    }

    pub fn begin_record(&mut self, record: &Object<'_>, offset: u64) {
        if let Some(at) = record.get("timestamp").time() {
            self.at = at;
            self.head.first_at.get_or_insert(at);
            self.head.last_at = self.head.last_at.max(at);
        } else if record.get("timestamp").is_present() {
            self.unknown_part = Some("timestamp/(unreadable)".to_owned());
        }
        (self.offset, self.blocks_in_record, self.record_id, self.inside_call) = (offset, 0, None, None);
        self.records_in_turn += 1;
    }

    pub fn end_record(&mut self, verdict: Verdict) {
        if self.has_prompt
            && self.blocks_in_record > 0
            && self.cwd != self.turn.prompt.cwd
            && !self.turn.visited.contains(&self.cwd)
        {
            self.turn.visited.insert(self.cwd.clone());
        }
        match self.unknown_part.take().map_or(verdict, Verdict::Unknown) {
            Verdict::Used => self.account.used += 1,
            Verdict::Ignored => self.account.ignored += 1,
            Verdict::Unknown(kind) => self.account.note_unknown(if kind.is_empty() { "(no type)" } else { &kind }, 1),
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
            self.turn.model.clone_from(&model);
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
        self.prompts.len()
    }

    /// Starts a turn, unless this prompt has been seen before. `keys` identify the prompt's record in every copy of it.
    pub fn prompt(&mut self, keys: &[&str], mut text: String, prompt_id: Option<String>) -> Option<&mut Turn> {
        let id = TurnId::of_transcript(self.agent, keys);
        self.is_repeat = !self.seen.insert(id.clone()) || (self.keeps_bodies() && self.has_prompt);
        if self.is_repeat {
            return None;
        }
        let sort_at = if self.has_prompt { self.at.max(self.turn.sort_at + 1) } else { self.at };
        // Work that came before the first prompt has no turn of its own, so it opens the first.
        let is_work = |segment: &Segment| {
            segment.kind != SegmentKind::Notice || [notice::COMPACTION, notice::SHELL].contains(&segment.name.as_str())
        };
        if !self.keeps_bodies() && (self.has_prompt || !self.turn.segments.iter().any(is_work)) {
            self.end_turn(self.offset);
        }
        if !self.keeps_bodies() && text.len() > MAX_INDEXED_BYTES {
            text = text[..text.floor_char_boundary(MAX_INDEXED_BYTES)].to_owned();
            self.account.clipped_turns += 1;
        }
        self.prompts.push(id.clone());
        (self.has_prompt, self.records_in_turn) = (true, 0);
        self.turn.prompt = Prompt { id, text, at: self.at, prompt_id, cwd: self.cwd.clone() };
        (self.turn.sort_at, self.turn.ended_at) = (sort_at, self.at);
        (self.turn.branch, self.turn.model) =
            (self.branch.clone().filter(|branch| !is_blanked(branch)), self.model.clone());
        Some(&mut self.turn)
    }

    /// Notes which record the latest prompt follows. An earlier prompt at the same place was rewound.
    pub fn prompt_follows(&mut self, parent: String) {
        let latest = self.prompts.len().saturating_sub(1);
        if !self.is_repeat
            && let Some(earlier) = self.prompt_by_parent.insert(parent, latest)
        {
            self.rewind(earlier, latest);
        }
    }

    /// Marks the last `count` turns that still stand as undone.
    pub fn roll_back(&mut self, count: usize) {
        let undone: HashSet<&TurnId> = self.rewound.iter().collect();
        let standing = self.prompts.iter().rev().filter(|id| !undone.contains(id)).take(count);
        let standing: Vec<TurnId> = standing.cloned().collect();
        self.rewound.extend(standing);
    }

    fn rewind(&mut self, from: usize, to: usize) {
        self.abandoned_branches.retain(|(start, _)| *start < from);
        self.abandoned_branches.push((from, to));
    }

    pub fn text(&mut self, kind: SegmentKind, name: &str, body: &str) {
        if !body.trim().is_empty() {
            self.push(Segment::new(kind, name, body));
        }
    }

    pub fn notice(&mut self, name: &str, body: &str) {
        self.head.is_continuation |= name == notice::COMPACTION && !self.has_prompt && self.head.subagent_id.is_none();
        self.text(SegmentKind::Notice, name, body.trim());
    }

    pub fn interrupt(&mut self) {
        self.push(Segment::new(SegmentKind::Interrupt, "", ""));
    }

    pub fn image(&mut self, media_type: &str, base64: Json<'_>) {
        let body = if self.keeps_bodies() { base64.text() } else { "".into() };
        self.push(Segment::new(SegmentKind::Image, media_type, body));
    }

    /// A call as a segment, which has yet to be pushed.
    pub fn new_call(&self, name: &str, call_id: &str, input: &str) -> Segment {
        tools::call(self.agent, name, call_id, input)
    }

    pub fn push_call(&mut self, name: &str, call_id: &str, input: &str) {
        self.push(self.new_call(name, call_id, input));
    }

    /// Notes how a call ended, if it was a shell command. Only then is `status` asked.
    pub fn exit_status(&mut self, call_id: &str, status: impl FnOnce() -> Option<i64>) {
        if let Some(segment) = self.call(call_id)
            && let Action::Shell { exit_status, .. } = &mut segment.call.action
        {
            *exit_status = status().or(*exit_status);
        }
    }

    /// Whether a call's result is worth decoding.
    pub fn needs_result(&mut self, call_id: &str) -> bool {
        self.keeps_bodies() || self.call(call_id).is_some_and(|call| commits::may_commit(call))
    }

    /// Adds a result, and marks its call if it failed.
    pub fn result(&mut self, call_id: &str, body: String, is_error: bool, spill: Option<String>) {
        if self.call(call_id).is_some_and(|call| commits::may_commit(call)) {
            let new: Vec<_> = commits::announced(&body).filter(|commit| !self.turn.commits.contains(commit)).collect();
            self.turn.commits.extend(new);
        }
        let name = self.call(call_id).map(|call| {
            call.is_error |= is_error;
            call.name.clone()
        });
        let result = Segment::new(SegmentKind::ToolResult, name.unwrap_or_default(), body);
        self.push(Segment { call_id: call_id.to_owned(), is_error, spill, ..result });
    }

    pub fn push(&mut self, mut segment: Segment) {
        segment.key = match &self.record_id {
            Some(id) => format!("{id}:{}", self.blocks_in_record),
            None => format!("{}:{}", self.records_in_turn, self.blocks_in_record),
        };
        self.blocks_in_record += 1;
        if is_blanked(&segment.body) || is_blanked(&segment.name) {
            return;
        }
        if !matches!(segment.kind, SegmentKind::Notice) {
            self.turn.ended_at = self.turn.ended_at.max(self.at);
        }
        if self.keeps_bodies() || self.fits_outline(&mut segment) {
            self.segments().push(segment);
        }
    }

    fn fits_outline(&mut self, segment: &mut Segment) -> bool {
        if !matches!(segment.kind, SegmentKind::Text | SegmentKind::ToolUse) {
            segment.body = String::new();
        }
        let Some(room) = MAX_INDEXED_BYTES.checked_sub(self.kept_bytes) else { return false };
        // Even an empty segment takes memory.
        self.kept_bytes += segment.body.len() + 32;
        if self.kept_bytes > MAX_INDEXED_BYTES {
            segment.body = segment.body[..segment.body.floor_char_boundary(room)].to_owned();
            self.account.clipped_turns += 1;
        }
        true
    }

    /// The segments that the current record adds to.
    pub fn segments(&mut self) -> &mut Vec<Segment> {
        match self.inside_call.filter(|call| *call < self.turn.segments.len()) {
            Some(call) => &mut self.turn.segments[call].segments,
            None => &mut self.turn.segments,
        }
    }

    pub fn call_position(&mut self, call_id: &str) -> Option<usize> {
        self.segments().iter().rposition(|segment| segment.kind == SegmentKind::ToolUse && segment.call_id == call_id)
    }

    pub fn call(&mut self, call_id: &str) -> Option<&mut Segment> {
        let position = self.call_position(call_id)?;
        self.segments().get_mut(position)
    }

    /// A later report for the same response replaces the earlier one.
    pub fn usage(&mut self, usage: Usage) {
        const NEARBY: usize = 64;
        let same = |earlier: &&mut Usage| !usage.response_id.is_empty() && earlier.response_id == usage.response_id;
        match self.turn.usage.iter_mut().rev().take(NEARBY).find(same) {
            Some(earlier) => *earlier = usage,
            None => self.turn.usage.push(usage),
        }
    }

    fn end_turn(&mut self, end: u64) {
        let mut turn = std::mem::replace(&mut self.turn, Turn { span: end..end, ..Turn::default() });
        turn.span.end = end;
        self.kept_bytes = 0;
        if let Mode::Outline(sink) = &mut self.mode
            && self.has_prompt
        {
            sink(&self.head, turn);
        }
    }

    pub fn finish(mut self, length: u64) -> Parsed {
        if self.has_prompt && !self.keeps_bodies() {
            self.end_turn(length);
        }
        self.turn.span.end = length;
        let branched_off = self.abandoned_branches.iter().flat_map(|(from, to)| &self.prompts[*from..*to]);
        self.rewound.extend(branched_off.cloned());
        Parsed {
            head: self.head,
            rest: self.turn,
            rewound: self.rewound,
            outside_files: self.outside_files,
            account: self.account,
        }
    }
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
