//! The names that git says a file has had.

use std::{path::Path, process::Command};

use recall_model::Millis;

#[derive(Clone, Debug, PartialEq)]
pub struct FormerName {
    /// The path inside the checkout.
    pub inside: String,
    /// After this, the name may be another file's.
    pub until: Millis,
}

/// Empty outside a repository, or without git.
pub fn former_names(checkout: &Path, inside: &str) -> Vec<FormerName> {
    if !checkout.join(".git").exists() {
        return Vec::new();
    }
    let log = Command::new("git")
        .args(["--literal-pathspecs", "log", "--follow", "--diff-filter=R", "--name-status", "-z"])
        .args(["--no-show-signature", "--format=%at", "--", inside])
        .current_dir(checkout)
        .output();
    log.map(|log| parse(&String::from_utf8_lossy(&log.stdout))).unwrap_or_default()
}

fn parse(log: &str) -> Vec<FormerName> {
    let fields: Vec<&str> = log.split('\0').collect();
    let mut names = Vec::new();
    for [seconds, _status, old, _new] in fields.as_chunks().0 {
        let Ok(seconds) = seconds.trim().parse::<i64>() else { continue };
        let end_of_second = seconds.saturating_add(1).saturating_mul(1000);
        names.push(FormerName { inside: (*old).to_owned(), until: end_of_second });
    }
    names
}
