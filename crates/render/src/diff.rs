//! File edits as diffs, with changed words and syntax colour.

use std::{fmt::Write, time::Duration};

use recall_model::{Change, FileEdit, text::relative_to};
use similar::{ChangeTag, TextDiff};

use crate::{Renderer, code::Colourist, html::Layer};

const MAX_LINES: usize = 1500;
const MAX_LINE_CHARS: usize = 2000;
const PATIENCE: Duration = Duration::from_millis(50);

struct Line<'a> {
    /// `None` between hunks.
    tag: Option<ChangeTag>,
    number: Option<usize>,
    text: &'a str,
}

/// Lines added and removed.
pub fn line_counts(edits: &[FileEdit]) -> (usize, usize) {
    let lines: Vec<_> = edits.iter().flat_map(|edit| lines(&edit.change)).collect();
    let count = |tag| lines.iter().filter(|line| line.tag == Some(tag)).count();
    (count(ChangeTag::Insert), count(ChangeTag::Delete))
}

impl Renderer<'_> {
    pub(crate) fn diff(&self, edit: &FileEdit, names_file: bool) -> String {
        self.first_lines(edit, names_file, self.limit(MAX_LINES))
    }

    pub fn short_diff(&self, edit: &FileEdit, max_lines: usize) -> String {
        self.first_lines(edit, false, max_lines)
    }

    fn first_lines(&self, edit: &FileEdit, names_file: bool, max_lines: usize) -> String {
        let mut html = String::from("<div class=\"diff\">");
        if names_file || edit.change == Change::Delete {
            let class = if edit.change == Change::Delete { "diff-file deleted" } else { "diff-file" };
            let _ = write!(html, "<div class=\"{class}\">{}</div>", self.text(relative_to(&edit.path, self.folder)));
        }
        let mut lines = lines(&edit.change);
        let hidden = lines.len().saturating_sub(max_lines);
        lines.truncate(max_lines);
        let lengths: Vec<usize> = lines.iter().map(|line| line.text.len()).collect();
        lines.iter_mut().for_each(|line| line.text = recall_model::text::head(line.text, self.limit(MAX_LINE_CHARS)));
        let mut colourist = Colourist::new(&edit.path);
        for ((line, words), length) in lines.iter().zip(changed_words(&lines)).zip(lengths) {
            let (class, sign) = match line.tag {
                Some(ChangeTag::Insert) => ("added", "+"),
                Some(ChangeTag::Delete) => ("removed", "−"),
                Some(ChangeTag::Equal) => ("same", ""),
                None => ("gap", "⋯"),
            };
            let number = line.number.map(|number| number.to_string()).unwrap_or_default();
            let _ = write!(
                html,
                "<div class=\"line {class}\"><span class=\"number\">{number}</span><span class=\"sign\">{sign}</span><code>"
            );
            self.paint(line.text, &[&colourist.line(line.text), &words], &mut html);
            html.extend([if line.text.len() < length { "…" } else { "" }, "</code></div>"]);
        }
        if hidden > 0 {
            let _ = write!(html, "<div class=\"diff-file\">⋯ +{hidden}</div>");
        }
        html + "</div>"
    }
}

fn lines(change: &Change) -> Vec<Line<'_>> {
    match change {
        Change::Write { content } => content
            .lines()
            .zip(1..)
            .map(|(text, number)| Line { tag: Some(ChangeTag::Insert), number: Some(number), text })
            .collect(),
        Change::Replace { old, new } => {
            let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
            let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new);
            let changes = diff.ops().iter().flat_map(|op| op.iter_changes(&old, &new));
            changes.map(|change| Line { tag: Some(change.tag()), number: None, text: change.value() }).collect()
        }
        Change::Patch { diff } => patch_lines(diff),
        Change::Delete => Vec::new(),
    }
}

fn patch_lines(diff: &str) -> Vec<Line<'_>> {
    let (mut lines, mut next) = (Vec::new(), None::<usize>);
    for line in diff.lines().filter(|line| !line.starts_with('\\')) {
        if let Some(header) = line.strip_prefix("@@") {
            next = header.split_once(" +").and_then(|(_, new)| new.split([',', ' ']).next()?.parse().ok());
            lines.extend((!lines.is_empty()).then_some(Line { tag: None, number: None, text: "" }));
            continue;
        }
        let (tag, text) = match line.split_at_checked(1) {
            Some(("+", text)) => (ChangeTag::Insert, text),
            Some(("-", text)) => (ChangeTag::Delete, text),
            Some((" ", text)) => (ChangeTag::Equal, text),
            _ => (ChangeTag::Equal, line),
        };
        let number = next.filter(|_| tag != ChangeTag::Delete);
        next = number.map(|number| number.saturating_add(1)).or(next);
        lines.push(Line { tag: Some(tag), number, text });
    }
    lines
}

/// Where removed lines are followed by as many added ones, the words that differ in each pair.
fn changed_words(lines: &[Line<'_>]) -> Vec<Layer> {
    let (mut layers, mut start) = (vec![Layer::new(); lines.len()], 0);
    while start < lines.len() {
        let run = |from: usize, tag| lines[from..].iter().take_while(|line| line.tag == Some(tag)).count();
        let removed = run(start, ChangeTag::Delete);
        if removed > 0 && removed == run(start + removed, ChangeTag::Insert) {
            for old in start..start + removed {
                [layers[old], layers[old + removed]] = differences(lines[old].text, lines[old + removed].text);
            }
        }
        start += removed.max(1);
    }
    layers
}

fn differences(old: &str, new: &str) -> [Layer; 2] {
    let words = [old, new].map(words);
    let diff = TextDiff::configure().timeout(PATIENCE / 10).diff_slices(&words[0], &words[1]);
    let mut layers = [Layer::new(), Layer::new()];
    // Lines with little in common read better whole.
    for op in diff.ops().iter().filter(|op| op.tag() != similar::DiffTag::Equal && diff.ratio() > 0.5) {
        for (side, range) in
            [op.old_range(), op.new_range()].into_iter().enumerate().filter(|(_, range)| !range.is_empty())
        {
            let offset = |count: usize| words[side][..count].iter().map(|word| word.len()).sum::<usize>();
            layers[side].push((offset(range.start)..offset(range.end), "changed"));
        }
    }
    layers
}

fn words(line: &str) -> Vec<&str> {
    let pieces = line.split_inclusive(|c: char| !c.is_alphanumeric());
    let split = |piece| {
        <[&str; 2]>::from(str::split_at(piece, str::trim_end_matches(piece, |c: char| !c.is_alphanumeric()).len()))
    };
    pieces.flat_map(split).filter(|word| !word.is_empty()).collect()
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
        assert_eq!(line_counts(&[edit]), (1, 1));
    }

    #[test]
    fn a_patch_is_numbered_by_the_new_file() {
        let numbers: Vec<_> =
            patch_lines("@@ -7,2 +9,2 @@\n a\n-b\n+c\n@@\n+d").iter().map(|line| line.number).collect();
        assert_eq!(numbers, [Some(9), None, Some(10), None, None]);
    }
}
