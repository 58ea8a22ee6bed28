//! Mixes what a query means with the words that it has, half and half.

use std::collections::HashSet;

use foldhash::HashMap;
use recall_model::{Match, Via};
use sqlx::SqliteConnection;

use super::{
    Query,
    rank::{CANDIDATE, Candidate, Tier},
};
use crate::{
    Result, View,
    query::Clause,
    sql,
    vectors::{Vector, Vectors},
};

/// Texts on different subjects seldom come closer than this.
const MIN_SIMILARITY: f32 = 0.3;
/// How many of the closest turns count as found.
const CLOSEST: usize = 20;
/// How many are looked up at first. It doubles for as long as the filters leave too few.
const FIRST_BATCH: usize = 100;

/// `candidates` have their scores by words, and get mixed ones.
pub async fn mix_in(
    view: &View,
    db: &mut SqliteConnection,
    query: &Query,
    sought: &Vector,
    candidates: &mut Vec<Candidate>,
) -> Result<()> {
    let vectors = Vectors::of(view.folder());
    let sought = sought.clone();
    let similarities = tokio::task::spawn_blocking(move || vectors.similarities(&sought)).await??;

    let has_passage = candidates.iter().any(|turn| turn.tier < Tier::AllWords);
    if !has_passage {
        let known: HashSet<i64> = candidates.iter().map(|turn| turn.slot).collect();
        let closest = closest(db, query, &similarities).await?;
        candidates.extend(closest.into_iter().filter(|turn| !known.contains(&turn.slot)));
    }

    let by_opening: HashMap<i64, f32> = similarities.into_iter().collect();
    let similarity = |turn: &Candidate| by_opening.get(&turn.opening).map(|found| f64::from(found.max(0.0)));
    let best_by_words = candidates.iter().map(|turn| turn.score).fold(f64::MIN_POSITIVE, f64::max);
    let best_by_meaning = candidates.iter().filter_map(similarity).fold(f64::from(MIN_SIMILARITY), f64::max);
    for turn in candidates {
        let by_words = turn.score / best_by_words;
        // A turn that is too new to have a vector is no worse for it.
        let by_meaning = similarity(turn).map_or(by_words, |found| found / best_by_meaning);
        turn.score = by_words + by_meaning;
    }
    Ok(())
}

/// Of the selected turns.
async fn closest(db: &mut SqliteConnection, query: &Query, similarities: &[(i64, f32)]) -> Result<Vec<Candidate>> {
    let mut close: Vec<_> = similarities.iter().filter(|(_, similarity)| *similarity >= MIN_SIMILARITY).collect();
    close.sort_unstable_by(|one, other| other.1.total_cmp(&one.1));
    let openings: Vec<i64> = close.into_iter().map(|(opening, _)| *opening).collect();

    let mut found = Vec::new();
    let mut rest = &openings[..];
    let mut batch_size = FIRST_BATCH;
    while found.len() < CLOSEST && !rest.is_empty() {
        let (batch, later) = rest.split_at(batch_size.min(rest.len()));
        found.extend(with_openings(db, query, batch).await?);
        rest = later;
        batch_size *= 2;
    }

    found.truncate(CLOSEST);
    let by_meaning = |turn: Candidate| Candidate {
        tier: Tier::SomeWords,
        matched: Match::Some,
        via: Via::Meaning,
        is_partial: true,
        ..turn
    };
    Ok(found.into_iter().map(by_meaning).collect())
}

/// In the order of `openings`.
async fn with_openings(db: &mut SqliteConnection, query: &Query, openings: &[i64]) -> Result<Vec<Candidate>> {
    let text = format!(
        "SELECT json_group_array(json_array({CANDIDATE}, 0) ORDER BY wanted.key, t.slot DESC)
        FROM json_each(<openings>) wanted CROSS JOIN turns t ON t.opening = wanted.value
        WHERE <selected>"
    );
    let mut sql = Clause::new(text)
        .with_text("<openings>", sql::json(openings))
        .with("<selected>", query.selection.condition())
        .into_sql();
    let json: String = sql.build_query_scalar().fetch_one(db).await?;
    sql::from_json(&json)
}
