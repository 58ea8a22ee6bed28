//! From what a person names to all that goes with it.

use std::collections::BTreeSet;

use recall_history::Verbatim;
use recall_model::{Filter, SessionKey, TurnSummary};
use recall_store::{Exclusions, Page, Resolved, Result};

use super::Doomed;

impl Doomed {
    pub fn is_empty(&self) -> bool {
        self.turns.is_empty() && self.sessions.is_empty() && self.folders.is_empty()
    }

    /// A turn or a session, whether or not it is in the trash.
    pub async fn named(history: &Verbatim, id: &str) -> Result<Self> {
        Ok(match history.resolve(id).await? {
            Resolved::Turn(id) => Self { turns: vec![history.turn(&id).await?], ..Self::default() },
            Resolved::Session(session) => {
                let turns = all_turns(history, &Filter::of_session(&session)).await?;
                Self { turns, sessions: BTreeSet::from([session]), ..Self::default() }
            }
        })
    }

    /// The turns that pass.
    /// A filter that names a project and nothing more also takes its notes and its sessions' headers.
    pub async fn passing(history: &Verbatim, filter: &Filter) -> Result<Self> {
        let filter = Filter { never_guesses: true, ..filter.clone() };
        let mut doomed = Self { turns: all_turns(history, &filter).await?, ..Self::default() };
        let only_project = Filter { project: filter.project.clone(), never_guesses: true, ..Filter::default() };
        if filter == only_project
            && let Some(project) = &filter.project
        {
            let places = history.places(project, true).await?;
            doomed.add_folders(history, history.folders_in(&places).await?).await?;
        }
        Ok(doomed)
    }

    /// What was kept of projects before they were excluded.
    pub async fn excluded(history: &Verbatim, exclusions: &Exclusions) -> Result<Self> {
        let hidden = history.hidden_by(exclusions).await?;
        let mut doomed = Self::default();
        if hidden.is_empty() {
            return Ok(doomed);
        }
        for id in history.turns_of(&hidden).await? {
            doomed.turns.push(history.turn(&id).await?);
        }
        doomed.add_folders(history, hidden.folders).await?;
        Ok(doomed)
    }

    async fn add_folders(&mut self, history: &Verbatim, mut folders: BTreeSet<String>) -> Result<()> {
        // A turn of another project may have been typed in one of them, and must stay whole.
        let ids: Vec<_> = self.turns.iter().map(|turn| turn.id.clone()).collect();
        for shared in history.folders_of_other_turns(&ids, &folders).await? {
            folders.remove(&shared);
        }
        let begun_there: Vec<SessionKey> = history.sessions_begun_in(&folders).await?;
        self.sessions.extend(begun_there);
        self.folders = folders;
        Ok(())
    }
}

/// What is in the trash goes too.
async fn all_turns(history: &Verbatim, filter: &Filter) -> Result<Vec<TurnSummary>> {
    let mut turns = history.turns(filter, Page::ALL).await?;
    if !filter.deleted {
        turns.extend(history.turns(&Filter { deleted: true, ..filter.clone() }, Page::ALL).await?);
    }
    Ok(turns)
}
