//! The terminal's size, and its pager.

use std::{
    io::{self, Write},
    process::{Command, Stdio},
};

use terminal_size::{Height, Width, terminal_size_of};
use unicode_width::UnicodeWidthChar;

/// Keeps colours, and leaves the text on the screen afterwards.
const USUAL_LESS_OPTIONS: &str = "FRX";

#[derive(Clone, Copy)]
pub struct Screen {
    pub width: usize,
    height: usize,
}

impl Screen {
    /// `None` unless it is a terminal.
    pub fn of_stdout() -> Option<Self> {
        let (Width(width), Height(height)) = terminal_size_of(io::stdout())?;
        Some(Self { width: width.into(), height: height.into() })
    }

    /// Returns whether a pager has shown the text. None does if it fits, or if nobody is there to press a key.
    pub fn page(self, text: &str) -> bool {
        if text.lines().count() < self.height || !super::ui::has_terminal() {
            return false;
        }
        let line =
            std::env::var("RECALL_PAGER").or_else(|_| std::env::var("PAGER")).unwrap_or_else(|_| "less".to_owned());
        let words = shlex::split(&line).unwrap_or_default();
        let Some((program, arguments)) = words.split_first() else { return false };

        let mut pager = Command::new(program);
        if std::env::var_os("LESS").is_none() {
            pager.env("LESS", USUAL_LESS_OPTIONS);
        }
        let Ok(mut pager) = pager.args(arguments).stdin(Stdio::piped()).spawn() else { return false };
        if let Some(mut input) = pager.stdin.take() {
            // The person may quit before the end.
            let _ = input.write_all(text.as_bytes());
        }
        pager.wait().is_ok()
    }
}

/// As much of a text as `columns` hold.
pub fn start_within(text: &str, columns: usize) -> &str {
    let mut used = 0;
    let is_past = |character: char| {
        used += character.width().unwrap_or(1);
        used > columns
    };
    &text[..text.find(is_past).unwrap_or(text.len())]
}
