//! What a person typed, as terms and filters. No text is a syntax error.

use std::{iter::Peekable, vec::IntoIter};

use recall_config::dates;
use recall_model::{Filter, Part};

use super::tokens::{self, Shape};
use crate::{Error, Result};

pub const MAX_QUERY_CHARS: usize = 2000;
const MAX_NESTING: usize = 12;

/// Shorter prefixes match so much that expanding them takes seconds.
const MIN_PREFIX_CHARS: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct Query {
    pub filter: Filter,
    /// `filter`, once a search has looked it up.
    pub(crate) selection: crate::query::Selection,
    /// Look only in this part of a turn.
    pub part: Option<Part>,
    pub(crate) terms: Vec<Term>,
    pub(crate) root: Option<Node>,
    pub(crate) has_operators: bool,
}

/// A word, or words that must be adjacent.
#[derive(Clone, Debug, Default)]
pub(crate) struct Term {
    pub text: String,
    pub is_quoted: bool,
    pub is_excluded: bool,
    pub stems: Vec<String>,
    /// For a lone identifier, the stems of its parts.
    pub parts: Vec<String>,
    /// The last word as typed, folded.
    pub last_word: String,
    pub is_prefix: bool,
    /// Stems that a prefix leads to, but does not itself start.
    pub completions: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) enum Node {
    Term(usize),
    Any(Vec<Node>),
    All { wanted: Vec<Node>, unwanted: Vec<Node> },
}

#[derive(Debug, PartialEq)]
enum Piece {
    Text { text: String, is_quoted: bool },
    And,
    Or,
    Not,
    Open,
    Close,
}

impl Query {
    /// Filters in `text` are added to `filter`. With `boolean`, `AND`, `OR` and `NOT` are operators.
    pub fn parse(text: &str, filter: Filter, boolean: bool) -> Result<Self> {
        if text.chars().nth(MAX_QUERY_CHARS).is_some() {
            let problem = format!("the query is longer than {MAX_QUERY_CHARS} characters");
            return Err(Error::refused(problem, "Search for its most unusual words."));
        }
        let mut query = Self { filter, ..Self::default() };
        let mut words = split(text);
        words.retain(|word| !query.take_filter(word));
        let boolean = boolean || words.iter().any(|word| phrase(word).is_some());
        let is_operator = |word: &&str| matches!(*word, "AND" | "OR" | "NOT");
        query.has_operators = boolean && words.iter().any(is_operator);
        let pieces: Vec<Piece> = words.iter().flat_map(|word| pieces(word, query.has_operators)).collect();
        query.root = query.any(&mut pieces.into_iter().peekable(), 0, false);
        Ok(query)
    }

    /// Every word of a text, none of them a filter or an operator. It serves for partial matches only.
    pub(super) fn of_prose(text: &str) -> Self {
        let words = recall_model::text::head(text, MAX_QUERY_CHARS).split_whitespace();
        Self { terms: words.map(|word| Term::new(word.trim_end_matches('*'), false)).collect(), ..Self::default() }
    }

    /// A question, as opposed to keywords. A turn that happens to hold all of it is not the only answer.
    pub(super) fn is_sentence(&self) -> bool {
        self.needs_all()
            && self.terms.len() >= 6
            && self.terms.iter().filter(|term| term.is_common()).count() >= 2
            && !self.terms.iter().any(|term| term.is_quoted)
    }

    /// Lets the last word stand for any that starts with it, for a query that is still being typed.
    pub fn complete_last_word(&mut self) {
        if let Some(last) = self.terms.last_mut().filter(|last| !last.is_quoted && !last.is_excluded) {
            last.is_prefix |= last.last_word.chars().count() >= MIN_PREFIX_CHARS;
        }
    }

    /// There is nothing to look for, though there may be filters.
    pub fn is_empty(&self) -> bool {
        self.root.is_none()
    }

    /// The index holds no punctuation, so a query of nothing else needs a scan.
    pub fn has_words(&self) -> bool {
        self.full_expression().is_some()
    }

    /// The words and phrases as they were typed, each with whether it is wanted.
    pub fn literals(&self) -> impl Iterator<Item = (&str, bool)> {
        self.terms.iter().map(|term| (term.text.as_str(), !term.is_excluded))
    }

    /// Whether every wanted literal must be present.
    pub fn needs_all(&self) -> bool {
        !self.has_operators
    }

    /// Whether a text matches, given which of [`Self::literals`] it holds.
    pub fn holds(&self, found: &[bool]) -> bool {
        self.root.as_ref().is_some_and(|root| root.holds(found))
    }

    fn take_filter(&mut self, word: &str) -> bool {
        let Some((name, value)) = word.split_once(':') else { return false };
        let (value, filter) = (phrase(value).unwrap_or(value), &mut self.filter);
        match (name, value) {
            (_, "") => return false,
            ("project", _) => filter.project = Some(value.to_owned()),
            ("file", _) => filter.file = Some(value.to_owned()),
            ("machine", _) => filter.machine = Some(value.to_owned()),
            ("model", _) => filter.model = Some(value.to_owned()),
            ("tool", _) => filter.tool = Some(value.to_owned()),
            ("failed", _) => filter.failed_tool = Some(value.to_owned()),
            ("tag", _) => filter.tags.push(value.trim_start_matches('#').to_owned()),
            ("agent", _) => return value.parse().map(|agent| filter.agent = Some(agent)).is_ok(),
            ("since", _) => return dates::since(value).map(|at| filter.since = Some(at)).is_ok(),
            ("until", _) => return dates::until(value).map(|at| filter.before = Some(at)).is_ok(),
            ("is", "bookmarked") => filter.bookmarked = true,
            ("in", "prompt") => self.part = Some(Part::Prompt),
            ("in", "response") => self.part = Some(Part::Response),
            ("in", "tools") => self.part = Some(Part::Tools),
            ("in", "output") => self.part = Some(Part::Output),
            _ => return false,
        }
        true
    }

