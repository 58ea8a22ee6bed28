//! Recognises a text through a slow key derivation, so that guessing it is slow too.

use serde::{Deserialize, Serialize};

use crate::find::starts_word;

/// scrypt with 32 MiB, which takes about a tenth of a second.
const WORK_FACTOR: u8 = 15;
/// A rule can come from another machine, and must not be able to ask for all memory.
const MAX_WORK_FACTOR: u8 = 20;
/// Each bit halves the work of looking for the text, and of guessing it. A history has far more phrases than words.
const WORD_FILTER_BITS: u32 = 8;
const PHRASE_FILTER_BITS: u32 = 16;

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
        let mut print = Self {
            salt: salt.to_owned(),
            length: text.len(),
            is_word: is_word(text.as_bytes()),
            filter: 0,
            work_factor: WORK_FACTOR,
            scrypt: String::new(),
        };
        print.filter = print.filter_of(text.as_bytes());
        print.scrypt = print.derive(text.as_bytes()).unwrap_or_default();
        print
    }

    /// Tells it from others, in a form that can name a file.
    pub fn name(&self) -> String {
        blake3::hash(self.salt.as_bytes()).to_hex()[..16].to_owned()
    }

    pub fn is(&self, text: &[u8]) -> bool {
        self.may_be(text) && self.derive(text).is_some_and(|derived| derived == self.scrypt)
    }

    pub(super) fn length(&self) -> usize {
        self.length
    }

    /// The whole words from `at` on that could be the text.
    pub(super) fn candidate<'a>(&self, bytes: &'a [u8], at: usize) -> Option<&'a [u8]> {
        let end = at.checked_add(self.length)?;
        let words = bytes.get(at..end).filter(|_| starts_word(bytes, at))?;
        let goes_on = bytes.get(end).is_some_and(u8::is_ascii_alphanumeric);
        (!goes_on && self.may_be(words)).then_some(words)
    }

    fn may_be(&self, text: &[u8]) -> bool {
        text.len() == self.length && is_word(text) == self.is_word && self.filter_of(text) == self.filter
    }

    fn filter_of(&self, text: &[u8]) -> u16 {
        let hash = blake3::Hasher::new().update(self.salt.as_bytes()).update(text).finalize();
        let bits = if self.is_word { WORD_FILTER_BITS } else { PHRASE_FILTER_BITS };
        u16::from_be_bytes([hash.as_bytes()[0], hash.as_bytes()[1]]) >> (16 - bits)
    }

    fn derive(&self, text: &[u8]) -> Option<String> {
        let cost = scrypt::Params::new(self.work_factor.min(MAX_WORK_FACTOR), 8, 1).ok()?;
        let mut key = [0; 16];
        scrypt::scrypt(text, self.salt.as_bytes(), &cost, &mut key).ok()?;
        Some(key.iter().map(|byte| format!("{byte:02x}")).collect())
    }
}

fn is_word(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_alphanumeric)
}
