//! From a file, a line or a commit to the turns that made it.

mod commit;
mod line;
mod place;
mod renames;

use std::{cmp::Reverse, collections::HashSet, path::Path};

use futures::{StreamExt, TryStreamExt, stream};
use recall_history::{History, content};
use recall_model::{FileEdit, Filter, Segment, SegmentPath, TurnSummary};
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

/// An edit, and the call in its turn that made it.
#[derive(Clone, Debug)]
pub struct LocatedEdit {
    pub segment: SegmentPath,
    pub edit: FileEdit,
}

/// What a person typed after `recall blame`.
pub enum Target {
    File(Place),
    Line(Place, usize),
    Commit(String),
}

impl Target {
    /// A relative path starts from `cwd`.
    pub async fn parse(history: &History, cwd: &Path, text: &str) -> Result<Self> {
        let path = |name: &str| cwd.join(history.locations.expand(name.as_ref()));
        let whole = path(text);
        if whole.is_dir() {
            return Err(Error::refused(format!("{text:?} is a folder"), "Name a file, FILE:LINE or a commit."));
        }

        // A file that exists wins, even if its name looks like a line or a commit.
        if !whole.exists() {
            if let Some((file, number)) = text.rsplit_once(':')
                && let Ok(number) = number.parse::<usize>()
            {
                let place = Place::of(history, &path(file)).await?;
                return Ok(Self::Line(place, number));
            }
            if commit::is_an_id(text) {
                return Ok(Self::Commit(text.to_lowercase()));
            }
        }
        Ok(Self::File(Place::of(history, &whole).await?))
    }

    /// Newest first.
    pub async fn blame(&self, history: &History, cwd: &Path) -> Result<Vec<Blamed>> {
        match self {
            Self::File(place) => Ok(certain(changing(history, place).await?)),
            Self::Line(place, number) => writing(history, place, *number).await,
            Self::Commit(id) => commit::committing(history, cwd, id).await,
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
pub async fn changing(history: &History, place: &Place) -> Result<Vec<TurnSummary>> {
    let mut turns: Vec<TurnSummary> = Vec::new();
    for name in place.names() {
        let named = history.turns(&Filter { file: Some(name.to_owned()), ..Filter::default() }, Page::ALL).await?;
        turns.extend(named.into_iter().filter(|turn| turn.files.iter().any(|path| place.is(path, turn))));
    }

    let mut seen = HashSet::new();
    turns.retain(|turn| seen.insert(turn.id.clone()));
    turns.sort_by_key(|turn| Reverse(turn.at));
    Ok(turns)
}

/// Each turn's edits of the file that worked, in order.
pub async fn edits(history: &History, place: &Place, turns: &[TurnSummary]) -> Result<Vec<Vec<LocatedEdit>>> {
    let reads: Vec<_> = turns.iter().map(|turn| edits_in_turn(history, place, turn)).collect();
    stream::iter(reads).buffered(TURNS_AT_ONCE).try_collect().await
}

async fn edits_in_turn(history: &History, place: &Place, turn: &TurnSummary) -> Result<Vec<LocatedEdit>> {
    let content = content(history, &turn.id).await?;
    let mut found = Vec::new();
    gather_edits(&content.segments, None, &mut found);
    found.retain(|located| place.is(&located.edit.path, turn));
    Ok(found)
}

fn gather_edits(segments: &[Segment], outer: Option<&SegmentPath>, found: &mut Vec<LocatedEdit>) {
    for (position, call) in segments.iter().enumerate() {
        let path = match outer {
            Some(outer) => outer.child(position),
            None => SegmentPath::top(position),
        };
        if !call.is_error {
            found.extend(call.edits.iter().map(|edit| LocatedEdit { segment: path.clone(), edit: edit.clone() }));
        }
        gather_edits(&call.segments, Some(&path), found);
    }
}

/// The turns that wrote a line, newest first.
async fn writing(history: &History, place: &Place, number: usize) -> Result<Vec<Blamed>> {
    let sought = read_line(history, &place.path, number)?;
    let turns = changing(history, place).await?;
    let edits_by_turn = edits(history, place, &turns).await?;

    // The edits are replayed from the oldest on, so that each is judged against the file as it found it.
    let mut blamed = Vec::new();
    let mut written_before: Option<String> = None;
    for (turn, edits) in turns.into_iter().zip(edits_by_turn).rev() {
        let mut best = None;
        for LocatedEdit { edit, .. } in edits {
            best = best.max(sought.written_by(&edit.change, written_before.as_deref()));
            written_before = line::content_after(&edit.change, written_before);
        }
        if let Some(confidence) = best {
            blamed.push(Blamed { turn, confidence });
        }
    }
    blamed.reverse();

    // A guess is of no use beside an answer.
    if blamed.iter().any(|found| found.confidence > Confidence::Low) {
        blamed.retain(|found| found.confidence > Confidence::Low);
    }
    Ok(blamed)
}

fn read_line(history: &History, path: &Path, number: usize) -> Result<line::Sought> {
    if !fs_err::metadata(path).is_ok_and(|file| file.is_file() && file.len() <= MAX_FILE_BYTES) {
        return Err(Error::refused(
            format!("{} is not a file of up to {} MiB", path.display(), MAX_FILE_BYTES >> 20),
            "A line is found by its text. Without :LINE, you get the turns that changed the file.",
        ));
    }

    // Redacted like the edits, or a line with a secret would match none.
    let text = history.shown(recall_config::private::read_text(path)?);
    line::Sought::new(&text, number).ok_or_else(|| {
        Error::refused(
            format!("{} has no line {number}", path.display()),
            format!("Its lines are 1 to {}.", text.lines().count()),
        )
    })
}
