//! Orders the turns that matched. BM25 is helped by the turns around and by the session, since a
//! conversation spreads one topic over several turns.

use std::collections::HashMap;

use recall_model::{DAY, Millis};
use serde::Deserialize;

use super::month::Month;

/// By distance within its session, the share of another turn's score that a turn gains.
const NEIGHBOURS: [(i64, f64); 4] = [(-2, 0.15), (-1, 0.3), (1, 0.3), (2, 0.15)];
/// The factor for a turn from the month that the query names.
const NAMED_MONTH: f64 = 3.0;
/// The share of its session's best score that a turn gains.
const SESSION: f64 = 0.5;
/// The share that a turn gains for being new. It halves with each [`HALF_LIFE`].
const RECENCY: f64 = 0.2;
const HALF_LIFE: f64 = 30.0 * DAY as f64;

#[derive(Deserialize)]
pub struct Candidate {
    pub slot: i64,
    pub session: i64,
    pub position: i64,
    pub at: Millis,
    pub score: f64,
}

pub fn sort(candidates: &mut [Candidate], now: Millis, month: Option<&Month>) {
    add_neighbours(candidates);
    let best_in_session = best_by_session(candidates);
    for turn in candidates.iter_mut() {
        let age = (now - turn.at).max(0) as f64;
        let freshness = 0.5_f64.powf(age / HALF_LIFE);
        turn.score += SESSION * best_in_session[&turn.session];
        turn.score *= 1.0 + RECENCY * freshness;
        if month.is_some_and(|month| month.holds(turn.at)) {
            turn.score *= NAMED_MONTH;
        }
    }
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.slot.cmp(&a.slot)));
}

fn add_neighbours(candidates: &mut [Candidate]) {
    let own_scores: HashMap<(i64, i64), f64> =
        candidates.iter().map(|turn| ((turn.session, turn.position), turn.score)).collect();
    for turn in candidates {
        let mut gain = 0.0;
        for (distance, share) in NEIGHBOURS {
            if let Some(score) = own_scores.get(&(turn.session, turn.position + distance)) {
                gain += share * score;
            }
        }
        turn.score += gain;
    }
}

fn best_by_session(candidates: &[Candidate]) -> HashMap<i64, f64> {
    let mut scores: HashMap<i64, f64> = HashMap::new();
    for turn in candidates {
        let best = scores.entry(turn.session).or_default();
        *best = best.max(turn.score);
    }
    scores
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(turns: &[(i64, i64, Millis, f64)]) -> Vec<i64> {
        let turn = |(&(session, position, at, score), slot)| Candidate { slot, session, position, at, score };
        let mut turns: Vec<_> = turns.iter().zip(0..).map(turn).collect();
        sort(&mut turns, 1000 * DAY, None);
        turns.iter().map(|turn| turn.slot).collect()
    }

    #[test]
    fn a_matching_neighbour_breaks_a_near_tie() {
        assert_eq!(order(&[(1, 0, 0, 5.0), (1, 1, 0, 2.0), (2, 0, 0, 5.1)]), [0, 2, 1]);
    }

    #[test]
    fn recency_helps_by_a_fifth_at_most() {
        assert_eq!(order(&[(1, 0, 0, 1.19), (2, 0, 1000 * DAY, 1.0), (3, 0, 0, 1.21)]), [2, 1, 0]);
    }
}
