//! Asks git about a repository that is on this machine. Without git, or outside one, there is no answer.

use std::{path::Path, process::Command};

use recall_model::Millis;

const COMMIT_SIGN: char = '\u{1}';

#[derive(Clone, Debug)]
pub struct LoggedCommit {
    pub id: String,
    pub at: Millis,
    pub subject: String,
    /// From the top of the repository.
    pub files: Vec<String>,
}

/// What git prints, or else its complaint. It runs nothing that the repository's settings name.
pub fn ask(folder: &Path, arguments: &[&str]) -> Result<String, String> {
    let mut git = Command::new("git");
    git.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false"]).args(arguments);
    let output = git.current_dir(folder).output().map_err(|error| format!("git could not be started: {error}"))?;
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default().to_owned())
    }
}

/// Oldest first, without merges. `choice` are the arguments that say which.
pub fn log(folder: &Path, choice: &[&str]) -> Result<Vec<LoggedCommit>, String> {
    let shape = ["log", "--reverse", "--no-merges", "--no-show-signature", "--name-only", "--format=%x01%h %at %s"];
    let printed = ask(folder, &[&shape[..], choice].concat())?;
    Ok(printed.split(COMMIT_SIGN).filter_map(logged_commit).collect())
}

fn logged_commit(printed: &str) -> Option<LoggedCommit> {
    let mut lines = printed.lines().filter(|line| !line.is_empty());
    let (id, rest) = lines.next()?.split_once(' ')?;
    let (seconds, subject) = rest.split_once(' ')?;
    let at = seconds.parse::<i64>().ok()?.saturating_mul(1000);
    Some(LoggedCommit { id: id.to_owned(), at, subject: subject.to_owned(), files: lines.map(str::to_owned).collect() })
}

/// Whether a path that an agent changed is one that git names from the top of a repository.
pub fn is_same_file(changed: &str, in_repository: &str) -> bool {
    let changed = changed.replace('\\', "/");
    changed == in_repository || changed.strip_suffix(in_repository).is_some_and(|start| start.ends_with('/'))
}
