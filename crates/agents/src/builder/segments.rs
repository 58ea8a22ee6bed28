//! Adds segments to the current turn: prose, notices, images, calls and their results.

use std::fmt::Display;

use recall_model::{Action, FileNote, Segment, SegmentKind, lineage::key_in_part, notice, text::one_line};

use super::{Builder, MAX_INDEXED_BYTES, MAX_OUTPUT_BYTES, clipped};
use crate::{commits, deeds::questions, is_blanked, json::Json, tools};

/// What a segment counts for besides its body, since even an empty one takes memory.
const SEGMENT_OVERHEAD_BYTES: usize = 32;

impl Builder<'_> {
    pub fn text(&mut self, kind: SegmentKind, name: &str, body: &str) {
        if !body.trim().is_empty() {
            self.push(Segment::new(kind, name, body));
        }
    }

    pub fn notice(&mut self, name: &str, body: &str) {
        let opens_session = self.released_count == 0 && self.head.subagent_id.is_none();
        if name == notice::COMPACTION && opens_session {
            self.head.is_continuation = true;
        }
        self.text(SegmentKind::Notice, name, body.trim());
    }

    /// For a notice that must not move the keys of the record's other segments.
    pub fn notice_with_key(&mut self, name: &str, body: &str, key: String) {
        if !body.trim().is_empty() {
            self.add(Segment { key, ..Segment::new(SegmentKind::Notice, name, body.trim()) });
        }
    }

    /// What a person typed in answer to the call whose result was just added. The result repeats it, so they share
    /// a key, and an edit covers both.
    pub fn answer(&mut self, words: &str) {
        let key = self.key(self.blocks_in_record.saturating_sub(1));
        self.notice_with_key(notice::TYPED, words, key);
    }

    /// The same, for a call that put questions. `answer_to` gives the answer that is filed under a question's key.
    pub fn answers(&mut self, call_id: &str, answer_to: impl Fn(&str) -> String) {
        let Some(call) = self.call(call_id).filter(|call| call.call.action == Action::Question) else { return };
        let mut answers: Vec<String> = questions(&call.body).iter().map(|question| answer_to(&question.key)).collect();
        if answers.iter().all(String::is_empty) {
            return;
        }
        // Each gets one line, so that it can be told which question it belongs to.
        if answers.len() > 1 {
            for answer in &mut answers {
                *answer = if answer.is_empty() { "–".to_owned() } else { one_line(answer, usize::MAX) };
            }
        }
        self.answer(&answers.join("\n"));
    }

    pub fn pull_request(&mut self, address: &str) {
        if !is_blanked(address) && !self.turn.pull_requests.iter().any(|known| known == address) {
            self.turn.pull_requests.push(address.to_owned());
        }
    }

    pub fn file_note(&mut self, note: FileNote) {
        if self.keeps_bodies() && !self.turn.file_notes.contains(&note) {
            self.turn.file_notes.push(note);
        }
    }

    /// Marks the call whose result was just added as one that the person turned down.
    pub fn refusal(&mut self, call_id: &str) {
        for segment in self.segments().iter_mut().rev().filter(|segment| segment.call_id == call_id) {
            segment.is_refused = true;
            if segment.kind == SegmentKind::ToolUse {
                break;
            }
        }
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
        let folder = self.folder_before_calls.as_ref().unwrap_or(&self.cwd);
        tools::call(self.agent, name, call_id, input, folder)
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

    /// Adds a result, and marks its call if it failed.
    pub fn result(&mut self, call_id: &str, body: String, is_error: bool, spill: Option<String>) {
        self.note_published(call_id, &body);

        let mut name = String::new();
        if let Some(call) = self.call(call_id) {
            call.is_error |= is_error;
            name.clone_from(&call.name);
        }
        let result = Segment::new(SegmentKind::ToolResult, name, body);
        self.push(Segment { call_id: call_id.to_owned(), is_error, spill, ..result });
    }

    /// Notes the commits and pull requests that a result tells of.
    fn note_published(&mut self, call_id: &str, result: &str) {
        let agent = crate::of(self.agent);
        // A slow command's output comes in the result of a later call, which only asks after it.
        let polled = self.call(call_id).and_then(|call| agent.polled_process(call));
        let started_by = polled.and_then(|process| self.running.get(&process));
        let call_id = started_by.map_or(call_id, String::as_str).to_owned();
        let Some(call) = self.call(&call_id) else { return };
        let may_commit = commits::may_commit(call);
        let opens_pull_request = commits::opens_pull_request(call);

        if may_commit {
            let new: Vec<_> = commits::announced(result).filter(|commit| !self.turn.commits.contains(commit)).collect();
            self.turn.commits.extend(new);
        }
        if opens_pull_request {
            commits::pull_requests(result).for_each(|address| self.pull_request(address));
        }
        if let Some(process) = agent.shell_output(result).process {
            self.running.insert(process.to_owned(), call_id);
        }
    }

    pub fn push(&mut self, mut segment: Segment) {
        // A blanked segment is counted too, so that those after it keep their keys.
        segment.key = self.key(self.blocks_in_record);
        self.blocks_in_record += 1;
        self.add(segment);
    }

    /// The key of the current record's block with this number.
    pub fn key(&self, block: impl Display) -> String {
        let key = match &self.record_id {
            Some(id) => format!("{id}:{block}"),
            // Such a turn takes over the edits of its former one, where the same count names another record.
            None if self.is_promoted => format!("+{}:{block}", self.records_in_turn),
            None => format!("{}:{block}", self.records_in_turn),
        };
        match self.part {
            Some(part) => key_in_part(part, &key),
            None => key,
        }
    }

    fn add(&mut self, segment: Segment) {
        if is_blanked(&segment.body) || is_blanked(&segment.name) {
            return;
        }

        self.note_work(&segment);
        if segment.kind != SegmentKind::Notice {
            self.turn.ended_at = self.turn.ended_at.max(self.at);
        }
        if self.keeps_bodies() {
            self.segments().push(segment);
        } else {
            self.push_to_outline(segment);
        }
    }

    /// The segment that fills the outline is clipped, and later ones are dropped. Output has room of its own.
    fn push_to_outline(&mut self, mut segment: Segment) {
        let Some(room) = MAX_INDEXED_BYTES.checked_sub(self.kept_bytes) else { return };
        self.kept_bytes += SEGMENT_OVERHEAD_BYTES;
        let room = if segment.is_conversation() {
            self.kept_bytes += segment.body.len();
            room
        } else {
            let room = MAX_OUTPUT_BYTES.saturating_sub(self.kept_output_bytes);
            self.kept_output_bytes += segment.body.len();
            room
        };

        if segment.body.len() > room || self.kept_bytes > MAX_INDEXED_BYTES {
            segment.body = clipped(&segment.body, room);
            self.account.clipped_turns += u64::from(!self.turn.is_clipped);
            self.turn.is_clipped = true;
        }
        self.segments().push(segment);
    }

    /// The segments that the current record adds to.
    pub fn segments(&mut self) -> &mut Vec<Segment> {
        match self.inside_call {
            Some(call) if call < self.turn.segments.len() => &mut self.turn.segments[call].segments,
            _ => &mut self.turn.segments,
        }
    }

    pub fn call_position(&mut self, call_id: &str) -> Option<usize> {
        self.segments().iter().rposition(|segment| segment.kind == SegmentKind::ToolUse && segment.call_id == call_id)
    }

    pub fn call(&mut self, call_id: &str) -> Option<&mut Segment> {
        let position = self.call_position(call_id)?;
        self.segments().get_mut(position)
    }
}
