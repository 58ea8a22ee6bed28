//! What a scan looks for: in decoded text, and first, cheaply, in raw JSON.

use std::ops::Range;

use recall_agents::input_text;
use recall_model::{Excerpt, Part, Segment, SegmentKind};
use recall_store::{
    Error, Result,
    search::{MAX_QUERY_CHARS, Mark, Matcher, Query, excerpt},
};
use regex::{Regex, RegexBuilder, bytes};
use regex_syntax::hir::literal::{ExtractKind, Extractor};

use crate::Content;

const MAX_COMPILED_BYTES: usize = 10 << 20;
const MAX_MARKS: usize = 2000;

/// A clue is at most this many characters, and so at most [`MAX_CLUE_BYTES`] when escaped.
const CLUE_CHARS: usize = 24;
pub const MAX_CLUE_BYTES: usize = 256;

pub struct Pattern {
    /// Each with whether it is wanted.
    expressions: Vec<(Regex, bool)>,
    query: Option<Query>,
    part: Option<Part>,
    /// Matches the raw bytes of every turn that could match.
    pub clue: Option<bytes::Regex>,
}

impl Pattern {
    pub fn regex(source: &str, part: Option<Part>) -> Result<Self> {
        if source.chars().nth(MAX_QUERY_CHARS).is_some() {
            return Err(Error::refused(
                format!("the expression is longer than {MAX_QUERY_CHARS} characters"),
                "Shorten it.",
            ));
        }
        let expressions = vec![(compile(source, false)?, true)];
        let edges = |kind| {
            let literals = Extractor::new().kind(kind).extract(&regex_syntax::parse(source).ok()?);
            clue(
                literals
                    .literals()?
                    .iter()
                    .map(|literal| String::from_utf8_lossy(literal.as_bytes()).into_owned())
                    .collect(),
            )
        };
        Ok(Self {
            expressions,
            query: None,
            part,
            clue: edges(ExtractKind::Prefix).or_else(|| edges(ExtractKind::Suffix)),
        })
    }

    pub fn literals(query: &Query) -> Result<Self> {
        let expression = |(text, is_wanted): (&str, bool)| {
            let words: Vec<_> = text.split_whitespace().map(regex::escape).collect();
            Ok((compile(&words.join(r"\s+"), true)?, is_wanted))
        };
        let mut wanted: Vec<_> =
            query.literals().filter(|(_, is_wanted)| *is_wanted).map(|(text, _)| text.to_owned()).collect();
        if query.needs_all() {
            wanted = wanted.into_iter().max_by_key(|text| plain_run(text).len()).into_iter().collect();
        }
        let expressions = query.literals().map(expression).collect::<Result<_>>()?;
        Ok(Self { expressions, query: Some(query.clone()), part: query.part, clue: clue(wanted) })
    }

    /// Where a turn shows its match best, if it matches.
    pub fn best(&self, content: &Content, veil: &recall_store::Veil) -> Option<(Part, Excerpt)> {
        let mut found = vec![false; self.expressions.len()];
        let mut best: Option<(usize, Part, Excerpt)> = None;
        for (part, text) in parts(content).filter(|(part, _)| self.part.is_none_or(|only| only == *part)) {
            let mut wanted = 0;
            for ((expression, is_wanted), found) in self.expressions.iter().zip(&mut found) {
                let is_here = expression.is_match(&text);
                *found |= is_here;
                wanted += usize::from(is_here && *is_wanted);
            }
            if wanted > best.as_ref().map_or(0, |best| best.0) {
                let text = veil.shown(text.into_owned());
                best = Some((wanted, part, excerpt(&text, &merged(self.marks(&text))).0));
            }
        }
        best.filter(|_| self.query.as_ref().is_none_or(|query| query.holds(&found)))
            .map(|(_, part, excerpt)| (part, excerpt))
    }

    fn marks(&self, text: &str) -> Vec<Mark> {
        let wanted = self.expressions.iter().enumerate().filter(|(_, (_, is_wanted))| *is_wanted);
        wanted
            .flat_map(|(word, (expression, _))| {
                expression.find_iter(text).take(MAX_MARKS).map(move |found| (found.range(), word))
            })
            .collect()
    }
}

