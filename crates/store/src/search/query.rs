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

/// A sentence has at least this many terms, and this many common words among them.
const SENTENCE_TERMS: usize = 6;
const SENTENCE_COMMON_WORDS: usize = 2;
/// Fewer words follow one another by chance too often.
const PASSAGE_TOKENS: usize = 3;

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
    /// Words such as `since:lastweek`, which are taken as text since they name no date.
    pub unread_dates: Vec<String>,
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

#[derive(Clone, Debug, PartialEq)]
enum Piece {
    Text { text: String, is_quoted: bool },
    And,
    Or,
    Not,
    Open,
    Close,
}

type Pieces = Peekable<IntoIter<Piece>>;

impl Query {
    /// Filters in `text` are added to `filter`. With `boolean`, or beside a quoted phrase, `AND`, `OR` and `NOT` are
    /// operators.
    pub fn parse(text: &str, filter: Filter, boolean: bool) -> Result<Self> {
        if text.chars().nth(MAX_QUERY_CHARS).is_some() {
            let problem = format!("the query is longer than {MAX_QUERY_CHARS} characters");
            return Err(Error::refused(problem, "Search for its most unusual words."));
        }

        let mut query = Self { filter, ..Self::default() };
        let mut words = Vec::new();
        for word in split(text) {
            if !query.take_filter(word) {
                words.push(word);
            }
        }

        let allows_operators = boolean || words.iter().any(|word| phrase(word).is_some());
        query.has_operators = allows_operators && words.iter().any(|word| matches!(*word, "AND" | "OR" | "NOT"));
        let pieces: Vec<Piece> = words.iter().flat_map(|word| pieces(word, query.has_operators)).collect();
        query.root = query.parse_any(&mut pieces.into_iter().peekable(), 0, false);
        Ok(query)
    }

    /// `text` with each word that reads as a filter in quotes. `None` unless it has both such a word and another.
    pub fn with_filters_as_words(text: &str) -> Option<String> {
        let mut words = Vec::new();
        let mut filters = 0;
        for word in split(text) {
            let is_filter = !word.contains('"') && Self::default().take_filter(word);
            filters += usize::from(is_filter);
            words.push(if is_filter { format!("\"{word}\"") } else { word.to_owned() });
        }
        (filters > 0 && filters < words.len()).then(|| words.join(" "))
    }

    /// Every word of a text, none of them a filter or an operator. It serves for partial matches only.
    pub(super) fn of_prose(text: &str) -> Self {
        let words = recall_model::text::head(text, MAX_QUERY_CHARS).split_whitespace();
        Self { terms: words.map(|word| Term::new(word.trim_end_matches('*'), false)).collect(), ..Self::default() }
    }

    /// A question, as opposed to keywords. A turn that happens to hold all of it is not the only answer.
    pub(super) fn is_sentence(&self) -> bool {
        self.needs_all()
            && self.terms.len() >= SENTENCE_TERMS
            && self.terms.iter().filter(|term| term.is_common()).count() >= SENTENCE_COMMON_WORDS
            && !self.terms.iter().any(|term| term.is_quoted)
    }

    /// Lets the last word stand for any that starts with it, for a query that is still being typed.
    pub fn complete_last_word(&mut self) {
        if let Some(last) = self.terms.last_mut()
            && !last.is_quoted
            && !last.is_excluded
        {
            last.is_prefix |= last.last_word.chars().count() >= MIN_PREFIX_CHARS;
        }
    }

    /// The words as they were typed, without the filters. `None` if there are operators between them.
    pub fn passage(&self) -> Option<String> {
        let words: Vec<&str> = self.terms.iter().map(|term| term.text.as_str()).collect();
        self.needs_all().then(|| words.join(" "))
    }

    /// Whether it is so long, or is so quoted, that a turn which holds it word for word is surely the one.
    pub fn is_telling_passage(&self) -> bool {
        let tokens: usize = self.terms.iter().map(|term| term.stems.len()).sum();
        let is_one_phrase = matches!(&self.terms[..], [only] if only.is_quoted);
        self.needs_all() && (tokens >= PASSAGE_TOKENS || is_one_phrase)
    }

