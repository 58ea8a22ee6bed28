//! A step's line, and the body that it opens to.

use std::collections::HashMap;

use recall_agents::input_text;
use recall_model::{
    ChangedLines, FileEdit, Segment, SegmentKind, SegmentPath, notice,
    text::{one_line, printable, size},
};
use recall_render::{Renderer, label, line_counts, without_escapes};

use super::{Layout, marked::marks_in};
use crate::{
    address::Address,
    data::{Step, StepBody, Text},
};

const NAME_CHARS: usize = 60;
const SUMMARY_CHARS: usize = 160;

/// Which result answers which call, by their positions in one list of segments.
#[derive(Default)]
pub(super) struct Pairs {
    result_by_call: HashMap<usize, usize>,
    call_by_result: HashMap<usize, usize>,
}

impl Pairs {
    pub fn among(segments: &[Segment]) -> Self {
        let mut pairs = Self::default();
        let mut unanswered: HashMap<&str, usize> = HashMap::new();
        for (position, segment) in segments.iter().enumerate() {
            let call_id = segment.call_id.as_str();
            if segment.kind == SegmentKind::ToolUse {
                unanswered.insert(call_id, position);
            } else if segment.kind == SegmentKind::ToolResult
                && let Some(call) = unanswered.remove(call_id)
            {
                pairs.result_by_call.insert(call, position);
                pairs.call_by_result.insert(position, call);
            }
        }
        pairs
    }

    pub fn call_of(&self, result: usize) -> Option<usize> {
        self.call_by_result.get(&result).copied()
    }

    pub fn result_of(&self, call: usize) -> Option<usize> {
        self.result_by_call.get(&call).copied()
    }
}

/// What one step is made from.
pub(super) struct StepSegments<'s> {
    segment: &'s Segment,
    path: SegmentPath,
    /// A call's result, if it has one. Any other segment is its own output.
    output: Option<Output<'s>>,
}

struct Output<'s> {
    segment: &'s Segment,
    path: SegmentPath,
}

impl<'s> StepSegments<'s> {
    /// `path` leads to the segment at `position`.
    pub fn new(siblings: &'s [Segment], position: usize, path: SegmentPath, pairs: &Pairs) -> Self {
        let segment = &siblings[position];
        let is_call = segment.kind == SegmentKind::ToolUse;
        let output_position = if is_call { pairs.result_of(position) } else { Some(position) };
        let output = output_position.map(|output| Output { segment: &siblings[output], path: path.sibling(output) });
        Self { segment, path, output }
    }
}

