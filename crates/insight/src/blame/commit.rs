//! The turns that made a commit.

use std::{path::Path, process::Command};

use recall_config::Config;
use recall_history::{History, Search};
use recall_model::{Filter, MINUTE, Millis, Part, text::head};
use recall_store::{Page, Result, search::Manner};

use super::{Blamed, Confidence, certain};

/// git keeps whole seconds, so a turn can seem to start a little after its own commit.
const CLOCK_SLACK: Millis = 2000;
const SUBJECT_CHARS: usize = 200;

struct Commit {
    authored_at: Millis,
    subject: String,
}

/// Whether it could be a commit's id, short or whole.
pub fn is_an_id(text: &str) -> bool {
    (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub async fn committing(history: &History, cwd: &Path, id: &str) -> Result<Vec<Blamed>> {
    let mut turns = Vec::new();
    for turn_id in history.turns_committing(id).await? {
        turns.push(history.turn(&turn_id).await?);
    }
    if !turns.is_empty() {
        return Ok(certain(turns));
    }

    // A quiet commit printed no id, and a rebased one has another. Its subject and its author's time stay.
    match ask_git(cwd, id) {
        Some(commit) => by_subject(history, &commit).await,
        None => Ok(Vec::new()),
    }
}

/// The turns that were running at the time, and have the subject in a tool call.
async fn by_subject(history: &History, commit: &Commit) -> Result<Vec<Blamed>> {
    let subject = head(&commit.subject, SUBJECT_CHARS).replace('"', " ");
    let search = Search {
        text: format!("\"{subject}\" commit"),
        part: Some(Part::Tools),
        manner: Manner { is_strict: true, ..Manner::default() },
        filter: Filter { before: Some(commit.authored_at + CLOCK_SLACK), ..Filter::default() },
        ..Search::default()
    };
    let results = search.run(history, &Config::default(), Page::ALL).await?;

    let mut blamed = Vec::new();
    for hit in results.hits {
        if commit.authored_at <= hit.turn.ended_at + MINUTE {
            blamed.push(Blamed { turn: hit.turn, confidence: Confidence::Medium });
        }
    }
    Ok(blamed)
}

/// `None` without git, outside a repository, or if it has no such commit.
fn ask_git(cwd: &Path, id: &str) -> Option<Commit> {
    let shown = Command::new("git")
        .args(["log", "-1", "--no-show-signature", "--format=%at %s", id, "--"])
        .current_dir(cwd)
        .output()
        .ok()?;
    let line = str::from_utf8(&shown.stdout).ok()?;
    let (seconds, subject) = line.trim().split_once(' ')?;
    let seconds: i64 = seconds.parse().ok()?;
    Some(Commit { authored_at: seconds.checked_mul(1000)?, subject: subject.to_owned() })
}
