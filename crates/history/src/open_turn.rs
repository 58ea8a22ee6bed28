//! One whole turn, for whoever asks for it by its id.

use recall_model::{TurnId, TurnSummary};
use recall_store::{Error, Result};

use crate::{Content, History, content};

pub struct OpenTurn {
    pub summary: TurnSummary,
    pub content: Content,
    /// Edits and notes that lost to those of another machine.
    pub outvoted_edits: Vec<String>,
}

impl History {
    /// A turn in the trash is refused through a redacted handle, since an agent may be behind any of those.
    pub async fn open_turn(&self, id: &TurnId) -> Result<OpenTurn> {
        let summary = self.turn(id).await?;
        if summary.deleted && self.is_redacted() {
            return Err(Error::refused(
                "that turn was deleted",
                "The person can bring it back with `recall undelete`.",
            ));
        }
        Ok(OpenTurn { summary, content: content(self, id).await?, outvoted_edits: self.outvoted_edits(id).await? })
    }
}
