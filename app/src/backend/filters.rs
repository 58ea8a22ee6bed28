//! What the route's filters and searches mean.

use recall_history::Search;
use recall_model::{Agent, Filter};
use recall_service::{FilterRequest, SearchRequest, Visit, sessions_held_alone};
use recall_store::{Error, Result};

use crate::{
    data::Sought,
    route::{ListQuery, NO_PROJECT, SearchMode, View},
};

impl Sought {
    pub(super) fn in_list(query: &ListQuery) -> Self {
        Self { q: query.q.clone(), mode: query.mode, is_find: false }
    }

    pub(super) fn search(&self, filter: Filter) -> Search {
        if self.is_find {
            return Search::of_letters(&self.q, filter);
        }
        let request = SearchRequest {
            regex: self.mode == SearchMode::Regex,
            output: self.mode == SearchMode::Output,
            is_typing: true,
            ..SearchRequest::default()
        };
        request.search(&self.q, filter)
    }
}

pub async fn filter(visit: &Visit, query: &ListQuery) -> Result<Filter> {
    let exact_project = if query.project == NO_PROJECT { Some(String::new()) } else { if_set(&query.project) };
    let agent = if_set(&query.agent).map(|agent| agent.parse::<Agent>()).transpose();
    let request = FilterRequest {
        exact_project,
        agent: agent.map_err(|problem| Error::refused(problem, "Correct the filter."))?,
        since: if_set(&query.since),
        until: if_set(&query.until),
        machine: if_set(&query.machine),
        tag: if_set(&query.tag),
        bookmarked: query.view == View::Bookmarks,
        deleted: query.view == View::Trash,
        ..FilterRequest::default()
    };
    let among_sessions = if query.alone { Some(sessions_held_alone(visit).await?) } else { None };
    Ok(Filter { among_sessions, ..request.filter()? })
}

fn if_set(value: &str) -> Option<String> {
    (!value.is_empty()).then(|| value.to_owned())
}
