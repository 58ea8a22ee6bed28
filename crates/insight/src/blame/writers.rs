//! The turns that wrote one line of a file.

use recall_history::History;
use recall_model::{Change, TurnSummary};
use recall_store::{Error, Result};

use super::{
    Blamed, Confidence, Place, changing, edits,
    line::{Sought, content_after},
    numbers::{Origin, origin},
};

const MAX_FILE_BYTES: u64 = 64 << 20;

/// A turn, and what it did to the file, in order.
struct Editor {
    turn: TurnSummary,
    changes: Vec<Change>,
}

pub struct LineWriters {
    /// Newest first.
    pub blamed: Vec<Blamed>,
    /// The line itself. `None` if the file is neither on disk nor whole in the history.
    pub text: Option<String>,
}

/// The line is that of the file on disk, or else of the last version in the history.
pub async fn writing(history: &History, place: &Place, number: usize) -> Result<LineWriters> {
    let editors = editors(history, place).await?;
    let Some(file) = read(history, place)?.or_else(|| last_version(&editors)) else {
        return Ok(LineWriters { blamed: by_number(editors, number).into_iter().collect(), text: None });
    };

    let Some(sought) = Sought::new(&file, number) else {
        let problem = format!("{} has no line {number}", place.path.display());
        return Err(Error::refused(problem, format!("Its lines are 1 to {}.", file.lines().count())));
    };
    let text = file.lines().nth(number - 1).map(str::to_owned);
    Ok(LineWriters { blamed: by_text(editors, &sought), text })
}

/// Oldest first.
async fn editors(history: &History, place: &Place) -> Result<Vec<Editor>> {
    // The lines of another project's copy have other numbers.
    let mut place = place.clone();
    place.twins.clear();

    let turns = changing(history, &place).await?;
    let edits_by_turn = edits(history, &place, &turns).await?;
    let mut editors = Vec::new();
    for (turn, edits) in turns.into_iter().zip(edits_by_turn).rev() {
        editors.push(Editor { turn, changes: edits.into_iter().map(|located| located.edit.change).collect() });
    }
    Ok(editors)
}

/// `None` if the file is not on this machine.
fn read(history: &History, place: &Place) -> Result<Option<String>> {
    let Ok(file) = fs_err::metadata(&place.path) else { return Ok(None) };
    if !file.is_file() {
        return Err(Error::refused(format!("{} is not a file", place.path.display()), "Name a file."));
    }
    if file.len() > MAX_FILE_BYTES {
        return Err(Error::refused(
            format!("{} is over {} MiB", place.path.display(), MAX_FILE_BYTES >> 20),
            "A line is found by its text. Without :LINE, you get the turns that changed the file.",
        ));
    }
    // Redacted like the edits, or a line with a secret would match none.
    Ok(Some(history.shown(recall_config::private::read_text(&place.path)?)))
}

/// Known only if some turn wrote the file whole.
fn last_version(editors: &[Editor]) -> Option<String> {
    let changes = editors.iter().flat_map(|editor| &editor.changes);
    changes.fold(None, |before, change| content_after(change, before))
}

fn by_text(editors: Vec<Editor>, sought: &Sought) -> Vec<Blamed> {
    // The edits are replayed from the oldest on, so that each is judged against the file as it found it.
    let mut blamed = Vec::new();
    let mut written_before: Option<String> = None;
    for Editor { turn, changes } in editors {
        let mut best = None;
        for change in &changes {
            best = best.max(sought.written_by(change, written_before.as_deref()));
            written_before = content_after(change, written_before);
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
    blamed
}

/// Edits that the history lacks may have moved the line too, so only the latest turn is more than a guess.
fn by_number(editors: Vec<Editor>, mut number: usize) -> Option<Blamed> {
    let mut confidence = Confidence::Medium;
    for Editor { turn, changes } in editors.into_iter().rev() {
        for change in changes.iter().rev() {
            match origin(change, number) {
                Origin::Written => return Some(Blamed { turn, confidence }),
                Origin::Moved(earlier) => number = earlier,
                Origin::Untold => confidence = Confidence::Low,
            }
        }
        confidence = Confidence::Low;
    }
    None
}
