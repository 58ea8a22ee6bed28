//! The rows of the list: turns or sessions, filtered or searched.

use recall_history::{Highlighter, Results, Search};
use recall_model::{
    Agent, Excerpt, Filter, Hit, Part, SessionSummary, TurnSummary, Via,
    text::{has_substance, one_line, printable},
};
use recall_service::{FilterRequest, SearchRequest};
use recall_store::{
    Error, Page, Result,
    search::{Manner, Order},
};

use super::{Request, display::caption, time};
use crate::{
    address::Address,
    data::{Listing, Row, RowPassage, Sought},
    list::PAGE_ROWS,
    route::{ListQuery, NO_PROJECT, Route, SearchMode, Sort, View},
};

const HEADLINE_CHARS: usize = 200;
/// A longer headline wraps, and leaves no room for a line of detail.
const ONE_LINE_BYTES: usize = 48;
const VISIBLE_HEADLINE_BYTES: usize = 130;

impl Sought {
    fn in_list(query: &ListQuery) -> Self {
        Self { q: query.q.clone(), mode: query.mode }
    }

    pub(super) fn is_blank(&self) -> bool {
        self.q.trim().is_empty()
    }

    pub(super) fn search(&self, filter: Filter) -> Search {
        let request = SearchRequest {
            regex: self.mode == SearchMode::Regex,
            output: self.mode == SearchMode::Output,
            is_typing: true,
            ..SearchRequest::default()
        };
        request.search(&self.q, filter)
    }
}

/// The search that finds every turn of the list that a page's query string describes.
pub fn listed_search(query: &str) -> Result<Search> {
    let list = Route::parse("/", query).list;
    Ok(Sought::in_list(&list).search(filter(&list)?))
}

impl Request {
    pub async fn listing(&self, query: &ListQuery, offset: usize) -> Result<Listing> {
        let filter = filter(query)?;
        let offset = offset.min(u32::MAX as usize);
        let sought = Sought::in_list(query);
        if sought.is_blank() {
            return self.filtered(&filter, query.view, offset).await;
        }

        let order = match query.sort {
            Sort::Best => Order::Best,
            Sort::Newest => Order::Newest,
        };
        let manner = Manner { order, by_session: query.view == View::Sessions, ..Manner::default() };
        self.searched(&Search { manner, ..sought.search(filter) }, offset).await
    }

    pub async fn empty_turns(&self) -> Result<Vec<Row>> {
        let turns = recall_history::empty_turns(self.visit()).await?;
        Ok(turns.iter().map(|turn| self.turn_row(turn)).collect())
    }

    async fn filtered(&self, filter: &Filter, view: View, offset: usize) -> Result<Listing> {
        let visit = self.visit();
        let page = Page::new(offset, PAGE_ROWS);
        if view == View::Sessions {
            let sessions = visit.sessions(filter, page).await?;
            let total = visit.count_sessions(filter).await?;
            let rows = sessions.iter().map(|session| self.session_row(session)).collect();
            return Ok(Listing { offset, rows, total, ..Listing::default() });
        }
        let turns = visit.turns(filter, page).await?;
        let total = visit.count_turns(filter).await?;
        let rows = turns.iter().map(|turn| self.turn_row(turn)).collect();
        Ok(Listing { offset, rows, total, ..Listing::default() })
    }

    async fn searched(&self, search: &Search, offset: usize) -> Result<Listing> {
        let Results { hits, total, has_more, scanned, corrections } =
            self.visit().search(search, Page::new(offset, PAGE_ROWS)).await?;
        let sought = search.corrected(&corrections);
        let highlighter = sought.highlighter()?;

        let mut rows = Vec::new();
        for hit in &hits {
            let mut row = if search.manner.by_session {
                self.session_hit_row(hit, &highlighter)
            } else {
                self.turn_hit_row(hit, &highlighter)
            };
            row.reason = reason(hit).map(|key| self.language.t(key)).unwrap_or_default();
            row.passage = passage(hit, &sought);
            rows.push(row);
        }
        // With one row more than was counted, scrolling to the end asks for the next page.
        let total = total + usize::from(has_more);
        Ok(Listing { offset, rows, total, has_more, scanned, corrections })
    }

