//! Small steps over bytes that every shape needs.

use std::ops::Range;

pub const MAX_NAME_BYTES: usize = 80;
const MAX_VALUE_BYTES: usize = 4096;

pub fn starts_word(bytes: &[u8], at: usize) -> bool {
    match bytes[..at] {
        // An escape, a colour code or a URL's `%3D` ends in a letter, yet a word starts after it.
        [] | [.., b'\\', b'n' | b'r' | b't'] | [.., b'0'..=b'9', b'm'] | [.., b'[', b'm' | b'K'] | [.., b'%', _, _] => {
            true
        }
        [.., before] => !before.is_ascii_alphanumeric(),
    }
}

/// Where the bytes from `start` stop passing `holds`.
pub fn run(bytes: &[u8], start: usize, holds: impl Fn(u8) -> bool) -> Range<usize> {
    start..start + bytes.iter().skip(start).take(MAX_VALUE_BYTES).take_while(|byte| holds(**byte)).count()
}

/// A run that is no longer than a name.
pub fn short_run(bytes: &[u8], start: usize, holds: impl Fn(u8) -> bool) -> Range<usize> {
    run(&bytes[..bytes.len().min(start + MAX_NAME_BYTES)], start, holds)
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// The length of the line break at `at`, whether it is real or escaped once or more.
pub fn line_break(bytes: &[u8], at: usize) -> Option<usize> {
    let backslashes = short_run(bytes, at, |byte| byte == b'\\').len();
    match (backslashes, bytes.get(at + backslashes)?) {
        (0, b'\n' | b'\r') | (1.., b'n' | b'r') => Some(backslashes + 1),
        _ => None,
    }
}

/// Whether only indentation or a list's dash comes before `at` on its line.
pub fn starts_line(bytes: &[u8], at: usize) -> bool {
    let before = before_padding(&bytes[at.saturating_sub(MAX_NAME_BYTES)..at], b" \t-");
    matches!(before, [] | [.., b'\n'] | [.., b'\\', b'n'])
}

pub fn without_trailing(bytes: &[u8], place: Range<usize>, marks: &[u8]) -> Range<usize> {
    place.start..place.end - bytes[place.clone()].iter().rev().take_while(|byte| marks.contains(byte)).count()
}

const ESCAPES: [&[u8]; 2] = [b"\x1b[", b"\\u001b["];

fn is_colour_byte(byte: u8) -> bool {
    byte.is_ascii_digit() || byte == b';'
}

/// The first place from `at` on that is not one of `marks`, a tab or a terminal's colour code.
pub fn after_padding(bytes: &[u8], mut at: usize, marks: &[u8]) -> usize {
    let limit = bytes.len().min(at + MAX_NAME_BYTES);
    while at < limit {
        at = match ESCAPES.iter().find(|escape| bytes[at..].starts_with(escape)) {
            Some(escape) => short_run(bytes, at + escape.len(), is_colour_byte).end + 1,
            None if bytes[at..].starts_with(b"\\t") => at + 2,
            None if marks.contains(&bytes[at]) => at + 1,
            None => break,
        };
    }
    at.min(bytes.len())
}

/// `text` without the `marks` and tabs at its end.
pub fn before_padding<'a>(mut text: &'a [u8], marks: &[u8]) -> &'a [u8] {
    loop {
        text = match text {
            [rest @ .., b'\\', b't'] => rest,
            [rest @ .., last] if marks.contains(last) => rest,
            _ => return text,
        };
    }
}
