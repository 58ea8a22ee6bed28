//! Transcript text as HTML. That text is hostile data: everything here escapes it, nothing here
//! loads anything, and the work on any one piece is bounded.

mod code;
mod diff;
pub mod export;
mod html;
mod inert;
mod markdown;
mod page;
mod plain_input;
mod terminal;
mod tool;

use std::ops::Range;

pub use diff::{ShortDiff, SoughtLine, line_counts, patch_between, plain_diff};
pub use inert::inert;
pub use page::{page, pages};
pub use plain_input::{PlainBlock, plain_input};
pub use terminal::without_escapes;
pub use tool::label;

/// How text is to be shown.
pub struct Renderer<'a> {
    /// Finds the search's matches in a text: sorted, and not overlapping.
    pub marks: &'a dyn Fn(&str) -> Vec<Range<usize>>,
    /// Paths inside this folder are shown without it.
    pub folder: &'a str,
    /// The word on a code block's button.
    pub copy_label: &'a str,
    /// Nothing is left out, however long: an export has no link to the rest.
    pub is_whole: bool,
    /// Syntax colour is most of the work, and text that is only measured needs none.
    pub has_colour: bool,
}

impl<'a> Renderer<'a> {
    /// For text that no search has led to.
    pub fn unmarked(folder: &'a str, copy_label: &'a str) -> Self {
        Self { marks: &|_| Vec::new(), folder, copy_label, is_whole: false, has_colour: true }
    }

    /// `most`, unless everything is to be shown.
    fn limit(&self, most: usize) -> usize {
        if self.is_whole { usize::MAX } else { most }
    }
}

#[cfg(test)]
fn for_tests() -> Renderer<'static> {
    fn needles(text: &str) -> Vec<Range<usize>> {
        text.match_indices("needle").map(|(at, found)| at..at + found.len()).collect()
    }
    Renderer { marks: &needles, folder: "/shop", copy_label: "Copy", is_whole: false, has_colour: true }
}
