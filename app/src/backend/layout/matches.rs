//! Finds where the search matches in a turn.

use std::collections::HashSet;

use recall_agents::input_text;
use recall_model::{Segment, SegmentKind, SegmentPath, notice, text::head};

use super::{Layout, Target, path_under};
use crate::address::Address;

/// Marked words that start with this many equal characters count as forms of one word.
const STEM_CHARS: usize = 4;

/// The parts of a turn that the search looked at.
#[derive(Clone, Copy, PartialEq)]
pub enum SearchReach {
    /// There is no search.
    Nothing,
    /// The prompt, the prose and the tool calls.
    Conversation,
    /// Tool output, thinking and notices too.
    Everything,
}

/// A part that the search matches.
struct Candidate {
    score: Score,
    target: Target,
}

/// Compared field by field, in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    different_words: usize,
    is_in_sight: bool,
}

impl Layout<'_> {
    /// Where the most different words match. On a tie, what is already in sight wins, and then what comes first.
    pub(super) fn best_match(&self) -> Option<Target> {
        if self.reach == SearchReach::Nothing {
            return None;
        }
        let mut candidates = Vec::new();
        candidates.extend(self.candidate(&self.content.prompt, Address::Prompt, true));
        self.gather_candidates(&self.content.segments, None, &mut candidates);

        // Of equals, `max_by_key` takes the last.
        let best = candidates.into_iter().rev().max_by_key(|candidate| candidate.score)?;
        Some(best.target)
    }

    /// The offset of the segment's first match.
    pub(super) fn first_match(&self, segment: &Segment) -> Option<usize> {
        let text = self.searched_text(segment)?;
        let marks = (self.renderer.marks)(&text);
        marks.first().map(|mark| mark.start)
    }

    pub(super) fn first_match_at(&self, address: &Address) -> Option<usize> {
        let Address::Segment(path) = address else { return None };
        self.first_match(path.locate(&self.content.segments)?.segment)
    }

    fn gather_candidates(&self, segments: &[Segment], parent: Option<&SegmentPath>, candidates: &mut Vec<Candidate>) {
        for (position, segment) in segments.iter().enumerate() {
            let path = path_under(parent, position);
            if let Some(text) = self.searched_text(segment) {
                let is_in_sight =
                    parent.is_none() && (segment.kind == SegmentKind::Text || segment.is_notice(notice::TYPED));
                candidates.extend(self.candidate(&text, Address::Segment(path.clone()), is_in_sight));
            }
            self.gather_candidates(&segment.segments, Some(&path), candidates);
        }
    }

    fn candidate(&self, text: &str, address: Address, is_in_sight: bool) -> Option<Candidate> {
        let marks = (self.renderer.marks)(text);
        let offset = marks.first()?.start;
        let stems: HashSet<String> =
            marks.into_iter().map(|mark| head(&text[mark], STEM_CHARS).to_lowercase()).collect();
        let score = Score { different_words: stems.len(), is_in_sight };
        Some(Candidate { score, target: Target { address, offset } })
    }

    /// The segment's text, if the search looked at it.
    fn searched_text(&self, segment: &Segment) -> Option<String> {
        if self.reach == SearchReach::Nothing {
            return None;
        }
        let reaches_output = self.reach == SearchReach::Everything;
        match segment.kind {
            SegmentKind::ToolUse => Some(input_text(&segment.body)),
            _ if segment.is_conversation() => Some(segment.body.clone()),
            SegmentKind::ToolResult | SegmentKind::Thinking | SegmentKind::Notice if reaches_output => {
                Some(segment.body.clone())
            }
            _ => None,
        }
    }
}
