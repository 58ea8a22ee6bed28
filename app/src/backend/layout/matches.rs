//! Finds where the search matches in a turn.

use std::{borrow::Cow, collections::HashSet};

use recall_agents::input_text;
use recall_model::{Segment, SegmentKind, SegmentPath, notice, text::head};

use super::{Layout, Target, path_under};
use crate::address::Address;

/// Marked words that start with this many equal characters count as forms of one word.
const STEM_CHARS: usize = 4;

/// A part that the search matches.
struct Candidate {
    score: Score,
    target: Target,
}

/// Compared field by field, in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    is_passage: bool,
    different_words: usize,
    is_in_sight: bool,
}

impl Layout<'_> {
    pub(super) fn best_match(&self) -> Option<Target> {
        self.best_candidate(None).map(|best| best.target)
    }

    /// The best in the part at `address`, unless that has only loose words and another has them side by side.
    pub(super) fn best_match_near(&self, address: &Address) -> Option<Target> {
        let inside = self.best_candidate(Some(address));
        if inside.as_ref().is_some_and(|inside| inside.score.is_passage) {
            return inside.map(|best| best.target);
        }
        let elsewhere = self.best_candidate(None).filter(|best| inside.is_none() || best.score.is_passage);
        elsewhere.or(inside).map(|best| best.target)
    }

    /// Where the whole passage is, or else the most different words. On a tie, what is already in sight wins, and then what comes first.
    /// It looks only in the part at `within` and what is inside that, if one is given.
    fn best_candidate(&self, within: Option<&Address>) -> Option<Candidate> {
        if !self.has_search {
            return None;
        }
        let mut candidates = Vec::new();
        match within {
            None => {
                candidates.extend(self.candidate(&self.content.prompt, Address::Prompt, true));
                self.gather_candidates(&self.content.segments, None, &mut candidates);
            }
            Some(Address::Segment(path)) => {
                let segment = path.locate(&self.content.segments)?.segment;
                self.gather_from(segment, path.clone(), &mut candidates);
            }
            Some(Address::Prompt) => candidates.extend(self.candidate(&self.content.prompt, Address::Prompt, true)),
            Some(Address::Response) => {}
        }

        // Of equals, `max_by_key` takes the last.
        candidates.into_iter().rev().max_by_key(|candidate| candidate.score)
    }

    /// The offset of the segment's first match.
    pub(super) fn first_match(&self, segment: &Segment) -> Option<usize> {
        let text = self.searched_text(segment)?;
        let marks = (self.renderer.marks)(&text);
        marks.first().map(|mark| mark.start)
    }

    fn gather_candidates(&self, segments: &[Segment], parent: Option<&SegmentPath>, candidates: &mut Vec<Candidate>) {
        for (position, segment) in segments.iter().enumerate() {
            self.gather_from(segment, path_under(parent, position), candidates);
        }
    }

    fn gather_from(&self, segment: &Segment, path: SegmentPath, candidates: &mut Vec<Candidate>) {
        if let Some(text) = self.searched_text(segment) {
            let is_prose = segment.kind == SegmentKind::Text || segment.is_notice(notice::TYPED);
            candidates.extend(self.candidate(&text, Address::Segment(path.clone()), is_prose && !path.is_nested()));
        }
        self.gather_candidates(&segment.segments, Some(&path), candidates);
    }

    fn candidate(&self, text: &str, address: Address, is_in_sight: bool) -> Option<Candidate> {
        let marks = (self.renderer.marks)(text);
        let passage = marks.iter().find(|mark| text[mark.start..mark.end].contains(' '));
        let offset = passage.or(marks.first())?.start;
        let is_passage = passage.is_some();
        let stems: HashSet<String> =
            marks.into_iter().map(|mark| head(&text[mark], STEM_CHARS).to_lowercase()).collect();
        let score = Score { is_passage, different_words: stems.len(), is_in_sight };
        Some(Candidate { score, target: Target { address, offset, is_asked_for: false } })
    }

    /// `None` if there is no search, or the segment has no text.
    fn searched_text<'s>(&self, segment: &'s Segment) -> Option<Cow<'s, str>> {
        match segment.kind {
            _ if !self.has_search => None,
            SegmentKind::ToolUse => Some(input_text(&segment.body).into()),
            SegmentKind::Image | SegmentKind::Interrupt => None,
            _ => Some(segment.body.as_str().into()),
        }
    }
}