    /// Whether other words may do as well as those that were typed.
    pub fn allows_other_words(&self) -> bool {
        self.needs_all() && self.part.is_none() && !self.terms.iter().any(|term| term.is_quoted)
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

    /// Applies `word` if it is a filter such as `tag:x`, and returns whether it was.
    fn take_filter(&mut self, word: &str) -> bool {
        let Some((name, value)) = word.split_once(':') else { return false };
        let value = phrase(value).unwrap_or(value);
        let filter = &mut self.filter;
        match (name, value) {
            (_, "") => return false,
            // An address, as in a stack trace.
            _ if value.starts_with("//") => return false,
            ("since" | "until", _) if dates::until(value).is_err() => {
                self.unread_dates.push(word.to_owned());
                return false;
            }
            ("project", _) => filter.project = Some(value.to_owned()),
            ("file", _) => filter.file = Some(value.to_owned()),
            ("branch", _) => filter.branch = Some(value.to_owned()),
            ("machine", _) => filter.machine = Some(value.to_owned()),
            ("model", _) => filter.model = Some(value.to_owned()),
            ("tool", _) => filter.tool = Some(value.to_owned()),
            ("failed", _) => filter.failed_tool = Some(value.to_owned()),
            ("tag", _) => filter.tags.push(value.trim_start_matches('#').to_owned()),
            ("agent", _) => {
                let Ok(agent) = value.parse() else { return false };
                filter.agent = Some(agent);
            }
            ("since", _) => filter.since = dates::since(value).ok(),
            ("until", _) => filter.before = dates::until(value).ok(),
            ("is", "bookmarked") => filter.bookmarked = true,
            ("in", "prompt") => self.part = Some(Part::Prompt),
            ("in", "response") => self.part = Some(Part::Response),
            ("in", "tools") => self.part = Some(Part::Tools),
            ("in", "output") => self.part = Some(Part::Output),
            _ => return false,
        }
        true
    }

    /// Choices with `OR` between them. `is_excluded` says that they stand under a `NOT`.
    fn parse_any(&mut self, pieces: &mut Pieces, depth: usize, is_excluded: bool) -> Option<Node> {
        let mut choices = Vec::from_iter(self.parse_all(pieces, depth, is_excluded));
        while pieces.next_if_eq(&Piece::Or).is_some() {
            choices.extend(self.parse_all(pieces, depth, is_excluded));
        }
        if choices.len() > 1 { Some(Node::Any(choices)) } else { choices.pop() }
    }

    /// Terms and bracketed groups, up to the next `OR` or the end of this group.
    fn parse_all(&mut self, pieces: &mut Pieces, depth: usize, is_excluded: bool) -> Option<Node> {
        let is_end = |piece: &Piece| *piece == Piece::Or || (*piece == Piece::Close && depth > 0);
        let mut wanted = Vec::new();
        let mut unwanted = Vec::new();
        let mut negated = false;
        while let Some(piece) = pieces.next_if(|piece| !is_end(piece)) {
            // One `NOT` undoes another.
            let excludes_piece = is_excluded != negated;
            let node = match piece {
                Piece::Not => {
                    negated = true;
                    continue;
                }
                Piece::Open if depth < MAX_NESTING => {
                    let inner = self.parse_any(pieces, depth + 1, excludes_piece);
                    pieces.next_if_eq(&Piece::Close);
                    inner
                }
                Piece::Text { text, is_quoted } => {
                    self.terms.push(Term { is_excluded: excludes_piece, ..Term::new(&text, is_quoted) });
                    Some(Node::Term(self.terms.len() - 1))
                }
                Piece::And | Piece::Or | Piece::Open | Piece::Close => continue,
            };
            if negated {
                unwanted.extend(node);
            } else {
                wanted.extend(node);
            }
            negated = false;
        }
        if wanted.is_empty() { None } else { Some(Node::All { wanted, unwanted }) }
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
    pub(super) fn new(text: &str, is_quoted: bool) -> Self {
        let starless = if is_quoted { None } else { text.strip_suffix('*').filter(|word| !word.is_empty()) };
        let mut term = Self { text: starless.unwrap_or(text).to_owned(), is_quoted, ..Self::default() };
        let last_grams = term.add_tokens(text);

        // In the text the run may go on, so its closing single character is no token there.
        match last_grams {
            0 => term.is_prefix = starless.is_some() && term.last_word.chars().count() >= MIN_PREFIX_CHARS,
            1 => term.is_prefix = true,
            _ => {
                term.stems.pop();
            }
        }
        if term.stems.len() > 1 || is_quoted {
            term.parts.clear();
        }
        term
    }

    /// Returns the length, in tokens, of the run of an unspaced script in which `text` ends.
    fn add_tokens(&mut self, text: &str) -> usize {
        let mut last_grams = 0;
        tokens::each(text, |token, shape, _| {
            if token.is_empty() {
                return;
            }
            match shape {
                Shape::Part => {
                    self.parts.push(tokens::stem(token));
                    return;
                }
                Shape::Word => last_grams = 0,
                // Only the last token of a run is a single character.
                Shape::Gram if self.last_word.chars().count() == 2 => last_grams += 1,
                Shape::Gram => last_grams = 1,
            }
            self.stems.push(tokens::stem(token));
            token.clone_into(&mut self.last_word);
        });
        last_grams
    }
}

/// Splits at spaces outside complete pairs of quotes.
fn split(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let quoted_until = closing_quote(rest).unwrap_or(0);
        let (word, after) = rest.split_at(next_space(rest, quoted_until));
        words.push(word);
        rest = after.trim_start();
    }
    words
}

/// Where the quote ends that the first word opens. It may open at the start, after brackets, or after a filter's colon.
fn closing_quote(text: &str) -> Option<usize> {
    let first_word = &text[..next_space(text, 0)];
    let (before, _) = first_word.split_once('"')?;
    if !before.trim_matches('(').is_empty() && !before.ends_with(':') {
        return None;
    }
    let inside = before.len() + 1;
    Some(inside + text[inside..].find('"')?)
}

/// The end of the text counts as one.
fn next_space(text: &str, from: usize) -> usize {
    text[from..].find(char::is_whitespace).map_or(text.len(), |at| from + at)
}

/// What is between the quotes, if `word` is in quotes.
fn phrase(word: &str) -> Option<&str> {
    word.trim_start_matches('(').trim_end_matches(')').strip_prefix('"')?.strip_suffix('"')
}

fn pieces(word: &str, has_operators: bool) -> Vec<Piece> {
    if !has_operators {
        return Vec::from_iter(text_piece(word));
    }

    let opened = word.trim_start_matches('(');
    let opening = word.len() - opened.len();
    // The bracket that ends `f(x)` is part of the word.
    let unmatched = opened.matches(')').count().saturating_sub(opened.matches('(').count());
    let trailing = opened.len() - opened.trim_end_matches(')').len();
    let closing = unmatched.min(trailing);

    let mut pieces = vec![Piece::Open; opening];
    match &opened[..opened.len() - closing] {
        "AND" => pieces.push(Piece::And),
        "OR" => pieces.push(Piece::Or),
        "NOT" => pieces.push(Piece::Not),
        text => pieces.extend(text_piece(text)),
    }
    pieces.extend(vec![Piece::Close; closing]);
    pieces
}

/// `None` if it is blank.
fn text_piece(word: &str) -> Option<Piece> {
    let quoted = phrase(word);
    let text = quoted.unwrap_or(word);
    if text.trim().is_empty() {
        return None;
    }
    Some(Piece::Text { text: text.to_owned(), is_quoted: quoted.is_some() })
}