    fn any(&mut self, pieces: &mut Peekable<IntoIter<Piece>>, depth: usize, is_excluded: bool) -> Option<Node> {
        let mut choices = Vec::from_iter(self.all(pieces, depth, is_excluded));
        while pieces.next_if_eq(&Piece::Or).is_some() {
            choices.extend(self.all(pieces, depth, is_excluded));
        }
        if choices.len() > 1 { Some(Node::Any(choices)) } else { choices.pop() }
    }

    fn all(&mut self, pieces: &mut Peekable<IntoIter<Piece>>, depth: usize, is_excluded: bool) -> Option<Node> {
        let (mut wanted, mut unwanted, mut negated) = (Vec::new(), Vec::new(), false);
        while let Some(piece) = pieces.next_if(|piece| *piece != Piece::Or && (*piece != Piece::Close || depth == 0)) {
            let node = match piece {
                Piece::Not => {
                    negated = true;
                    continue;
                }
                Piece::Open if depth < MAX_NESTING => {
                    let inner = self.any(pieces, depth + 1, is_excluded != negated);
                    pieces.next_if_eq(&Piece::Close);
                    inner
                }
                Piece::Text { text, is_quoted } => {
                    self.terms.push(Term { is_excluded: is_excluded != negated, ..Term::new(&text, is_quoted) });
                    Some(Node::Term(self.terms.len() - 1))
                }
                _ => continue,
            };
            if std::mem::take(&mut negated) { &mut unwanted } else { &mut wanted }.extend(node);
        }
        (!wanted.is_empty()).then_some(Node::All { wanted, unwanted })
    }
}

impl Node {
    fn holds(&self, found: &[bool]) -> bool {
        match self {
            Self::Term(term) => found[*term],
            Self::Any(choices) => choices.iter().any(|node| node.holds(found)),
            Self::All { wanted, unwanted } => {
                wanted.iter().all(|node| node.holds(found)) && !unwanted.iter().any(|node| node.holds(found))
            }
        }
    }
}

impl Term {
    fn new(text: &str, is_quoted: bool) -> Self {
        let starless = if is_quoted { None } else { text.strip_suffix('*').filter(|word| !word.is_empty()) };
        let mut term = Self { text: starless.unwrap_or(text).to_owned(), is_quoted, ..Self::default() };
        let mut last_grams = 0;
        tokens::each(text, |token, shape, _| match shape {
            _ if token.is_empty() => {}
            Shape::Part => term.parts.push(tokens::stem(token)),
            _ => {
                let continues_run = shape == Shape::Gram && term.last_word.chars().count() == 2;
                last_grams = if continues_run { last_grams + 1 } else { usize::from(shape == Shape::Gram) };
                term.stems.push(tokens::stem(token));
                token.clone_into(&mut term.last_word);
            }
        });
        // In the text the run may go on, so its closing single character is no token there.
        match last_grams {
            0 => term.is_prefix = starless.is_some() && term.last_word.chars().count() >= MIN_PREFIX_CHARS,
            1 => term.is_prefix = true,
            _ => drop(term.stems.pop()),
        }
        if term.stems.len() > 1 || is_quoted {
            term.parts.clear();
        }
        term
    }
}

/// Splits at spaces outside complete pairs of quotes.
fn split(text: &str) -> Vec<&str> {
    let (mut words, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let space_after = |from: usize| rest[from..].find(char::is_whitespace).map_or(rest.len(), |at| from + at);
        let opening = rest[..space_after(0)]
            .find('"')
            .filter(|at| rest[..*at].trim_matches('(').is_empty() || rest[..*at].ends_with(':'));
        let closing = opening.and_then(|at| Some(at + 1 + rest[at + 1..].find('"')?));
        let (word, after) = rest.split_at(space_after(closing.unwrap_or(0)));
        words.push(word);
        rest = after.trim_start();
    }
    words
}

fn phrase(word: &str) -> Option<&str> {
    word.trim_start_matches('(').trim_end_matches(')').strip_prefix('"')?.strip_suffix('"')
}

fn pieces(word: &str, has_operators: bool) -> Vec<Piece> {
    let opened = if has_operators { word.trim_start_matches('(') } else { word };
    let unmatched = opened.matches(')').count().saturating_sub(opened.matches('(').count());
    let closing = if has_operators { unmatched.min(opened.len() - opened.trim_end_matches(')').len()) } else { 0 };
    let middle = match &opened[..opened.len() - closing] {
        "AND" if has_operators => Piece::And,
        "OR" if has_operators => Piece::Or,
        "NOT" if has_operators => Piece::Not,
        text => Piece::Text { text: phrase(text).unwrap_or(text).to_owned(), is_quoted: phrase(text).is_some() },
    };
    let is_blank = matches!(&middle, Piece::Text { text, .. } if text.trim().is_empty());
    let opening = (opened.len()..word.len()).map(|_| Piece::Open);
    opening.chain((!is_blank).then_some(middle)).chain((0..closing).map(|_| Piece::Close)).collect()
}
