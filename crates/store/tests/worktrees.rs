//! A worktree that is gone is known by where agents put it.

#![cfg(test)]

use recall_config::{Locations, private};
use recall_store::{Exclusions, repository::owner_of_worktree};

#[test]
fn it_is_excluded_with_its_repository() {
    let scratch = tempfile::tempdir().unwrap();
    let locations = Locations::under(scratch.path());
    private::write(&locations.data.config(), b"exclude = ['~/client']").unwrap();

    let exclusions = Exclusions::load(&locations);

    assert!(exclusions.hold("/h/.codex/worktrees/1a2b/client/src"));
    assert!(exclusions.hold("/h/.cursor/worktrees/client/1a2b"));
    assert!(!exclusions.hold("/h/worktrees/fix/client"));
    assert!(!exclusions.hold("/h/shop/.claude/worktrees/client"));
}

#[test]
fn one_inside_a_repository_belongs_to_it() {
    assert_eq!(owner_of_worktree("/h/old/.claude/worktrees/7"), Some("/h/old"));
    assert_eq!(owner_of_worktree(r"C:\old\.claude\worktrees\7"), Some(r"C:\old"));
}
