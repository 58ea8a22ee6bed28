//! Private keys in PEM. Between their lines may be anything short: escapes, quotes, line numbers, a diff's signs.

use std::ops::Range;

use memchr::memmem;

use super::{
    Kind, Secret,
    bytes::{run, short_run},
};

const DASHES: &[u8] = b"-----";
const END: &[u8] = b"-----END ";
/// A line of a key is longer than any word.
const LINE_BYTES: usize = 32;
/// An encrypted key has two lines of headers first.
const MAX_GAP_BYTES: usize = 120;
const MAX_KEY_BYTES: usize = 20_000;

/// From its first marker to its last, or to its last line if it was cut.
pub fn block(text: &[u8], begin: Range<usize>) -> Option<Secret> {
    let last_line = lines(text, begin.start).pop()?;
    let end = end_marker(text, last_line.end).unwrap_or(last_line.end);
    Some(Secret { kind: Kind::PrivateKey, place: begin.start..end })
}

/// The lines of the key whose first marker is at `begin`. None, if that is only a marker in code.
pub fn lines(text: &[u8], begin: usize) -> Vec<Range<usize>> {
    let label = short_run(text, begin + DASHES.len(), |byte| byte != b'-');
    let mut lines: Vec<Range<usize>> = Vec::new();
    if memmem::find(&text[label.clone()], b"PRIVATE KEY").is_none() {
        return lines;
    }
    let limit = text.len().min(begin + MAX_KEY_BYTES);
    let mut at = label.end + DASHES.len();
    let mut last_end = at;
    let mut short_line = None;
    while at < limit.min(last_end + MAX_GAP_BYTES) && !text[at..].starts_with(END) {
        let line = line_at(text, at);
        at = line.end.max(at + 1);
        if line.len() >= LINE_BYTES {
            last_end = line.end;
            short_line = None;
            lines.push(line);
        } else if short_line.is_none() && !lines.is_empty() && is_last_line(&text[line.clone()]) {
            short_line = Some(line);
        }
    }
    lines.extend(short_line);
    lines
}

/// The run of base64 at `at`, less an escape before it.
fn line_at(text: &[u8], at: usize) -> Range<usize> {
    let start = match text[at..] {
        [b'\\', b'n' | b'r' | b't', ..] => at + 2,
        // A diff's sign, or by chance the line's first character, which is not missed.
        [b'+', ..] => at + 1,
        _ => at,
    };
    let start = start + usize::from(start > at && text.get(start) == Some(&b'+'));
    run(text, start, |byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
}

/// As opposed to a line number, or a word that follows a key which was cut.
fn is_last_line(run: &[u8]) -> bool {
    run.len() >= 4 && (run.ends_with(b"=") || super::looks::is_random(run))
}

fn end_marker(text: &[u8], from: usize) -> Option<usize> {
    let near = &text[from..text.len().min(from + MAX_GAP_BYTES)];
    let label = short_run(text, from + memmem::find(near, END)? + END.len(), |byte| byte != b'-');
    text[label.end..].starts_with(DASHES).then_some(label.end + DASHES.len())
}
