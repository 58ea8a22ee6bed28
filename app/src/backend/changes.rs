//! Carries out the changes that a person asks for.

use recall_model::{SegmentKind, TurnId};
use recall_service::SweepDepth;
use recall_store::{Error, Result, library::Fact};

use super::{Request, texts};
use crate::{address::Address, change::Change};

impl Request {
    /// Returns the turns that were deleted.
    pub async fn apply(&self, change: &Change) -> Result<Vec<String>> {
        let curator = self.visit().curator();
        let mut to_delete: Vec<TurnId> = Vec::new();
        match change {
            Change::Bookmark { turn, is_on } => {
                curator.bookmark(turn, *is_on).await?;
            }
            Change::Tag { turn, name, is_on } => {
                curator.tag(turn, std::slice::from_ref(name), *is_on).await?;
            }
            Change::RenameTag { old, new } => curator.rename_tag(old, new.as_deref()).await?,
            Change::Note { turn, text } => curator.note(turn, text).await?,
            Change::Edit { turn, path, text } => {
                let key = self.edit_key(turn, path).await?;
                let written = self.written_text(turn, path).await?;
                let original = written.original.as_ref().unwrap_or(&written.text);
                let edit = text.as_deref().filter(|text| !reads_the_same(text, original));
                if edit.is_some() || written.original.is_some() {
                    curator.edit(turn, &key, edit).await?;
                }
            }
            Change::Delete { id } => {
                let turns = curator.deletable(id).await?;
                to_delete = turns.into_iter().map(|turn| turn.id).collect();
            }
            Change::Undelete { turns } => {
                let ids: Vec<TurnId> = turns.iter().map(TurnId::stored).collect();
                curator.undelete(&ids).await?;
            }
            Change::RestoreSession { id } => {
                let turns = curator.deleted(id).await?;
                curator.undelete(&Vec::from_iter(turns.into_iter().map(|turn| turn.id))).await?;
            }
            Change::CleanUp { turns } => to_delete = self.still_empty(turns).await?,
            Change::Alias { project, name } => curator.alias(project, name).await?,
            Change::Merge { project, into } => curator.merge(project, into.as_deref()).await?,
            Change::Mute { source, is_on } => {
                curator.mute(source, *is_on).await?;
            }
            Change::Adopt { lesson, rule, filters } => self.adopt(lesson, rule, filters).await?,
            Change::Set { setting, is_on } => self.set(setting, *is_on).await?,
            Change::Start(task) => self.start(task)?,
        }

        curator.delete(&to_delete).await?;
        self.backend.want(SweepDepth::Changes);
        Ok(to_delete.iter().map(TurnId::to_string).collect())
    }

    /// Those of `chosen` that have not gained a response since they were listed.
    async fn still_empty(&self, chosen: &[String]) -> Result<Vec<TurnId>> {
        let empty_turns = recall_history::empty_turns(self.visit()).await?;
        let empty_ids = empty_turns.into_iter().map(|turn| turn.id);
        Ok(empty_ids.filter(|id| chosen.contains(&id.to_string())).collect())
    }

    /// The key that the library keeps an edit of this part under.
    async fn edit_key(&self, turn: &str, address: &Address) -> Result<String> {
        if *address == Address::Prompt {
            return Ok(Fact::PROMPT.to_owned());
        }
        let segment = texts::segment(self.visit(), turn, address).await?;
        let is_nested = matches!(address, Address::Segment(path) if path.is_nested());
        if segment.kind != SegmentKind::Text || is_nested {
            return Err(Error::refused(
                "that segment cannot be edited",
                "Edit the prompt, or a passage of the response.",
            ));
        }
        Ok(segment.key)
    }
}

/// A text box turns every line break into LF, and the end of a text cannot be seen.
fn reads_the_same(one: &str, other: &str) -> bool {
    one.trim_end().lines().eq(other.trim_end().lines())
}
