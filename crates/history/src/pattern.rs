//! What a scan looks for: in decoded text, and first, cheaply, in raw JSON.

use std::{borrow::Cow, ops::Range};

use recall_agents::input_text;
use recall_model::{Excerpt, Part, Segment, SegmentKind, notice};
use recall_store::{
    Error, Result, Veil,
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
    expressions: Vec<Expression>,
    query: Option<Query>,
    part: Option<Part>,
    /// Matches the raw bytes of every turn that could match.
    pub clue: Option<bytes::Regex>,
}

struct Expression {
    regex: Regex,
    /// Otherwise it stands under a `NOT`.
    is_wanted: bool,
}

impl Pattern {
    pub fn regex(source: &str, part: Option<Part>) -> Result<Self> {
        if source.chars().nth(MAX_QUERY_CHARS).is_some() {
            return Err(Error::refused(
                format!("the expression is longer than {MAX_QUERY_CHARS} characters"),
                "Shorten it.",
            ));
        }
        let expressions = vec![Expression { regex: compile(source, false)?, is_wanted: true }];
        let clue = clue_at_edge(source, ExtractKind::Prefix).or_else(|| clue_at_edge(source, ExtractKind::Suffix));
        Ok(Self { expressions, query: None, part, clue })
    }

    pub fn literals(query: &Query) -> Result<Self> {
        let mut expressions = Vec::new();
        let mut wanted = Vec::new();
        for (text, is_wanted) in query.literals() {
            let words: Vec<String> = text.split_whitespace().map(regex::escape).collect();
            expressions.push(Expression { regex: compile(&words.join(r"\s+"), true)?, is_wanted });
            if is_wanted {
                wanted.push(text.to_owned());
            }
        }
        if query.needs_all() {
            // Any one of them is then a clue, and the longest rules out most.
            let longest = wanted.into_iter().max_by_key(|text| plain_run(text).len());
            wanted = Vec::from_iter(longest);
        }
        Ok(Self { expressions, query: Some(query.clone()), part: query.part, clue: clue(&wanted) })
    }

    /// Where a turn shows its match best, if it matches.
    pub fn best(&self, content: &Content, veil: &Veil) -> Option<BestMatch> {
        let mut found = vec![false; self.expressions.len()];
        let mut best = None;
        let mut most_wanted = 0;
        for (part, text) in parts(content) {
            if self.part.is_some_and(|only| only != part) {
                continue;
            }
            let wanted = self.look_in(&text, &mut found);
            if wanted > most_wanted {
                most_wanted = wanted;
                let text = veil.shown(text.into_owned());
                let excerpt = excerpt(&text, &merged(self.marks(&text)));
                best = Some(BestMatch { part, excerpt });
            }
        }
        let satisfies_query = self.query.as_ref().is_none_or(|query| query.holds(&found));
        if satisfies_query { best } else { None }
    }

    /// Notes in `found` which expressions `text` holds. Returns how many of those are wanted.
    fn look_in(&self, text: &str, found: &mut [bool]) -> usize {
        let mut wanted = 0;
        for (expression, is_found) in self.expressions.iter().zip(found) {
            if expression.regex.is_match(text) {
                *is_found = true;
                wanted += usize::from(expression.is_wanted);
            }
        }
        wanted
    }

    fn marks(&self, text: &str) -> Vec<Mark> {
        let mut marks = Vec::new();
        for (number, expression) in self.expressions.iter().enumerate() {
            if expression.is_wanted {
                let matches = expression.regex.find_iter(text).take(MAX_MARKS);
                marks.extend(matches.map(|found| Mark { place: found.range(), term: number }));
            }
        }
        marks
    }
}

pub struct BestMatch {
    pub part: Part,
    pub excerpt: Excerpt,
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
        if let Some(pattern) = &self.pattern {
            marks.extend(pattern.marks(text));
        }
        merged(marks).into_iter().map(|mark| mark.place).collect()
    }
}

