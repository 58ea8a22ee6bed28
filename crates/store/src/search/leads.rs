//! What the history holds on a prompt. Whether any of it is worth an agent's attention is decided elsewhere.

use recall_config::dates;
use recall_model::{Document, Filter, SessionKey, TurnSummary};
use sqlx::Connection;

use super::{DocumentFilter, Matcher, Query, WINDOW, expression, partial, rank};
use crate::{
    Page, Response, Result, View,
    query::{Selection, responses},
    sql::{Sql, push_among},
};

#[derive(Debug, Default)]
pub struct Leads {
    /// Finds the prompt's content words, each under its number.
    pub matcher: Matcher,
    /// What each is worth: more, the rarer it is.
    pub weights: Vec<f64>,
    /// How many turns were in question.
    pub history: i64,
    /// Best first, each with its prose.
    pub turns: Vec<(TurnSummary, String)>,
    pub documents: Vec<Document>,
    /// How many turns of other projects hold the rarest words together.
    pub elsewhere: usize,
}

pub struct LeadQuery<'a> {
    pub prompt: &'a str,
    pub project: Option<&'a str>,
    /// Its turns are left out.
    pub session: Option<&'a SessionKey>,
    pub max_words: usize,
    /// Of turns, and of documents.
    pub limit: usize,
}

impl Leads {
    /// What a word is worth that only one turn holds.
    pub fn unique_weight(&self) -> f64 {
        partial::weight(1, self.history)
    }
}

impl View {
    pub async fn leads(&self, asked: &LeadQuery<'_>) -> Result<Leads> {
        let mut query = Query::of_prose(asked.prompt);
        let filter = Filter {
            exact_project: asked.project.map(str::to_owned),
            except_session: asked.session.cloned(),
            ..Filter::default()
        };
        query.selection = self.select(&filter).await?;
        let elsewhere = match filter.elsewhere() {
            Some(filter) => Some(self.select(&filter).await?),
            None => None,
        };
        let mut db = self.index.connect().await?;
        let mut db = db.begin().await?;
        let mut words = partial::words(&mut db, &query).await?;
        words.truncate(asked.max_words);
        let mut found = partial::matches(&mut db, &query, &mut words, WINDOW).await?;
        rank::sort(&mut found, dates::now(), query.month().as_ref());

        let all = partial::count_turns(&mut db).await?;
        let history = match asked.project {
            Some(project) => crate::query::project_turns(&mut db, project).await?,
            None => all,
        };
        // A project's own vocabulary is rare elsewhere, and says little within it.
        let weight = |word: &partial::Word| {
            let here = found.iter().filter(|turn| word.slots.contains(&turn.slot)).count();
            partial::weight(word.turns, all).min(partial::weight(here as i64, history))
        };
        let (weights, slots) = (
            words.iter().map(weight).collect(),
            found.iter().take(asked.limit).map(|turn| turn.slot).collect::<Vec<_>>(),
        );
        let responses = responses(self, &mut db, &slots).await?;
        let turns = self.summaries(&mut db, &query.selection.hidden, &slots).await?;
        let turns = turns.into_iter().zip(responses.iter().map(Response::prose)).collect();
        let elsewhere = match elsewhere {
            Some(selection) => count_holding(&mut db, &words, &selection).await?,
            None => 0,
        };
        drop(db);

        let singles: Vec<_> = words.into_iter().map(|word| word.single).collect();
        let filter = DocumentFilter { project: asked.project.map(str::to_owned), ..DocumentFilter::default() };
        let documents = match expression::any_of(&singles) {
            Some(any) => self.documents(Some(&any), &filter, Page::new(0, asked.limit)).await?,
            None => Vec::new(),
        };
        Ok(Leads { matcher: Matcher::of_singles(&singles), weights, history, turns, documents, elsewhere })
    }
}

async fn count_holding(
    db: &mut sqlx::SqliteConnection,
    words: &[partial::Word],
    selection: &Selection,
) -> Result<usize> {
    const RAREST: usize = 3;
    let Some((first, others)) = words.get(..RAREST).and_then(<[_]>::split_first) else { return Ok(0) };
    let slots: Vec<&i64> =
        first.slots.iter().filter(|slot| others.iter().all(|word| word.slots.contains(slot))).collect();
    let mut sql = Sql::new("SELECT count(*) FROM turns t WHERE t.slot");
    let count: i64 = selection.push_to(push_among(&mut sql, &slots)).build_query_scalar().fetch_one(db).await?;
    Ok(count as usize)
}