impl Layout<'_> {
    pub(super) fn step(&self, step: StepSegments<'_>) -> Step {
        let segment = step.segment;
        let edits = successful_edits(segment);
        let has_failure_inside = segment.subagent.is_none() && with_inner(segment).any(Segment::has_failed);
        Step {
            name: printable(&self.step_name(segment)).into_owned(),
            label_html: self.renderer.text(&self.step_summary(segment)),
            size: self.step_size(&step, &edits),
            failed: segment.has_failed() || has_failure_inside,
            refused: segment.is_refused,
            changes: changed_lines(&edits),
            has_match: self.has_match(&step),
            body: self.holds_target(&step).then(|| self.body(&step)),
            path: Address::Segment(step.path),
        }
    }

    pub(super) fn body(&self, step: &StepSegments<'_>) -> StepBody {
        let segment = step.segment;
        let mut blocks = self.blocks(&segment.segments, Some(&step.path));
        if starts_with_its_task(segment) {
            blocks.remove(0);
        }

        let is_call = segment.kind == SegmentKind::ToolUse;
        let (input_html, is_cut) = if is_call { self.input(step) } else { (String::new(), false) };
        StepBody { input_html, is_cut, blocks, output: self.output(step) }
    }

    /// With whether it is cut short. All of it is shown if that is asked for, or if the match to open is in the rest.
    fn input(&self, step: &StepSegments<'_>) -> (String, bool) {
        let measured =
            |is_whole: bool| Renderer { is_whole, has_colour: false, ..self.renderer }.tool_input(step.segment);
        let start = measured(false);
        let whole = measured(true);
        let is_whole = match self.target.as_ref().filter(|target| target.address == Address::Segment(step.path.clone()))
        {
            Some(target) if target.is_asked_for => target.offset > 0,
            Some(_) => marks_in(&start) == 0 && marks_in(&whole) > 0,
            None => false,
        };
        (Renderer { is_whole, ..self.renderer }.tool_input(step.segment), !is_whole && start != whole)
    }

    /// `None` if there is nothing worth showing.
    fn output(&self, step: &StepSegments<'_>) -> Option<Text> {
        let output = step.output.as_ref()?;
        if output.segment.body.trim().is_empty() {
            return None;
        }
        let address = Address::Segment(output.path.clone());
        let offset = self.offset_in(&address).or_else(|| self.first_match(output.segment)).unwrap_or(0);
        let text = self.text(output.segment, address, Some(offset));

        // After an edit that worked, the client's confirmation only repeats the diff.
        let confirms_edit = !step.segment.edits.is_empty() && !step.segment.is_error;
        if confirms_edit && marks_in(&text.html) == 0 {
            return None;
        }
        Some(text)
    }

    fn step_name(&self, segment: &Segment) -> String {
        let named = |key: &str| self.language.t(&format!("step.{key}"));
        match segment.kind {
            SegmentKind::ToolUse => tool_name(&segment.name),
            SegmentKind::Thinking => named("thinking"),
            SegmentKind::Notice => named(&segment.name),
            _ => named(notice::OUTPUT),
        }
    }

    fn step_summary(&self, segment: &Segment) -> String {
        if segment.kind == SegmentKind::ToolUse {
            return label(segment, self.renderer.folder);
        }
        let start = one_line(&segment.body, SUMMARY_CHARS);
        without_escapes(&start).replace("**", "")
    }

    /// A subagent's number of steps, or else the output's size. An edit shows its line counts in place of a size.
    fn step_size(&self, step: &StepSegments<'_>, edits: &[FileEdit]) -> String {
        let inner_calls = step.segment.segments.iter().filter(|inner| inner.kind == SegmentKind::ToolUse).count();
        if step.segment.subagent.is_some() && inner_calls > 0 {
            return self.language.count("step.count", inner_calls);
        }
        match &step.output {
            Some(output) if edits.is_empty() => size(output.segment.body.len() as u64),
            _ => String::new(),
        }
    }

    fn has_match(&self, step: &StepSegments<'_>) -> bool {
        let is_matched = |segment: &Segment| self.first_match(segment).is_some();
        with_inner(step.segment).any(is_matched)
            || step.output.as_ref().is_some_and(|output| is_matched(output.segment))
    }

    fn holds_target(&self, step: &StepSegments<'_>) -> bool {
        let Some(target) = &self.target else { return false };
        let Address::Segment(target_path) = &target.address else { return false };
        let is_output = step.output.as_ref().is_some_and(|output| output.path == *target_path);
        is_output || target_path.starts_with(&step.path)
    }
}

/// The segment, and all that is nested in it.
fn with_inner(segment: &Segment) -> impl Iterator<Item = &Segment> {
    Segment::walk(std::slice::from_ref(segment))
}

/// An MCP tool's `mcp__server__tool` becomes `server · tool`.
fn tool_name(name: &str) -> String {
    let readable = name.trim_start_matches("mcp__").replace("__", " · ");
    one_line(&readable, NAME_CHARS)
}

/// A subagent has none: its edits are counted on its own steps.
fn successful_edits(segment: &Segment) -> Vec<FileEdit> {
    if segment.subagent.is_some() {
        return Vec::new();
    }
    with_inner(segment).filter(|call| !call.is_error).flat_map(|call| call.edits.clone()).collect()
}

fn changed_lines(edits: &[FileEdit]) -> Option<ChangedLines> {
    if edits.is_empty() {
        return None;
    }
    Some(line_counts(edits))
}

/// A subagent's first record is its task, which the call already shows.
pub(super) fn starts_with_its_task(call: &Segment) -> bool {
    let Some(first) = call.segments.first() else { return false };
    first.name == notice::MESSAGE && input_text(&call.body).contains(&first.body)
}
