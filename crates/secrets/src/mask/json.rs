//! Keeps a masked record valid JSON, with the same shape.

use std::ops::Range;

use super::MASK;

/// Which parts of some JSON hold it together, and which are somebody's words.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    /// Keys whose values are never masked, unless they are inside a payload.
    pub structure: &'static [&'static str],
    /// Keys of values whose shape a tool or a model chose. Their keys and numbers are masked too.
    pub payloads: &'static [&'static str],
}

/// Takes back what a mask did to the syntax and the structure of `original`, which is valid JSON.
pub fn keep_shape(original: &[u8], masked: &mut [u8], shape: Shape) {
    let is_among = |keys: &[&str], key: &[u8]| keys.iter().any(|known| known.as_bytes() == key);
    let mut key: &[u8] = b"";
    let mut depth = 0_usize;
    // The depth at which the payload that is being read began.
    let mut payload: Option<usize> = None;
    let mut at = 0;
    while at < original.len() {
        let token = token_at(original, at);
        let in_payload = payload.is_some() || is_among(shape.payloads, key);
        match original[at] {
            b'"' => {
                let is_key = original[token.end..].trim_ascii_start().starts_with(b":");
                let is_structure = if is_key {
                    key = original.get(token.start + 1..token.end - 1).unwrap_or_default();
                    payload.is_none() && is_field_name(key)
                } else {
                    payload.is_none() && is_among(shape.structure, key)
                };
                if is_structure {
                    restore(original, masked, token.clone());
                } else {
                    keep_string(original, masked, token.clone());
                }
            }
            b'-' | b'0'..=b'9' if in_payload => keep_value(original, masked, token.clone()),
            byte => {
                restore(original, masked, token.clone());
                match byte {
                    b'{' | b'[' => {
                        payload = payload.or(in_payload.then_some(depth));
                        depth += 1;
                    }
                    b'}' | b']' => {
                        depth = depth.saturating_sub(1);
                        payload = payload.filter(|began| *began < depth);
                        key = b"";
                    }
                    _ => {}
                }
            }
        }
        at = token.end;
    }
}

/// Any other key is somebody's words, such as a path or a question.
pub fn is_field_name(key: &[u8]) -> bool {
    key.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
}

/// A string with its quotes, a number, or one byte.
fn token_at(json: &[u8], start: usize) -> Range<usize> {
    let mut end = start + 1;
    match json[start] {
        b'"' => {
            while end + 1 < json.len() && json[end] != b'"' {
                end += if json[end] == b'\\' { 2 } else { 1 };
            }
            end += 1;
        }
        b'-' | b'0'..=b'9' => end += json[end..].iter().take_while(|byte| b"0123456789+-.eE".contains(byte)).count(),
        _ => {}
    }
    start..end.min(json.len())
}

fn restore(original: &[u8], masked: &mut [u8], place: Range<usize>) {
    masked[place.clone()].copy_from_slice(&original[place]);
}

/// Its quotes stay, and an escape is masked whole or not at all.
fn keep_string(original: &[u8], masked: &mut [u8], string: Range<usize>) {
    let close = string.end - 1;
    masked[string.start] = original[string.start];
    masked[close] = original[close];
    let mut at = string.start + 1;
    while at < close {
        let length = match original[at..] {
            [b'\\', b'u', ..] => 6,
            [b'\\', ..] => 2,
            _ => 1,
        };
        let escape = at..close.min(at + length);
        if masked[escape.clone()] != original[escape.clone()] {
            masked[escape].fill(MASK);
        }
        at += length;
    }
}

/// A number that a mask touched becomes a string of stars.
fn keep_value(original: &[u8], masked: &mut [u8], number: Range<usize>) {
    if number.len() < 2 || masked[number.clone()] == original[number.clone()] {
        return restore(original, masked, number);
    }
    masked[number.clone()].fill(MASK);
    masked[number.start] = b'"';
    masked[number.end - 1] = b'"';
}
