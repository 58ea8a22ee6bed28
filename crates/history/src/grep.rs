//! Part of a turn: the step at one place, or the lines around a text.

use std::ops::Range;

use recall_model::{Excerpt, LocatedSegment, Part, Segment, SegmentPath};
use recall_store::{Error, Result, search::MAX_QUERY_CHARS};
use regex::Regex;

use crate::{Content, pattern::compile, texts::texts};

const LINES_AROUND: usize = 2;
/// A longer line is cut down to what is around its first match.
const LINE_BYTES: usize = 300;

/// Lines that follow one another.
pub struct Passage {
    pub part: Part,
    /// `None` for the prompt.
    pub place: Option<SegmentPath>,
    /// Counted from 1.
    pub first_line: usize,
    pub lines: Vec<Excerpt>,
}

impl Content {
    /// The segment at a hit's place. A call comes with its result, and a result with its call.
    pub fn step_at(&self, place: &str) -> Result<Vec<&Segment>> {
        let located = place.parse().ok().and_then(|path: SegmentPath| path.locate(&self.segments));
        let Some(LocatedSegment { segment, siblings, .. }) = located else {
            return Err(Error::refused(
                format!("the turn has no place {place:?}"),
                "Give one as a search did, such as 12.",
            ));
        };
        if segment.call_id.is_empty() {
            return Ok(vec![segment]);
        }
        Ok(siblings.iter().filter(|other| other.call_id == segment.call_id).collect())
    }

    pub fn first_text_holding(&self, sought: &str) -> Option<String> {
        texts(self).find(|text| text.body.contains(sought)).map(|text| text.body.into_owned())
    }

    /// Case and the kind of spaces do not matter.
    pub fn grep(&self, sought: &str) -> Result<Vec<Passage>> {
        if sought.trim().is_empty() || sought.chars().nth(MAX_QUERY_CHARS).is_some() {
            return Err(Error::refused(
                "that text cannot be looked for",
                format!("Give 1 to {MAX_QUERY_CHARS} characters."),
            ));
        }
        let words: Vec<String> = sought.split_whitespace().map(regex::escape).collect();
        let expression = compile(&words.join(r"\s+"), true)?;

        let mut passages = Vec::new();
        for text in texts(self) {
            let lines: Vec<&str> = text.body.lines().collect();
            for range in lines_around_matches(&text.body, &expression) {
                let shown = lines.iter().take(range.end).skip(range.start).map(|line| marked(line, &expression));
                let place = text.place.clone();
                passages.push(Passage { part: text.part, place, first_line: range.start + 1, lines: shown.collect() });
            }
        }
        Ok(passages)
    }
}

impl Passage {
    /// Such as `output 3.12, line 40`.
    pub fn heading(&self) -> String {
        let part = match self.part {
            Part::Prompt => "prompt",
            Part::Response => "response",
            Part::Tools => "tool call",
            Part::Subagent => "subagent",
            Part::Output => "output",
        };
        match &self.place {
            Some(place) => format!("{part} at {place}, line {}", self.first_line),
            None => format!("{part}, line {}", self.first_line),
        }
    }
}

/// Those that touch are joined.
fn lines_around_matches(text: &str, expression: &Regex) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let mut line = 0;
    let mut counted_to = 0;
    for found in expression.find_iter(text) {
        line += text[counted_to..found.start()].matches('\n').count();
        counted_to = found.start();
        let last_line = line + found.as_str().matches('\n').count();
        let around = line.saturating_sub(LINES_AROUND)..last_line + LINES_AROUND + 1;
        match ranges.last_mut() {
            Some(previous) if around.start <= previous.end => previous.end = around.end,
            _ => ranges.push(around),
        }
    }
    ranges
}

fn marked(line: &str, expression: &Regex) -> Excerpt {
    let first_match = expression.find(line).map_or(0, |found| found.start());
    let start =
        if line.len() > LINE_BYTES { line.floor_char_boundary(first_match.saturating_sub(LINE_BYTES / 3)) } else { 0 };
    let end = line.ceil_char_boundary(start + LINE_BYTES);
    let before = if start > 0 { "…" } else { "" };
    let after = if end < line.len() { "…" } else { "" };

    let text = format!("{before}{}{after}", &line[start..end]);
    let marks = expression.find_iter(&text).map(|found| found.range()).collect();
    Excerpt { text, marks }
}
