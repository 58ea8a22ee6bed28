//! Measures JSON's escapes, which a mask must not cut in two.

/// As in `\uXXXX`, the longest escape.
const UNICODE_ESCAPE_BYTES: usize = 6;
/// As in `\n`.
const SHORT_ESCAPE_BYTES: usize = 2;
/// How far before a byte its escape can begin.
pub const LOOK_BEHIND: usize = UNICODE_ESCAPE_BYTES - 1;

/// The length of the escape that `rest` starts with, or one byte if there is none. `rest` is from a valid JSON string.
pub fn unit_length(rest: &[u8]) -> usize {
    match rest {
        [b'\\', b'u', ..] => UNICODE_ESCAPE_BYTES,
        [b'\\', ..] => SHORT_ESCAPE_BYTES,
        _ => 1,
    }
}

/// How many bytes from `at` on belong to an escape that began before it. `bytes` need not be JSON.
pub fn rest_of_escape(bytes: &[u8], at: usize) -> usize {
    let from = at.saturating_sub(LOOK_BEHIND);
    let Some(offset) = bytes[from..at].iter().rposition(|byte| *byte == b'\\') else { return 0 };
    let backslash = from + offset;
    let length = match &bytes[backslash + 1..] {
        [b'u', rest @ ..] if starts_with_code_unit(rest) => UNICODE_ESCAPE_BYTES,
        [b'"' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => SHORT_ESCAPE_BYTES,
        _ => return 0,
    };
    (backslash + length).saturating_sub(at)
}

/// The four digits after a `\u`.
fn starts_with_code_unit(bytes: &[u8]) -> bool {
    bytes.first_chunk::<4>().is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
}
