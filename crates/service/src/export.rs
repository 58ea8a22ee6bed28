//! Which turns an export holds. An export leaves the machine, so it never guesses at a project's name.

use std::{cmp::Reverse, collections::HashSet, num::NonZeroUsize};

use recall_history::Search;
use recall_model::{Filter, TurnId, TurnSummary};
use recall_store::{Error, Page, Result};

use crate::Visit;

pub enum ExportChoice {
    /// A turn or a session, less any turns that the filter leaves out.
    Named { id: String, filter: Filter },
    /// The session at `place` among those that pass the filter, counted from the latest.
    Latest { place: NonZeroUsize, filter: Filter },
    /// Held to the caller's project, like any other search.
    Matching(Search),
    /// All that the search lists, with the hits that hold only some of its words or hold them in output.
    Listed(Search),
    /// In every project, unless the filter names one.
    All(Filter),
}

impl Visit {
    /// Newest first.
    pub async fn turns_to_export(&self, choice: ExportChoice) -> Result<Vec<TurnSummary>> {
        let turns = match choice {
            ExportChoice::Named { id, filter } => self.named_for_export(&id, filter).await?,
            ExportChoice::Latest { place, filter } => self.latest_for_export(place, filter).await?,
            ExportChoice::Matching(search) => {
                let search = self.scoped(Search { filter: without_guesses(search.filter), ..search });
                search.every_turn(self, self.config()).await?
            }
            ExportChoice::Listed(search) => {
                let hits = self.search(&search, Page::ALL).await?.hits;
                let mut turns: Vec<TurnSummary> = hits.into_iter().map(|hit| hit.turn).collect();
                turns.sort_by_key(|turn| Reverse(turn.at));
                turns
            }
            ExportChoice::All(filter) => self.turns(&without_guesses(filter), Page::ALL).await?,
        };
        self.log_search("export", turns.iter().map(|turn| turn.id.to_string()).collect()).await;
        Ok(turns)
    }

    async fn named_for_export(&self, id: &str, filter: Filter) -> Result<Vec<TurnSummary>> {
        let mut turns = self.named_turns(id).await?;
        if turns.iter().any(|turn| turn.deleted) {
            return Err(Error::refused(format!("{id} is in the trash"), "`recall undelete` brings it back."));
        }
        if filter != Filter::default() {
            let passing = self.turns(&without_guesses(filter), Page::ALL).await?;
            let passing: HashSet<&TurnId> = passing.iter().map(|turn| &turn.id).collect();
            turns.retain(|turn| passing.contains(&turn.id));
        }
        Ok(turns)
    }

    async fn latest_for_export(&self, place: NonZeroUsize, filter: Filter) -> Result<Vec<TurnSummary>> {
        let filter = without_guesses(filter).scoped(self.own_project());
        let mut sessions = self.sessions(&filter, Page::new(place.get() - 1, 1)).await?;
        let Some(session) = sessions.pop() else {
            return Err(Error::refused(format!("there is no session number {place}"), "`recall list` shows them."));
        };
        let Filter { project, exact_project, .. } = filter;
        let in_project = Filter { project, exact_project, ..Filter::of_session(&session.key()) };
        self.turns(&without_guesses(in_project), Page::ALL).await
    }
}

fn without_guesses(filter: Filter) -> Filter {
    Filter { never_guesses: true, ..filter }
}
