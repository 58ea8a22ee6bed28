//! Ranked search over the index.

mod documents;
mod excerpt;
mod expression;
mod leads;
mod month;
mod partial;
mod query;
mod rank;
mod time_limit;
mod tokens;

use std::collections::HashSet;

use rank::Candidate;
use recall_config::dates;
use recall_model::{Hit, Match, Part, TurnSummary};
use sqlx::SqliteConnection;
use time_limit::TimeLimit;

use crate::{
    Error, Page, Response, Result, View,
    query::responses,
    sql::{self, Sql},
};

pub use documents::DocumentFilter;
pub use excerpt::{Mark, Matcher, excerpt};
pub use leads::{LeadQuery, Leads};
pub use query::{MAX_QUERY_CHARS, Query};
pub use tokens::{Tokenizer, count_words};

/// All matches are scored, and each run of this many, best run first, is then ranked by its surroundings.
const WINDOW: usize = 1000;

/// With fewer full matches than this, a sentence also gets partial ones.
const FEW: usize = 5;

#[derive(Debug, Default)]
pub struct Found {
    pub hits: Vec<Hit>,
    pub total: usize,
    /// `total` is where counting stopped.
    pub has_more: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    Best,
    Newest,
}

impl View {
    /// Turns with every word, or if there are none, the best turns with some.
    pub async fn search_index(&self, query: &Query, order: Order, page: Page) -> Result<Found> {
        let query = Query { selection: self.select(&query.filter).await?, ..query.clone() };
        let mut limited = TimeLimit::start(self.index.connect().await?).await?;
        // One transaction, so that a sweep cannot move a turn between ranking and reading it.
        let found =
            async { search(self, &mut *sqlx::Connection::begin(limited.db()).await?, query, order, page).await };
        let found = found.await;
        limited.lift().await?;
        match found {
            Err(error) if error.is_interrupt() => {
                Err(Error::refused("the search took too long", "Add a rarer word, or lengthen the prefix."))
            }
            found => found,
        }
    }
}

async fn search(view: &View, db: &mut SqliteConnection, mut query: Query, order: Order, page: Page) -> Result<Found> {
    complete_prefixes(db, &mut query).await?;
    let wanted = page.end().div_ceil(WINDOW).saturating_mul(WINDOW);
    let mut candidates = full_matches(db, &query, order, wanted).await?;
    if candidates.is_empty() && ends_in_unknown_word(db, &query).await? {
        query.complete_last_word();
        complete_prefixes(db, &mut query).await?;
        candidates = full_matches(db, &query, order, wanted).await?;
    }
    let sort = |turns: &mut [Candidate]| match order {
        Order::Best => turns.chunks_mut(WINDOW).for_each(|run| rank::sort(run, dates::now(), query.month().as_ref())),
        Order::Newest => turns.sort_by_key(|turn| -turn.slot),
    };
    sort(&mut candidates);
    let full: HashSet<i64> = candidates.iter().map(|turn| turn.slot).collect();
    if (full.is_empty() && query.needs_all()) || (full.len() < FEW && query.is_sentence()) {
        let mut words = partial::words(db, &query).await?;
        let mut some = partial::matches(db, &query, &mut words, wanted).await?;
        sort(&mut some);
        candidates.extend(some.into_iter().filter(|turn| !full.contains(&turn.slot)));
    }
    let slots: Vec<i64> = candidates.iter().skip(page.offset).take(page.limit).map(|turn| turn.slot).collect();
    let (matcher, mut hits) = (Matcher::new(&query), Vec::new());
    for slots in slots.chunks(200) {
        let turns = view.summaries(db, &query.selection.hidden, slots).await?;
        for (turn, response) in turns.into_iter().zip(responses(view, db, slots).await?) {
            let matched = if page.offset + hits.len() < full.len() { Match::All } else { Match::Some };
            hits.push(hit(turn, &response, matched, query.part, &matcher));
        }
    }
    Ok(Found { hits, total: candidates.len(), has_more: candidates.len() >= wanted })
}

