//! Finds a query's words in text, and cuts the piece that shows them best.

use std::{collections::HashSet, ops::Range};

use recall_model::{Excerpt, text::split_marked};

use super::{
    Query,
    expression::Single,
    query::Term,
    tokens::{self, Shape},
};

/// The length of an excerpt, in bytes.
const WIDTH: usize = 220;
/// How much of that comes before its first match.
const LEAD: usize = 40;

/// More than a reader would step through.
const MAX_MARKS: usize = 2000;

/// A match in a text.
#[derive(Clone, Debug)]
pub struct Mark {
    pub place: Range<usize>,
    /// The number of the query's term that matched.
    pub term: usize,
}

pub(super) struct ScoredExcerpt {
    pub excerpt: Excerpt,
    /// How many different terms it shows.
    pub terms: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Matcher {
    words: Vec<Word>,
    rows: Vec<Row>,
    term_count: usize,
    /// For counting words, where each pair of an unspaced script is one.
    keeps_overlaps: bool,
}

/// One form of a query's term.
#[derive(Clone, Debug)]
struct Word {
    text: String,
    /// Otherwise it is a stem.
    is_prefix: bool,
    /// The number of its term.
    term: usize,
}

impl Word {
    fn matches(&self, token: &str) -> bool {
        if self.is_prefix {
            return token.starts_with(&self.text);
        }
        // Stemming is slow, and changes no more than a stem's last two letters.
        let unchanged_length = self.text.len().saturating_sub(2).max(1);
        let unchanged = &self.text.as_bytes()[..unchanged_length];
        token.as_bytes().starts_with(unchanged) && tokens::stem(token) == self.text
    }
}

/// Words that match only all in a row, as in the index: a phrase such as `main.rs`, or the parts of an identifier.
#[derive(Clone, Debug)]
struct Row {
    /// For each place in the row, the words that may stand there.
    places: Vec<Vec<Word>>,
    is_of_parts: bool,
    term: usize,
}

/// How many of a row's words have just been met, and where the first began.
#[derive(Clone, Copy, Default)]
struct WordsMet {
    count: usize,
    start: usize,
}

impl WordsMet {
    /// Returns whether `token` ends the `row`.
    fn advance(&mut self, row: &Row, token: &str, start: usize) -> bool {
        let fits =
            |place: usize| row.places.get(place).is_some_and(|words| words.iter().any(|word| word.matches(token)));
        if !fits(self.count) {
            self.count = 0;
        }
        if self.count == 0 {
            self.start = start;
        }
        self.count += usize::from(fits(self.count));
        self.count == row.places.len()
    }
}

impl Matcher {
    /// Common words are marked only if the query has no others.
    pub fn new(query: &Query) -> Self {
        let mut terms: Vec<_> = query.terms.iter().filter(|term| !term.is_excluded).collect();
        if terms.iter().any(|term| !term.is_common()) {
            terms.retain(|term| !term.is_common());
        }

        let mut matcher = Self::default();
        for term in terms {
            matcher.add_term(term);
        }
        matcher
    }

    fn add_term(&mut self, term: &Term) {
        let Some((last_stem, stems_before)) = term.stems.split_last() else { return };
        let number = self.term_count;
        self.term_count += 1;
        let word = |stem: &String| Word { text: stem.clone(), is_prefix: false, term: number };
        let place = |stem: &String| vec![word(stem)];

        let mut last_words: Vec<Word> = [last_stem].into_iter().chain(&term.completions).map(word).collect();
        if term.is_prefix {
            last_words.push(Word { text: term.last_word.clone(), is_prefix: true, term: number });
        }
        let mut places: Vec<Vec<Word>> = stems_before.iter().map(place).collect();
        places.push(last_words);
        if stems_before.is_empty() || has_unspaced_script(&term.text) {
            self.words.extend(places.into_iter().flatten());
        } else {
            self.rows.push(Row { places, is_of_parts: false, term: number });
        }
        if !term.parts.is_empty() {
            self.rows.push(Row { places: term.parts.iter().map(place).collect(), is_of_parts: true, term: number });
        }
    }

    /// For a partial match: it takes each word of a phrase by itself. `None` if there is no phrase.
    pub(super) fn loosened(&self) -> Option<Self> {
        let phrases = self.rows.iter().filter(|row| !row.is_of_parts);
        let loose_words: Vec<Word> = phrases.flat_map(|row| row.places.concat()).collect();
        let words = [self.words.clone(), loose_words].concat();
        (words.len() > self.words.len()).then(|| Self { words, rows: Vec::new(), ..self.clone() })
    }

    pub(super) fn of_singles(singles: &[Single]) -> Self {
        let mut words = Vec::new();
        for (number, single) in singles.iter().enumerate() {
            words.push(Word { text: single.stem.clone(), is_prefix: false, term: number });
        }
        Self { term_count: words.len(), words, rows: Vec::new(), keeps_overlaps: true }
    }

    pub fn find(&self, text: &str) -> Vec<Mark> {
        let mut marks: Vec<Mark> = Vec::new();
        if self.term_count == 0 {
            return marks;
        }
        let mut words_met = vec![WordsMet::default(); self.rows.len()];
        tokens::each(text, |token, shape, place| {
            if marks.len() >= MAX_MARKS {
                return;
            }
            for (row, met) in self.rows.iter().zip(&mut words_met) {
                let takes_a_place = row.is_of_parts || shape != Shape::Part;
                if takes_a_place && met.advance(row, token, place.start) {
                    self.add_mark(&mut marks, met.start..place.end, row.term);
                }
            }
            if let Some(word) = self.words.iter().find(|word| word.matches(token)) {
                self.add_mark(&mut marks, place, word.term);
            }
        });
        marks
    }

