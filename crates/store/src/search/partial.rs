//! Turns that hold only some of a query's words.

use std::collections::HashSet;

use sqlx::SqliteConnection;

use super::{
    Order, Query, candidates, count,
    expression::{self, Single},
    rank::Candidate,
};
use crate::{Result, sql};

/// The rarest words are used, as many as occur in this many turns together.
const BUDGET: i64 = 10_000;
const MAX_WORDS: usize = 40;
/// How much more a turn counts for holding every word, than for holding next to none.
const COVERAGE: f64 = 0.5;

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
pub async fn matches(
    db: &mut SqliteConnection,
    query: &Query,
    words: &mut [Word],
    limit: usize,
) -> Result<Vec<Candidate>> {
    let Some(rarest) = words.first().filter(|word| word.turns > 0) else { return Ok(Vec::new()) };
    if rarest.turns > BUDGET {
        return candidates(db, query, &rarest.single.expression, Order::Newest, limit).await;
    }

    let affordable = count_within_budget(words);
    let used = &mut words[..affordable];
    for word in used.iter_mut() {
        word.slots = slots_matching(db, &word.single.expression).await?;
    }

    let any = expression::any_of(used.iter().map(|word| &word.single)).unwrap_or_default();
    let mut found = candidates(db, query, &any, Order::Best, limit).await?;
    let all_turns = count_turns(db).await?;
    reward_coverage(&mut found, used, all_turns);
    Ok(found)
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

async fn slots_matching(db: &mut SqliteConnection, expression: &str) -> Result<HashSet<i64>> {
    let query = sqlx::query_scalar("SELECT json_group_array(rowid) FROM words WHERE words MATCH ?");
    let slots: String = query.bind(expression).fetch_one(db).await?;
    sql::from_json(&slots)
}

/// Raises each turn's score by the share of the words' weight that it holds.
fn reward_coverage(found: &mut [Candidate], words: &[Word], all_turns: i64) {
    let total: f64 = words.iter().map(|word| weight(word.turns, all_turns)).sum();
    for turn in found {
        let held = words.iter().filter(|word| word.slots.contains(&turn.slot));
        let covered: f64 = held.map(|word| weight(word.turns, all_turns)).sum();
        turn.score *= 1.0 + COVERAGE * covered / total;
    }
}
