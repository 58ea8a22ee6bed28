//! Finds the words that announce a secret, in any case.
//!
//! A table of each word's first three bytes takes microseconds to make. An Aho-Corasick automaton for the same words
//! takes a quarter as long to build as a whole search from the command line, and is no quicker to run.

use std::ops::Range;

use super::Secret;

/// Is given the text, and where its word is.
pub type Rule = fn(&[u8], Range<usize>) -> Option<Secret>;

const TABLE_BITS: u32 = 14;

pub struct Triggers {
    /// Whether any word starts with three bytes that have this hash.
    is_start: Box<[bool; 1 << TABLE_BITS]>,
    words: Vec<Trigger>,
}

struct Trigger {
    start: usize,
    word: &'static [u8],
    rule: Rule,
}

impl Triggers {
    /// Each word is three bytes long or more.
    pub fn new(groups: impl IntoIterator<Item = (Vec<&'static str>, Rule)>) -> Self {
        let mut triggers = Self { is_start: Box::new([false; 1 << TABLE_BITS]), words: Vec::new() };
        for (words, rule) in groups {
            for word in words.into_iter().map(str::as_bytes) {
                let start = hash(word);
                triggers.is_start[start] = true;
                triggers.words.push(Trigger { start, word, rule });
            }
        }
        triggers.words.sort_by_key(|trigger| trigger.start);
        triggers
    }

    /// Calls `visit` with each word's place and its rule, in order.
    pub fn each(&self, text: &[u8], mut visit: impl FnMut(Range<usize>, Rule)) {
        let mut next = 0;
        while let Some(at) = self.next_start(text, next) {
            next = at + 1;
            let start = hash(&text[at..]);
            let first = self.words.partition_point(|trigger| trigger.start < start);
            for trigger in self.words[first..].iter().take_while(|trigger| trigger.start == start) {
                let place = at..at + trigger.word.len();
                if text.get(place.clone()).is_some_and(|found| found.eq_ignore_ascii_case(trigger.word)) {
                    visit(place, trigger.rule);
                }
            }
        }
    }

    /// Nearly all of the time goes here, so it looks at eight places for each branch.
    fn next_start(&self, text: &[u8], mut at: usize) -> Option<usize> {
        while let Some(block) = text[at..].first_chunk::<11>() {
            let is_start = |offset: usize| {
                let four = [block[offset], block[offset + 1], block[offset + 2], block[offset + 3]];
                self.is_start[hash_of_four(four)]
            };
            if (0..8).fold(false, |any, offset| any | is_start(offset)) {
                break;
            }
            at += 8;
        }
        let offset = text[at..].windows(3).position(|three| self.is_start[hash(three)])?;
        Some(at + offset)
    }
}

fn hash(bytes: &[u8]) -> usize {
    hash_of_four([bytes[0], bytes[1], bytes[2], 0])
}

/// The fourth byte does not count, but four are quicker to load than three.
fn hash_of_four(bytes: [u8; 4]) -> usize {
    const LOWER_CASE: u32 = 0x2020_2020;
    let start = (u32::from_le_bytes(bytes) | LOWER_CASE) << 8;
    (start.wrapping_mul(0x9e37_79b1) >> (32 - TABLE_BITS)) as usize
}
