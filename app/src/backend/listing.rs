use std::collections::HashSet;

use recall_history::{Highlighter, Results, Search};
use recall_model::{
    Agent, Excerpt, Filter, Hit, Match, Part, SessionSummary, TurnSummary,
    text::{has_substance, one_line, printable},
};
use recall_service::{FilterRequest, SearchRequest, Visit};
use recall_store::{Error, Page, Result, search::Order};

use super::{Request, time};
use crate::{
    data::{Listing, Row, Sought},
    list::PAGE_ROWS,
    route::ListQuery,
};

const HEADLINE_CHARS: usize = 200;
const ONE_LINE_BYTES: usize = 48;
const VISIBLE_HEADLINE_BYTES: usize = 130;

/// A search by session groups this many of the best turns.
const GROUPED_HITS: usize = 500;

impl Sought {
    pub(super) fn search(&self, filter: Filter) -> Search {
        let (regex, output) = (self.mode == "regex", self.mode == "output");
        SearchRequest { regex, output, is_typing: true, ..SearchRequest::default() }.search(&self.q, filter)
    }
}

/// Every turn of the list that a page's query string describes.
pub async fn listed_turns(visit: &Visit, query: &str) -> Result<Vec<TurnSummary>> {
    let list = crate::route::Route::parse("/", query).list;
    let filter = Filter { never_guesses: true, ..filter(&list)? };
    Sought { q: list.q, mode: list.mode }.search(filter).every_turn(visit, visit.config()).await
}

impl Request {
    pub async fn listing(&self, query: &ListQuery, offset: usize) -> Result<Listing> {
        let (store, filter, offset) = (self.store(), filter(query)?, offset.min(u32::MAX as usize));
        let (page, by_session) = (Page::new(offset, PAGE_ROWS), query.view == "sessions");
        if query.q.trim().is_empty() {
            let (rows, total) = match by_session {
                true => (
                    store.sessions(&filter, page).await?.iter().map(|session| self.session_row(session)).collect(),
                    store.count_sessions(&filter).await?,
                ),
                false => (
                    store.turns(&filter, page).await?.iter().map(|turn| self.turn_row(turn)).collect(),
                    store.count_turns(&filter).await?,
                ),
            };
            return Ok(Listing { offset, rows, total, ..Listing::default() });
        }
        let order = if query.sort == "newest" { Order::Newest } else { Order::Best };
        let search = Search { order, ..Sought { q: query.q.clone(), mode: query.mode.clone() }.search(filter) };
        let asked = if by_session { Page::new(0, GROUPED_HITS) } else { page };
        let mut results = store.search(&search, asked).await?;
        let is_partial = results.hits.first().is_some_and(|hit| hit.matched == Match::Some);
        if by_session {
            let (mut seen, hits) = (HashSet::new(), std::mem::take(&mut results.hits));
            results.hits = hits.into_iter().filter(|hit| seen.insert(hit.turn.session())).collect();
            (results.total, results.has_more) = (results.hits.len(), false);
            results.hits = results.hits.into_iter().skip(offset).take(PAGE_ROWS).collect();
        }
        let highlighter = search.highlighter()?;
        let rows = results.hits.into_iter().map(|hit| self.hit_row(hit, &highlighter, by_session)).collect();
        let Results { total, has_more, scanned, .. } = results;
        // Scrolling to the end of what was counted asks for the next page.
        Ok(Listing { offset, rows, total: total + usize::from(has_more), has_more, is_partial, scanned })
    }

    pub async fn empty_turns(&self) -> Result<Vec<Row>> {
        Ok(recall_history::empty_turns(self.store()).await?.iter().map(|turn| self.turn_row(turn)).collect())
    }

    fn turn_row(&self, turn: &TurnSummary) -> Row {
        let headline = if turn.prompt.trim().is_empty() {
            self.language.t("step.image")
        } else {
            one_line(&turn.prompt, HEADLINE_CHARS)
        };
        let needs_no_title =
            headline.len() > ONE_LINE_BYTES || headline.starts_with(turn.session_title.trim_end_matches('…'));
        Row {
            id: turn.id.to_string(),
            is_session: false,
            detail: plain(&if needs_no_title {
                String::new()
            } else {
                self.language.with("list.in_session", &[("title", &turn.session_title)])
            }),
            headline: plain(&headline),
            facts: facts(&turn.project_name, turn.agent),
            tags: turn.tags.clone(),
            when: time::short(turn.at, self.language),
            bookmarked: turn.bookmarked,
            is_live: time::is_recent(turn.ended_at),
        }
    }

    fn hit_row(&self, hit: Hit, highlighter: &Highlighter, by_session: bool) -> Row {
        let mut row = self.turn_row(&hit.turn);
        if by_session {
            (row.id, row.is_session, row.headline) = (hit.turn.session_handle, true, plain(&hit.turn.session_title));
        }
        row.headline.marks = highlighter.marks(&row.headline.text);
        let in_sight = row.headline.marks.iter().filter(|mark| mark.end < VISIBLE_HEADLINE_BYTES).count();
        let is_in_headline = hit.part == Part::Prompt && !by_session && in_sight >= hit.excerpt.marks.len();
        if !is_in_headline {
            if !by_session && !has_substance(&hit.turn.prompt) && !row.detail.text.is_empty() {
                row.facts = format!("{} · {}", row.facts, row.detail.text);
            }
            let text = recall_render::without_escapes(&hit.excerpt.text);
            let text = if hit.part == Part::Response {
                text.replace("**", "").replace("## ", "").replace('`', "")
            } else {
                text
            };
            row.detail = Excerpt { marks: highlighter.marks(&printable(&text)), ..plain(&text) };
        }
        row
    }

    fn session_row(&self, session: &SessionSummary) -> Row {
        let first = one_line(&session.first_user_message, HEADLINE_CHARS);
        let turns = self.language.count("list.turns", session.turn_count as usize);
        Row {
            id: session.handle.clone(),
            is_session: true,
            headline: plain(&session.title),
            detail: plain(
                if session.title.len() > ONE_LINE_BYTES || first.starts_with(session.title.trim_end_matches('…')) {
                    ""
                } else {
                    &first
                },
            ),
            facts: format!("{} · {turns}", facts(&session.project_name, session.agent)),
            when: time::short(session.ended_at, self.language),
            is_live: time::is_recent(session.ended_at),
            ..Row::default()
        }
    }
}

fn plain(text: &str) -> Excerpt {
    Excerpt { text: printable(text).into_owned(), marks: Vec::new() }
}

fn facts(project: &str, agent: Agent) -> String {
    if project.is_empty() { agent.title().to_owned() } else { format!("{} · {}", printable(project), agent.title()) }
}

pub(super) fn filter(query: &ListQuery) -> Result<Filter> {
    let set = |value: &String| Some(value.clone()).filter(|value| !value.is_empty());
    let refuse = |problem: String| Error::refused(problem, "Correct the filter.");
    FilterRequest {
        exact_project: set(&query.project).map(|path| if path == "-" { String::new() } else { path }),
        agent: set(&query.agent).map(|agent| agent.parse()).transpose().map_err(refuse)?,
        since: set(&query.since),
        until: set(&query.until),
        machine: set(&query.machine),
        tag: set(&query.tag),
        bookmarked: query.view == "bookmarks",
        deleted: query.view == "trash",
        ..FilterRequest::default()
    }
    .filter()
}
