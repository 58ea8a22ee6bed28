//! What a scan looks for: in decoded text, and first, cheaply, in raw JSON.

use std::ops::Range;

use recall_model::{Excerpt, Part, SegmentPath};
use recall_store::{
    Error, Result, Veil,
    search::{MAX_QUERY_CHARS, Mark, Matcher, Query, excerpt},
};
use regex::{Regex, RegexBuilder, bytes};
use regex_syntax::hir::literal::{ExtractKind, Extractor};

use crate::texts::Text;

const MAX_COMPILED_BYTES: usize = 10 << 20;
const MAX_MARKS: usize = 2000;

/// A clue is at most this many characters, and so at most [`MAX_CLUE_BYTES`] when escaped.
const CLUE_CHARS: usize = 24;
pub const MAX_CLUE_BYTES: usize = 256;

pub struct Pattern {
    expressions: Vec<Expression>,
    /// All of the query's words, in their order.
    passage: Option<Regex>,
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
        Ok(Self { expressions, passage: None, query: None, part, clue })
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
        Ok(Self {
            expressions,
            passage: passage(query)?,
            query: Some(query.clone()),
            part: query.part,
            clue: clue(&wanted),
        })
    }

    /// As the index compares them: any punctuation stands for any other.
    pub fn words(query: &Query) -> Result<Self> {
        let mut expressions = Vec::new();
        for (text, is_wanted) in query.literals() {
            expressions.push(Expression { regex: compile(&loosely(text), true)?, is_wanted });
        }
        // Any of them is a clue, since each may be in another output.
        let texts: Vec<String> = query.literals().map(|(text, _)| text.to_owned()).collect();
        Ok(Self { expressions, passage: passage(query)?, query: Some(query.clone()), part: None, clue: clue(&texts) })
    }

    /// Which of a turn's texts shows its match best, if the turn matches.
    pub fn best<'a>(&self, texts: impl Iterator<Item = Text<'a>>, veil: &Veil) -> Option<BestMatch> {
        let mut found = vec![false; self.expressions.len()];
        let mut best: Option<(Fit, Text<'a>)> = None;
        for mut text in texts.filter(|text| self.part.is_none_or(|only| only == text.part)) {
            // A secret must not be found, and redacting is slow, so only a text that matches is redacted.
            if !self.expressions.iter().any(|expression| expression.regex.is_match(&text.body)) {
                continue;
            }
            veil.apply(text.body.to_mut());
            let terms = self.look_in(&text.body, &mut found);
            let fit = Fit { has_passage: self.has_passage(&text.body), terms, has_failed: text.has_failed };
            if terms > 0 && best.as_ref().is_none_or(|(best_fit, _)| fit > *best_fit) {
                best = Some((fit, text));
            }
        }

        let satisfies_query = self.query.as_ref().is_none_or(|query| query.holds(&found));
        let (_, Text { part, place, body, .. }) = best.filter(|_| satisfies_query)?;
        Some(BestMatch { part, place, excerpt: excerpt(&body, &merged(self.marks(&body))) })
    }

    fn has_passage(&self, text: &str) -> bool {
        self.passage.as_ref().is_some_and(|passage| passage.is_match(text))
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
        let mut marks = marks_of_passage(self.passage.as_ref(), text);
        if !marks.is_empty() {
            return marks;
        }
        for (number, expression) in self.expressions.iter().enumerate() {
            if expression.is_wanted {
                let matches = expression.regex.find_iter(text).take(MAX_MARKS);
                marks.extend(matches.map(|found| Mark { place: found.range(), term: number }));
            }
        }
        marks
    }
}

/// How well a text shows a match. Each field outweighs all that follow it.
#[derive(PartialEq, PartialOrd)]
struct Fit {
    has_passage: bool,
    terms: usize,
    has_failed: bool,
}

pub struct BestMatch {
    pub part: Part,
    pub place: Option<SegmentPath>,
    pub excerpt: Excerpt,
}

pub struct Highlighter {
    words: Matcher,
    passage: Option<Regex>,
    pattern: Option<Pattern>,
}

impl Highlighter {
    pub(super) fn new(query: Option<&Query>, pattern: Option<Pattern>) -> Result<Self> {
        let passage = query.filter(|query| query.is_telling_passage()).map(passage).transpose()?.flatten();
        Ok(Self { words: query.map(Matcher::new).unwrap_or_default(), passage, pattern })
    }

    /// Sorted, and not overlapping. In a text that holds the whole query word for word, only that is marked.
    pub fn marks(&self, text: &str) -> Vec<Range<usize>> {
        let whole = marks_of_passage(self.passage.as_ref(), text);
        if !whole.is_empty() {
            return whole.into_iter().map(|mark| mark.place).collect();
        }

        let mut marks = joined_if_neighbours(self.words.find(text), text);
        if let Some(pattern) = &self.pattern {
            marks.extend(pattern.marks(text));
        }
        merged(marks).into_iter().map(|mark| mark.place).collect()
    }
}

/// Words that stand side by side, as they do in the query, become one mark.
fn joined_if_neighbours(marks: Vec<Mark>, text: &str) -> Vec<Mark> {
    let mut joined: Vec<Mark> = Vec::with_capacity(marks.len());
    for mark in marks {
        match joined.last_mut() {
            Some(last) if mark.term == last.term + 1 && text.get(last.place.end..mark.place.start) == Some(" ") => {
                *last = Mark { place: last.place.start..mark.place.end, term: mark.term };
            }
            _ => joined.push(mark),
        }
    }
    joined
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

/// `None` for one word, which is no more than itself.
fn passage(query: &Query) -> Result<Option<Regex>> {
    let source = query.passage().filter(|_| query.literals().count() > 1).map(|text| loosely(&text));
    source.filter(|source| !source.is_empty()).map(|source| compile(&source, true)).transpose()
}

fn marks_of_passage(passage: Option<&Regex>, text: &str) -> Vec<Mark> {
    let matches = passage.into_iter().flat_map(|passage| passage.find_iter(text));
    matches.take(MAX_MARKS).map(|found| Mark { place: found.range(), term: 0 }).collect()
}

/// An expression for the words of a text, with anything but letters and digits between them.
fn loosely(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("[[:^alnum:]]+")
}

pub(crate) fn compile(source: &str, ignores_case: bool) -> Result<Regex> {
    let compiled = RegexBuilder::new(source)
        .case_insensitive(ignores_case)
        .multi_line(true)
        .size_limit(MAX_COMPILED_BYTES)
        .build();
    compiled.map_err(|error| {
        // The lines before the last draw the expression, for a terminal.
        let told = error.to_string();
        let cause = told.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Error::refused(format!("the regex is not valid: {cause}"), "Correct the expression, or search for plain words.")
    })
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
