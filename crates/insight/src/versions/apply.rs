//! Applies an edit to a text, or takes it back. Wherever there is any doubt, the result is untold.

use recall_model::{Before, Change, FileRecord};

pub fn forwards(before: &Before, record: &FileRecord) -> Before {
    if record.changes.is_empty() {
        return Before::Untold;
    }
    let apply = |content: Before, change: &Change| {
        let text = match (change, content) {
            (Change::Delete, _) => return Before::Missing,
            (Change::Write { content }, _) => Some(content.clone()),
            (Change::Replace { old, new }, Before::Missing) if old.is_empty() => Some(new.clone()),
            (Change::Replace { old, new }, Before::Text(text)) => replaced(&text, old, new, record.replaces_all),
            (Change::Patch { diff }, Before::Text(text)) => patched(&text, diff),
            _ => None,
        };
        text.map_or(Before::Untold, Before::Text)
    };
    record.changes.iter().fold(before.clone(), apply)
}

pub fn backwards(after: &Before, record: &FileRecord) -> Before {
    let (Before::Text(text), [Change::Replace { old, new }], false) = (after, &record.changes[..], record.replaces_all)
    else {
        return Before::Untold;
    };
    let undone = replaced(text, new, old, false).map_or(Before::Untold, Before::Text);
    if forwards(&undone, record) == *after { undone } else { Before::Untold }
}

/// Whether the lines around a change stand where its patch says that they did. A patch may show tabs as spaces.
pub fn fits(before: &Before, change: &Change) -> bool {
    let (Before::Text(text), Change::Patch { diff }) = (before, change) else { return true };
    let lines: Vec<&str> = text.lines().collect();
    let is_same = |(own, shown): (&&str, &&str)| own.split_whitespace().eq(shown.split_whitespace());
    hunks(diff).iter().all(|hunk| {
        let Some(start) = hunk.start else { return true };
        let there = lines.get(start.saturating_sub(1)..).unwrap_or_default();
        // An agent may count what follows the last line break as a line.
        there.len() + 1 >= hunk.old.len() && there.iter().zip(&hunk.old).all(is_same)
    })
}

fn replaced(text: &str, old: &str, new: &str, everywhere: bool) -> Option<String> {
    // An agent writes its edits with plain line ends, and keeps those of the file.
    let has_other_ends = text.contains("\r\n") && !old.contains('\r') && !new.contains('\r');
    let in_kind = |part: &str| if has_other_ends { part.replace('\n', "\r\n") } else { part.to_owned() };
    let old = in_kind(old);
    let count = if old.is_empty() { 0 } else { text.matches(&old).count() };
    // Whether a line that is emptied also loses its line break differs between releases.
    let is_doubtful = new.is_empty() && !old.ends_with('\n') && text.contains(&in_kind(&format!("{old}\n")));
    ((count == 1 || (everywhere && count > 1)) && !is_doubtful).then(|| text.replace(&old, &in_kind(new)))
}

#[derive(Default)]
struct Hunk<'a> {
    /// The number of its first line before the change, if the patch gives it.
    start: Option<usize>,
    old: Vec<&'a str>,
    new: Vec<&'a str>,
}

fn hunks(diff: &str) -> Vec<Hunk<'_>> {
    let mut hunks = vec![Hunk::default()];
    for line in diff.lines() {
        if let Some(heading) = line.strip_prefix("@@") {
            let start = heading.strip_prefix(" -").and_then(|range| range.split([',', ' ']).next()?.parse().ok());
            hunks.push(Hunk { start, ..Hunk::default() });
        } else if let Some(hunk) = hunks.last_mut() {
            let (sign, text) = line.split_at_checked(1).unwrap_or((" ", ""));
            if sign == " " || sign == "-" {
                hunk.old.push(text);
            }
            if sign == " " || sign == "+" {
                hunk.new.push(text);
            }
        }
    }
    hunks.retain(|hunk| !hunk.old.is_empty() || !hunk.new.is_empty());
    hunks
}

/// Each hunk must fit in one place alone, or where its number says.
fn patched(text: &str, diff: &str) -> Option<String> {
    if !text.ends_with('\n') || text.contains('\r') || diff.contains("\n\\") {
        return None;
    }
    let lines: Vec<&str> = text.lines().collect();
    let mut result: Vec<&str> = Vec::new();
    let mut copied = 0;
    for Hunk { start, old, new } in hunks(diff) {
        let fits_at = |at: &usize| !old.is_empty() && lines[*at..].starts_with(&old);
        let places: Vec<usize> = (copied..lines.len()).filter(fits_at).collect();
        let at = match places[..] {
            [only] => only,
            _ => start?.checked_sub(1).filter(|at| places.contains(at))?,
        };
        result.extend(&lines[copied..at]);
        result.extend(new);
        copied = at + old.len();
    }
    result.extend(&lines[copied..]);
    Some(result.into_iter().flat_map(|line| [line, "\n"]).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hunk_that_fits_twice_needs_its_number() {
        assert_eq!(patched("a\nb\na\n", "@@\n b\n-a\n+c\n").as_deref(), Some("a\nb\nc\n"));
        assert_eq!(patched("a\nb\na\n", "@@\n-a\n+c\n"), None);
        assert_eq!(patched("a\nb\na\n", "@@ -3 +3 @@\n-a\n+c\n").as_deref(), Some("a\nb\nc\n"));
    }
}
