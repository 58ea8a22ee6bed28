//! Ranked search over the index.
//!
//! [`gather`] picks the turns and says why, [`rank`] orders them, and [`hits`] reads those of one page.

mod documents;
mod excerpt;
mod expression;
mod gather;
pub(crate) mod hash;
mod hits;
mod leads;
mod meaning;
mod month;
mod output;
mod partial;
mod query;
mod rank;
mod spelling;
mod time_limit;
pub(crate) mod tokens;
mod words;

use std::collections::HashSet;

use gather::Gathered;
use recall_model::{Correction, Hit};
use sqlx::{Connection, SqliteConnection};
use time_limit::TimeLimit;

use crate::{Error, Page, Result, View, vectors::Vector};

pub use documents::{DocumentCounts, DocumentFilter, FoundDocuments};
pub use excerpt::{Mark, Matcher, excerpt};
pub use expression::is_common;
pub use leads::{LeadQuery, Leads, TurnWithProse};
pub use query::{MAX_QUERY_CHARS, Query};
pub use tokens::{Tokenizer, count_words, plain_words, stem};

/// How to search.
#[derive(Clone, Debug, Default)]
pub struct Manner {
    pub order: Order,
    /// Only turns whose conversation holds every word as it was typed.
    pub is_strict: bool,
    /// Only the best turn of each session.
    pub by_session: bool,
    /// What the query means, if search by meaning is on.
    pub meaning: Option<Vector>,
}

#[derive(Debug, Default)]
pub struct Found {
    /// One that came by way of output has no excerpt yet, and may turn out not to hold the words.
    pub hits: Vec<Hit>,
    pub total: usize,
    /// `total` is where counting stopped.
    pub has_more: bool,
    pub corrections: Vec<Correction>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    Best,
    Newest,
}

impl View {
    pub async fn search_index(&self, query: &Query, manner: &Manner, page: Page) -> Result<Found> {
        let query = Query { selection: self.select(&query.filter).await?, ..query.clone() };
        let mut limited = TimeLimit::start(self.index.connect().await?).await?;
        let found = Box::pin(search(self, limited.db(), query, manner, page)).await;
        limited.lift().await?;
        match found {
            Err(error) if error.is_interrupt() => {
                Err(Error::refused("the search took too long", "Add a rarer word, or lengthen the prefix."))
            }
            found => found,
        }
    }
}

async fn search(
    view: &View,
    db: &mut SqliteConnection,
    mut query: Query,
    manner: &Manner,
    page: Page,
) -> Result<Found> {
    // One transaction, so that a sweep cannot move a turn between ranking and reading it.
    let mut db = db.begin().await?;
    let Gathered { mut candidates, corrections, has_more } =
        gather::gather(view, &mut db, &mut query, manner, page).await?;
    if manner.by_session {
        let mut seen = HashSet::new();
        candidates.retain(|turn| seen.insert(turn.session));
    }

    let total = candidates.len();
    let on_page = &candidates[page.offset.min(total)..page.end().min(total)];
    let hits::Read { hits, corrections } = hits::read(view, &mut db, &query, on_page, corrections).await?;
    Ok(Found { hits, total, has_more, corrections })
}
