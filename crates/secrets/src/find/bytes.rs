//! Small steps over bytes that the rules share.

use std::ops::Range;

pub const MAX_NAME_BYTES: usize = 80;
/// A rule looks no further, so that a long text costs no more than its length.
pub const MAX_VALUE_BYTES: usize = 4096;
/// How a terminal's colour code opens, as it is and in JSON.
const COLOUR_OPENINGS: [&[u8]; 2] = [b"\x1b[", b"\\u001b["];
const ESCAPED_TAB: &[u8] = b"\\t";

/// Whether a word can start at `at`. An escape or a code may end in a letter, yet a word starts after it.
pub fn starts_word(bytes: &[u8], at: usize) -> bool {
    match bytes[..at] {
        [] => true,
        // An escaped line break or tab.
        [.., b'\\', b'n' | b'r' | b't'] => true,
        // A terminal's code.
        [.., b'0'..=b'9', b'm'] | [.., b'[', b'm' | b'K'] => true,
        // A URL's `%3D`.
        [.., b'%', _, _] => true,
        [.., before] => !before.is_ascii_alphanumeric(),
    }
}

/// Whether a word can end just before `at`.
pub fn ends_word(bytes: &[u8], at: usize) -> bool {
    !bytes.get(at).is_some_and(u8::is_ascii_alphanumeric)
}

/// The bytes from `start` on that pass `holds`.
pub fn run(bytes: &[u8], start: usize, holds: impl Fn(u8) -> bool) -> Range<usize> {
    let candidates = bytes.iter().skip(start).take(MAX_VALUE_BYTES);
    let length = candidates.take_while(|byte| holds(**byte)).count();
    start..start + length
}

/// Where the secret at `place` really ends, if it is so long that its rule stopped looking.
pub fn end_of_long_token(bytes: &[u8], place: &Range<usize>) -> usize {
    if place.len() < MAX_VALUE_BYTES {
        return place.end;
    }
    let is_in_token = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_.+/=".contains(byte);
    place.end + bytes[place.end..].iter().take_while(is_in_token).count()
}

/// A run that is no longer than a name.
pub fn short_run(bytes: &[u8], start: usize, holds: impl Fn(u8) -> bool) -> Range<usize> {
    let limit = bytes.len().min(start + MAX_NAME_BYTES);
    run(&bytes[..limit], start, holds)
}

/// How many bytes at the end of `bytes` pass `holds`.
pub fn count_trailing(bytes: &[u8], holds: impl Fn(u8) -> bool) -> usize {
    bytes.iter().rev().take_while(|byte| holds(**byte)).count()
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
    let near = &bytes[at.saturating_sub(MAX_NAME_BYTES)..at];
    let before = before_padding(near, b" \t-");
    matches!(before, [] | [.., b'\n'] | [.., b'\\', b'n'])
}

/// `place` without the `marks` at its end.
pub fn without_trailing(bytes: &[u8], place: Range<usize>, marks: &[u8]) -> Range<usize> {
    let trailing = count_trailing(&bytes[place.clone()], |byte| marks.contains(&byte));
    place.start..place.end - trailing
}

/// The first place from `at` on that is not one of `marks`, an escaped tab or a terminal's colour code.
pub fn after_padding(bytes: &[u8], mut at: usize, marks: &[u8]) -> usize {
    let limit = bytes.len().min(at + MAX_NAME_BYTES);
    while at < limit {
        let rest = &bytes[at..];
        if let Some(opening) = COLOUR_OPENINGS.iter().find(|opening| rest.starts_with(opening)) {
            let numbers = short_run(bytes, at + opening.len(), is_colour_byte);
            // One letter closes the code.
            at = numbers.end + 1;
        } else if rest.starts_with(ESCAPED_TAB) {
            at += ESCAPED_TAB.len();
        } else if marks.contains(&bytes[at]) {
            at += 1;
        } else {
            break;
        }
    }
    at.min(bytes.len())
}

/// `text` without the `marks` and escaped tabs at its end.
fn before_padding<'a>(mut text: &'a [u8], marks: &[u8]) -> &'a [u8] {
    loop {
        text = match text {
            [rest @ .., b'\\', b't'] => rest,
            [rest @ .., last] if marks.contains(last) => rest,
            _ => return text,
        };
    }
}

fn is_colour_byte(byte: u8) -> bool {
    byte.is_ascii_digit() || byte == b';'
}