async fn complete_prefixes(db: &mut SqliteConnection, query: &mut Query) -> Result<()> {
    for term in query.terms.iter_mut().filter(|term| term.is_prefix) {
        let stems = sqlx::query_scalar(
            "SELECT DISTINCT stem FROM spellings
             WHERE word >= ?1 AND word < ?1 || '{' AND substr(stem, 1, length(?1)) != ?1 LIMIT 16",
        );
        term.completions = stems.bind(&term.last_word).fetch_all(&mut *db).await?;
    }
    Ok(())
}

/// A word that is nowhere in the history was probably left half typed.
async fn ends_in_unknown_word(db: &mut SqliteConnection, query: &Query) -> Result<bool> {
    let Some(last) = query.terms.last().filter(|last| !last.is_prefix).and_then(|last| last.expression()) else {
        return Ok(false);
    };
    Ok(count(db, &last, 1).await? == 0)
}

async fn count(db: &mut SqliteConnection, expression: &str, at_most: i64) -> Result<i64> {
    let count = sqlx::query_scalar("SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT ?)");
    Ok(count.bind(expression).bind(at_most).fetch_one(db).await?)
}

async fn full_matches(db: &mut SqliteConnection, query: &Query, order: Order, limit: usize) -> Result<Vec<Candidate>> {
    match query.full_expression() {
        Some(expression) => candidates(db, query, &expression, order, limit).await,
        None => Ok(Vec::new()),
    }
}

async fn candidates(
    db: &mut SqliteConnection,
    query: &Query,
    expression: &str,
    order: Order,
    limit: usize,
) -> Result<Vec<Candidate>> {
    // One value comes back, since each row would be a trip from another thread.
    let mut sql = Sql::new(
        "SELECT json_group_array(json_array(slot, session, position, at, score)) FROM (
         SELECT t.slot, t.session, t.position, t.at, CAST(-1e12 * bm25(words, 1.2, 1.0, 0.5, 0.25) AS INTEGER) AS score
         FROM words CROSS JOIN turns t ON t.slot = words.rowid WHERE words MATCH ",
    );
    query.selection.push_to(sql.push_bind(expression));
    sql.push(if order == Order::Newest { " ORDER BY words.rowid DESC" } else { " ORDER BY score DESC, t.slot DESC" });
    sql.push(" LIMIT ").push_bind(i64::try_from(limit).unwrap_or(i64::MAX)).push(")");
    let rows: Vec<[i64; 5]> = sql::from_json(&sql.build_query_scalar::<String>().fetch_one(db).await?)?;
    let candidate =
        |[slot, session, position, at, score]: [i64; 5]| Candidate { slot, session, position, at, score: score as f64 };
    Ok(rows.into_iter().map(candidate).collect())
}

fn hit(turn: TurnSummary, response: &Response, matched: Match, only: Option<Part>, matcher: &Matcher) -> Hit {
    let mut best: Option<(usize, Part, recall_model::Excerpt, String)> = None;
    let parts = [Part::Prompt, Part::Response, Part::Tools, Part::Subagent];
    for part in parts.into_iter().filter(|part| only.is_none_or(|only| only == *part)) {
        let text = match part {
            Part::Prompt => {
                turn.prompt.clone() + &turn.note.as_ref().map(|note| format!("\n{note}")).unwrap_or_default()
            }
            Part::Response => response.prose(),
            Part::Tools => response.tools(),
            Part::Subagent | Part::Output => response.subagents(),
        };
        let (excerpt, words) = matcher.best_excerpt(&text);
        if best.as_ref().is_none_or(|(most, ..)| words > *most) {
            best = Some((words, part, excerpt, text));
        }
        if words == matcher.term_count() {
            break;
        }
    }
    let (_, part, excerpt, text) = best.unwrap_or((0, Part::Prompt, Default::default(), String::new()));
    let message = if matches!(part, Part::Prompt | Part::Response) { text.trim().to_owned() } else { String::new() };
    Hit { turn, matched, part, excerpt, message }
}
