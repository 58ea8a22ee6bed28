//! Finds where a value ends, with quotes around it or without.

use std::ops::Range;

use super::bytes::{run, short_run};

/// What is between the quotes that open at `start`, which may be escaped or follow a letter, as in `b"…"`.
/// The range is empty if there is a quote, but it opens no value.
pub fn quoted(text: &[u8], start: usize) -> Option<Range<usize>> {
    let has_prefix = matches!(text.get(start..start + 2), Some([b'b' | b'r', b'"' | b'\'' | b'\\']));
    let after_prefix = if has_prefix { start + 1 } else { start };
    let opening = after_backslashes(text, after_prefix);
    let quote = *text.get(opening)?;
    if !b"\"'`".contains(&quote) {
        return None;
    }
    let place = run(text, opening + 1, |byte| byte != quote && !b"\"\\\n".contains(&byte));
    let inside = &text[place.clone()];

    // The quote may be the one that closes a JSON string, or Markdown's code.
    let is_closing = matches!(inside, [b',' | b'}' | b' ' | b')' | b']' | b':' | b';', ..] | [b'.', b' ', ..]);
    let is_closed = text.get(after_backslashes(text, place.end)) == Some(&quote);
    let is_value = !is_closing && (is_closed || !inside.contains(&b' '));
    if is_value { Some(place) } else { Some(place.start..place.start) }
}

/// From `start` up to a space, a quote or an escape.
pub fn unquoted(text: &[u8], start: usize) -> Range<usize> {
    run(text, start, |byte| byte.is_ascii_graphic() && !b"\"'`\\".contains(&byte))
}

fn after_backslashes(text: &[u8], at: usize) -> usize {
    short_run(text, at, |byte| byte == b'\\').end
}