    fn turn_row(&self, turn: &TurnSummary) -> Row {
        let headline = caption(turn, HEADLINE_CHARS, self.language);
        let mut facts = project_and_agent(&turn.project_name, turn.agent);
        if turn.rewound {
            facts = format!("{} · {facts}", self.language.t("turn.rewound"));
        }
        let detail = if headline.len() > ONE_LINE_BYTES || starts_with_title(&headline, &turn.session_title) {
            String::new()
        } else {
            self.language.with("list.in_session", &[("title", &turn.session_title)])
        };
        Row {
            id: turn.id.to_string(),
            headline: unmarked(&headline),
            detail: unmarked(&detail),
            facts,
            tags: turn.tags.clone(),
            when: time::short(turn.at, self.language),
            bookmarked: turn.bookmarked,
            is_live: time::is_recent(turn.ended_at),
            ..Row::default()
        }
    }

    fn session_row(&self, session: &SessionSummary) -> Row {
        let mut detail = one_line(&session.first_user_message, HEADLINE_CHARS);
        if session.title.len() > ONE_LINE_BYTES || starts_with_title(&detail, &session.title) {
            detail.clear();
        }
        let turns = self.language.count("list.turns", session.turn_count as usize);
        Row {
            id: session.handle.clone(),
            is_session: true,
            headline: unmarked(&session.title),
            detail: unmarked(&detail),
            facts: format!("{} · {turns}", project_and_agent(&session.project_name, session.agent)),
            when: time::short(session.ended_at, self.language),
            is_live: time::is_recent(session.ended_at),
            ..Row::default()
        }
    }

    fn turn_hit_row(&self, hit: &Hit, highlighter: &Highlighter) -> Row {
        let mut row = self.turn_row(&hit.turn);
        row.headline.marks = highlighter.marks(&row.headline.text);
        let marks_in_sight = row.headline.marks.iter().filter(|mark| mark.end < VISIBLE_HEADLINE_BYTES).count();
        let headline_shows_match = hit.part == Part::Prompt && marks_in_sight >= hit.excerpt.marks.len();
        if headline_shows_match {
            return row;
        }

        // The excerpt takes the place of the session's title, which a prompt that says little still needs.
        if !has_substance(&hit.turn.prompt) && !row.detail.text.is_empty() {
            row.facts = format!("{} · {}", row.facts, row.detail.text);
        }
        row.detail = marked_excerpt(hit, highlighter);
        row
    }

    fn session_hit_row(&self, hit: &Hit, highlighter: &Highlighter) -> Row {
        Row {
            id: hit.turn.session_handle.clone(),
            is_session: true,
            headline: marked(&hit.turn.session_title, highlighter),
            detail: marked_excerpt(hit, highlighter),
            ..self.turn_row(&hit.turn)
        }
    }
}

/// The key of its words.
fn reason(hit: &Hit) -> Option<&'static str> {
    match hit.via {
        Via::Output if hit.part == Part::Output => Some("list.via_output"),
        Via::Output => Some("list.via_thinking"),
        Via::Meaning => Some("list.via_meaning"),
        _ if hit.is_partial => Some("list.via_some_words"),
        Via::Spelling | Via::Words => None,
    }
}

fn passage(hit: &Hit, sought: &Search) -> Option<RowPassage> {
    let is_beyond_the_words = matches!(hit.via, Via::Output | Via::Spelling) && !sought.regex;
    is_beyond_the_words.then(|| RowPassage {
        turn: hit.turn.id.to_string(),
        address: hit.place.clone().map(Address::Segment),
        find: sought.text.clone(),
    })
}

/// A title is often the start of the first prompt, cut short.
fn starts_with_title(prompt: &str, title: &str) -> bool {
    prompt.starts_with(title.trim_end_matches('…'))
}

/// Without terminal escapes, or a response's Markdown signs.
fn marked_excerpt(hit: &Hit, highlighter: &Highlighter) -> Excerpt {
    let mut text = recall_render::without_escapes(&hit.excerpt.text);
    if hit.part == Part::Response {
        text = text.replace("**", "").replace("## ", "").replace('`', "");
    }
    marked(&text, highlighter)
}

fn marked(text: &str, highlighter: &Highlighter) -> Excerpt {
    let text = printable(text).into_owned();
    let marks = highlighter.marks(&text);
    Excerpt { text, marks }
}

fn unmarked(text: &str) -> Excerpt {
    Excerpt { text: printable(text).into_owned(), marks: Vec::new() }
}

fn project_and_agent(project: &str, agent: Agent) -> String {
    if project.is_empty() { agent.title().to_owned() } else { format!("{} · {}", printable(project), agent.title()) }
}

pub(super) fn filter(query: &ListQuery) -> Result<Filter> {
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
    request.filter()
}

fn if_set(value: &str) -> Option<String> {
    (!value.is_empty()).then(|| value.to_owned())
}
