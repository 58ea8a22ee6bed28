use recall_model::{SegmentKind, TurnId};
use recall_store::{
    Error, Page, Resolved, Result,
    library::{Fact, Occasion},
};

use super::{Backend, Wanted, layout::PROMPT};
use crate::data::Change;

impl Backend {
    /// Returns the turns that were deleted.
    pub(crate) async fn apply(&self, change: Change) -> Result<Vec<String>> {
        let store = &self.store.verbatim();
        let id = async |turn: &str| store.resolve_turn(turn).await.map(|turn| turn.id);
        let mut doomed = Vec::new();
        match change {
            Change::Bookmark { turn, is_on } => store.bookmark(&id(&turn).await?, is_on).await?,
            Change::Tag { turn, name, is_on } => store.tag(&id(&turn).await?, &[name], is_on).await?,
            Change::RenameTag { old, new } => store.rename_tag(&old, new.as_deref()).await?,
            Change::Note { turn, text } => store.note(&id(&turn).await?, &text).await?,
            Change::Edit { turn, path, text } => {
                store.edit(&id(&turn).await?, &self.edit_key(&turn, &path).await?, text.as_deref()).await?
            }
            Change::Delete { id } => match store.resolve(&id).await? {
                Resolved::Turn(id) => doomed.push(id),
                Resolved::Session(id) => {
                    doomed.extend(store.session_turns(&id, Page::ALL).await?.into_iter().map(|turn| turn.id))
                }
            },
            Change::Undelete { turns } => {
                store.undelete(&turns.into_iter().map(TurnId::stored).collect::<Vec<_>>()).await?
            }
            Change::CleanUp { turns } => {
                let still_empty = recall_history::empty_turns(store).await?.into_iter().map(|turn| turn.id);
                doomed.extend(still_empty.filter(|id| turns.contains(&id.to_string())));
            }
            Change::Alias { project, name } => store.alias(&project, &name).await?,
            Change::Merge { project, into: Some(into) } => store.merge_project(&project, &into).await?,
            Change::Merge { project, into: None } => store.unmerge_project(&project).await?,
            Change::Mute { source, is_on } => _ = store.mute(&source, is_on).await?,
            Change::Sweep { rebuild } => self.want(if rebuild { Wanted::Rebuild } else { Wanted::Everything }),
        }
        if !doomed.is_empty() {
            store.delete(&doomed, &store.library.snapshot(Occasion::BeforeChange).await?).await?;
        }
        self.want(Wanted::Changes);
        Ok(doomed.iter().map(TurnId::to_string).collect())
    }

    async fn edit_key(&self, turn: &str, path: &str) -> Result<String> {
        if path == PROMPT {
            return Ok(Fact::PROMPT.to_owned());
        }
        match self.segment(turn, path).await? {
            segment if segment.kind == SegmentKind::Text && !path.contains('.') => Ok(segment.key),
            _ => Err(Error::refused("that segment cannot be edited", "Edit the prompt, or a passage of the response.")),
        }
    }
}
