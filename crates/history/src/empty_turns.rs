//! Finds the turns that nothing answered, which a person may want to delete.

use recall_config::dates;
use recall_model::{HOUR, Millis, TurnSummary};
use recall_store::Result;

use crate::{History, content};

/// A younger turn may yet be answered.
const MIN_AGE: Millis = 48 * HOUR;

/// Turns that are safe to offer for deletion. Each is offered only on evidence: its transcript is
/// in the archive and reads cleanly, and holds nothing after the prompt. In any doubt it stays.
pub async fn empty_turns(history: &History) -> Result<Vec<TurnSummary>> {
    let mut empty = Vec::new();
    for id in history.unanswered_turns(dates::now() - MIN_AGE).await? {
        let turn = history.turn(&id).await?;
        let is_curated = turn.bookmarked
            || !turn.tags.is_empty()
            || turn.note.is_some()
            || !history.source(&id).await?.edits.is_empty();
        let is_empty =
            content(history, &id).await.is_ok_and(|content| content.is_fully_read && content.segments.is_empty());
        if is_empty && !is_curated {
            empty.push(turn);
        }
    }
    Ok(empty)
}
