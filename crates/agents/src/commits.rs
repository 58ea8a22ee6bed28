//! The commits that a shell call made, from what git printed.

use recall_model::{Commit, Segment, text::one_line};

/// Only such a call's output is worth reading during a sweep.
pub fn may_commit(call: &Segment) -> bool {
    call.edits.is_empty()
        && call.body.contains("git")
        && [" commit", " cherry-pick", " revert", "\"commit\""].iter().any(|verb| call.body.contains(verb))
}

/// Git announces a commit as `[main 1a2b3c4] Subject`, or `[main (root-commit) 1a2b3c4] Subject`.
pub fn announced(output: &str) -> impl Iterator<Item = Commit> {
    output.lines().filter_map(|line| {
        let (place, subject) = line.strip_prefix('[')?.split_once("] ")?;
        let (_, id) = place.rsplit_once(' ')?;
        ((7..=64).contains(&id.len()) && id.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')))
            .then(|| Commit { id: id.to_owned(), subject: one_line(subject, 1000) })
    })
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
