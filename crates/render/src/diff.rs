//! File edits as diffs, with changed words and syntax colour.

use std::{fmt::Write, ops::Range, time::Duration};

use recall_model::{
    Change, ChangedLines, FileEdit,
    text::{head, relative_to},
};
use similar::{ChangeTag, DiffTag, TextDiff};

use crate::{Renderer, code::Colourist, html::Layer};

const MAX_LINES: usize = 1500;
const MAX_LINE_CHARS: usize = 2000;
/// How long to look for the smallest diff of two texts' lines, and of two lines' words.
const LINE_PATIENCE: Duration = Duration::from_millis(50);
const WORD_PATIENCE: Duration = Duration::from_millis(5);
/// Lines that have no more than this share in common read better whole.
const LITTLE_IN_COMMON: f32 = 0.5;

pub fn line_counts(edits: &[FileEdit]) -> ChangedLines {
    let mut added = 0;
    let mut removed = 0;
    for line in edits.iter().flat_map(|edit| lines_of(&edit.change)) {
        match line.tag {
            Some(ChangeTag::Insert) => added += 1,
            Some(ChangeTag::Delete) => removed += 1,
            Some(ChangeTag::Equal) | None => {}
        }
    }
    ChangedLines { added, removed }
}

/// An edit as plain text, under its file's name.
pub fn plain_diff(edit: &FileEdit, folder: &str) -> String {
    let path = relative_to(&edit.path, folder);
    let mut lines =
        vec![if edit.change == Change::Delete { format!("--- {path} (deleted)") } else { format!("+++ {path}") }];
    for line in lines_of(&edit.change) {
        lines.push(match line.tag {
            Some(tag) => format!("{tag}{}", line.text),
            None => "@@".to_owned(),
        });
    }
    lines.join("\n")
}

impl Renderer<'_> {
    pub fn short_diff(&self, edit: &FileEdit, max_lines: usize) -> String {
        self.first_lines(edit, FileName::OnlyIfDeleted, max_lines)
    }

    pub(crate) fn diff(&self, edit: &FileEdit, names_file: bool) -> String {
        let file_name = if names_file { FileName::Always } else { FileName::OnlyIfDeleted };
        self.first_lines(edit, file_name, self.limit(MAX_LINES))
    }

    fn first_lines(&self, edit: &FileEdit, file_name: FileName, max_lines: usize) -> String {
        let mut html = String::from("<div class=\"diff\">");
        let is_deleted = edit.change == Change::Delete;
        if file_name == FileName::Always || is_deleted {
            let class = if is_deleted { "diff-file deleted" } else { "diff-file" };
            let path = self.text(relative_to(&edit.path, self.folder));
            let _ = write!(html, "<div class=\"{class}\">{path}</div>");
        }

        let mut lines = lines_of(&edit.change);
        let hidden = lines.len().saturating_sub(max_lines);
        lines.truncate(max_lines);
        for line in &mut lines {
            line.cut(self.limit(MAX_LINE_CHARS));
        }

        let mut colourist = Colourist::new(&edit.path);
        for (line, changed) in lines.iter().zip(changed_words(&lines)) {
            let colours = colourist.line(line.text);
            self.diff_line(line, &[&colours, &changed], &mut html);
        }
        if hidden > 0 {
            let _ = write!(html, "<div class=\"diff-file\">⋯ +{hidden}</div>");
        }
        html.push_str("</div>");
        html
    }

    fn diff_line(&self, line: &Line<'_>, layers: &[&Layer], html: &mut String) {
        let class = line.class();
        let sign = line.sign();
        let number = line.number.map(|number| number.to_string()).unwrap_or_default();
        let _ = write!(
            html,
            "<div class=\"line {class}\"><span class=\"number\">{number}</span>\
             <span class=\"sign\">{sign}</span><code>"
        );
        self.paint(line.text, layers, html);
        if line.is_cut {
            html.push('…');
        }
        html.push_str("</code></div>");
    }
}

/// When a diff is headed by its file's name.
#[derive(Clone, Copy, PartialEq)]
enum FileName {
    Always,
    OnlyIfDeleted,
}

struct Line<'a> {
    /// `None` between hunks.
    tag: Option<ChangeTag>,
    /// In the new file, where that is known.
    number: Option<usize>,
    text: &'a str,
    is_cut: bool,
}

impl<'a> Line<'a> {
    fn new(tag: ChangeTag, number: Option<usize>, text: &'a str) -> Self {
        Self { tag: Some(tag), number, text, is_cut: false }
    }

    fn between_hunks() -> Self {
        Self { tag: None, number: None, text: "", is_cut: false }
    }

    fn cut(&mut self, max_chars: usize) {
        let shown = head(self.text, max_chars);
        self.is_cut = shown.len() < self.text.len();
        self.text = shown;
    }

    fn class(&self) -> &'static str {
        match self.tag {
            Some(ChangeTag::Insert) => "added",
            Some(ChangeTag::Delete) => "removed",
            Some(ChangeTag::Equal) => "same",
            None => "gap",
        }
    }

    fn sign(&self) -> &'static str {
        match self.tag {
            Some(ChangeTag::Insert) => "+",
            Some(ChangeTag::Delete) => "−",
            Some(ChangeTag::Equal) => "",
            None => "⋯",
        }
    }
}

fn lines_of(change: &Change) -> Vec<Line<'_>> {
    match change {
        Change::Write { content } => written_lines(content),
        Change::Replace { old, new } => replaced_lines(old, new),
        Change::Patch { diff } => patch_lines(diff),
        Change::Delete => Vec::new(),
    }
}

