//! What tools gave back.

use std::{borrow::Cow, collections::HashSet};

use recall_model::{Action, Segment, SegmentKind};

/// Tells which of a turn's segments count as output: results, thinking and notices.
pub struct Outputs<'a> {
    /// What Recall told an agent is history already, and is not searched twice.
    calls_to_recall: HashSet<&'a str>,
    /// Those of them that have a result.
    answered: HashSet<&'a str>,
}

impl<'a> Outputs<'a> {
    pub fn among(segments: &'a [Segment]) -> Self {
        let calls = Segment::walk(segments).filter(|call| call.asks_recall() && !call.call_id.is_empty());
        let calls_to_recall: HashSet<&str> = calls.map(|call| call.call_id.as_str()).collect();
        let results = Segment::walk(segments).filter(|segment| segment.kind == SegmentKind::ToolResult);
        let answered =
            results.map(|result| result.call_id.as_str()).filter(|id| calls_to_recall.contains(id)).collect();
        Self { calls_to_recall, answered }
    }

    /// Whether a call's input is kept from searches. A question to Recall is until it has been answered, or it would
    /// find itself. A command line that runs Recall always is, since it may hold a pasted error or a text to forget.
    pub fn hide_input(&self, call: &Segment) -> bool {
        let is_question = matches!(call.call.action, Action::Other | Action::Prose { .. });
        call.asks_recall() && !(is_question && self.answered.contains(call.call_id.as_str()))
    }

    pub fn include(&self, segment: &Segment) -> bool {
        let has_text = !matches!(segment.kind, SegmentKind::Image | SegmentKind::Interrupt);
        has_text && !segment.is_conversation() && !self.calls_to_recall.contains(segment.call_id.as_str())
    }
}

/// As a terminal shows it. The code of a colour would run into the word that follows.
pub fn without_colours(output: &str) -> Cow<'_, str> {
    if memchr::memchr(0x1b, output.as_bytes()).is_none() {
        return output.into();
    }
    anstream::adapter::strip_str(output).to_string().into()
}