    fn add_mark(&self, marks: &mut Vec<Mark>, place: Range<usize>, term: usize) {
        let mut mark = Mark { place, term };
        while let Some(last) = marks.pop_if(|last| !self.keeps_overlaps && mark.place.start <= last.place.end) {
            let joined = last.place.start.min(mark.place.start)..last.place.end.max(mark.place.end);
            mark = Mark { place: joined, term: last.term };
        }
        marks.push(mark);
    }

    pub(super) fn term_count(&self) -> usize {
        self.term_count
    }

    /// As [`excerpt`]: from the start of `text` if every term shows there, else from anywhere in it.
    pub(super) fn best_excerpt(&self, text: &str) -> ScoredExcerpt {
        const START: usize = 2000;
        let start = &text[..text.floor_char_boundary(START)];
        let marks = self.find(start);
        let early = scored_excerpt(start, &marks);

        let is_whole_text = start.len() == text.len();
        let is_clear_of_the_cut = marks.last().is_some_and(|last| last.place.end + WIDTH < START);
        if is_whole_text || (is_clear_of_the_cut && early.terms == self.term_count()) {
            return early;
        }
        scored_excerpt(text, &self.find(text))
    }
}

fn has_unspaced_script(text: &str) -> bool {
    text.chars().any(tokens::is_unspaced)
}

/// The stretch of `text` with the most different words, on one line.
pub fn excerpt(text: &str, marks: &[Mark]) -> Excerpt {
    scored_excerpt(text, marks).excerpt
}

fn scored_excerpt(text: &str, marks: &[Mark]) -> ScoredExcerpt {
    let mut anchor = 0;
    let mut most_words = 0;
    for (first, Mark { place, .. }) in marks.iter().enumerate() {
        let words = different_words(&marks[first..], place.start + WIDTH - LEAD);
        if words > most_words {
            most_words = words;
            anchor = place.start;
        }
    }
    ScoredExcerpt { excerpt: cut(text, window_around(text, anchor), marks), terms: most_words }
}

/// Among the marks that start before `end`.
fn different_words(marks: &[Mark], end: usize) -> usize {
    let visible = marks.iter().take_while(|mark| mark.place.start < end);
    let words: HashSet<usize> = visible.map(|mark| mark.term).collect();
    words.len()
}

/// It starts a little before `anchor`, with a whole word if it can.
fn window_around(text: &str, anchor: usize) -> Range<usize> {
    let mut start = text.floor_char_boundary(anchor.saturating_sub(LEAD));
    if start > 0
        && let Some(space) = text[start..anchor].find([' ', '\n'])
    {
        start += space + 1;
    }
    start..text.ceil_char_boundary(start + WIDTH)
}

fn cut(text: &str, window: Range<usize>, marks: &[Mark]) -> Excerpt {
    let mut inside = Vec::new();
    for Mark { place, .. } in marks {
        if window.contains(&place.start) {
            let end = place.end.min(window.end);
            inside.push(place.start - window.start..end - window.start);
        }
    }

    let mut excerpt = Excerpt::default();
    if window.start > 0 {
        excerpt.text.push('…');
    }
    for piece in split_marked(text[window.clone()].trim_end(), &inside) {
        let start = excerpt.text.len();
        push_on_one_line(&mut excerpt.text, piece.text);
        if piece.is_marked {
            excerpt.marks.push(start..excerpt.text.len());
        }
    }
    if !text[window.end..].trim_start().is_empty() {
        excerpt.text.push('…');
    }
    excerpt
}

/// Each run of blanks becomes one space, and none at the start of the line.
fn push_on_one_line(line: &mut String, piece: &str) {
    for c in piece.chars() {
        let is_blank = c.is_whitespace() || c == '\0';
        if !is_blank {
            line.push(c);
        } else if !line.is_empty() && !line.ends_with(' ') {
            line.push(' ');
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn show(query: &str, text: &str) -> String {
        let matcher = Matcher::new(&Query::parse(query, Default::default(), false).unwrap());
        excerpt(text, &matcher.find(text))
            .pieces()
            .iter()
            .map(|piece| if piece.is_marked { format!("[{}]", piece.text) } else { piece.text.to_owned() })
            .collect()
    }

    #[test]
    fn other_endings_parts_and_unspaced_words_are_marked() {
        assert_eq!(show("the retry", "The  retries\nof maxRetry"), "The [retries] of max[Retry]");
        assert_eq!(show("订单服务", "清理订单服务的缓存"), "清理[订单服务]的缓存");
    }

    #[test]
    fn the_parts_of_a_name_are_marked_only_in_a_row() {
        assert_eq!(show("file_map.go", "go to the file src/file_map.go"), "go to the file src/[file_map.go]");
        assert_eq!(show("ModuleNotFoundError", "not a ModuleNotFoundError"), "not a [ModuleNotFoundError]");
        assert_eq!(show("maxRetry", "the max of a retry"), "the max of a retry");
    }

    #[test]
    fn the_stretch_with_most_words_wins() {
        let text = format!("cache {} the cache timeout", "filler ".repeat(80));
        assert_eq!(show("cache timeout", &text), "…filler filler filler filler the [cache] [timeout]");
    }
}
