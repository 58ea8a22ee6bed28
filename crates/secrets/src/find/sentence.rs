//! A value that follows soon after a word such as "password", with no sign between them.

use std::ops::Range;

use super::{
    Kind, Secret,
    bytes::{after_padding, short_run, without_trailing},
    looks::{is_id, is_made_up, is_placeholder, is_random},
    names::Promise,
    quotes::{quoted, unquoted},
    setting::{Setting, is_secret},
};

/// "Password", "token" and "key" in Korean, Japanese and Chinese.
pub const OTHER_LANGUAGES: [&str; 11] =
    ["비밀번호", "패스워드", "비번", "암호", "토큰", "시크릿", "API 키", "パスワード", "トークン", "密码", "密钥"];
/// How many words may come between, as in "the password for the staging database is …".
const MAX_WORDS_BETWEEN: usize = 6;
/// Words that say that the value comes next.
const VERBS: [&[u8]; 5] = [b"is", b"was", b"to", b"be", b"now"];
const MAX_PARTICLE_BYTES: usize = 12;
const MIN_KEY_BYTES: usize = 12;
const MIN_DOUBTFUL_KEY_BYTES: usize = 2 * MIN_KEY_BYTES;

/// The value stands right after the name, or after a verb or a colon a few words on.
pub fn after_english(text: &[u8], name_end: usize, promise: Promise) -> Option<Secret> {
    let mut at = name_end;
    let mut is_announced = true;
    for words_between in 0..=MAX_WORDS_BETWEEN {
        match text.get(at) {
            Some(b':') => is_announced = true,
            Some(b' ') => {}
            _ => return None,
        }
        let start = after_padding(text, at, b" :");
        if is_announced && let Some(secret) = value_at(text, start, promise) {
            return Some(secret);
        }
        // SQL's `WITH PASSWORD '…'`.
        let is_sql = words_between == 0 && text[..name_end].ends_with(b"PASSWORD");
        if is_sql && let Some(place) = quoted(text, start) {
            let is_password = is_secret(&text[place.clone()], promise, Setting::Enclosed);
            return is_password.then_some(Secret { kind: Kind::Assigned, place });
        }
        let word = short_run(text, start, |byte| byte.is_ascii_alphabetic());
        if word.is_empty() {
            return None;
        }
        at = word.end;
        is_announced = VERBS.contains(&&text[word]);
    }
    None
}

/// These languages put a particle after the word, with or without spaces.
pub fn after_other_language(text: &[u8], word: Range<usize>) -> Option<Secret> {
    let particle = short_run(text, word.end, |byte| !byte.is_ascii());
    if particle.len() > MAX_PARTICLE_BYTES {
        return None;
    }
    let start = after_padding(text, particle.end, b" :=");
    value_at(text, start, Promise::Password)
}

fn value_at(text: &[u8], start: usize, promise: Promise) -> Option<Secret> {
    let place = quoted(text, start).unwrap_or_else(|| bare_word(text, start));
    let value = &text[place.clone()];
    if !is_likely(value, promise) || is_code(value) || is_placeholder(value) {
        return None;
    }
    Some(Secret { kind: Kind::InSentence, place })
}

/// The word at `start`, without Markdown's stars or the sentence's punctuation.
fn bare_word(text: &[u8], start: usize) -> Range<usize> {
    let after_stars = after_padding(text, start, b"*");
    let word = unquoted(text, after_stars);
    without_trailing(text, word, b".,;:?)*")
}

fn is_likely(value: &[u8], promise: Promise) -> bool {
    match promise {
        Promise::Password => {
            let has_joining_sign = value.iter().any(|byte| b"-_.=".contains(byte));
            is_random(value) || (is_made_up(value) && !has_joining_sign)
        }
        Promise::Key => is_random(value) && value.len() >= MIN_KEY_BYTES,
        Promise::Doubtful => is_random(value) && value.len() >= MIN_DOUBTFUL_KEY_BYTES && !is_id(value),
    }
}

fn is_code(value: &[u8]) -> bool {
    let has_syntax = value.iter().any(|byte| b" ()[]{}<>,;:|".contains(byte));
    // Base64 has `=` too, but only at its end.
    let is_assignment = value.windows(2).any(|pair| pair[0] == b'=' && pair[1] != b'=');
    has_syntax || is_assignment
}
