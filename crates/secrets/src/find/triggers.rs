//! Finds the words that announce a secret, in any case.
//!
//! A table of each word's first three bytes takes microseconds to make. An Aho-Corasick automaton for the same words
//! takes a quarter as long to build as a whole search from the command line, and is no quicker to run.

use std::ops::Range;

use super::Secret;

/// Is given the text, and where its word is.
pub type Rule = fn(&[u8], Range<usize>) -> Option<Secret>;

const TABLE_BITS: u32 = 14;
/// How many of a word's first bytes the table knows it by.
const START_BYTES: usize = 3;
/// How many places of a text are tested at once.
const BLOCK_PLACES: usize = 8;
/// Four bytes are loaded at each place, so the last one needs three more.
const BLOCK_BYTES: usize = BLOCK_PLACES + 3;

/// Words that share a rule. Each is three bytes long or more.
pub struct Group {
    pub words: Vec<&'static str>,
    pub rule: Rule,
}

pub struct Triggers {
    /// Whether any word starts with three bytes that have this hash.
    is_start: Box<[bool; 1 << TABLE_BITS]>,
    /// Sorted by `start_hash`.
    words: Vec<Trigger>,
}

struct Trigger {
    start_hash: usize,
    word: &'static [u8],
    rule: Rule,
}

impl Triggers {
    pub fn new(groups: impl IntoIterator<Item = Group>) -> Self {
        let mut is_start = Box::new([false; 1 << TABLE_BITS]);
        let mut words = Vec::new();
        for group in groups {
            for word in group.words.into_iter().map(str::as_bytes) {
                let start_hash = hash(word);
                is_start[start_hash] = true;
                words.push(Trigger { start_hash, word, rule: group.rule });
            }
        }
        words.sort_by_key(|trigger| trigger.start_hash);
        Self { is_start, words }
    }

    /// Calls `visit` with each word's place and its rule, in order.
    pub fn each(&self, text: &[u8], mut visit: impl FnMut(Range<usize>, Rule)) {
        let mut next = 0;
        while let Some(at) = self.next_start(text, next) {
            next = at + 1;
            let start_hash = hash(&text[at..]);
            let first = self.words.partition_point(|trigger| trigger.start_hash < start_hash);
            let candidates = self.words[first..].iter().take_while(|trigger| trigger.start_hash == start_hash);
            for trigger in candidates {
                let place = at..at + trigger.word.len();
                if text.get(place.clone()).is_some_and(|found| found.eq_ignore_ascii_case(trigger.word)) {
                    visit(place, trigger.rule);
                }
            }
        }
    }

    /// The first place from `at` on where a word may start. Nearly all of the time goes here.
    fn next_start(&self, text: &[u8], mut at: usize) -> Option<usize> {
        while let Some(block) = text[at..].first_chunk::<BLOCK_BYTES>() {
            let is_start = |offset: usize| {
                let four = [block[offset], block[offset + 1], block[offset + 2], block[offset + 3]];
                self.is_start[hash_of_four(four)]
            };
            // Unlike `any`, this takes one branch for the whole block.
            let holds_start = (0..BLOCK_PLACES).fold(false, |found, offset| found | is_start(offset));
            if holds_start {
                break;
            }
            at += BLOCK_PLACES;
        }
        let offset = text[at..].windows(START_BYTES).position(|start| self.is_start[hash(start)])?;
        Some(at + offset)
    }
}

/// Of the first three bytes, in any case.
fn hash(bytes: &[u8]) -> usize {
    hash_of_four([bytes[0], bytes[1], bytes[2], 0])
}

/// The fourth byte does not count, but four are quicker to load than three.
fn hash_of_four(bytes: [u8; 4]) -> usize {
    const LOWER_CASE: u32 = 0x2020_2020;
    /// Mixes every bit into the highest ones.
    const MIXER: u32 = 0x9e37_79b1;
    let lowered = u32::from_le_bytes(bytes) | LOWER_CASE;
    let first_three = lowered << u8::BITS;
    let mixed = first_three.wrapping_mul(MIXER);
    (mixed >> (u32::BITS - TABLE_BITS)) as usize
}
