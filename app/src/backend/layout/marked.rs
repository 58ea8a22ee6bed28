//! Counts the marks that each part of a turn would show. They are counted in its HTML, so that each can be gone to.

use recall_model::{Segment, SegmentKind, SegmentPath};
use recall_render::{Renderer, pages};

use super::{
    Layout,
    blocks::is_inline_notice,
    path_under,
    steps::{Pairs, starts_with_its_task},
    text::is_markdown,
};
use crate::{
    address::{Address, Opened},
    data::MarkedPart,
};

/// The parts that have been found so far, in reading order.
struct Counter<'a> {
    layout: &'a Layout<'a>,
    turn: &'a str,
    parts: Vec<MarkedPart>,
}

impl Layout<'_> {
    /// With `brief`, only those of the prompt and the final answer.
    pub fn marked_parts(mut self, turn: &str, brief: bool) -> Vec<MarkedPart> {
        self.renderer.has_colour = false;
        let mut counter = Counter { layout: &self, turn, parts: Vec::new() };
        let segments = &self.content.segments;
        counter.count_pages(&self.content.prompt, &Address::Prompt, |part| self.renderer.text(part));
        if !brief {
            counter.count_all(segments, None, 0);
        } else if let Some(answer) = segments.iter().rposition(|segment| segment.kind == SegmentKind::Text) {
            counter.count_text(&segments[answer], SegmentPath::top(answer));
        }
        counter.parts
    }
}

impl Counter<'_> {
    /// Those from `first` on. A result is shown inside its call, after all else that is there.
    fn count_all(&mut self, segments: &[Segment], parent: Option<&SegmentPath>, first: usize) {
        let pairs = Pairs::among(segments);
        for (position, segment) in segments.iter().enumerate().skip(first) {
            if pairs.call_of(position).is_some() {
                continue;
            }
            let path = path_under(parent, position);
            if segment.kind == SegmentKind::ToolUse {
                self.count_input(segment, path.clone());
            }
            self.count_all(&segment.segments, Some(&path), usize::from(starts_with_its_task(segment)));

            let text = if segment.kind == SegmentKind::ToolUse { pairs.result_of(position) } else { Some(position) };
            if let Some(text) = text {
                self.count_text(&segments[text], path.sibling(text));
            }
        }
    }

    fn count_input(&mut self, call: &Segment, path: SegmentPath) {
        let renderer = &self.layout.renderer;
        if self.layout.first_match(call).is_none() {
            return;
        }
        let marks = marks_in(&Renderer { is_whole: true, ..*renderer }.tool_input(call));
        let are_all_at_start = marks_in(&renderer.tool_input(call)) == marks;
        let offset = if are_all_at_start { 0 } else { Opened::WHOLE_INPUT };
        self.add(MarkedPart {
            turn: self.turn.to_owned(),
            address: Address::Segment(path),
            offset,
            is_input: true,
            marks,
        });
    }

    fn count_text(&mut self, segment: &Segment, path: SegmentPath) {
        let renderer = &self.layout.renderer;
        let address = Address::Segment(path);
        if self.layout.first_match(segment).is_none() {
            return;
        }
        if is_markdown(segment) && !is_inline_notice(segment) {
            self.add_text(&address, 0, &renderer.markdown(&segment.body));
        } else {
            self.count_pages(&segment.body, &address, |part| renderer.terminal(part));
        }
    }

    fn count_pages(&mut self, text: &str, address: &Address, render: impl Fn(&str) -> String) {
        for page in pages(text) {
            let part = text[page.clone()].trim_end();
            if !(self.layout.renderer.marks)(part).is_empty() {
                self.add_text(address, page.start, &render(part));
            }
        }
    }

    fn add_text(&mut self, address: &Address, offset: usize, html: &str) {
        let turn = self.turn.to_owned();
        self.add(MarkedPart { turn, address: address.clone(), offset, is_input: false, marks: marks_in(html) });
    }

    fn add(&mut self, part: MarkedPart) {
        if part.marks > 0 {
            self.parts.push(part);
        }
    }
}

/// Text cannot hold the tag, as its `<` is escaped.
pub fn marks_in(html: &str) -> usize {
    html.matches("<mark>").count()
}
