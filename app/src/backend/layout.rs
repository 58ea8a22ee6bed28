//! Lays a turn out as blocks: prose in full, and the machinery folded away.

use std::collections::{HashMap, HashSet};

use recall_agents::input_text;
use recall_history::Content;
use recall_model::{
    Segment, SegmentKind, notice,
    text::{one_line, size},
};
use recall_render::{Renderer, label, line_counts, page, without_escapes};

use crate::{
    Language,
    data::{Block, Step, StepBody, Text},
};

pub const PROMPT: &str = "p";

/// Past either, only the start of a passage is sent until the reader asks for it.
const EAGER_BYTES: usize = 24_000;
const EAGER_LINES: usize = 400;

/// A prompt is a headline, and a pasted log would bury the response.
const EAGER_PROMPT_LINES: usize = 16;
const PREVIEW_LINES: usize = 12;
const PREVIEW_CHARS: usize = 1200;
const MAX_MARKDOWN_BYTES: usize = 200_000;

/// This many plain steps in a row fold into one line.
const RUN: usize = 3;
const INLINE_NOTICE_CHARS: usize = 140;

pub struct Layout<'a> {
    content: &'a Content,
    renderer: Renderer<'a>,
    language: Language,
    prompt_is_edited: bool,
    /// Set while searching: whether tool output counts.
    searches_output: Option<bool>,
    /// The segment to show, and the place in it.
    target: Option<(String, usize)>,
}

/// The list that holds the segment at `path`, and its position there.
pub fn segment_at<'a>(segments: &'a [Segment], path: &str) -> Option<(&'a [Segment], usize)> {
    let (first, rest) = path.split_once('.').unwrap_or((path, ""));
    let position = first.parse().ok().filter(|position| *position < segments.len())?;
    if rest.is_empty() { Some((segments, position)) } else { segment_at(&segments[position].segments, rest) }
}

/// The position of each call's result, by the call's position.
fn results(segments: &[Segment]) -> HashMap<usize, usize> {
    let (mut calls, mut results) = (HashMap::new(), HashMap::new());
    for (position, segment) in segments.iter().enumerate() {
        match segment.kind {
            SegmentKind::ToolUse => drop(calls.insert(&segment.call_id, position)),
            SegmentKind::ToolResult => results.extend(calls.remove(&segment.call_id).map(|call| (call, position))),
            _ => {}
        }
    }
    results
}

impl<'a> Layout<'a> {
    pub fn new(
        content: &'a Content,
        renderer: Renderer<'a>,
        language: Language,
        prompt_is_edited: bool,
        searches_output: Option<bool>,
    ) -> Self {
        Self { content, renderer, language, prompt_is_edited, searches_output, target: None }
    }

    /// The prompt, the response, and the path to land on. `open` is a path, perhaps with `@offset`.
    pub fn turn(mut self, open: &str) -> (Text, Vec<Block>, Option<String>) {
        let (path, offset) = open.split_once('@').unwrap_or((open, "0"));
        self.target =
            if path.is_empty() { self.best_match() } else { Some((path.to_owned(), offset.parse().unwrap_or(0))) };
        let blocks = self.blocks(&self.content.segments, "");
        let landing = self.target.as_ref().map(|(path, _)| match segment_at(&self.content.segments, path) {
            Some((siblings, position)) => {
                let call = results(siblings)
                    .into_iter()
                    .find(|(_, result)| *result == position)
                    .map_or(position, |(call, _)| call);
                format!("{}{call}", path.trim_end_matches(char::is_numeric))
            }
            None => path.clone(),
        });
        let is_past_preview = |offset: &usize| !open.is_empty() || *offset >= preview_length(&self.content.prompt);
        (self.prompt(self.offset_in(PROMPT).filter(is_past_preview)), blocks, landing)
    }

    pub fn step_at(&self, path: &str) -> Option<StepBody> {
        let (siblings, position) = segment_at(&self.content.segments, path)?;
        Some(self.body(
            siblings,
            path.trim_end_matches(char::is_numeric),
            position,
            results(siblings).get(&position).copied(),
        ))
    }

    pub fn text_at(&self, path: &str, offset: usize) -> Option<Text> {
        if path == PROMPT {
            return Some(self.prompt(Some(offset)));
        }
        segment_at(&self.content.segments, path)
            .map(|(siblings, position)| self.text(&siblings[position], path.to_owned(), Some(offset)))
    }

