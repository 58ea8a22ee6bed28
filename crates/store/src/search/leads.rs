//! What the history holds on a prompt. Whether any of it is worth an agent's attention is decided elsewhere.

use std::collections::HashMap;

use recall_config::dates;
use recall_model::{Document, Filter, SessionKey, TurnSummary};
use sqlx::{Connection, SqliteConnection};

use super::{
    DocumentFilter, Matcher, Query,
    expression::{self, Single},
    partial,
    rank::{self, Candidate},
    words::SCORE_UNIT,
};
use crate::{
    Page, Result, View,
    query::{Clause, Selection, project_turns, responses},
};

#[derive(Debug, Default)]
pub struct Leads {
    /// Finds the prompt's content words, each under its number.
    pub matcher: Matcher,
    /// What each is worth: more, the rarer it is.
    pub weights: Vec<f64>,
    /// How many turns were in question.
    pub history: i64,
    /// Best first.
    pub turns: Vec<TurnWithProse>,
    pub documents: Vec<Document>,
    /// How many turns of other projects hold the rarest words together.
    pub elsewhere: usize,
}

#[derive(Debug)]
pub struct TurnWithProse {
    pub turn: TurnSummary,
    pub prose: String,
    /// Its BM25, as a multiple of what one word is worth that no other turn holds.
    pub strength: f64,
    pub is_short: bool,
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
        let other_projects = match filter.elsewhere() {
            Some(filter) => Some(self.select(&filter).await?),
            None => None,
        };

        let mut db = self.index.connect().await?;
        let mut db = db.begin().await?;
        let mut words = partial::words(&mut db, &query).await?;
        words.truncate(asked.max_words);
        let mut found = partial::matches(&mut db, &query, &mut words).await?;
        let own_scores: HashMap<i64, f64> = found.iter().map(|turn| (turn.slot, turn.score / SCORE_UNIT)).collect();
        rank::score(&mut found, dates::now(), query.month().as_ref());
        rank::sort(&mut found);

        let all = partial::count_turns(&mut db).await?;
        let history = match asked.project {
            Some(project) => project_turns(&mut db, project).await?,
            None => all,
        };
        let weights = weights(&words, &found, all, history);

        let slots: Vec<i64> = found.iter().take(asked.limit).map(|turn| turn.slot).collect();
        let responses = responses(self, &mut db, &slots).await?;
        let summaries = self.summaries(&mut db, &query.selection.hidden, &slots).await?;
        let mut turns = Vec::new();
        for (candidate, (turn, response)) in found.iter().zip(summaries.into_iter().zip(&responses)) {
            let strength = own_scores[&candidate.slot] / partial::weight(1, all);
            turns.push(TurnWithProse { turn, prose: response.prose(), strength, is_short: candidate.is_short() });
        }
        let elsewhere = match other_projects {
            Some(selection) => count_holding_rarest(&mut db, &words, &selection).await?,
            None => 0,
        };
        drop(db);

        let singles: Vec<Single> = words.into_iter().map(|word| word.single).collect();
        let documents = self.lead_documents(&singles, asked).await?;
        Ok(Leads { matcher: Matcher::of_singles(&singles), weights, history, turns, documents, elsewhere })
    }

    async fn lead_documents(&self, singles: &[Single], asked: &LeadQuery<'_>) -> Result<Vec<Document>> {
        let Some(any) = expression::any_of(singles) else { return Ok(Vec::new()) };
        let filter = DocumentFilter { project: asked.project.map(str::to_owned), ..DocumentFilter::default() };
        self.documents(Some(&any), &filter, Page::new(0, asked.limit)).await
    }
}

/// A project's own vocabulary is rare elsewhere, and says little within it. So a word gets the lower of its weights
/// among all turns and among the project's.
fn weights(words: &[partial::Word], found: &[Candidate], all_turns: i64, turns_here: i64) -> Vec<f64> {
    let mut weights = Vec::new();
    for word in words {
        let holding_here = found.iter().filter(|turn| word.slots.contains(&turn.slot)).count();
        let overall = partial::weight(word.turns, all_turns);
        let here = partial::weight(holding_here as i64, turns_here);
        weights.push(overall.min(here));
    }
    weights
}

/// How many selected turns hold all of the three rarest words. With fewer words than that, none.
async fn count_holding_rarest(
    db: &mut SqliteConnection,
    words: &[partial::Word],
    selection: &Selection,
) -> Result<usize> {
    let [first, second, third, ..] = words else { return Ok(0) };
    let slots: Vec<i64> =
        first.slots.intersection(&second.slots).copied().filter(|slot| third.slots.contains(slot)).collect();
    let mut sql = Clause::new("SELECT count(*) FROM turns t WHERE t.slot IN <slots> AND <selected>")
        .with_list("<slots>", &slots)
        .with("<selected>", selection.condition())
        .into_sql();
    let count: i64 = sql.build_query_scalar().fetch_one(db).await?;
    Ok(count as usize)
}
