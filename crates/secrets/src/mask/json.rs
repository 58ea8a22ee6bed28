//! Keeps a masked record valid JSON, with the same shape.

use std::ops::Range;

use super::{MASK, escapes::unit_length};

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
    let mut nesting = Nesting { shape, key: b"", depth: 0, payload_depth: None };
    let mut at = 0;
    while at < original.len() {
        let token = token_at(original, at);
        let first_byte = original[at];
        at = token.end;
        match first_byte {
            b'"' => {
                let is_key = original[token.end..].trim_ascii_start().starts_with(b":");
                let is_structure = if is_key {
                    nesting.key = original.get(token.start + 1..token.end - 1).unwrap_or_default();
                    nesting.is_structural_key()
                } else {
                    nesting.is_structural_value()
                };
                if is_structure {
                    restore(original, masked, token);
                } else {
                    keep_string(original, masked, token);
                }
            }
            b'-' | b'0'..=b'9' if nesting.is_payload() => keep_number(original, masked, token),
            b'{' | b'[' => {
                restore(original, masked, token);
                nesting.open();
            }
            b'}' | b']' => {
                restore(original, masked, token);
                nesting.close();
            }
            _ => restore(original, masked, token),
        }
    }
}

/// Any other key is somebody's words, such as a path or a question.
pub fn is_field_name(key: &[u8]) -> bool {
    key.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
}

/// Where in the JSON the next token stands.
struct Nesting<'a> {
    shape: Shape,
    /// The last key that was read. It is empty after a closing bracket.
    key: &'a [u8],
    depth: usize,
    /// The depth at which the payload that is being read began.
    payload_depth: Option<usize>,
}

impl Nesting<'_> {
    /// Whether the next value is a payload, or inside one.
    fn is_payload(&self) -> bool {
        self.payload_depth.is_some() || self.key_is_among(self.shape.payloads)
    }

    fn is_structural_key(&self) -> bool {
        self.payload_depth.is_none() && is_field_name(self.key)
    }

    fn is_structural_value(&self) -> bool {
        self.payload_depth.is_none() && self.key_is_among(self.shape.structure)
    }

    fn key_is_among(&self, keys: &[&str]) -> bool {
        keys.iter().any(|known| known.as_bytes() == self.key)
    }

    fn open(&mut self) {
        if self.payload_depth.is_none() && self.key_is_among(self.shape.payloads) {
            self.payload_depth = Some(self.depth);
        }
        self.depth += 1;
    }

    fn close(&mut self) {
        self.depth = self.depth.saturating_sub(1);
        if self.payload_depth.is_some_and(|began| began >= self.depth) {
            self.payload_depth = None;
        }
        self.key = b"";
    }
}

/// A string with its quotes, a number, or one byte.
fn token_at(json: &[u8], start: usize) -> Range<usize> {
    let end = match json[start] {
        b'"' => string_end(json, start),
        b'-' | b'0'..=b'9' => number_end(json, start),
        _ => start + 1,
    };
    start..end.min(json.len())
}

/// Just after the closing quote.
fn string_end(json: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while at + 1 < json.len() && json[at] != b'"' {
        // The byte after a backslash closes nothing.
        at += if json[at] == b'\\' { 2 } else { 1 };
    }
    at + 1
}

fn number_end(json: &[u8], start: usize) -> usize {
    let length = json[start..].iter().take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
    start + length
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
        let length = unit_length(&original[at..]);
        let unit = at..close.min(at + length);
        if masked[unit.clone()] != original[unit.clone()] {
            masked[unit].fill(MASK);
        }
        at += length;
    }
}

/// A number that a mask touched becomes a string of stars.
fn keep_number(original: &[u8], masked: &mut [u8], number: Range<usize>) {
    let has_room_for_quotes = number.len() >= 2;
    let is_touched = masked[number.clone()] != original[number.clone()];
    if has_room_for_quotes && is_touched {
        masked[number.clone()].fill(MASK);
        masked[number.start] = b'"';
        masked[number.end - 1] = b'"';
    } else {
        restore(original, masked, number);
    }
}
