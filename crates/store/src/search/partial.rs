//! Turns that hold only some of a query's words.

use std::collections::HashSet;

use recall_model::Match;
use sqlx::SqliteConnection;

use super::{
    Query,
    expression::{self, Single},
    rank::{Candidate, Tier},
    words::{candidates, count, slots_matching},
};
use crate::Result;

/// The rarest words are used, as many as occur in this many turns together.
pub const BUDGET: i64 = 10_000;
const MAX_WORDS: usize = 40;

pub struct Word {
    pub single: Single,
    /// How many turns hold it, as far as that was counted.
    pub turns: i64,
    /// Which they are, if the word was within the budget.
    pub slots: HashSet<i64>,
}

/// Inverse document frequency: what a word is worth if `holding` of `all` turns have it.
pub fn weight(holding: i64, all: i64) -> f64 {
    (1.0 + ((all - holding).max(0) as f64 + 0.5) / (holding as f64 + 0.5)).ln()
}

pub async fn count_turns(db: &mut SqliteConnection) -> Result<i64> {
    Ok(sqlx::query_scalar("SELECT coalesce(sum(turn_count), 0) FROM sessions").fetch_one(db).await?)
}

/// Rarest first, and last those that no turn holds.
pub async fn words(db: &mut SqliteConnection, query: &Query) -> Result<Vec<Word>> {
    let mut words = Vec::new();
    for single in query.singles().into_iter().take(MAX_WORDS) {
        let turns = count(db, &single.expression, BUDGET + 1).await?;
        words.push(Word { single, turns, slots: HashSet::new() });
    }
    words.sort_by_key(|word| (word.turns == 0, word.turns));
    Ok(words)
}

/// `words` are in the order that [`words`] gives. Those that are used get their `slots`.
pub async fn matches(db: &mut SqliteConnection, query: &Query, words: &mut [Word]) -> Result<Vec<Candidate>> {
    if words.first().is_none_or(|rarest| rarest.turns == 0) {
        return Ok(Vec::new());
    }
    let affordable = count_within_budget(words);
    for word in &mut words[..affordable] {
        word.slots = slots_matching(db, &word.single.expression).await?;
    }

    // If even the rarest word is over the budget, the newest turns that hold it are taken.
    let used = &words[..affordable.max(1)];
    let any = expression::any_of(used.iter().map(|word| &word.single)).unwrap_or_default();
    let found = candidates(db, query, &any, BUDGET as usize).await?;
    let with_some =
        |turn: Candidate| Candidate { tier: Tier::SomeWords, matched: Match::Some, is_partial: true, ..turn };
    Ok(found.into_iter().map(with_some).collect())
}

fn count_within_budget(words: &[Word]) -> usize {
    let mut spent = 0;
    for (count, word) in words.iter().enumerate() {
        spent += word.turns;
        if word.turns == 0 || spent > BUDGET {
            return count;
        }
    }
    words.len()
}
