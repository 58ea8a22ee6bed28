//! The texts of a turn that a search looks in, each with its place.

use std::borrow::Cow;

use recall_agents::{Outputs, input_text, without_colours};
use recall_model::{Part, Segment, SegmentKind, SegmentPath, notice};

use crate::Content;

pub struct Text<'a> {
    pub part: Part,
    /// `None` for the prompt.
    pub place: Option<SegmentPath>,
    pub body: Cow<'a, str>,
    pub has_failed: bool,
    /// Only the index of output knows its words.
    pub is_output: bool,
}

/// In reading order. Calls to Recall itself and their results are left out.
pub fn texts(content: &Content) -> impl Iterator<Item = Text<'_>> {
    let prompt = Text {
        part: Part::Prompt,
        place: None,
        body: content.prompt.as_str().into(),
        has_failed: false,
        is_output: false,
    };
    let outputs = Outputs::among(&content.segments);
    let is_searched = move |segment: &Segment| {
        outputs.include(segment) || (segment.is_conversation() && !outputs.hide_input(segment))
    };

    let segments = SegmentPath::walk(&content.segments).into_iter().filter(move |(_, segment)| is_searched(segment));
    let of_segments = segments.map(|(place, segment)| {
        let is_subagents = place.is_nested() && content.segments[place.positions()[0]].subagent.is_some();
        Text {
            part: part_of(segment, is_subagents),
            place: Some(place),
            body: body_of(segment),
            has_failed: segment.has_failed(),
            is_output: !segment.is_conversation(),
        }
    });
    std::iter::once(prompt).chain(of_segments)
}

fn part_of(segment: &Segment, is_subagents: bool) -> Part {
    let own_part = match segment.kind {
        SegmentKind::Text | SegmentKind::Thinking => Part::Response,
        SegmentKind::ToolUse => Part::Tools,
        _ if segment.is_notice(notice::TYPED) => Part::Prompt,
        _ if segment.is_notice(notice::TEAMMATE) => Part::Subagent,
        _ => return Part::Output,
    };
    if is_subagents { Part::Subagent } else { own_part }
}

/// Without JSON's escapes or a terminal's.
pub fn body_of(segment: &Segment) -> Cow<'_, str> {
    match segment.kind {
        SegmentKind::ToolUse => input_text(&segment.body).into(),
        SegmentKind::Image => "".into(),
        _ => without_colours(&segment.body),
    }
}
