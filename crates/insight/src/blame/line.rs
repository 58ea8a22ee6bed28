//! Whether an edit wrote a line. Numbers drift, so a line is known by its text and its surroundings.

use std::time::Duration;

use recall_model::Change;
use serde::Serialize;

/// Lines on each side that count as surroundings.
const AROUND: usize = 2;
/// A line with fewer letters and digits than this, such as `}` or `else:`, could be from anywhere.
const TELLING_CHARS: usize = 8;
/// Such a line is sure only if this many of the lines around it agree.
const CONVINCING_NEIGHBOURS: usize = 2;
const MAX_TWINS: usize = 200;
/// A shorter part of a line could be from anywhere.
const MIN_PART_BYTES: usize = 4;
const DIFF_TIME: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    Low,
    Medium,
    High,
}

impl Confidence {
    pub fn reason(self) -> &'static str {
        match self {
            Self::High => "sure",
            Self::Medium => "likely",
            Self::Low => "a guess",
        }
    }
}

/// A line of a file as it is now. Spacing is ignored throughout.
pub struct Sought {
    lines: Vec<String>,
    at: usize,
}

/// The lines that a change leaves, without their spacing.
#[derive(Default)]
struct Written {
    lines: Vec<String>,
    /// For each line, whether the change brought it.
    is_new: Vec<bool>,
}

impl Sought {
    /// `number` counts from 1.
    pub fn new(file: &str, number: usize) -> Option<Self> {
        let lines = squeezed_lines(file);
        let at = number.checked_sub(1)?;
        if at < lines.len() { Some(Self { lines, at }) } else { None }
    }

    fn text(&self) -> &str {
        &self.lines[self.at]
    }

    /// `before` is the file as earlier edits are known to have left it.
    pub fn written_by(&self, change: &Change, before: Option<&str>) -> Option<Confidence> {
        let written = Written::by(change, before);
        let twins = self.twins();

        let mut best = None;
        for (at, line) in written.lines.iter().enumerate() {
            if written.is_new[at] && line == self.text() {
                best = best.max(self.judge(&written.lines, at, &twins));
            }
        }
        best.or_else(|| self.part_written_by(change, &written.lines))
    }

    /// The places of the file's other lines with the same text.
    fn twins(&self) -> Vec<usize> {
        let is_twin = |other: &usize| *other != self.at && self.lines[*other] == self.text();
        (0..self.lines.len()).filter(is_twin).take(MAX_TWINS).collect()
    }

    /// How sure it is that `written[at]`, which has the right text, is this line and not one of its twins.
    fn judge(&self, written: &[String], at: usize, twins: &[usize]) -> Option<Confidence> {
        let agreeing = agreement(&self.lines, self.at, written, at);
        let best_twin = twins.iter().map(|twin| agreement(&self.lines, *twin, written, at)).max();
        if best_twin.is_some_and(|twin| twin > agreeing) {
            return None;
        }

        let is_telling = self.text().chars().filter(|c| c.is_alphanumeric()).count() >= TELLING_CHARS;
        // With neither its text nor its surroundings to go by, it must be unique, and all that the change wrote.
        let stands_alone = !self.text().is_empty() && twins.is_empty() && written.len() == 1;
        if !is_telling && agreeing == 0 && !stands_alone {
            return None;
        }

        if best_twin == Some(agreeing) {
            Some(Confidence::Low)
        } else if is_telling || agreeing >= CONVINCING_NEIGHBOURS {
            Some(Confidence::High)
        } else {
            Some(Confidence::Medium)
        }
    }

    /// A replacement may start or end in the middle of a line.
    fn part_written_by(&self, change: &Change, written: &[String]) -> Option<Confidence> {
        let Change::Replace { old, .. } = change else { return None };
        let text = self.text();
        let is_new_part = |part: &str| {
            part.len() >= MIN_PART_BYTES && part != text && text.contains(part) && !squeezed(old).contains(part)
        };
        let ends = [written.first()?, written.last()?];
        let part = ends.into_iter().find(|part| is_new_part(part.as_str()))?;
        if self.lines.contains(part) {
            // It is a whole line elsewhere, which is more likely what was written.
            return None;
        }

        let places = self.lines.iter().filter(|line| line.contains(part.as_str())).count();
        Some(if places == 1 { Confidence::Medium } else { Confidence::Low })
    }
}

impl Written {
    fn by(change: &Change, before: Option<&str>) -> Self {
        match change {
            Change::Write { content } => Self::replacing(before.unwrap_or_default(), content),
            Change::Replace { old, new } => Self::replacing(old, new),
            Change::Patch { diff } => Self::by_patch(diff),
            Change::Delete => Self::default(),
        }
    }

