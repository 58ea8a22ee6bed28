//! Recognises a text through a slow key derivation, so that guessing it is slow too.

use serde::{Deserialize, Serialize};

use super::fingerprint::salted_hash;
use crate::find::{ends_word, starts_word};

/// scrypt with 32 MiB, which takes about a tenth of a second.
const WORK_FACTOR: u8 = 15;
/// A rule can come from another machine, and must not be able to ask for all memory.
const MAX_WORK_FACTOR: u8 = 20;
const SCRYPT_BLOCK_SIZE: u32 = 8;
const SCRYPT_PARALLELISM: u32 = 1;
const SCRYPT_KEY_BYTES: usize = 16;
const NAME_DIGITS: usize = 16;
/// Each bit halves the work of looking for the text, and of guessing it. A history has far more phrases than words.
const WORD_FILTER_BITS: u32 = 8;
const PHRASE_FILTER_BITS: u32 = 16;

/// Recognises a text where it stands as whole words. It is stored, so its fields and its hashes must not change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlowPrint {
    salt: String,
    length: usize,
    /// Whether the text is one run of letters and digits.
    is_word: bool,
    /// A few bits of a quick hash, so that few candidates need the slow one.
    filter: u16,
    work_factor: u8,
    scrypt: String,
}

impl SlowPrint {
    pub fn new(text: &str, salt: &str) -> Self {
        let bytes = text.as_bytes();
        let is_word = is_word(bytes);
        Self {
            salt: salt.to_owned(),
            length: bytes.len(),
            is_word,
            filter: filter(bytes, salt, is_word),
            work_factor: WORK_FACTOR,
            scrypt: derive(bytes, salt, WORK_FACTOR).unwrap_or_default(),
        }
    }

    /// Tells it from others, in a form that can name a file.
    pub fn name(&self) -> String {
        let digits = blake3::hash(self.salt.as_bytes()).to_hex();
        digits[..NAME_DIGITS].to_owned()
    }

    pub fn is(&self, text: &[u8]) -> bool {
        self.may_be(text) && derive(text, &self.salt, self.work_factor).is_some_and(|derived| derived == self.scrypt)
    }

    pub(super) fn length(&self) -> usize {
        self.length
    }

    /// The text and one more byte, which shows whether its last word goes on.
    pub(super) fn reach(&self) -> usize {
        self.length.saturating_add(1)
    }

    /// The whole words from `at` on that could be the text.
    pub(super) fn candidate<'a>(&self, bytes: &'a [u8], at: usize) -> Option<&'a [u8]> {
        let end = at.checked_add(self.length)?;
        let words = bytes.get(at..end)?;
        let is_whole = starts_word(bytes, at) && ends_word(bytes, end);
        if is_whole && self.may_be(words) { Some(words) } else { None }
    }

    fn may_be(&self, text: &[u8]) -> bool {
        let has_same_form = text.len() == self.length && is_word(text) == self.is_word;
        has_same_form && filter(text, &self.salt, self.is_word) == self.filter
    }
}

/// The first few bits of a quick hash.
fn filter(text: &[u8], salt: &str, is_word: bool) -> u16 {
    let hash = salted_hash(salt, text);
    let start = u16::from_be_bytes([hash.as_bytes()[0], hash.as_bytes()[1]]);
    let bits = if is_word { WORD_FILTER_BITS } else { PHRASE_FILTER_BITS };
    start >> (u16::BITS - bits)
}

/// The slow hash, in hexadecimal.
fn derive(text: &[u8], salt: &str, work_factor: u8) -> Option<String> {
    let cost = scrypt::Params::new(work_factor.min(MAX_WORK_FACTOR), SCRYPT_BLOCK_SIZE, SCRYPT_PARALLELISM).ok()?;
    let mut key = [0; SCRYPT_KEY_BYTES];
    scrypt::scrypt(text, salt.as_bytes(), &cost, &mut key).ok()?;
    Some(key.iter().map(|byte| format!("{byte:02x}")).collect())
}

fn is_word(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_alphanumeric)
}
