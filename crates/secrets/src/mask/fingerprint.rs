//! Recognises a text quickly, without holding it. Whoever has one can test guesses just as quickly.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// How many of a text's first bytes its hint is made from.
pub const HINT_BYTES: usize = 4;
/// How many different hints there are.
pub const HINTS: usize = 1 << HINT_BITS;
const HINT_BITS: u32 = 12;
const HASH_DIGITS: usize = 32;
/// Room for what a patch or a numbered listing puts between two lines.
const MAX_GAP: usize = 96;

/// Recognises one spelling of a text. It is stored, so its fields, its hint and its hash must not change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    salt: String,
    length: usize,
    /// Twelve bits from the first four bytes, so that few places need hashing.
    hint: u16,
    hash: String,
    /// The length and the hash of each further line. Anything short may stand between them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    later_lines: Vec<(usize, String)>,
}

impl Fingerprint {
    /// `None` if the first line is too short to be looked for.
    pub(super) fn new(lines: &[String], salt: &str) -> Option<Self> {
        let (first, later) = lines.split_first()?;
        let start = first.as_bytes().first_chunk()?;
        Some(Self {
            salt: salt.to_owned(),
            length: first.len(),
            hint: hint(*start),
            hash: hash(salt, first.as_bytes()),
            later_lines: later.iter().map(|line| (line.len(), hash(salt, line.as_bytes()))).collect(),
        })
    }

    pub(super) fn hint(&self) -> usize {
        usize::from(self.hint) % HINTS
    }

    /// The length of its first line.
    pub(super) fn length(&self) -> usize {
        self.length
    }

    /// The most bytes that a match can stretch over.
    pub(super) fn reach(&self) -> usize {
        let later: usize = self.later_lines.iter().map(|(length, _)| length + MAX_GAP).sum();
        self.length + later
    }

    /// Where each of its lines is, if the text starts at `at`.
    pub(super) fn places(&self, bytes: &[u8], at: usize) -> Option<Vec<Range<usize>>> {
        let first = at..at + self.length;
        if !self.has_hash(bytes, first.clone(), &self.hash) {
            return None;
        }
        let mut previous_end = first.end;
        let mut places = vec![first];
        for (length, expected) in &self.later_lines {
            let mut starts = previous_end..=previous_end + MAX_GAP;
            let start = starts.find(|&start| self.has_hash(bytes, start..start + length, expected))?;
            previous_end = start + length;
            places.push(start..previous_end);
        }
        Some(places)
    }

    fn has_hash(&self, bytes: &[u8], place: Range<usize>, expected: &str) -> bool {
        bytes.get(place).is_some_and(|found| hash(&self.salt, found) == expected)
    }
}

pub fn hint(start: [u8; HINT_BYTES]) -> u16 {
    /// Mixes every bit into the highest ones.
    const MIXER: u32 = 0x9e37_79b1;
    let mixed = u32::from_le_bytes(start).wrapping_mul(MIXER);
    (mixed >> (u32::BITS - HINT_BITS)) as u16
}

pub fn salted_hash(salt: &str, bytes: &[u8]) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    hasher.update(salt.as_bytes());
    hasher.update(bytes);
    hasher.finalize()
}

fn hash(salt: &str, bytes: &[u8]) -> String {
    let digits = salted_hash(salt, bytes).to_hex();
    digits[..HASH_DIGITS].to_owned()
}
