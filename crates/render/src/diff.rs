//! File edits as diffs, with changed words and syntax colour.

use std::{fmt::Write, ops::Range, time::Duration};

use recall_model::{
    Change, ChangedLines, FileEdit,
    text::{head, relative_to},
};
use similar::{ChangeTag, DiffTag, TextDiff};

use crate::{Renderer, html::Layer};

const MAX_LINES: usize = 1500;
const MAX_LINE_CHARS: usize = 2000;
/// How long to look for the smallest diff of two texts' lines, of two lines' words, and of two files.
const LINE_PATIENCE: Duration = Duration::from_millis(50);
const WORD_PATIENCE: Duration = Duration::from_millis(5);
const FILE_PATIENCE: Duration = Duration::from_secs(1);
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

/// What turns the whole of one file into another, with a few lines around each change.
pub fn patch_between(old: &str, new: &str) -> Change {
    let diff = TextDiff::configure().timeout(FILE_PATIENCE).diff_lines(old, new);
    Change::Patch { diff: diff.unified_diff().to_string() }
}

/// A line of a file, to be pointed out in a diff that wrote it.
#[derive(Clone, Debug)]
pub struct SoughtLine {
    pub number: usize,
    /// `None` if only its number is known.
    pub text: Option<String>,
}

impl SoughtLine {
    pub fn is_written_by(&self, edit: &FileEdit) -> bool {
        self.position_in(&lines_of(&edit.change)).is_some()
    }

    /// Of several added lines with its text, the one whose number is nearest.
    fn position_in(&self, lines: &[Line<'_>]) -> Option<usize> {
        let is_sought = |line: &Line<'_>| match &self.text {
            Some(text) => line.text.trim() == text.trim(),
            None => line.number == Some(self.number),
        };
        let added = lines.iter().enumerate().filter(|(_, line)| line.tag == Some(ChangeTag::Insert));
        let found = added.filter(|(_, line)| is_sought(line));
        let nearest = found.min_by_key(|(_, line)| line.number.map(|number| number.abs_diff(self.number)));
        nearest.map(|(position, _)| position)
    }
}

pub struct ShortDiff {
    pub html: String,
    pub is_cut: bool,
}

impl Renderer<'_> {
    /// Its first lines, or those around the `sought` one.
    pub fn short_diff(&self, edit: &FileEdit, max_lines: usize, sought: Option<&SoughtLine>) -> ShortDiff {
        let mut lines = lines_of(&edit.change);
        let position = sought.and_then(|sought| sought.position_in(&lines));
        let mut first = 0;
        if let Some(position) = position {
            lines[position].is_sought = true;
            first = position.saturating_sub(max_lines / 4).min(lines.len().saturating_sub(max_lines));
        }
        let is_cut = lines.len() > max_lines;
        let html = self.some_lines(edit, FileName::OnlyIfDeleted, lines, first..first.saturating_add(max_lines));
        ShortDiff { html, is_cut }
    }

    pub fn diff(&self, edit: &FileEdit, names_file: bool) -> String {
        let file_name = if names_file { FileName::Always } else { FileName::OnlyIfDeleted };
        self.some_lines(edit, file_name, lines_of(&edit.change), 0..self.limit(MAX_LINES))
    }

    fn some_lines(
        &self,
        edit: &FileEdit,
        file_name: FileName,
        mut lines: Vec<Line<'_>>,
        shown: Range<usize>,
    ) -> String {
        let mut html = String::from("<div class=\"diff\">");
        let is_deleted = edit.change == Change::Delete;
        if file_name == FileName::Always || is_deleted {
            let class = if is_deleted { "diff-file deleted" } else { "diff-file" };
            let path = self.text(relative_to(&edit.path, self.folder));
            let _ = write!(html, "<div class=\"{class}\">{path}</div>");
        }

        let hidden_below = lines.len().saturating_sub(shown.end);
        lines.truncate(shown.end);
        lines.drain(..shown.start);
        for line in &mut lines {
            line.cut(self.limit(MAX_LINE_CHARS));
        }

        note_hidden(shown.start, &mut html);
        let mut colourist = self.colourist(&edit.path);
        for (line, changed) in lines.iter().zip(changed_words(&lines)) {
            let colours = colourist.line(line.text);
            self.diff_line(line, &[&colours, &changed], &mut html);
        }
        note_hidden(hidden_below, &mut html);
        html.push_str("</div>");
        html
    }

    fn diff_line(&self, line: &Line<'_>, layers: &[&Layer], html: &mut String) {
        let class = line.class();
        let target = if line.is_sought { " target" } else { "" };
        let sign = line.sign();
        let number = line.number.map(|number| number.to_string()).unwrap_or_default();
        let _ = write!(
            html,
            "<div class=\"line {class}{target}\"><span class=\"number\">{number}</span>\
             <span class=\"sign\">{sign}</span><code>"
        );
        self.paint(line.text, layers, html);
        if line.is_cut {
            html.push('…');
        }
        html.push_str("</code></div>");
    }
}

fn note_hidden(lines: usize, html: &mut String) {
    if lines > 0 {
        let _ = write!(html, "<div class=\"diff-file\">⋯ +{lines}</div>");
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
    is_sought: bool,
}

impl<'a> Line<'a> {
    fn new(tag: ChangeTag, number: Option<usize>, text: &'a str) -> Self {
        Self { tag: Some(tag), number, text, is_cut: false, is_sought: false }
    }

    fn between_hunks() -> Self {
        Self { tag: None, number: None, text: "", is_cut: false, is_sought: false }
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
    fn a_short_diff_is_cut_around_the_sought_line() {
        let content: String = (1..=100).map(|number| format!("line {number}\n")).collect();
        let sought = SoughtLine { number: 3, text: Some("line 70".into()) };
        let short = crate::for_tests().short_diff(&edit(Change::Write { content }), 8, Some(&sought));
        assert!(short.html.contains(r#"added target"><span class="number">70<"#), "{}", short.html);
        assert!(short.html.contains("⋯ +67<") && short.html.contains("⋯ +25<"), "{}", short.html);
    }

    #[test]
    fn a_patch_is_numbered_by_the_new_file() {
        let numbers: Vec<_> =
            patch_lines("@@ -7,2 +9,2 @@\n a\n-b\n+c\n@@\n+d").iter().map(|line| line.number).collect();
        assert_eq!(numbers, [Some(9), None, Some(10), None, None]);
    }
}
