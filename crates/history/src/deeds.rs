//! The commands that turns ran and the decisions that were made in them, as those stand after a person's edits.

use recall_model::Filter;
use recall_store::{DeedsWanted, Result, TurnDeeds};

use crate::{History, content};

impl History {
    /// Oldest first.
    pub async fn deeds(&self, filter: &Filter, wanted: DeedsWanted<'_>) -> Result<Vec<TurnDeeds>> {
        let mut turns = self.indexed_deeds(filter, wanted).await?;
        for turn in turns.iter_mut().filter(|turn| turn.is_edited) {
            turn.deeds = recall_agents::deeds(turn.agent, &content(self, &turn.id).await?.segments);
        }
        Ok(turns)
    }
}
