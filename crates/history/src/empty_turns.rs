use recall_config::dates;
use recall_model::{HOUR, TurnSummary};
use recall_store::Result;

use crate::{History, content};

/// Turns that are safe to offer for deletion. Each is offered only on evidence: its transcript is
/// in the archive and reads cleanly, and holds nothing after the prompt. In any doubt it stays.
pub async fn empty_turns(store: &History) -> Result<Vec<TurnSummary>> {
    let mut empty = Vec::new();
    for id in store.unanswered_turns(dates::now() - 48 * HOUR).await? {
        let turn = store.turn(&id).await?;
        let is_curated = turn.bookmarked
            || !turn.tags.is_empty()
            || turn.note.is_some()
            || !store.source(&id).await?.edits.is_empty();
        let is_empty =
            content(store, &id).await.is_ok_and(|content| content.is_fully_read && content.segments.is_empty());
        if is_empty && !is_curated {
            empty.push(turn);
        }
    }
    Ok(empty)
}
