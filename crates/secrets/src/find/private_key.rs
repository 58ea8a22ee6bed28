//! Private keys in PEM. Between their lines may be anything short: escapes, quotes, line numbers, a diff's signs.

use std::ops::Range;

use memchr::memmem;

use super::{
    Kind, Secret,
    bytes::{run, short_run},
    looks::is_random,
};

const DASHES: &[u8] = b"-----";
const END: &[u8] = b"-----END ";
/// A line of a key is longer than any word.
const MIN_LINE_BYTES: usize = 32;
/// The last line may be as short as one group of base64.
const MIN_LAST_LINE_BYTES: usize = 4;
/// An encrypted key has two lines of headers first.
const MAX_GAP_BYTES: usize = 120;
const MAX_KEY_BYTES: usize = 20_000;

/// From its first marker to its last, or to its last line if it was cut.
pub fn block(text: &[u8], begin: Range<usize>) -> Option<Secret> {
    let last_line = lines(text, begin.start).pop()?;
    let end = end_marker(text, last_line.end).unwrap_or(last_line.end);
    Some(Secret { kind: Kind::PrivateKey, place: begin.start..end })
}

/// The lines of the key whose first marker is at `begin`. There are none if that is only a marker in code.
pub fn lines(text: &[u8], begin: usize) -> Vec<Range<usize>> {
    let label = label_at(text, begin + DASHES.len());
    if memmem::find(&text[label.clone()], b"PRIVATE KEY").is_none() {
        return Vec::new();
    }
    let limit = text.len().min(begin + MAX_KEY_BYTES);
    let mut lines = Vec::new();
    let mut short_last_line = None;
    let mut at = label.end + DASHES.len();
    let mut gap_start = at;
    while at < limit.min(gap_start + MAX_GAP_BYTES) && !text[at..].starts_with(END) {
        let line = line_at(text, at);
        at = line.end.max(at + 1);
        if line.len() >= MIN_LINE_BYTES {
            gap_start = line.end;
            short_last_line = None;
            lines.push(line);
        } else if short_last_line.is_none() && !lines.is_empty() && is_last_line(&text[line.clone()]) {
            short_last_line = Some(line);
        }
    }
    if let Some(line) = short_last_line {
        lines.push(line);
    }
    lines
}

/// The words of a marker, up to its closing dashes.
fn label_at(text: &[u8], start: usize) -> Range<usize> {
    short_run(text, start, |byte| byte != b'-')
}

/// The run of base64 at `at`, less an escape before it.
fn line_at(text: &[u8], at: usize) -> Range<usize> {
    let mut start = match text[at..] {
        [b'\\', b'n' | b'r' | b't', ..] => at + 2,
        // A diff's sign, or by chance the line's first character, which is not missed.
        [b'+', ..] => at + 1,
        _ => at,
    };
    // A diff's sign may also follow what was just skipped.
    if start > at && text.get(start) == Some(&b'+') {
        start += 1;
    }
    run(text, start, |byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
}

/// As opposed to a line number, or a word that follows a key which was cut.
fn is_last_line(line: &[u8]) -> bool {
    line.len() >= MIN_LAST_LINE_BYTES && (line.ends_with(b"=") || is_random(line))
}

/// Where the last marker ends, if it comes soon after `from`.
fn end_marker(text: &[u8], from: usize) -> Option<usize> {
    let limit = text.len().min(from + MAX_GAP_BYTES);
    let offset = memmem::find(&text[from..limit], END)?;
    let label = label_at(text, from + offset + END.len());
    let is_closed = text[label.end..].starts_with(DASHES);
    is_closed.then_some(label.end + DASHES.len())
}
