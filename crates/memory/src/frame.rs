//! Marks history as data. Nothing inside a frame can close it, or pass for a client's own markup.

use recall_model::text::{one_line, printable};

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
        Self { room: chars.saturating_sub(text.chars().count() + tag.len() + 3), tag, text, is_empty: true }
    }

    pub fn room(&self) -> usize {
        self.room
    }

    /// Adds an item if all of it fits.
    pub fn add(&mut self, item: &str) -> bool {
        let Some(left) = self.room.checked_sub(item.chars().count() + 1) else { return false };
        (self.room, self.is_empty) = (left, false);
        self.text.extend([&defused(item), "\n"]);
        true
    }

    /// Empty if nothing was added.
    pub fn finish(self) -> String {
        if self.is_empty { String::new() } else { format!("{}</{}>", self.text, self.tag) }
    }
}

/// Code keeps its generics and its HTML. What could be taken for a frame or for a client's voice does not.
fn defused(text: &str) -> String {
    const VOICES: [&str; 12] = [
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
    let text = printable(text);
    let mut pieces = text.split('<');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |done, piece| {
        let name = recall_model::text::head(piece.trim_start_matches(|c: char| c == '/' || c.is_whitespace()), 12)
            .to_lowercase();
        done + if VOICES.iter().any(|voice| name.starts_with(voice)) { "‹" } else { "<" } + piece
    })
}

pub fn day(at: recall_model::Millis) -> String {
    recall_config::dates::local(at).date().to_string()
}

/// The end of a text, where a response says how things stand.
pub fn ending(text: &str, chars: usize) -> String {
    let line = one_line(&text[text.ceil_char_boundary(text.len().saturating_sub(8 * chars))..], usize::MAX);
    match line.char_indices().rev().nth(chars.saturating_sub(2)).filter(|_| line.chars().count() > chars) {
        Some((cut, _)) => format!(
            "…{}",
            line[cut..].split_once(' ').filter(|(word, _)| word.len() < 20).map_or(&line[cut..], |(_, rest)| rest)
        ),
        None => line,
    }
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