    /// Where the most different words match. On a tie, what is already in sight wins.
    fn best_match(&self) -> Option<(String, usize)> {
        self.searches_output?;
        let mut places = vec![(PROMPT.to_owned(), true, self.content.prompt.clone())];
        self.gather(&self.content.segments, "", &mut places);
        let scored = places.into_iter().filter_map(|(path, is_in_sight, text)| {
            let marks = (self.renderer.marks)(&text);
            let words: HashSet<_> =
                marks.iter().map(|mark| recall_model::text::head(&text[mark.clone()], 4).to_lowercase()).collect();
            Some(((words.len(), is_in_sight), path, marks.first()?.start))
        });
        scored.rev().max_by_key(|(score, ..)| *score).map(|(_, path, offset)| (path, offset))
    }

    fn gather(&self, segments: &[Segment], prefix: &str, places: &mut Vec<(String, bool, String)>) {
        for (position, segment) in segments.iter().enumerate() {
            let is_in_sight = prefix.is_empty() && segment.kind == SegmentKind::Text;
            places.extend(self.searched(segment).map(|text| (format!("{prefix}{position}"), is_in_sight, text)));
            self.gather(&segment.segments, &format!("{prefix}{position}."), places);
        }
    }

    /// The segment's text, if the search looked at it.
    fn searched(&self, segment: &Segment) -> Option<String> {
        match (segment.kind, self.searches_output?) {
            (SegmentKind::ToolUse, _) => Some(input_text(&segment.body)),
            (SegmentKind::Text, _) | (SegmentKind::ToolResult | SegmentKind::Thinking | SegmentKind::Notice, true) => {
                Some(segment.body.clone())
            }
            _ => None,
        }
    }

    fn offset_in(&self, path: &str) -> Option<usize> {
        self.target.as_ref().filter(|(target, _)| target == path).map(|(_, offset)| *offset)
    }

    fn blocks(&self, segments: &[Segment], prefix: &str) -> Vec<Block> {
        let results = results(segments);
        let paired: HashSet<_> = results.values().collect();
        let (mut blocks, mut run) = (Vec::new(), Vec::new());
        for (position, segment) in segments.iter().enumerate().filter(|(position, _)| !paired.contains(position)) {
            let path = format!("{prefix}{position}");
            let block = match segment.kind {
                SegmentKind::Text => Block::Prose(self.text(segment, path.clone(), self.offset_in(&path))),
                SegmentKind::Image => Block::Image { path },
                SegmentKind::Interrupt => Block::Notice { html: self.language.t("step.interrupted"), is_error: false },
                SegmentKind::Notice if let Some(html) = self.inline_notice(segment) => {
                    Block::Notice { html, is_error: segment.name == notice::ERROR }
                }
                _ => Block::Step(self.step(segments, prefix, position, results.get(&position).copied())),
            };
            let stands_out = segment.is_error
                || !segment.edits.is_empty()
                || segment.subagent.is_some()
                || segment.kind == SegmentKind::Notice;
            match block {
                Block::Step(step) if !stands_out && step.changes.is_none() => run.push(step),
                block => blocks.extend(folded(std::mem::take(&mut run)).into_iter().chain([block])),
            }
        }
        blocks.extend(folded(run));
        blocks
    }

    fn inline_notice(&self, segment: &Segment) -> Option<String> {
        let is_short = segment.body.chars().nth(INLINE_NOTICE_CHARS).is_none() && !segment.body.contains('\n');
        let sign = if segment.name == notice::SHELL { "! " } else { "" };
        (is_short && segment.segments.is_empty() && segment.name != notice::COMPACTION)
            .then(|| self.renderer.text(&format!("{sign}{}", without_escapes(&segment.body))))
    }

    fn step(&self, siblings: &[Segment], prefix: &str, position: usize, result: Option<usize>) -> Step {
        let (segment, path) = (&siblings[position], format!("{prefix}{position}"));
        let (name, summary) = match segment.kind {
            SegmentKind::ToolUse => (
                one_line(&segment.name.trim_start_matches("mcp__").replace("__", " · "), 60),
                label(segment, self.renderer.folder),
            ),
            kind => {
                let key = match kind {
                    SegmentKind::Thinking => "thinking",
                    SegmentKind::Notice => &segment.name,
                    _ => notice::OUTPUT,
                };
                (
                    self.language.t(&format!("step.{key}")),
                    without_escapes(&one_line(&segment.body, 160)).replace("**", ""),
                )
            }
        };
        let own = || Segment::walk(std::slice::from_ref(segment));
        let edits: Vec<_> = own()
            .filter(|call| !call.is_error && segment.subagent.is_none())
            .flat_map(|call| call.edits.clone())
            .collect();
        let output =
            result.map(|result| &siblings[result]).or(Some(segment).filter(|_| segment.kind != SegmentKind::ToolUse));
        let holds_target = self.target.as_ref().is_some_and(|(target, _)| {
            *target == path
                || target.starts_with(&format!("{path}."))
                || result.is_some_and(|result| *target == format!("{prefix}{result}"))
        });
        let inner_steps = segment.segments.iter().filter(|inner| inner.kind == SegmentKind::ToolUse).count();
        Step {
            name: recall_model::text::printable(&name).into_owned(),
            label_html: self.renderer.text(&summary),
            size: match output {
                _ if segment.subagent.is_some() && inner_steps > 0 => self.language.count("step.count", inner_steps),
                Some(output) if edits.is_empty() => size(output.body.len() as u64),
                _ => String::new(),
            },
            failed: segment.is_error || (segment.subagent.is_none() && own().any(|inner| inner.is_error)),
            changes: (!edits.is_empty()).then(|| line_counts(&edits)),
            has_match: own()
                .chain(output)
                .filter_map(|part| self.searched(part))
                .any(|text| !(self.renderer.marks)(&text).is_empty()),
            body: holds_target.then(|| self.body(siblings, prefix, position, result)),
            path,
        }
    }

