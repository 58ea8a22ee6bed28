//! Splits text into tokens, the same way for what is indexed and what is asked.
//!
//! Case and accents are folded and English words are stemmed. An identifier is a token whole, and
//! again in its parts. Scripts that are written without spaces give a token at every character:
//! that character and the next.

use std::ops::{Range, RangeInclusive};

use foldhash::HashMap;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Longer words are hashes and base64: their start is enough to find them by.
const MAX_WORD_BYTES: usize = 64;
const MAX_CACHED_STEMS: usize = 50_000;

const ACCENTS: RangeInclusive<char> = '\u{300}'..='\u{36f}';
/// The vowel marks of Hebrew and Arabic, which most writing leaves out, and the stroke that stretches an Arabic word.
const VOWEL_MARKS: [RangeInclusive<char>; 6] = [
    '\u{591}'..='\u{5c7}',
    '\u{610}'..='\u{61a}',
    '\u{640}'..='\u{640}',
    '\u{64b}'..='\u{65f}',
    '\u{670}'..='\u{670}',
    '\u{6d6}'..='\u{6ed}',
];
const ARROWS_AND_BOXES: [RangeInclusive<char>; 2] = ['\u{2190}'..='\u{23ff}', '\u{2500}'..='\u{2775}'];
const HANGUL_SYLLABLES: RangeInclusive<char> = '\u{ac00}'..='\u{d7ff}';
const VARIATION_SELECTORS: RangeInclusive<char> = '\u{fe00}'..='\u{fe0f}';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Word,
    /// Part of the word before it. It takes no place in a phrase.
    Part,
    /// Two characters of an unspaced script, or the last one of a run.
    Gram,
}

/// Calls `visit` with each token, folded but not stemmed, and where it is in `text`.
pub fn each(text: &str, mut visit: impl FnMut(&str, Shape, Range<usize>)) {
    let bytes = text.as_bytes();
    let mut folded = String::new();
    let mut start = 0;
    while start < bytes.len() {
        if bytes[start].is_ascii() && !bytes[start].is_ascii_alphanumeric() {
            start += 1;
            continue;
        }

        let rest = &text[start..];
        if let Some(length) = plain_word_length(rest.as_bytes()) {
            visit(&rest[..length.min(MAX_WORD_BYTES)], Shape::Word, start..start + length);
            start += length;
            continue;
        }

        let first = rest.chars().next().unwrap_or_default();
        if is_unspaced(first) {
            let length = run_length(rest, is_unspaced);
            grams(&rest[..length], start, &mut visit);
            start += length;
        } else if is_letter_or_digit(first) {
            let length = word_length(rest);
            word(&rest[..length], start, &mut folded, &mut visit);
            start += length;
        } else {
            start += first.len_utf8();
        }
    }
}

/// The words of a text as the index of output has them: folded, and not stemmed.
pub fn plain_words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    each(text, |token, shape, _| {
        if is_in_sequence(token, shape) {
            words.push(token.to_owned());
        }
    });
    words
}

/// The character that ends an unspaced run is not, since a query may end where the text goes on.
pub fn is_in_sequence(token: &str, shape: Shape) -> bool {
    match shape {
        Shape::Word => !token.is_empty(),
        Shape::Gram => token.chars().nth(1).is_some(),
        Shape::Part => false,
    }
}

/// In bytes, of the characters at the start of `text` that belong.
fn run_length(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c: char| !belongs(c)).unwrap_or(text.len())
}

/// Most words are only small ASCII letters and digits, which need no folding. `None` if `text` starts with no such word.
fn plain_word_length(text: &[u8]) -> Option<usize> {
    let length = text.iter().take_while(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit()).count();
    let may_go_on = text.get(length).is_some_and(|next| !next.is_ascii() || next.is_ascii_uppercase());
    (length > 0 && !may_go_on).then_some(length)
}

/// Output is full of arrows and boxes, and asking Unicode about each is slow.
fn is_letter_or_digit(c: char) -> bool {
    !ARROWS_AND_BOXES.iter().any(|signs| signs.contains(&c)) && c.is_alphanumeric()
}

fn word_length(text: &str) -> usize {
    // Most words are ASCII, which needs no decoding.
    let ascii = text.bytes().position(|byte| !byte.is_ascii_alphanumeric()).unwrap_or(text.len());
    ascii + run_length(&text[ascii..], |c| !is_unspaced(c) && (is_letter_or_digit(c) || is_mark(c)))
}

/// In scripts that are written without spaces, two characters count as a word.
pub fn count_words(text: &str) -> usize {
    let mut words = 0;
    for run in text.split_whitespace() {
        // Korean has spaces between its words.
        let unspaced = run.chars().filter(|c| is_unspaced(*c) && !HANGUL_SYLLABLES.contains(c)).count();
        words += unspaced.div_ceil(2).max(1);
    }
    words
}

fn is_mark(c: char) -> bool {
    !c.is_ascii() && is_combining_mark(c) && !VARIATION_SELECTORS.contains(&c)
}

