//! Finds the words that announce a secret, in any case.
//!
//! A table of each word's first three bytes takes microseconds to make. An Aho-Corasick automaton for the same words
//! takes a quarter as long to build as a whole search from the command line, and is no quicker to run.

use std::ops::Range;

use super::Secret;

/// Is given the text, and where its word is.
pub type Rule = fn(&[u8], Range<usize>) -> Option<Secret>;

const TABLE_BITS: u32 = 14;
const TABLE_LENGTH: usize = 1 << TABLE_BITS;
/// How many places of a text are tested at once, one for each bit of a `u64`.
const BLOCK_PLACES: usize = 64;
/// Four bytes are loaded at each place, so the last one needs three more.
const BLOCK_BYTES: usize = BLOCK_PLACES + 3;

/// Words that share a rule. Each is three bytes long or more.
pub struct Group {
    pub words: Vec<&'static str>,
    pub rule: Rule,
}

pub struct Triggers {
    /// For each hash of three bytes, 1 if a word starts with such bytes, and else 0.
    is_start: Box<[u8; TABLE_LENGTH]>,
    /// For each such hash, where its words begin in `words`.
    first_word: Box<[u16; TABLE_LENGTH]>,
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
        let mut words = Vec::new();
        for group in groups {
            for word in group.words.into_iter().map(str::as_bytes) {
                words.push(Trigger { start_hash: hash(word), word, rule: group.rule });
            }
        }
        words.sort_by_key(|trigger| trigger.start_hash);

        let mut is_start = Box::new([0; TABLE_LENGTH]);
        let mut first_word = Box::new([0; TABLE_LENGTH]);
        // Backwards, so that the first word of each hash is written last.
        for (position, trigger) in words.iter().enumerate().rev() {
            is_start[trigger.start_hash] = 1;
            first_word[trigger.start_hash] = position as u16;
        }
        Self { is_start, first_word, words }
    }

    /// Calls `visit` with each word's place and its rule, in order.
    pub fn each(&self, text: &[u8], mut visit: impl FnMut(Range<usize>, Rule)) {
        for block_start in (0..text.len()).step_by(BLOCK_PLACES) {
            let mut starts = self.starts_at_front_of(&text[block_start..]);
            while starts != 0 {
                let offset = starts.trailing_zeros();
                starts ^= 1 << offset;
                self.visit_words_at(text, block_start + offset as usize, &mut visit);
            }
        }
    }

    fn visit_words_at(&self, text: &[u8], at: usize, visit: &mut impl FnMut(Range<usize>, Rule)) {
        let Some(start) = text.get(at..at + 3) else { return };
        let start_hash = hash(start);
        let first = usize::from(self.first_word[start_hash]);
        let candidates = self.words[first..].iter().take_while(|trigger| trigger.start_hash == start_hash);
        for trigger in candidates {
            let place = at..at + trigger.word.len();
            if text.get(place.clone()).is_some_and(|found| found.eq_ignore_ascii_case(trigger.word)) {
                visit(place, trigger.rule);
            }
        }
    }

    /// A bit for each of the first places of `text`, which is set where a word may start.
    fn starts_at_front_of(&self, text: &[u8]) -> u64 {
        if let Some(block) = text.first_chunk() {
            return self.starts_in(block);
        }
        let mut padded = [0; BLOCK_BYTES];
        padded[..text.len()].copy_from_slice(text);
        self.starts_in(&padded)
    }

    /// Nearly all of the time goes here. It takes no branch.
    fn starts_in(&self, block: &[u8; BLOCK_BYTES]) -> u64 {
        let mut starts = 0;
        for four in block.array_windows().rev() {
            starts = 2 * starts + u64::from(self.is_start[hash_of_four(*four)]);
        }
        starts
    }
}

/// Of the first three bytes, in any case.
fn hash(bytes: &[u8]) -> usize {
    hash_of_four([bytes[0], bytes[1], bytes[2], 0])
}

/// The fourth byte does not count, but four are quicker to load than three.
fn hash_of_four(bytes: [u8; 4]) -> usize {
    const LOWER_CASE: u32 = 0x2020_2020;
    /// Mixes the first three bytes into the highest bits. Its own lowest byte is zero, which drops the fourth.
    const MIXER: u32 = 0x3779_b100;
    let lowered = u32::from_le_bytes(bytes) | LOWER_CASE;
    let mixed = lowered.wrapping_mul(MIXER);
    (mixed >> (u32::BITS - TABLE_BITS)) as usize
}