    fn body(&self, siblings: &[Segment], prefix: &str, position: usize, result: Option<usize>) -> StepBody {
        let (segment, is_call) = (&siblings[position], siblings[position].kind == SegmentKind::ToolUse);
        let output =
            if is_call { result } else { Some(position) }.filter(|output| !siblings[*output].body.trim().is_empty());
        let output = output.map(|output| {
            let (path, output) = (format!("{prefix}{output}"), &siblings[output]);
            let first_match =
                || self.searched(output).and_then(|text| Some((self.renderer.marks)(&text).first()?.start));
            self.text(output, path.clone(), self.offset_in(&path).or_else(first_match).or(Some(0)))
        });
        // After an edit that worked, the client's confirmation only repeats the diff.
        let is_redundant =
            |output: &Text| !segment.edits.is_empty() && !segment.is_error && !output.html.contains("<mark>");
        let mut blocks = self.blocks(&segment.segments, &format!("{prefix}{position}."));
        // A subagent's first record is its task, which the call already shows.
        let repeats_task =
            |first: &Segment| first.name == notice::MESSAGE && input_text(&segment.body).contains(&first.body);
        if segment.segments.first().is_some_and(repeats_task) {
            blocks.remove(0);
        }
        StepBody {
            input_html: if is_call { self.renderer.tool_input(segment) } else { String::new() },
            blocks,
            output: output.filter(|output| !is_redundant(output)),
        }
    }

    fn prompt(&self, offset: Option<usize>) -> Text {
        let text = self.plain(&self.content.prompt, offset, EAGER_PROMPT_LINES, |part| self.renderer.text(part));
        Text { path: PROMPT.to_owned(), edited: self.prompt_is_edited, ..text }
    }

    /// With no `offset`, a long text is cut to a preview.
    fn text(&self, segment: &Segment, path: String, offset: Option<usize>) -> Text {
        let body = &segment.body;
        let is_prose = matches!(segment.kind, SegmentKind::Text | SegmentKind::Thinking)
            || [notice::COMPACTION, notice::TASK, notice::MESSAGE].contains(&segment.name.as_str());
        let text = if is_prose && body.len() <= MAX_MARKDOWN_BYTES && (offset.is_some() || is_short(body, EAGER_LINES))
        {
            Text { html: self.renderer.markdown(body), end: body.len(), length: body.len(), ..Text::default() }
        } else {
            self.plain(body, offset, EAGER_LINES, |part| self.renderer.terminal(part))
        };
        Text { path, edited: segment.original.is_some(), ..text }
    }

    fn plain(&self, text: &str, offset: Option<usize>, eager_lines: usize, render: impl Fn(&str) -> String) -> Text {
        let is_preview = offset.is_none() && !is_short(text, eager_lines);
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
}

fn preview_length(text: &str) -> usize {
    recall_model::text::head(text, PREVIEW_CHARS).split_inclusive('\n').take(PREVIEW_LINES).map(str::len).sum()
}

fn is_short(text: &str, lines: usize) -> bool {
    text.len() <= EAGER_BYTES && text.lines().nth(lines).is_none()
}

fn folded(steps: Vec<Step>) -> Vec<Block> {
    if steps.len() < RUN {
        return steps.into_iter().map(Block::Step).collect();
    }
    let mut counts: Vec<(&str, usize)> = Vec::new();
    for step in &steps {
        match counts.iter_mut().find(|(name, _)| *name == step.name) {
            Some((_, count)) => *count += 1,
            None => counts.push((&step.name, 1)),
        }
    }
    let names: Vec<_> = counts
        .iter()
        .map(|(name, count)| if *count == 1 { (*name).to_owned() } else { format!("{name} ×{count}") })
        .collect();
    vec![Block::Run { summary: names.join(", "), steps }]
}
