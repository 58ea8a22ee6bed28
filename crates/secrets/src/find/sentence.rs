//! A value that follows soon after a word such as "password", with no sign between them.

use std::ops::Range;

use super::{
    Kind, Secret,
    bytes::{after_padding, run, short_run, without_trailing},
    looks::{is_id, is_made_up, is_placeholder, is_random},
    named::{Setting, is_secret, quoted},
    names::Promise,
};

/// "Password", "token" and "key" in Korean, Japanese and Chinese.
pub const OTHER_LANGUAGES: [&str; 11] =
    ["비밀번호", "패스워드", "비번", "암호", "토큰", "시크릿", "API 키", "パスワード", "トークン", "密码", "密钥"];
/// How many words may come between, as in "the password for the staging database is …".
const MAX_WORDS_BETWEEN: usize = 6;
/// Words that say that the value comes next.
const VERBS: [&[u8]; 5] = [b"is", b"was", b"to", b"be", b"now"];
const MIN_KEY_BYTES: usize = 12;

pub fn after_english(text: &[u8], name_end: usize, promise: Promise) -> Option<Secret> {
    let mut at = name_end;
    let mut is_announced = true;
    for words_between in 0..=MAX_WORDS_BETWEEN {
        text.get(at).filter(|byte| matches!(byte, b' ' | b':'))?;
        let start = after_padding(text, at, b" :");
        is_announced |= text[at] == b':';
        if is_announced && let Some(secret) = value_at(text, start, promise) {
            return Some(secret);
        }
        // SQL's `WITH PASSWORD '…'`.
        let is_sql = words_between == 0 && text[..name_end].ends_with(b"PASSWORD");
        if let Some(place) = quoted(text, start).filter(|_| is_sql) {
            return is_secret(&text[place.clone()], promise, Setting::Enclosed)
                .then_some(Secret { kind: Kind::Assigned, place });
        }
        let word = short_run(text, start, |byte| byte.is_ascii_alphabetic());
        is_announced = VERBS.contains(&&text[word.clone()]);
        at = Some(word).filter(|word| !word.is_empty())?.end;
    }
    None
}

/// These languages put a particle after the word, with or without spaces.
pub fn after_other_language(text: &[u8], word: Range<usize>) -> Option<Secret> {
    const MAX_PARTICLE_BYTES: usize = 12;
    let particle = short_run(text, word.end, |byte| !byte.is_ascii());
    let start = after_padding(text, particle.end, b" :=");
    value_at(text, start, Promise::Password).filter(|_| particle.len() <= MAX_PARTICLE_BYTES)
}

fn value_at(text: &[u8], start: usize, promise: Promise) -> Option<Secret> {
    let place = quoted(text, start).unwrap_or_else(|| {
        let start = after_padding(text, start, b"*");
        let word = run(text, start, |byte| byte.is_ascii_graphic() && !b"\"'`\\".contains(&byte));
        without_trailing(text, word, b".,;:?)*")
    });
    let value = &text[place.clone()];
    let is_code = value.iter().any(|byte| b" ()[]{}<>,;:|".contains(byte));
    let is_assignment = value.windows(2).any(|pair| pair[0] == b'=' && pair[1] != b'=');
    let is_likely = match promise {
        Promise::Password => {
            is_random(value) || (is_made_up(value) && !value.iter().any(|byte| b"-_.=".contains(byte)))
        }
        Promise::Key => is_random(value) && value.len() >= MIN_KEY_BYTES,
        Promise::Doubtful => is_random(value) && value.len() >= 2 * MIN_KEY_BYTES && !is_id(value),
    };
    (is_likely && !is_code && !is_assignment && !is_placeholder(value))
        .then_some(Secret { kind: Kind::InSentence, place })
}