pub fn is_unspaced(c: char) -> bool {
    c >= '\u{e00}'
        && matches!(c,
            '\u{e00}'..='\u{eff}' // Thai, Lao
            | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' // Myanmar, Khmer
            | '\u{1100}'..='\u{11ff}' | '\u{3130}'..='\u{318f}' | '\u{ac00}'..='\u{d7ff}' // Hangul
            | '\u{3005}' | '\u{3041}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}' | '\u{ff66}'..='\u{ff9f}' // kana
            | '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

fn grams(run: &str, start: usize, visit: &mut impl FnMut(&str, Shape, Range<usize>)) {
    let composed: String = run.nfkc().collect();
    for (at, _) in composed.char_indices() {
        let gram = recall_model::text::head(&composed[at..], 2);
        // Composing moves characters, and then only the run as a whole can be pointed to.
        let place = if composed.len() == run.len() { at..at + gram.len() } else { 0..run.len() };
        visit(gram, Shape::Gram, start + place.start..start + place.end);
    }
}

fn word(word: &str, start: usize, folded: &mut String, visit: &mut impl FnMut(&str, Shape, Range<usize>)) {
    visit(fold(word, folded), Shape::Word, start..start + word.len());
    let bytes = word.as_bytes();
    if bytes.len() > MAX_WORD_BYTES || !bytes[1..].iter().any(u8::is_ascii_uppercase) {
        return;
    }

    let mut from = 0;
    for to in 1..bytes.len() {
        if starts_part(bytes, to) {
            visit(fold(&word[from..to], folded), Shape::Part, start + from..start + to);
            from = to;
        }
    }
    let has_parts = from > 0;
    if has_parts {
        visit(fold(&word[from..], folded), Shape::Part, start + from..start + word.len());
    }
}

/// A capital starts a part after a small letter, and where an acronym ends: `parse|HTTP|Body`, but not `UR|Ls`.
fn starts_part(word: &[u8], at: usize) -> bool {
    if !word[at].is_ascii_uppercase() {
        return false;
    }
    if !word[at - 1].is_ascii_uppercase() {
        return true;
    }
    let after = &word[at + 1..];
    let is_plural = after == b"s";
    after.first().is_some_and(u8::is_ascii_lowercase) && !is_plural
}

fn fold<'a>(word: &str, folded: &'a mut String) -> &'a str {
    folded.clear();
    if word.is_ascii() {
        folded.push_str(&word[..word.len().min(MAX_WORD_BYTES)]);
        folded.make_ascii_lowercase();
        return folded;
    }

    let letters = word.nfkd().flat_map(char::to_lowercase).take(4 * MAX_WORD_BYTES);
    for letter in letters.filter(|c| !is_optional(*c) && (c.is_alphanumeric() || is_mark(*c))) {
        match letter {
            'ß' => folded.push_str("ss"),
            'ς' => folded.push('σ'),
            'ı' => folded.push('i'),
            'ł' => folded.push('l'),
            'ø' => folded.push('o'),
            'đ' => folded.push('d'),
            other => folded.push(other),
        }
    }
    folded.truncate(folded.floor_char_boundary(MAX_WORD_BYTES));
    folded
}

fn is_optional(mark: char) -> bool {
    ACCENTS.contains(&mark) || VOWEL_MARKS.iter().any(|marks| marks.contains(&mark))
}

fn has_stem(word: &str) -> bool {
    (3..=24).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// Whether it is made of letters alone, and is long enough that a slip leaves it recognisable.
pub fn is_spelt(word: &str) -> bool {
    (4..=MAX_WORD_BYTES).contains(&word.chars().count()) && word.chars().all(char::is_alphabetic)
}

pub fn stem(word: &str) -> String {
    if has_stem(word) { Stemmer::create(Algorithm::English).stem(word).into_owned() } else { word.to_owned() }
}

/// Prepares text for the index. It remembers stems, so keep one for as long as there is text.
#[derive(Default)]
pub struct Tokenizer {
    stems: HashMap<Box<str>, Box<str>>,
    new_spellings: Vec<(String, String)>,
}

impl Tokenizer {
    /// The tokens with spaces between them. Parts come last, so that phrases stay unbroken.
    pub fn tokens(&mut self, text: &str) -> String {
        let mut tokens = String::with_capacity(text.len());
        let mut parts = String::new();
        each(text, |token, shape, _| {
            let into = if shape == Shape::Part { &mut parts } else { &mut tokens };
            self.push_stem(token, into);
            into.push(' ');
        });
        tokens + &parts
    }

    fn push_stem(&mut self, word: &str, into: &mut String) {
        if !has_stem(word) && !is_spelt(word) {
            into.push_str(word);
            return;
        }
        if let Some(stem) = self.stems.get(word) {
            into.push_str(stem);
            return;
        }

        if self.stems.len() == MAX_CACHED_STEMS {
            self.stems.clear();
        }
        let stem = stem(word);
        into.push_str(&stem);
        self.stems.insert(word.into(), stem.as_str().into());
        self.new_spellings.push((word.to_owned(), stem));
    }

    /// The words that were first seen since the last call, each with its stem.
    pub fn take_spellings(&mut self) -> Vec<(String, String)> {
        std::mem::take(&mut self.new_spellings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, tokens: &str) {
        assert_eq!(Tokenizer::default().tokens(text).trim_end(), tokens);
    }

    #[test]
    fn case_accents_and_endings_are_folded() {
        check("MIGRATIONS in Zürich, Zu\u{308}rich; Straße ＡＢＣ", "migrat in zurich zurich strass abc");
    }

    #[test]
    fn identifiers_come_whole_and_in_parts() {
        check("parseHTTPBody(max_size) URLs", "parsehttpbodi max size url pars http bodi");
    }

    #[test]
    fn unspaced_scripts_give_a_token_per_character() {
        check("Redis缓存。결제를", "redi 缓存 存 결제 제를 를");
        check(&"결제".nfd().collect::<String>(), "결제 제");
    }

    #[test]
    fn no_arrow_or_box_is_a_letter() {
        assert!(!ARROWS_AND_BOXES.into_iter().flatten().any(char::is_alphanumeric));
        check("│ a→b ─ x9 café", "a b x9 cafe");
    }

    proptest::proptest! {
        #[test]
        fn every_token_points_at_whole_characters(text in "\\PC*") {
            each(&text, |_, _, place| assert!(text.get(place).is_some_and(|found| !found.is_empty())));
        }
    }
}
