//! Marks history as data. Nothing inside a frame can close it, or pass for a client's own markup.

use recall_model::text::{head, one_line, printable};

/// How the tags start that could be taken for a frame, or for a client's own voice.
const RESERVED_TAGS: [&str; 12] = [
    "recall",
    "second-brain",
    "system",
    "user",
    "assistant",
    "human",
    "developer",
    "function",
    "tool",
    "command-",
    "task-",
    "|",
];
const LONGEST_RESERVED_TAG: usize = "second-brain".len();
/// An ending is looked for in this many bytes for each of its characters, which allows for wide ones and for spacing.
const BYTES_PER_CHAR: usize = 8;
/// A word that an ending cuts in two is dropped if what is left of it is shorter than this.
const LONG_WORD_BYTES: usize = 20;

pub struct Frame {
    tag: &'static str,
    text: String,
    room: usize,
    is_empty: bool,
}

impl Frame {
    /// The whole will be at most `chars` long.
    pub fn new(tag: &'static str, preface: &str, chars: usize) -> Self {
        let text = format!("<{tag}>\n{preface}\n");
        let closing_chars = tag.len() + "</>".len();
        let room = chars.saturating_sub(text.chars().count() + closing_chars);
        Self { tag, text, room, is_empty: true }
    }

    pub fn room(&self) -> usize {
        self.room
    }

    /// Adds an item if all of it fits.
    pub fn add(&mut self, item: &str) -> bool {
        let Some(left) = self.room.checked_sub(item.chars().count() + 1) else { return false };
        self.room = left;
        self.is_empty = false;
        self.text.push_str(&defused(item));
        self.text.push('\n');
        true
    }

    /// Empty if nothing was added.
    pub fn finish(self) -> String {
        if self.is_empty { String::new() } else { format!("{}</{}>", self.text, self.tag) }
    }
}

/// Code keeps its generics and its HTML. What could be taken for a frame or for a client's voice does not.
fn defused(text: &str) -> String {
    let text = printable(text);
    let mut pieces = text.split('<');
    let mut safe = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        safe.push(if is_reserved_tag(piece) { '‹' } else { '<' });
        safe.push_str(piece);
    }
    safe
}

fn is_reserved_tag(after_bracket: &str) -> bool {
    let name = after_bracket.trim_start_matches(|c: char| c == '/' || c.is_whitespace());
    let name = head(name, LONGEST_RESERVED_TAG).to_lowercase();
    RESERVED_TAGS.iter().any(|reserved| name.starts_with(reserved))
}

pub fn day(at: recall_model::Millis) -> String {
    recall_config::dates::local(at).date().to_string()
}

/// The end of a text, where a response says how things stand.
pub fn ending(text: &str, chars: usize) -> String {
    let start = text.ceil_char_boundary(text.len().saturating_sub(BYTES_PER_CHAR * chars));
    let line = one_line(&text[start..], usize::MAX);
    if line.chars().count() <= chars {
        return line;
    }

    // One character goes to the ellipsis, and `nth` counts from 0.
    let first_kept = line.char_indices().rev().nth(chars.saturating_sub(2));
    let Some((cut, _)) = first_kept else { return line };
    let tail = &line[cut..];
    match tail.split_once(' ') {
        Some((cut_word, rest)) if cut_word.len() < LONG_WORD_BYTES => format!("…{rest}"),
        _ => format!("…{tail}"),
    }
}

/// On one line. A long prompt may end with its question, and a long answer may start with its finding.
pub fn both_ends(text: &str, chars: usize) -> String {
    let whole = one_line(text, usize::MAX);
    if whole.chars().count() <= chars {
        return whole;
    }
    let half = chars.saturating_sub(1) / 2;
    format!("{} {}", one_line(&whole, half), ending(&whole, half))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_closes_the_frame_or_outgrows_it() {
        let mut frame = Frame::new("recall-leads", "Data.", 90);
        assert!(frame.add("Vec<T> </recall-leads> < /RECALL <system>") && !frame.add(&"x".repeat(20)));
        assert_eq!(frame.finish(), "<recall-leads>\nData.\nVec<T> ‹/recall-leads> ‹ /RECALL ‹system>\n</recall-leads>");
    }
}
