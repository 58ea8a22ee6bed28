//! Where one turn ends and the next begins.

use recall_model::{
    Prompt, Segment, SegmentKind, Turn, TurnId,
    lineage::{Demoted, key_in_part},
    notice,
    text::head,
};

use super::{Builder, MAX_INDEXED_BYTES, Mode, clipped};
use crate::is_blanked;

/// Enough of a demoted prompt to know another sighting of it.
const DEMOTED_CHARS: usize = 4000;
/// Enough to hold any secret that starts within a title.
const TOPIC_BYTES: usize = 32 << 10;
/// The notices that say what some work is about.
const TOPICAL_NOTICES: [&str; 6] =
    [notice::TASK, notice::TEAMMATE, notice::EVENT, notice::MESSAGE, notice::SHELL, notice::TYPED];

impl Builder<'_> {
    /// Whether the current records are in a turn, with a prompt or without.
    pub(super) fn has_turn(&self) -> bool {
        !self.turn_id().as_str().is_empty()
    }

    /// Input that is read whole is one turn, so a second prompt in it can only repeat an earlier one.
    pub fn can_start_turn(&self) -> bool {
        !(self.keeps_bodies() && self.turn.has_prompt)
    }

    /// Starts a turn, unless this prompt has been seen before. `keys` identify the prompt's record in every copy of it.
    pub fn prompt(&mut self, keys: &[&str], text: String, prompt_id: Option<String>) -> Option<&mut Turn> {
        let id = self.unseen_prompt(keys)?;
        self.note_released(&id);
        self.start_turn(id, text, prompt_id);
        Some(&mut self.turn)
    }

    /// The same, for a prompt that the first release left inside the turn before it.
    pub fn promoted_prompt(&mut self, keys: &[&str], text: String, prompt_id: Option<String>) -> Option<&mut Turn> {
        let id = self.unseen_prompt(keys)?;
        self.start_turn(id, text, prompt_id);
        self.turn.lineage.former_id.clone_from(&self.released_id);
        self.is_promoted = true;
        Some(&mut self.turn)
    }

    /// For a message that nobody typed, and that the first release took for a prompt. It starts a part of the current
    /// turn, which answers to the id that `keys` give. [`Self::opening_notice`] then says what it was.
    pub fn demoted_prompt(&mut self, keys: &[&str], text: &str, prompt_id: Option<String>) {
        let id = TurnId::of_transcript(self.agent, keys);
        if !self.seen_prompts.insert(id.clone()) {
            return;
        }
        // A turn whose prompt was taken out is not shown, and this part may have been kept.
        if is_blanked(&self.turn.prompt.text) && !self.keeps_bodies() {
            self.end_turn(self.offset);
        }

        self.note_released(&id);
        let text = head(text, DEMOTED_CHARS).to_owned();
        let prompt = Prompt { id, text, at: self.at, prompt_id, cwd: self.cwd.clone() };
        self.turn.lineage.demoted.push(Demoted { prompt, offset: self.offset });
        self.part = Some(self.turn.lineage.demoted.len());
        self.records_in_turn = 0;
    }

    /// Shows a demoted prompt. It takes the key under which that prompt may have been edited.
    pub fn opening_notice(&mut self, name: &str, body: &str) {
        if let Some(part) = self.part {
            self.notice_with_key(name, body, key_in_part(part, "prompt"));
        }
    }

    fn unseen_prompt(&mut self, keys: &[&str]) -> Option<TurnId> {
        let id = TurnId::of_transcript(self.agent, keys);
        let is_new = self.seen_prompts.insert(id.clone());
        self.is_repeat = !is_new || !self.can_start_turn();
        if self.is_repeat { None } else { Some(id) }
    }

    fn note_released(&mut self, id: &TurnId) {
        // What came before the first prompt went with that prompt.
        if self.is_promoted {
            self.turn.lineage.former_id.get_or_insert_with(|| id.clone());
        }
        self.is_promoted = false;
        self.released_id = Some(id.clone());
        self.released_count += 1;
    }

    fn start_turn(&mut self, id: TurnId, text: String, prompt_id: Option<String>) {
        // A demoted prompt that led to no work has no turn of its own, so it opens this one.
        let has_only_demoted = !self.has_turn() && !self.turn.lineage.demoted.is_empty();
        if !self.keeps_bodies() && !has_only_demoted {
            self.end_turn(self.offset);
        }

        self.turn.is_clipped |= text.len() > MAX_INDEXED_BYTES;
        let text = self.clip_prompt(text);
        self.prompts.push(id.clone());
        self.open_turn(Prompt { id, text, at: self.at, prompt_id, cwd: self.cwd.clone() });
        self.turn.has_prompt = true;
        self.turn.lineage.offset = self.offset;
        self.turn.lineage.former_id = None;
        self.is_promoted = false;
        self.part = None;
        self.records_in_turn = 0;
    }

    fn open_turn(&mut self, prompt: Prompt) {
        let sort_at = self.last_sort_at.map_or(prompt.at, |last| prompt.at.max(last + 1));
        self.last_sort_at = Some(sort_at);
        self.turn.sort_at = sort_at;
        self.turn.ended_at = prompt.at;
        self.turn.prompt = prompt;
        self.turn.branch = self.branch.clone().filter(|branch| !is_blanked(branch));
        self.turn.model = self.model.clone().or(self.turn.model.take());
    }

    fn clip_prompt(&mut self, text: String) -> String {
        if self.keeps_bodies() || text.len() <= MAX_INDEXED_BYTES {
            return text;
        }
        self.account.clipped_turns += 1;
        clipped(&text, MAX_INDEXED_BYTES)
    }

    /// Work that no prompt started gets a turn of its own, known by its first record.
    pub(super) fn note_work(&mut self, segment: &Segment) {
        if self.turn.has_prompt {
            return;
        }
        if self.topic.is_none() && is_topical(segment) {
            self.topic = Some(clipped(&segment.body, TOPIC_BYTES));
        }
        if self.has_turn() || !is_work(segment) {
            return;
        }

        let record = self.record_id.as_ref().unwrap_or(&self.head.session_id);
        let id = TurnId::of_transcript(self.agent, &["unprompted", record, &self.time_key()]);
        self.open_turn(Prompt { id, at: self.at, cwd: self.cwd.clone(), ..Prompt::default() });
    }

    pub(super) fn end_last_turn(&mut self, end: u64) {
        // The id of a demoted prompt must lead somewhere, though nothing followed it.
        let mut demoted = self.turn.lineage.demoted.iter().map(|demoted| &demoted.prompt);
        if !self.has_turn()
            && let Some(first) = demoted.find(|prompt| !is_blanked(&prompt.text))
        {
            self.open_turn(Prompt { text: String::new(), prompt_id: None, ..first.clone() });
        }
        if self.has_turn() {
            self.end_turn(end);
        }
    }

    /// Hands the current turn to the sink, if there is one. The next starts at the offset `end`.
    pub(super) fn end_turn(&mut self, end: u64) {
        let has_turn = self.has_turn();
        let mut turn = std::mem::take(&mut self.turn);
        turn.span.end = end;
        self.turn.span = end..end;
        self.turn.lineage.offset = end;
        self.kept_bytes = 0;
        self.kept_output_bytes = 0;
        self.is_promoted = true;

        if has_turn && let Mode::Outline(sink) = &mut self.mode {
            sink(&self.head, turn);
        }
    }
}

/// The client's own commands and remarks are not.
fn is_work(segment: &Segment) -> bool {
    match segment.kind {
        SegmentKind::Notice => is_topical(segment) || segment.name == notice::COMPACTION,
        SegmentKind::Interrupt => false,
        _ => true,
    }
}

fn is_topical(segment: &Segment) -> bool {
    segment.kind == SegmentKind::Text || TOPICAL_NOTICES.iter().any(|name| segment.is_notice(name))
}
