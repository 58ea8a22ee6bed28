//! The start of a turn, which stands for all of it when turns are compared.

use recall_model::text::head;

use crate::search::{hash, tokens};

const PROMPT_CHARS: usize = 400;
const PROSE_CHARS: usize = 1200;
/// Unrelated texts differ in about half of the 64 bits.
const MAX_DIFFERENT_BITS: u32 = 8;

pub fn opening(prompt: &str, prose: &str) -> String {
    format!("{}\n{}", head(prompt.trim(), PROMPT_CHARS), head(prose.trim(), PROSE_CHARS))
}

/// Each bit is the one that most of the text's words have there, so a small change flips few. Numbers do not count.
pub fn likeness(text: &str) -> i64 {
    let mut votes = [0_i32; 64];
    tokens::each(text, |token, _, _| {
        if token.contains(|c: char| c.is_ascii_digit()) {
            return;
        }
        let hash = hash::of_word(token);
        for (bit, vote) in votes.iter_mut().enumerate() {
            *vote += if hash >> bit & 1 == 1 { 1 } else { -1 };
        }
    });
    votes.iter().fold(0, |bits, vote| bits << 1 | i64::from(*vote > 0))
}

pub fn are_alike(one: i64, other: i64) -> bool {
    (one ^ other).count_ones() <= MAX_DIFFERENT_BITS
}
