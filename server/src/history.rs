//! What the command line and the HTTP API share in choosing a handle.

use recall_model::TurnId;
use recall_store::{History, Result, Store};

/// Redacted, unless the person asked for the text as it is.
pub fn chosen(store: &Store, is_raw: bool) -> History {
    if is_raw { History::clone(&store.verbatim()) } else { History::clone(&store.redacted()) }
}

/// For showing one turn to its owner. No export holds these.
pub async fn outvoted_edits(history: &History, turn: &TurnId) -> Result<Vec<String>> {
    let veil = history.source(turn).await?.veil;
    Ok(history.verbatim().outvoted_edits(turn).await?.into_iter().map(|text| veil.shown(text)).collect())
}
