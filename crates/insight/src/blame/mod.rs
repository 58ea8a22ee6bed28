//! From a file, a line or a commit to the turns that made it.

mod commit;
mod ending;
mod line;
mod numbers;
mod place;
mod renames;
mod writers;

use std::{
    cmp::Reverse,
    collections::HashSet,
    path::{Path, PathBuf},
};

use futures::{StreamExt, TryStreamExt, stream};
use recall_agents::made_edits;
use recall_config::Folder;
use recall_history::{History, content};
use recall_model::{FileEdit, Filter, Segment, SegmentPath, TurnSummary, text::joined};
use recall_store::{Error, Page, Result};

pub use line::Confidence;
pub use place::{Place, full_path};
pub use writers::{LineWriters, writing};

const TURNS_AT_ONCE: usize = 4;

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
    /// A relative path starts from `cwd`. If no file is there, it is the end of a path in a turn that `scope` lets pass.
    pub async fn parse(history: &History, cwd: &Path, text: &str, scope: &Filter) -> Result<Self> {
        let whole = PathBuf::from(whole_path(history, cwd, text));
        if whole.is_dir() {
            return Err(Error::refused(format!("{text:?} is a folder"), "Name a file, FILE:LINE or a commit."));
        }

        // A file that exists wins, even if its name looks like a line or a commit.
        if !whole.exists() {
            if let Some((file, number)) = text.rsplit_once(':')
                && let Ok(number) = number.parse::<usize>()
            {
                return Ok(Self::Line(find_file(history, cwd, file, scope).await?, number));
            }
            if commit::is_an_id(text) {
                return Ok(Self::Commit(text.to_lowercase()));
            }
        }
        Ok(Self::File(find_file(history, cwd, text, scope).await?))
    }

    /// Newest first.
    pub async fn blame(&self, history: &History, cwd: &Path) -> Result<Vec<Blamed>> {
        match self {
            Self::File(place) => Ok(certain(changing(history, place).await?)),
            Self::Line(place, number) => Ok(writing(history, place, *number).await?.blamed),
            Self::Commit(id) => commit::committing(history, cwd, id).await,
        }
    }

    /// What to say when nothing is found.
    pub fn absence(&self) -> &'static str {
        match self {
            Self::File(_) => {
                "No agent's edit of this file is in the history. Of shell commands, only here-documents are seen."
            }
            Self::Line(..) => {
                "No agent wrote this line, as far as the history shows. Of shell commands, only here-documents are seen."
            }
            Self::Commit(_) => "No turn in the history made this commit.",
        }
    }
}

fn whole_path(history: &History, cwd: &Path, typed: &str) -> String {
    let expanded = history.locations.expand(typed.as_ref());
    joined(&cwd.to_string_lossy(), &expanded.to_string_lossy())
}

/// As [`Target::parse`] does.
pub async fn find_file(history: &History, cwd: &Path, typed: &str, scope: &Filter) -> Result<Place> {
    let place = Place::of(history, &whole_path(history, cwd, typed)).await?;
    let may_be_ending = !Folder::is_path(typed) && !place.path.exists();
    if may_be_ending && changing(history, &place).await?.is_empty() {
        return Ok(ending::file_ending_in(history, typed, scope).await?.unwrap_or(place));
    }
    Ok(place)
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
        found.extend(made_edits(call).iter().map(|edit| LocatedEdit { segment: path.clone(), edit: edit.clone() }));
        gather_edits(&call.segments, Some(&path), found);
    }
}