fn merged(mut marks: Vec<Mark>) -> Vec<Mark> {
    marks.retain(|mark| !mark.place.is_empty());
    marks.sort_by_key(|mark| mark.place.start);

    let mut merged: Vec<Mark> = Vec::with_capacity(marks.len());
    for mark in marks {
        match merged.last_mut() {
            Some(Mark { place: earlier, .. }) if mark.place.start < earlier.end => {
                earlier.end = earlier.end.max(mark.place.end);
            }
            _ => merged.push(mark),
        }
    }
    merged
}

/// The texts of a turn, one at a time. Calls to Recall itself and their results are left out.
fn parts(content: &Content) -> impl Iterator<Item = (Part, Cow<'_, str>)> {
    let calls_to_recall: Vec<_> =
        Segment::walk(&content.segments).filter(|call| call.asks_recall()).map(|call| &call.call_id).collect();
    let is_searched =
        move |segment: &Segment| segment.call_id.is_empty() || !calls_to_recall.contains(&&segment.call_id);

    let prompt = (Part::Prompt, Cow::from(content.prompt.as_str()));
    let segments = content.segments.iter().flat_map(with_nested);
    let texts = segments.filter(move |nested| is_searched(nested.segment)).filter_map(Nested::text);
    std::iter::once(prompt).chain(texts)
}

/// A segment at any depth.
struct Nested<'a> {
    segment: &'a Segment,
    is_in_subagent: bool,
}

fn with_nested(top: &Segment) -> impl Iterator<Item = Nested<'_>> {
    Segment::walk(std::slice::from_ref(top)).map(move |segment| {
        let is_top = std::ptr::eq(segment, top);
        Nested { segment, is_in_subagent: top.subagent.is_some() && !is_top }
    })
}

impl<'a> Nested<'a> {
    fn text(self) -> Option<(Part, Cow<'a, str>)> {
        let body = self.segment.body.as_str();
        let unless_nested = |part: Part| if self.is_in_subagent { Part::Subagent } else { part };
        match self.segment.kind {
            SegmentKind::Text | SegmentKind::Thinking => Some((unless_nested(Part::Response), body.into())),
            SegmentKind::ToolUse => Some((unless_nested(Part::Tools), input_text(body).into())),
            SegmentKind::Notice if self.segment.name == notice::TYPED => {
                Some((unless_nested(Part::Prompt), body.into()))
            }
            SegmentKind::Notice if self.segment.name == notice::TEAMMATE => Some((Part::Subagent, body.into())),
            SegmentKind::ToolResult | SegmentKind::Notice => Some((Part::Output, body.into())),
            SegmentKind::Image | SegmentKind::Interrupt => None,
        }
    }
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

/// A clue from the texts with which every match of an expression must start, or end.
fn clue_at_edge(source: &str, edge: ExtractKind) -> Option<bytes::Regex> {
    let syntax = regex_syntax::parse(source).ok()?;
    let extracted = Extractor::new().kind(edge).extract(&syntax);
    let literals = extracted.literals()?;
    let texts: Vec<String> =
        literals.iter().map(|literal| String::from_utf8_lossy(literal.as_bytes()).into_owned()).collect();
    clue(&texts)
}

/// Matches raw JSON that holds any of `texts`, or that points to a side file which might.
/// `None` if one of them gives too little to go by.
fn clue(texts: &[String]) -> Option<bytes::Regex> {
    let mut choices: Vec<String> = recall_agents::spill_marks().map(|mark| format!("(?-i:{mark})")).collect();
    for text in texts {
        let run = plain_run(text);
        if run.len() <= 1 {
            return None;
        }
        let spelled: String = run.chars().map(spellings_in_json).collect();
        choices.push(spelled.to_ascii_lowercase());
    }
    choices.sort();
    choices.dedup();
    bytes::RegexBuilder::new(&choices.join("|")).unicode(false).case_insensitive(true).build().ok()
}

/// An expression for a character as itself, or escaped in either case. JSON inside JSON doubles the backslash.
fn spellings_in_json(c: char) -> String {
    if c.is_ascii() {
        return c.to_string();
    }
    let cases = c.to_lowercase().chain(c.to_uppercase()).chain([c]);
    let escapes: Vec<String> = cases.map(|case| format!(r"\\{{1,2}}u{:04x}", case as u32)).collect();
    format!("(?u:{c}|{})", escapes.join("|"))
}
