//! The commits and pull requests that a call made, from what it printed.

use std::ops::RangeInclusive;

use recall_model::{Action, Commit, Segment, text::one_line};

/// The last is for a command that is given as a list of words.
const COMMITTING_VERBS: [&str; 4] = [" commit", " cherry-pick", " revert", "\"commit\""];
/// From an abbreviated id to a whole SHA-256.
const ID_DIGITS: RangeInclusive<usize> = 7..=64;
const MAX_SUBJECT_CHARS: usize = 1000;

/// Any other call that prints such a line has only read it.
pub fn may_commit(call: &Segment) -> bool {
    call.edits.is_empty() && call.body.contains("git") && COMMITTING_VERBS.iter().any(|verb| call.body.contains(verb))
}

pub fn announced(output: &str) -> impl Iterator<Item = Commit> {
    output.lines().filter_map(announced_on)
}

pub fn opens_pull_request(call: &Segment) -> bool {
    match &call.call.action {
        Action::Shell { command, .. } => command.contains("gh pr create") || command.contains("glab mr create"),
        _ => call.name.ends_with("create_pull_request") || call.name.ends_with("create_merge_request"),
    }
}

/// Each is printed on a line of its own, or is a whole string in JSON.
pub fn pull_requests(output: &str) -> impl Iterator<Item = &str> {
    output.split(['\n', '"']).map(str::trim).filter(|text| is_pull_request(text))
}

fn is_pull_request(address: &str) -> bool {
    let Some((start, number)) = address.rsplit_once('/') else { return false };
    let is_of_request = start.ends_with("/pull") || start.ends_with("/merge_requests");
    address.starts_with("https://") && !address.contains(' ') && is_of_request && number.parse::<u32>().is_ok()
}

/// Git announces a commit as `[main 1a2b3c4] Subject`, or `[main (root-commit) 1a2b3c4] Subject`.
fn announced_on(line: &str) -> Option<Commit> {
    let (place, subject) = line.strip_prefix('[')?.split_once("] ")?;
    let (_, id) = place.rsplit_once(' ')?;
    if !is_commit_id(id) {
        return None;
    }
    Some(Commit { id: id.to_owned(), subject: one_line(subject, MAX_SUBJECT_CHARS) })
}

fn is_commit_id(id: &str) -> bool {
    ID_DIGITS.contains(&id.len()) && id.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_gits_own_lines_are_commits() {
        let output =
            "[INFO all good] x\n[main (root-commit) 1a2b3c4] Start\n 1 file\n[detached HEAD abcdef012] [x] Fix";
        let found: Vec<_> =
            super::announced(output).map(|commit| format!("{} {}", commit.id, commit.subject)).collect();
        assert_eq!(found, ["1a2b3c4 Start", "abcdef012 [x] Fix"]);
    }
}