    fn replacing(old: &str, new: &str) -> Self {
        let old = squeezed_lines(old);
        let lines = squeezed_lines(new);
        let steps = similar::TextDiff::configure()
            .timeout(DIFF_TIME)
            .diff_slices(&as_strs(&old), &as_strs(&lines))
            .ops()
            .to_vec();

        let mut is_new = vec![true; lines.len()];
        for step in steps.iter().filter(|step| step.tag() == similar::DiffTag::Equal) {
            is_new[step.new_range()].fill(false);
        }
        Self { lines, is_new }
    }

    fn by_patch(diff: &str) -> Self {
        let mut written = Self::default();
        for line in diff.lines().filter(|line| !line.starts_with(['-', '\\'])) {
            let added = line.strip_prefix('+');
            written.lines.push(squeezed(added.unwrap_or(line)));
            written.is_new.push(added.is_some());
        }
        written
    }
}

fn squeezed(line: &str) -> String {
    line.split_whitespace().collect()
}

fn squeezed_lines(text: &str) -> Vec<String> {
    text.lines().map(squeezed).collect()
}

fn as_strs(lines: &[String]) -> Vec<&str> {
    lines.iter().map(String::as_str).collect()
}

/// Every line that the file is known to hold after a change, so that writing it whole again does not claim them.
pub fn content_after(change: &Change, before: Option<String>) -> Option<String> {
    match change {
        Change::Write { content } => Some(content.clone()),
        // Nothing is replaced when text is added to the end.
        Change::Replace { old, new } if old.is_empty() => before.map(|text| text + new),
        Change::Replace { old, new } => before.map(|text| text.replacen(old, new, 1)),
        Change::Patch { diff } => before.map(|text| patched(text, diff)),
        Change::Delete => None,
    }
}

fn patched(mut text: String, diff: &str) -> String {
    for hunk in diff.split("\n@@") {
        let old = hunk_without(hunk, '+');
        let new = hunk_without(hunk, '-');
        text = text.replacen(&old, &new, 1);
    }
    text
}

/// One side of a hunk: its text without the heading, git's remarks and the lines that start with `sign`.
fn hunk_without(hunk: &str, sign: char) -> String {
    let kept = hunk.lines().skip(1).filter(|line| !line.starts_with(['\\', sign]));
    let lines: Vec<&str> = kept.map(|line| line.get(1..).unwrap_or_default()).collect();
    lines.join("\n")
}

/// How many of the nearest lines that are not blank are the same around two places.
fn agreement(a: &[String], at_a: usize, b: &[String], at_b: usize) -> usize {
    let above = same_lines(a[..at_a].iter().rev(), b[..at_b].iter().rev());
    let below = same_lines(a[at_a + 1..].iter(), b[at_b + 1..].iter());
    above + below
}

fn same_lines<'a>(a: impl Iterator<Item = &'a String>, b: impl Iterator<Item = &'a String>) -> usize {
    let a = a.filter(|line| !line.is_empty());
    let b = b.filter(|line| !line.is_empty());
    a.zip(b).take(AROUND).filter(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "fn open() {\n    return Err(timeout);\n}\n\nfn close() {\n    return Err(timeout);\n}\nlet wait = seconds(30);";

    fn check(line: usize, old: &str, new: &str) -> Option<Confidence> {
        Sought::new(FILE, line).unwrap().written_by(&Change::Replace { old: old.into(), new: new.into() }, None)
    }

    #[test]
    fn surroundings_tell_twins_apart() {
        let edit = ("fn close() {\n}", "fn close() {\n\treturn Err( timeout );\n}");
        assert_eq!([2, 6].map(|line| check(line, edit.0, edit.1)), [None, Some(Confidence::High)]);
        assert_eq!(check(2, "x", "return Err(timeout);"), Some(Confidence::Low));
    }

    #[test]
    fn context_and_stray_braces_are_not_written() {
        assert_eq!(check(5, "fn close() {\n}", "fn close() {\nx\n}"), None);
        assert_eq!(check(3, "", "if other {\n}"), None);
    }

    #[test]
    fn part_of_a_line_is_likely() {
        assert_eq!(check(8, "seconds(5)", "seconds(30)"), Some(Confidence::Medium));
    }

    #[test]
    fn writing_a_file_again_claims_only_what_changed() {
        let again = Change::Write { content: FILE.into() };
        let before = FILE.replace("30", "5");
        assert_eq!(
            [1, 8].map(|line| Sought::new(FILE, line).unwrap().written_by(&again, Some(&before))),
            [None, Some(Confidence::High)]
        );
    }
}
