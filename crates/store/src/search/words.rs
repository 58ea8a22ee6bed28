//! Asks the full text of the conversations.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use sqlx::SqliteConnection;

use super::{
    Query,
    expression::{is_common, quoted},
    partial::BUDGET,
    rank::{self, CANDIDATE, Candidate, Tier},
};
use crate::{Result, query::Clause, sql};

/// BM25, with what a match is worth in the prompt, the prose, the tools and the subagents. JSON is quicker to write and
/// to read with whole numbers.
const SCORE: &str = "CAST(-1e12 * bm25(words, 1.2, 1.0, 0.5, 0.25) AS INTEGER)";
/// What a score of 1 becomes by that.
pub const SCORE_UNIT: f64 = 1e12;
/// What two words are worth for standing side by side, compared with one word that is as rare.
const PAIR_WEIGHT: f64 = 0.2;

/// Words that more turns hold tell little apart, and ranking all of those would hold up each keystroke.
pub const RANKED_TOGETHER: usize = 5000;

/// The newest [`RANKED_TOGETHER`] and those that hold the passage, or else all of them.
pub async fn full_matches(db: &mut SqliteConnection, query: &mut Query, wants_all: bool) -> Result<Vec<Candidate>> {
    complete_prefixes(db, query).await?;
    let Some(expression) = query.full_expression() else { return Ok(Vec::new()) };
    let limit = if wants_all { usize::MAX } else { RANKED_TOGETHER };
    let mut found = candidates(db, query, &expression, limit).await?;
    found.sort_unstable_by_key(|turn| Reverse(turn.slot));
    for turn in found.iter_mut().skip(RANKED_TOGETHER) {
        turn.tier = Tier::OlderWithAllWords;
    }

    if !found.is_empty()
        && query.is_telling_passage()
        && let Some(passage) = query.passage_expression()
    {
        let with_passage = format!("({expression}) AND ({passage})");
        let word_for_word = candidates(db, query, &with_passage, RANKED_TOGETHER).await?;
        let mut by_slot = rank::by_slot(found);
        for turn in word_for_word {
            by_slot.entry(turn.slot).or_insert(turn).tier = Tier::Passage;
        }
        found = by_slot.into_values().collect();
    }
    Ok(found)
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

/// The newest `limit` of the selected turns that match.
pub async fn candidates(
    db: &mut SqliteConnection,
    query: &Query,
    expression: &str,
    limit: usize,
) -> Result<Vec<Candidate>> {
    // One value comes back, since each row would be a trip from another thread.
    let text = format!(
        "SELECT json_group_array(json_array({CANDIDATE}, score)) FROM (
            SELECT {CANDIDATE}, {SCORE} AS score
            FROM words CROSS JOIN turns t INDEXED BY turns_to_rank ON t.slot = words.rowid
            WHERE words MATCH <expression> AND <selected>
            ORDER BY words.rowid DESC LIMIT <limit>) t"
    );
    let mut sql = Clause::new(text)
        .with_text("<expression>", expression)
        .with("<selected>", query.selection.condition())
        .with_count("<limit>", limit)
        .into_sql();
    let json: String = sql.build_query_scalar().fetch_one(db).await?;
    sql::from_json(&json)
}

/// Raises the score of a turn in which words of the query stand side by side.
pub async fn reward_pairs(db: &mut SqliteConnection, query: &Query, candidates: &mut [Candidate]) -> Result<()> {
    let stems: HashSet<&String> = query.terms.iter().flat_map(|term| &term.stems).collect();
    if stems.len() < 2 || candidates.len() < 2 || !query.needs_all() {
        return Ok(());
    }
    // A pair takes as long to find as its rarer word.
    let mut rare = HashSet::new();
    for stem in stems.into_iter().filter(|stem| !is_common(stem)) {
        if count(db, &quoted([stem]), BUDGET).await? < BUDGET {
            rare.insert(stem.as_str());
        }
    }
    let Some(pairs) = query.pairs_expression(|stem| rare.contains(stem)) else { return Ok(()) };

    let text = format!(
        "SELECT json_group_object(slot, score)
        FROM (SELECT CAST(rowid AS TEXT) AS slot, {SCORE} AS score FROM words WHERE words MATCH <pairs> LIMIT -1)"
    );
    let json: String =
        Clause::new(text).with_text("<pairs>", pairs).into_sql().build_query_scalar().fetch_one(db).await?;
    let scores: HashMap<i64, f64> = sql::from_json(&json)?;
    for turn in candidates {
        turn.score += PAIR_WEIGHT * scores.get(&turn.slot).unwrap_or(&0.0);
    }
    Ok(())
}

/// Among all turns, whatever is selected.
pub async fn count(db: &mut SqliteConnection, expression: &str, at_most: i64) -> Result<i64> {
    let count = sqlx::query_scalar("SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT ?)");
    Ok(count.bind(expression).bind(at_most).fetch_one(db).await?)
}

pub async fn slots_matching(db: &mut SqliteConnection, expression: &str) -> Result<HashSet<i64>> {
    let query = sqlx::query_scalar("SELECT json_group_array(rowid) FROM words WHERE words MATCH ?");
    let slots: String = query.bind(expression).fetch_one(db).await?;
    sql::from_json(&slots)
}