pub struct Highlighter {
    words: Matcher,
    pattern: Option<Pattern>,
}

impl Highlighter {
    pub(super) fn new(query: Option<&Query>, pattern: Option<Pattern>) -> Self {
        Self { words: query.map(Matcher::new).unwrap_or_default(), pattern }
    }

    /// Sorted, and not overlapping.
    pub fn marks(&self, text: &str) -> Vec<Range<usize>> {
        let mut marks = self.words.find(text);
        marks.extend(self.pattern.iter().flat_map(|pattern| pattern.marks(text)));
        merged(marks).into_iter().map(|(range, _)| range).collect()
    }
}

fn merged(mut marks: Vec<Mark>) -> Vec<Mark> {
    marks.retain(|(range, _)| !range.is_empty());
    marks.sort_by_key(|(range, _)| range.start);
    marks.dedup_by(|(later, _), (earlier, _)| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    marks
}

fn parts(content: &Content) -> impl Iterator<Item = (Part, std::borrow::Cow<'_, str>)> {
    let asked: Vec<_> =
        Segment::walk(&content.segments).filter(|call| call.asks_recall()).map(|call| &call.call_id).collect();
    let segments = content
        .segments
        .iter()
        .flat_map(|top| Segment::walk(std::slice::from_ref(top)).map(move |segment| (top, segment)));
    let segments = segments
        .filter(move |(_, segment)| segment.call_id.is_empty() || !asked.contains(&&segment.call_id))
        .filter_map(|(top, segment)| {
            let own = |part| if top.subagent.is_some() && !std::ptr::eq(segment, top) { Part::Subagent } else { part };
            match segment.kind {
                SegmentKind::Text | SegmentKind::Thinking => Some((own(Part::Response), segment.body.as_str().into())),
                SegmentKind::ToolUse => Some((own(Part::Tools), input_text(&segment.body).into())),
                SegmentKind::ToolResult | SegmentKind::Notice => Some((Part::Output, segment.body.as_str().into())),
                SegmentKind::Image | SegmentKind::Interrupt => None,
            }
        });
    std::iter::once((Part::Prompt, content.prompt.as_str().into())).chain(segments)
}

fn compile(source: &str, ignores_case: bool) -> Result<Regex> {
    let compiled = RegexBuilder::new(source)
        .case_insensitive(ignores_case)
        .multi_line(true)
        .size_limit(MAX_COMPILED_BYTES)
        .build();
    compiled.map_err(|error| Error::refused(error.to_string(), "Correct the expression, or search for plain words."))
}

/// The longest stretch that JSON can have written in few ways.
fn plain_run(text: &str) -> &str {
    let runs = text.split(|c: char| !(c.is_alphanumeric() || c == '_') || c.len_utf16() > 1);
    recall_model::text::head(runs.max_by_key(|run| run.len()).unwrap_or_default(), CLUE_CHARS)
}

/// Matches raw JSON that holds any of `texts`, or that points to a side file which might.
fn clue(texts: Vec<String>) -> Option<bytes::Regex> {
    let spelled = |c: char| {
        let cases: Vec<_> = c
            .to_lowercase()
            .chain(c.to_uppercase())
            .chain([c])
            .map(|c| format!(r"|\\{{1,2}}u{:04x}", c as u32))
            .collect();
        if c.is_ascii() { c.to_string() } else { format!("(?u:{c}{})", cases.concat()) }
    };
    let mut choices: Vec<String> = recall_agents::spill_marks().map(|mark| format!("(?-i:{mark})")).collect();
    for run in texts.iter().map(|text| plain_run(text)) {
        choices
            .push(Some(run).filter(|run| run.len() > 1)?.chars().map(spelled).collect::<String>().to_ascii_lowercase());
    }
    choices.sort();
    choices.dedup();
    bytes::RegexBuilder::new(&choices.join("|")).unicode(false).case_insensitive(true).build().ok()
}
