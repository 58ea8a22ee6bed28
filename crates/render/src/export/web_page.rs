//! An export as one HTML page, which holds its own styles and images.

use std::{
    collections::HashMap,
    io::{self, Write},
};

use recall_model::{Segment, SegmentKind, notice};

use super::{ExportedTurn, IMAGE_TYPES, step_name, step_summary};
use crate::{Renderer, html::escape};

const STYLES: [&str; 4] = [
    include_str!("../../../../style/1-base.css"),
    include_str!("../../../../style/4-reader.css"),
    include_str!("../../../../style/5-content.css"),
    "html, body { height: auto; } \
     h1 { margin: 28px 0 4px; font-size: 20px; line-height: 28px; } \
     .turn { margin-top: 28px; }",
];
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
/// A longer message is shown as plain text.
const MAX_MARKDOWN_BYTES: usize = 200_000;
const CHEVRON: &str = r#"<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="M10 6l6 6-6 6"/></svg>"#;

pub fn begin(out: &mut impl Write, title: &str) -> io::Result<()> {
    write!(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\
         <title>{}</title><style>{}</style><main class=\"column\">",
        escaped(title),
        STYLES.concat()
    )
}

/// `notice` is written without being escaped.
pub fn session(out: &mut impl Write, title: &str, facts: &str, notice: &str) -> io::Result<()> {
    write!(out, "<h1>{}</h1><p class=\"hint\">{}</p><p class=\"hint\">{notice}</p>", escaped(title), escaped(facts))
}

pub fn turn(out: &mut impl Write, turn: &ExportedTurn<'_>) -> io::Result<()> {
    let renderer = Renderer { is_whole: true, ..Renderer::unmarked(turn.folder, "") };
    let prompt = escaped(turn.prompt);
    let typed_at = turn.typed_at;
    let notes: String = turn.remarks().into_iter().map(note).collect();
    let answer = blocks(&renderer, turn.segments);
    write!(
        out,
        "<article class=\"turn\"><div class=\"prompt\">\
         <div class=\"text\"><div class=\"plain long\">{prompt}</div></div>\
         <div class=\"turn-facts\">{typed_at}</div>{notes}</div>{answer}</article>"
    )
}

pub fn finish(out: &mut impl Write) -> io::Result<()> {
    out.write_all(b"</main></html>\n")
}

/// Which results answer which calls. Each result is shown inside its call.
struct Pairing<'a> {
    /// By the position of their call.
    results: HashMap<usize, Vec<&'a Segment>>,
    /// For each segment, whether it is one of those results.
    is_paired: Vec<bool>,
}

impl<'a> Pairing<'a> {
    /// A result belongs to the last call before it that has its id.
    fn of(segments: &'a [Segment]) -> Self {
        let mut latest_calls: HashMap<&str, usize> = HashMap::new();
        let mut results: HashMap<usize, Vec<&Segment>> = HashMap::new();
        let mut is_paired = vec![false; segments.len()];
        for (position, segment) in segments.iter().enumerate() {
            let call_id = segment.call_id.as_str();
            if segment.kind == SegmentKind::ToolUse {
                latest_calls.insert(call_id, position);
            } else if segment.kind == SegmentKind::ToolResult
                && let Some(call) = latest_calls.get(call_id)
            {
                results.entry(*call).or_default().push(segment);
                is_paired[position] = true;
            }
        }
        Self { results, is_paired }
    }

    fn results_of(&self, call: usize) -> &[&'a Segment] {
        match self.results.get(&call) {
            Some(results) => results,
            None => &[],
        }
    }
}

fn blocks(renderer: &Renderer<'_>, segments: &[Segment]) -> String {
    let pairing = Pairing::of(segments);
    let mut html = String::from("<div class=\"blocks\">");
    for (position, segment) in segments.iter().enumerate() {
        if pairing.is_paired[position] {
            continue;
        }
        let block = match segment.kind {
            SegmentKind::Text => message(renderer, &segment.body),
            SegmentKind::Notice if segment.name == notice::TYPED => typed(&segment.body),
            SegmentKind::Image if IMAGE_TYPES.contains(&segment.name.as_str()) => image(segment),
            SegmentKind::Image | SegmentKind::Interrupt => name_only(segment),
            _ => step(renderer, segment, pairing.results_of(position)),
        };
        html.push_str(&block);
    }
    html.push_str("</div>");
    html
}

fn note(remark: &str) -> String {
    format!("<p class=\"note\">{}</p>", escaped(remark))
}

fn typed(words: &str) -> String {
    format!("<div class=\"typed\"><div class=\"plain\">{}</div></div>", escaped(words))
}

fn message(renderer: &Renderer<'_>, text: &str) -> String {
    if text.len() <= MAX_MARKDOWN_BYTES {
        format!("<div class=\"prose\">{}</div>", renderer.markdown(text))
    } else {
        format!("<div class=\"plain\">{}</div>", escaped(text))
    }
}

fn image(segment: &Segment) -> String {
    let media_type = &segment.name;
    let data = escaped(segment.body.trim());
    format!("<span class=\"image\"><img alt=\"Image\" src=\"data:{media_type};base64,{data}\"></span>")
}

fn name_only(segment: &Segment) -> String {
    format!("<p class=\"notice\"><span>{}</span></p>", step_name(segment))
}

/// A line that opens to show the segment, the segments inside it, and its `results`.
fn step(renderer: &Renderer<'_>, segment: &Segment, results: &[&Segment]) -> String {
    let name = escaped(&step_name(segment));
    let summary = escaped(&step_summary(segment, renderer.folder));
    let mut body = if segment.kind == SegmentKind::ToolUse {
        format!("<div class=\"input\">{}</div>", renderer.tool_input(segment))
    } else {
        output(renderer, segment)
    };
    if !segment.segments.is_empty() {
        body.push_str(&blocks(renderer, &segment.segments));
    }
    for result in results {
        body.push_str(&output(renderer, result));
    }
    format!(
        "<details class=\"step\">\
         <summary>{CHEVRON}<span class=\"name\">{name}</span><span class=\"label\">{summary}</span></summary>\
         <div class=\"step-body\">{body}</div></details>"
    )
}

fn output(renderer: &Renderer<'_>, segment: &Segment) -> String {
    let text = renderer.terminal(&segment.body);
    format!("<div class=\"output\"><div class=\"text\"><div class=\"plain\">{text}</div></div></div>")
}

fn escaped(text: &str) -> String {
    let mut html = String::new();
    escape(text, &mut html);
    html
}
