//! What a person can change, by the ids that they type. All of it can be undone.

use recall_model::{Filter, TurnId, TurnSummary, lineage::split_part};
use recall_store::{
    Page, Resolved, Result, Store, if_found,
    library::{Fact, Kind, Occasion},
};

use crate::Visit;

pub struct Curator<'a> {
    visit: &'a Visit,
    store: &'a Store,
}

struct MuteTarget {
    whole_id: String,
    /// Every id under which the library may know it.
    subjects: Vec<String>,
}

impl Visit {
    pub fn curator(&self) -> Curator<'_> {
        Curator { visit: self, store: &self.service.store }
    }
}

impl Curator<'_> {
    /// Returns the turn's whole id, as [`Self::tag`] does.
    pub async fn bookmark(&self, turn: &str, is_on: bool) -> Result<TurnId> {
        let id = self.whole_id(turn).await?;
        self.store.bookmark(&id, is_on).await?;
        Ok(id)
    }

    pub async fn tag(&self, turn: &str, names: &[String], is_on: bool) -> Result<TurnId> {
        let id = self.whole_id(turn).await?;
        self.store.tag(&id, names, is_on).await?;
        Ok(id)
    }

    /// With no new name, removes the tag from every turn.
    pub async fn rename_tag(&self, old: &str, new: Option<&str>) -> Result<()> {
        self.store.rename_tag(old, new).await
    }

    pub async fn note(&self, turn: &str, text: &str) -> Result<()> {
        self.store.note(&self.whole_id(turn).await?, text).await
    }

    /// `key` is a segment's, or [`Fact::PROMPT`]. No text reverts to the original.
    pub async fn edit(&self, turn: &str, key: &str, text: Option<&str>) -> Result<()> {
        self.store.edit(&self.whole_id(turn).await?, key, text).await
    }

    pub async fn alias(&self, project: &str, name: &str) -> Result<()> {
        self.store.alias(project, name).await
    }

    /// With no project to merge into, separates it again.
    pub async fn merge(&self, project: &str, into: Option<&str>) -> Result<()> {
        match into {
            Some(into) => self.store.merge_project(project, into).await,
            None => self.store.unmerge_project(project).await,
        }
    }

    /// The turns of a turn's or a session's id that are not in the trash yet, newest first.
    pub async fn deletable(&self, id: &str) -> Result<Vec<TurnSummary>> {
        self.named(id, Filter::default()).await
    }

    /// Those that are in it, whole or in part.
    pub async fn deleted(&self, id: &str) -> Result<Vec<TurnSummary>> {
        let mut turns = self.named(id, Filter { deleted: true, ..Filter::default() }).await?;
        for turn in self.named(id, Filter::default()).await? {
            let edits = self.visit.source(&turn.id).await?.edits;
            if edits.keys().any(|key| matches!(split_part(key), Some((_, "")))) {
                turns.push(turn);
            }
        }
        Ok(turns)
    }

    /// Moves turns to the trash, after a snapshot.
    pub async fn delete(&self, turns: &[TurnId]) -> Result<()> {
        if turns.is_empty() {
            return Ok(());
        }
        let snapshot = self.store.library.snapshot(Occasion::BeforeChange).await?;
        self.store.delete(turns, &snapshot).await
    }

    pub async fn undelete(&self, turns: &[TurnId]) -> Result<()> {
        self.store.undelete(turns).await
    }

    /// Keeps a turn, a session or a document from being injected, or lets it be again. Returns its whole id.
    pub async fn mute(&self, named: &str, is_on: bool) -> Result<String> {
        let target = self.mute_target(named, is_on).await?;
        let value = is_on.then_some("");
        let facts: Vec<Fact> =
            target.subjects.iter().map(|subject| Fact::new(Kind::Muted, subject, "", value)).collect();
        self.store.library.record(&facts).await?;
        Ok(target.whole_id)
    }

    async fn mute_target(&self, named: &str, is_on: bool) -> Result<MuteTarget> {
        match self.visit.resolve(named).await {
            Ok(Resolved::Turn(id)) => {
                let whole_id = id.to_string();
                let subjects = self.visit.own_ids(&[id]).await?;
                Ok(MuteTarget { whole_id, subjects })
            }
            Ok(Resolved::Session(session)) => {
                let mut subjects = vec![session.to_string()];
                // The first release muted a session by its id alone.
                if !is_on {
                    subjects.push(session.session_id.clone());
                }
                Ok(MuteTarget { whole_id: session.session_id, subjects })
            }
            Err(_) if self.is_document_or_muted(named).await? => {
                Ok(MuteTarget { whole_id: named.to_owned(), subjects: vec![named.to_owned()] })
            }
            Err(error) => Err(error),
        }
    }

    async fn is_document_or_muted(&self, id: &str) -> Result<bool> {
        let muted = self.visit.library.facts(Kind::Muted).await?;
        let document = if_found(self.visit.document(id).await)?;
        Ok(document.is_some() || muted.iter().any(|fact| fact.subject == id))
    }

    async fn whole_id(&self, turn: &str) -> Result<TurnId> {
        Ok(self.visit.resolve_turn(turn).await?.id)
    }

    /// `place` says whether to look in the trash or outside it.
    async fn named(&self, id: &str, place: Filter) -> Result<Vec<TurnSummary>> {
        match self.visit.resolve(id).await? {
            Resolved::Turn(id) => {
                let turn = self.visit.turn(&id).await?;
                Ok(if turn.deleted == place.deleted { vec![turn] } else { Vec::new() })
            }
            Resolved::Session(session) => {
                self.visit.turns(&Filter { session: Some(session), ..place }, Page::ALL).await
            }
        }
    }
}
