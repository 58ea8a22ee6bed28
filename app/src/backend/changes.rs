use recall_model::{SegmentKind, TurnId};
use recall_service::SweepDepth;
use recall_store::{Error, Result, library::Fact};

use super::{Request, layout::PROMPT};
use crate::data::Change;

impl Request {
    /// Returns the turns that were deleted.
    pub async fn apply(&self, change: &Change) -> Result<Vec<String>> {
        let curator = self.store().curator();
        let mut doomed = Vec::new();
        match change {
            Change::Bookmark { turn, is_on } => drop(curator.bookmark(turn, *is_on).await?),
            Change::Tag { turn, name, is_on } => drop(curator.tag(turn, std::slice::from_ref(name), *is_on).await?),
            Change::RenameTag { old, new } => curator.rename_tag(old, new.as_deref()).await?,
            Change::Note { turn, text } => curator.note(turn, text).await?,
            Change::Edit { turn, path, text } => {
                curator.edit(turn, &self.edit_key(turn, path).await?, text.as_deref()).await?
            }
            Change::Delete { id } => doomed.extend(curator.deletable(id).await?.into_iter().map(|turn| turn.id)),
            Change::Undelete { turns } => {
                curator.undelete(&turns.iter().map(TurnId::stored).collect::<Vec<_>>()).await?
            }
            Change::CleanUp { turns } => {
                let still_empty = recall_history::empty_turns(self.store()).await?.into_iter().map(|turn| turn.id);
                doomed.extend(still_empty.filter(|id| turns.contains(&id.to_string())));
            }
            Change::Alias { project, name } => curator.alias(project, name).await?,
            Change::Merge { project, into } => curator.merge(project, into.as_deref()).await?,
            Change::Mute { source, is_on } => drop(curator.mute(source, *is_on).await?),
            Change::Sweep { rebuild } => {
                self.backend.want(if *rebuild { SweepDepth::Rebuild } else { SweepDepth::Everything })
            }
        }
        curator.delete(&doomed).await?;
        self.backend.want(SweepDepth::Changes);
        Ok(doomed.iter().map(TurnId::to_string).collect())
    }

    async fn edit_key(&self, turn: &str, path: &str) -> Result<String> {
        if path == PROMPT {
            return Ok(Fact::PROMPT.to_owned());
        }
        match super::reading::segment(self.store(), turn, path).await? {
            segment if segment.kind == SegmentKind::Text && !path.contains('.') => Ok(segment.key),
            _ => Err(Error::refused("that segment cannot be edited", "Edit the prompt, or a passage of the response.")),
        }
    }
}
