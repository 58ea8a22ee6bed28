//! Ranked search over the index.

mod documents;
mod excerpt;
mod expression;
mod hits;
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
use recall_model::Hit;
use sqlx::{Connection, SqliteConnection};
use time_limit::TimeLimit;

use crate::{Error, Page, Result, View, query::Clause, sql};

pub use documents::{DocumentCounts, DocumentFilter, FoundDocuments};
pub use excerpt::{Mark, Matcher, excerpt};
pub use leads::{LeadQuery, Leads, TurnWithProse};
pub use query::{MAX_QUERY_CHARS, Query};
pub use tokens::{Tokenizer, count_words};

/// All matches are scored, and each run of this many, best run first, is then ranked by its surroundings.
const WINDOW: usize = 1000;

/// With fewer full matches than this, a sentence also gets partial ones.
const FEW: usize = 5;

/// What a match is worth in the prompt, the prose, the tools and the subagents.
const PART_WEIGHTS: &str = "1.2, 1.0, 0.5, 0.25";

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
        let found = search(self, limited.db(), query, order, page).await;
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
    // One transaction, so that a sweep cannot move a turn between ranking and reading it.
    let mut db = db.begin().await?;
    let wanted = page.end().div_ceil(WINDOW).saturating_mul(WINDOW);

    let mut candidates = full_matches(&mut db, &mut query, order, wanted).await?;
    if candidates.is_empty() && ends_in_unknown_word(&mut db, &query).await? {
        query.complete_last_word();
        candidates = full_matches(&mut db, &mut query, order, wanted).await?;
    }
    sort(&mut candidates, &query, order);

    let full: HashSet<i64> = candidates.iter().map(|turn| turn.slot).collect();
    if (full.is_empty() && query.needs_all()) || (full.len() < FEW && query.is_sentence()) {
        let mut words = partial::words(&mut db, &query).await?;
        let mut with_some = partial::matches(&mut db, &query, &mut words, wanted).await?;
        sort(&mut with_some, &query, order);
        candidates.extend(with_some.into_iter().filter(|turn| !full.contains(&turn.slot)));
    }

    let slots: Vec<i64> = candidates.iter().skip(page.offset).take(page.limit).map(|turn| turn.slot).collect();
    let full_on_page = full.len().saturating_sub(page.offset);
    let hits = hits::read(view, &mut db, &query, &slots, full_on_page).await?;
    Ok(Found { hits, total: candidates.len(), has_more: candidates.len() >= wanted })
}

fn sort(candidates: &mut [Candidate], query: &Query, order: Order) {
    match order {
        Order::Best => {
            let month = query.month();
            for run in candidates.chunks_mut(WINDOW) {
                rank::sort(run, dates::now(), month.as_ref());
            }
        }
        Order::Newest => candidates.sort_by_key(|turn| -turn.slot),
    }
}

/// A stem can be shorter than a prefix of its word, so the stems that each prefix leads to are looked up.
async fn complete_prefixes(db: &mut SqliteConnection, query: &mut Query) -> Result<()> {
    for term in query.terms.iter_mut().filter(|term| term.is_prefix) {
        // '{' is the character after 'z'.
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
    let Some(last) = query.terms.last() else { return Ok(false) };
    if last.is_prefix {
        return Ok(false);
    }
    let Some(expression) = last.expression() else { return Ok(false) };
    Ok(count(db, &expression, 1).await? == 0)
}

async fn count(db: &mut SqliteConnection, expression: &str, at_most: i64) -> Result<i64> {
    let count = sqlx::query_scalar("SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT ?)");
    Ok(count.bind(expression).bind(at_most).fetch_one(db).await?)
}

async fn full_matches(
    db: &mut SqliteConnection,
    query: &mut Query,
    order: Order,
    limit: usize,
) -> Result<Vec<Candidate>> {
    complete_prefixes(db, query).await?;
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
    let best_first = match order {
        Order::Best => "score DESC, t.slot DESC",
        Order::Newest => "words.rowid DESC",
    };
    // One value comes back, since each row would be a trip from another thread.
    let text = format!(
        "SELECT json_group_array(json_array(slot, session, position, at, score)) FROM (
            SELECT t.slot, t.session, t.position, t.at,
                CAST(-1e12 * bm25(words, {PART_WEIGHTS}) AS INTEGER) AS score
            FROM words CROSS JOIN turns t ON t.slot = words.rowid
            WHERE words MATCH <expression> AND <selected>
            ORDER BY {best_first} LIMIT <limit>)"
    );
    let mut sql = Clause::new(text)
        .with_text("<expression>", expression)
        .with("<selected>", query.selection.condition())
        .with_count("<limit>", limit)
        .into_sql();
    let json: String = sql.build_query_scalar().fetch_one(db).await?;
    sql::from_json(&json)
}
