//! From a file, a line or a commit to the turns that made it.

mod line;
mod place;
mod renames;

use std::{cmp::Reverse, collections::HashSet, path::Path, process::Command};

use futures::{StreamExt, TryStreamExt, stream};
use recall_config::Config;
use recall_history::{History, Search, content};
use recall_model::{FileEdit, Filter, Match, Part, Segment, TurnSummary};
use recall_store::{Error, Page, Result};

pub use line::Confidence;
pub use place::{Place, full_path};

const TURNS_AT_ONCE: usize = 4;
const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug)]
pub struct Blamed {
    pub turn: TurnSummary,
    pub confidence: Confidence,
}

/// What a person typed after `recall blame`.
pub enum Target {
    File(Place),
    Line(Place, usize),
    Commit(String),
}

impl Target {
    /// A relative path starts from `cwd`.
    pub async fn parse(store: &History, cwd: &Path, text: &str) -> Result<Self> {
        let path = |name: &str| cwd.join(store.locations.expand(name.as_ref()));
        let numbered = text.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
        Ok(match numbered {
            _ if path(text).is_dir() => {
                return Err(Error::refused(format!("{text:?} is a folder"), "Name a file, FILE:LINE or a commit."));
            }
            _ if path(text).exists() => Self::File(Place::of(store, &path(text)).await?),
            Some((file, line)) => Self::Line(Place::of(store, &path(file)).await?, line),
            None if (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                Self::Commit(text.to_lowercase())
            }
            None => Self::File(Place::of(store, &path(text)).await?),
        })
    }

    /// Newest first.
    pub async fn blame(&self, store: &History, cwd: &Path) -> Result<Vec<Blamed>> {
        match self {
            Self::File(place) => Ok(certain(changing(store, place).await?)),
            Self::Line(place, number) => writing(store, place, *number).await,
            Self::Commit(id) => committing(store, cwd, id).await,
        }
    }

    /// What to say when nothing is found.
    pub fn absence(&self) -> &'static str {
        match self {
            Self::File(_) => {
                "No agent's edit of this file is in the history. Changes made through the shell are not seen."
            }
            Self::Line(..) => {
                "No agent wrote this line, as far as the history shows. Changes made through the shell are not seen."
            }
            Self::Commit(_) => "No turn in the history made this commit.",
        }
    }
}

fn certain(turns: Vec<TurnSummary>) -> Vec<Blamed> {
    turns.into_iter().map(|turn| Blamed { turn, confidence: Confidence::High }).collect()
}

/// The turns with an edit of the file that worked, newest first.
pub async fn changing(store: &History, place: &Place) -> Result<Vec<TurnSummary>> {
    let mut turns: Vec<TurnSummary> = Vec::new();
    for name in place.names() {
        let named = store.turns(&Filter { file: Some(name.to_owned()), ..Filter::default() }, Page::ALL).await?;
        turns.extend(named.into_iter().filter(|turn| turn.files.iter().any(|path| place.is(path, turn))));
    }
    let mut seen = HashSet::new();
    turns.retain(|turn| seen.insert(turn.id.clone()));
    turns.sort_by_key(|turn| Reverse(turn.at));
    Ok(turns)
}

/// Each turn's edits of the file that worked, in order, each with the position of its segment, as in `3.12`.
pub async fn edits(store: &History, place: &Place, turns: &[TurnSummary]) -> Result<Vec<Vec<(String, FileEdit)>>> {
    fn gather(segments: &[Segment], prefix: &str, found: &mut Vec<(String, FileEdit)>) {
        for (position, call) in segments.iter().enumerate() {
            found.extend(
                call.edits.iter().filter(|_| !call.is_error).map(|edit| (format!("{prefix}{position}"), edit.clone())),
            );
            gather(&call.segments, &format!("{prefix}{position}."), found);
        }
    }
    let reads: Vec<_> = turns
        .iter()
        .map(|turn| async move {
            let mut found = Vec::new();
            gather(&content(store, &turn.id).await?.segments, "", &mut found);
            found.retain(|(_, edit)| place.is(&edit.path, turn));
            Ok(found)
        })
        .collect();
    stream::iter(reads).buffered(TURNS_AT_ONCE).try_collect().await
}

async fn writing(store: &History, place: &Place, number: usize) -> Result<Vec<Blamed>> {
    if !fs_err::metadata(&place.path).is_ok_and(|file| file.is_file() && file.len() <= MAX_FILE_BYTES) {
        let problem = format!("{} is not a file of up to {} MiB", place.path.display(), MAX_FILE_BYTES >> 20);
        return Err(Error::refused(
            problem,
            "A line is found by its text. Without :LINE, you get the turns that changed the file.",
        ));
    }
    // Redacted like the edits, or a line with a secret would match none.
    let text = store.shown(recall_config::private::read_text(&place.path)?);
    let line = line::Sought::new(&text, number).ok_or_else(|| {
        Error::refused(
            format!("{} has no line {number}", place.path.display()),
            format!("Its lines are 1 to {}.", text.lines().count()),
        )
    })?;
    let (turns, mut blamed) = (changing(store, place).await?, Vec::new());
    let mut written_before: Option<String> = None;
    for (turn, edits) in turns.iter().zip(edits(store, place, &turns).await?).rev() {
        let mut best = None;
        for (_, edit) in edits {
            best = best.max(line.written_by(&edit.change, written_before.as_deref()));
            written_before = line::content_after(&edit.change, written_before);
        }
        blamed.extend(best.map(|confidence| Blamed { turn: turn.clone(), confidence }));
    }
    // A guess is of no use beside an answer.
    let best = blamed.iter().map(|found| found.confidence).max();
    Ok(blamed
        .into_iter()
        .rev()
        .filter(|found| found.confidence > Confidence::Low || Some(found.confidence) == best)
        .collect())
}

async fn committing(store: &History, cwd: &Path, id: &str) -> Result<Vec<Blamed>> {
    let mut turns = Vec::new();
    for id in store.turns_committing(id).await? {
        turns.push(store.turn(&id).await?);
    }
    if !turns.is_empty() {
        return Ok(certain(turns));
    }
    // A quiet commit printed no id, and a rebased one has another. Its subject and its author's time stay.
    let Some((at, subject)) = describe(cwd, id) else { return Ok(Vec::new()) };
    let text = format!("\"{}\" commit", recall_model::text::head(&subject, 200).replace('"', " "));
    let search = Search {
        text,
        part: Some(Part::Tools),
        filter: Filter { before: Some(at + 2000), ..Filter::default() },
        ..Search::default()
    };
    let hits = search.run(store, &Config::default(), Page::ALL).await?.hits.into_iter();
    let running = hits.filter(|hit| hit.matched == Match::All && at <= hit.turn.ended_at + recall_model::MINUTE);
    Ok(running.map(|hit| Blamed { turn: hit.turn, confidence: Confidence::Medium }).collect())
}

fn describe(cwd: &Path, id: &str) -> Option<(i64, String)> {
    let shown = Command::new("git")
        .args(["log", "-1", "--no-show-signature", "--format=%at %s", id, "--"])
        .current_dir(cwd)
        .output()
        .ok()?;
    let (seconds, subject) = str::from_utf8(&shown.stdout).ok()?.trim().split_once(' ')?;
    Some((seconds.parse::<i64>().ok()?.checked_mul(1000)?, subject.to_owned()))
}
