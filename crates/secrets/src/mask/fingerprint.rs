//! Recognises a text quickly, without holding it. Whoever has one can test guesses just as quickly.

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub const HINT_BITS: u32 = 12;
/// Room for what a patch or a numbered listing puts between two lines.
const MAX_GAP: usize = 96;

/// Recognises one spelling of a text.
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
        Some(Self {
            salt: salt.to_owned(),
            length: first.len(),
            hint: hint(*first.as_bytes().first_chunk()?),
            hash: hash(salt, first.as_bytes()),
            later_lines: later.iter().map(|line| (line.len(), hash(salt, line.as_bytes()))).collect(),
        })
    }

    pub(super) fn hint(&self) -> usize {
        usize::from(self.hint) % (1 << HINT_BITS)
    }

    /// The length of its first line.
    pub(super) fn length(&self) -> usize {
        self.length
    }

    /// The most bytes that a match can stretch over.
    pub(super) fn reach(&self) -> usize {
        self.length + self.later_lines.iter().map(|(length, _)| length + MAX_GAP).sum::<usize>()
    }

    /// Where each of its lines is, if the text starts at `at`.
    pub(super) fn places(&self, bytes: &[u8], at: usize) -> Option<Vec<Range<usize>>> {
        let is_at = |start: usize, length: usize, expected: &str| {
            bytes.get(start..start + length).is_some_and(|found| hash(&self.salt, found) == expected)
        };
        let mut last = is_at(at, self.length, &self.hash).then_some(at..at + self.length)?;
        let mut places = vec![last.clone()];
        for (length, expected) in &self.later_lines {
            let start = (last.end..=last.end + MAX_GAP).find(|start| is_at(*start, *length, expected))?;
            last = start..start + length;
            places.push(last.clone());
        }
        Some(places)
    }
}

pub fn hint(start: [u8; 4]) -> u16 {
    (u32::from_le_bytes(start).wrapping_mul(0x9e37_79b1) >> (32 - HINT_BITS)) as u16
}

fn hash(salt: &str, bytes: &[u8]) -> String {
    blake3::Hasher::new().update(salt.as_bytes()).update(bytes).finalize().to_hex()[..32].to_owned()
}