fn written_lines(content: &str) -> Vec<Line<'_>> {
    let numbered = content.lines().zip(1..);
    numbered.map(|(text, number)| Line::new(ChangeTag::Insert, Some(number), text)).collect()
}

fn replaced_lines<'a>(old: &'a str, new: &'a str) -> Vec<Line<'a>> {
    let old_lines: Vec<_> = old.lines().collect();
    let new_lines: Vec<_> = new.lines().collect();
    let diff = TextDiff::configure().timeout(LINE_PATIENCE).diff_slices(&old_lines, &new_lines);
    let changes = diff.ops().iter().flat_map(|operation| operation.iter_changes(&old_lines, &new_lines));
    changes.map(|change| Line::new(change.tag(), None, change.value())).collect()
}

fn patch_lines(diff: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut next_number: Option<usize> = None;
    for line in diff.lines() {
        // As in `\ No newline at end of file`.
        if line.starts_with('\\') {
            continue;
        }
        if let Some(header) = line.strip_prefix("@@") {
            next_number = first_number(header);
            if !lines.is_empty() {
                lines.push(Line::between_hunks());
            }
            continue;
        }
        let (tag, text) = match line.split_at_checked(1) {
            Some(("+", text)) => (ChangeTag::Insert, text),
            Some(("-", text)) => (ChangeTag::Delete, text),
            Some((" ", text)) => (ChangeTag::Equal, text),
            _ => (ChangeTag::Equal, line),
        };
        if tag == ChangeTag::Delete {
            lines.push(Line::new(tag, None, text));
        } else {
            lines.push(Line::new(tag, next_number, text));
            next_number = next_number.map(|number| number.saturating_add(1));
        }
    }
    lines
}

/// Where a hunk starts in the new file: 9, for `@@ -7,2 +9,2 @@`.
fn first_number(header: &str) -> Option<usize> {
    let (_, new_range) = header.split_once(" +")?;
    let digits = new_range.split([',', ' ']).next()?;
    digits.parse().ok()
}

/// A layer for each line. Where removed lines are followed by as many added ones, it holds the words that differ.
fn changed_words(lines: &[Line<'_>]) -> Vec<Layer> {
    let mut layers = vec![Layer::new(); lines.len()];
    let mut start = 0;
    while start < lines.len() {
        let removed = count_leading(&lines[start..], ChangeTag::Delete);
        let added_start = start + removed;
        if removed > 0 && removed == count_leading(&lines[added_start..], ChangeTag::Insert) {
            for (old, new) in (start..added_start).zip(added_start..) {
                let changed = Differences::between(lines[old].text, lines[new].text);
                layers[old] = changed.in_old;
                layers[new] = changed.in_new;
            }
        }
        start += removed.max(1);
    }
    layers
}

fn count_leading(lines: &[Line<'_>], tag: ChangeTag) -> usize {
    lines.iter().take_while(|line| line.tag == Some(tag)).count()
}

/// The words that differ between a removed line and the one that was added in its place.
#[derive(Default)]
struct Differences {
    in_old: Layer,
    in_new: Layer,
}

impl Differences {
    fn between(old: &str, new: &str) -> Self {
        let old_words = words_of(old);
        let new_words = words_of(new);
        let diff = TextDiff::configure().timeout(WORD_PATIENCE).diff_slices(&old_words, &new_words);
        let mut differences = Self::default();
        if diff.ratio() <= LITTLE_IN_COMMON {
            return differences;
        }
        for operation in diff.ops() {
            if operation.tag() != DiffTag::Equal {
                mark_changed(&old_words, operation.old_range(), &mut differences.in_old);
                mark_changed(&new_words, operation.new_range(), &mut differences.in_new);
            }
        }
        differences
    }
}

/// `changed` counts in words, and a layer in bytes.
fn mark_changed(words: &[&str], changed: Range<usize>, layer: &mut Layer) {
    if changed.is_empty() {
        return;
    }
    let start = total_length(&words[..changed.start]);
    let end = start + total_length(&words[changed]);
    layer.push((start..end, "changed"));
}

fn total_length(words: &[&str]) -> usize {
    words.iter().map(|word| word.len()).sum()
}

/// Runs of letters and digits, and each other character by itself.
fn words_of(line: &str) -> Vec<&str> {
    let is_separator = |character: char| !character.is_alphanumeric();
    let mut words = Vec::new();
    for piece in line.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        let separator = &piece[word.len()..];
        if !word.is_empty() {
            words.push(word);
        }
        if !separator.is_empty() {
            words.push(separator);
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(change: Change) -> FileEdit {
        FileEdit { path: "/shop/a.unknown".into(), change }
    }

    #[test]
    fn a_replacement_shows_only_what_changed() {
        let edit = edit(Change::Replace { old: "keep\ntries = 3".into(), new: "keep\ntries = 5".into() });
        assert!(
            crate::for_tests().diff(&edit, false).contains(r#"<code>tries = <span class="changed">5</span></code>"#)
        );
        assert_eq!(line_counts(&[edit]), ChangedLines { added: 1, removed: 1 });
    }

    #[test]
    fn a_patch_is_numbered_by_the_new_file() {
        let numbers: Vec<_> =
            patch_lines("@@ -7,2 +9,2 @@\n a\n-b\n+c\n@@\n+d").iter().map(|line| line.number).collect();
        assert_eq!(numbers, [Some(9), None, Some(10), None, None]);
    }
}
