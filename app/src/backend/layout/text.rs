//! Chooses how much of a text to send: all of it, a preview, or one page.

use recall_model::{Segment, SegmentKind, notice, text::head};
use recall_render::page;

use super::Layout;
use crate::{address::Address, data::Text};

/// Past either, only the start of a passage is sent until the reader asks for it.
const EAGER_BYTES: usize = 24_000;
const EAGER_LINES: usize = 400;

/// A prompt is a headline, and a pasted log would bury the response.
const EAGER_PROMPT_LINES: usize = 16;
const PREVIEW_LINES: usize = 12;
const PREVIEW_CHARS: usize = 1200;
const MAX_MARKDOWN_BYTES: usize = 200_000;

impl Layout<'_> {
    /// With no `offset`, a long prompt is cut to a preview.
    pub(super) fn prompt(&self, offset: Option<usize>) -> Text {
        let text = plain(&self.content.prompt, offset, EAGER_PROMPT_LINES, |part| self.renderer.text(part));
        Text { path: Address::Prompt, edited: self.prompt_is_edited, ..text }
    }

    /// With no `offset`, a long text is cut to a preview.
    pub(super) fn text(&self, segment: &Segment, address: Address, offset: Option<usize>) -> Text {
        let body = &segment.body;
        let text = if is_markdown(segment) && !needs_preview(body, offset, EAGER_LINES) {
            Text { html: self.renderer.markdown(body), end: body.len(), length: body.len(), ..Text::default() }
        } else {
            plain(body, offset, EAGER_LINES, |part| self.renderer.terminal(part))
        };
        Text { path: address, edited: segment.original.is_some(), ..text }
    }
}

/// In bytes.
pub(super) fn preview_length(text: &str) -> usize {
    let lines = head(text, PREVIEW_CHARS).split_inclusive('\n');
    lines.take(PREVIEW_LINES).map(str::len).sum()
}

/// A preview, or else the page that holds `offset`.
fn plain(text: &str, offset: Option<usize>, eager_lines: usize, render: impl Fn(&str) -> String) -> Text {
    let is_preview = needs_preview(text, offset, eager_lines);
    let shown = if is_preview { 0..preview_length(text) } else { page(text, offset.unwrap_or(0)) };
    Text {
        html: render(text[shown.clone()].trim_end()),
        is_plain: true,
        start: shown.start,
        end: shown.end,
        length: text.len(),
        is_preview,
        ..Text::default()
    }
}

fn needs_preview(text: &str, offset: Option<usize>, eager_lines: usize) -> bool {
    offset.is_none() && (text.len() > EAGER_BYTES || text.lines().nth(eager_lines).is_some())
}

pub(super) fn is_markdown(segment: &Segment) -> bool {
    is_prose(segment) && segment.body.len() <= MAX_MARKDOWN_BYTES
}

fn is_prose(segment: &Segment) -> bool {
    let prose_notices =
        [notice::COMPACTION, notice::TASK, notice::MESSAGE, notice::TEAMMATE, notice::EVENT, notice::UNDONE];
    matches!(segment.kind, SegmentKind::Text | SegmentKind::Thinking) || prose_notices.contains(&segment.name.as_str())
}
