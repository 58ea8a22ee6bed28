//! Orders the turns that matched: by how they matched, and then by BM25 with a little help from their surroundings.

use foldhash::HashMap;
use recall_model::{DAY, Match, Millis, Via};
use serde::Deserialize;

use super::month::Month;
use crate::index::are_alike;

/// The columns of a turn `t` that a [`Candidate`] is read from, before its score.
pub const CANDIDATE: &str = "t.slot, t.session, t.position, t.at, t.length, t.opening, t.likeness";

/// A turn of up to this many tokens may not name its subject, which the turns around it then do.
const SHORT_TURN: i64 = 120;
/// By distance within its session, the share of another short turn's score that a short turn gains.
const NEIGHBOURS: [(i64, f64); 4] = [(-2, 0.15), (-1, 0.3), (1, 0.3), (2, 0.15)];
/// The factor for a turn from the month that the query names.
const NAMED_MONTH: f64 = 3.0;
/// The share of its session's best score that a turn gains.
const SESSION: f64 = 0.25;
/// The share that a turn gains for being new. It halves with each [`HALF_LIFE`].
const RECENCY: f64 = 0.2;
const HALF_LIFE: f64 = 30.0 * DAY as f64;
/// How many different turns of one session are remembered, to know the later ones that are like them.
const COMPARED: usize = 50;

/// Every turn of one tier comes before those of the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// The conversation holds the query word for word.
    Passage,
    PassageInFailure,
    PassageInOutput,
    #[default]
    AllWords,
    /// So many newer turns hold every word too that it was not ranked with those.
    OlderWithAllWords,
    /// Output holds, word for word, a query that is too short to be a passage.
    TogetherInOutput,
    ScatteredInOutput,
    SomeWords,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Candidate {
    pub slot: i64,
    pub session: i64,
    pub position: i64,
    pub at: Millis,
    pub length: i64,
    pub opening: i64,
    pub likeness: i64,
    pub score: f64,
    #[serde(skip)]
    pub tier: Tier,
    #[serde(skip)]
    pub matched: Match,
    #[serde(skip)]
    pub via: Via,
    #[serde(skip)]
    pub is_partial: bool,
}

impl Candidate {
    pub fn is_short(&self) -> bool {
        self.length <= SHORT_TURN
    }
}

/// Of a turn that is there twice, the one in the better tier.
pub fn by_slot(mut candidates: Vec<Candidate>) -> HashMap<i64, Candidate> {
    candidates.sort_by_key(|turn| std::cmp::Reverse(turn.tier));
    candidates.into_iter().map(|turn| (turn.slot, turn)).collect()
}

/// Adds to each turn's own score what its surroundings and its age are worth.
pub fn score(candidates: &mut [Candidate], now: Millis, month: Option<&Month>) {
    add_neighbours(candidates);
    let best_in_session = best_by_session(candidates);
    for turn in candidates.iter_mut().filter(|turn| turn.score > 0.0) {
        let age = (now - turn.at).max(0) as f64;
        let freshness = 0.5_f64.powf(age / HALF_LIFE);
        turn.score += SESSION * best_in_session[&turn.session];
        turn.score *= 1.0 + RECENCY * freshness;
        if month.is_some_and(|month| month.holds(turn.at)) {
            turn.score *= NAMED_MONTH;
        }
    }
}

/// A turn that is nearly the same as a better one of its session goes to the end of its tier.
pub fn sort(candidates: &mut [Candidate]) {
    candidates.sort_unstable_by(|a, b| a.tier.cmp(&b.tier).then(b.score.total_cmp(&a.score)).then(b.slot.cmp(&a.slot)));
    for tier in candidates.chunk_by_mut(|a, b| a.tier == b.tier) {
        let mut seen = Seen::default();
        let (fresh, repeats): (Vec<Candidate>, Vec<Candidate>) = tier.iter().partition(|turn| seen.add(turn));
        tier.copy_from_slice(&[fresh, repeats].concat());
    }
}

/// The likenesses of each session's turns so far.
#[derive(Default)]
struct Seen(HashMap<i64, Vec<i64>>);

impl Seen {
    /// Returns whether the turn is unlike those.
    fn add(&mut self, turn: &Candidate) -> bool {
        let earlier = self.0.entry(turn.session).or_default();
        let is_new = !earlier.iter().any(|likeness| are_alike(*likeness, turn.likeness));
        if is_new && earlier.len() < COMPARED {
            earlier.push(turn.likeness);
        }
        is_new
    }
}

fn add_neighbours(candidates: &mut [Candidate]) {
    let short_turns = candidates.iter().filter(|turn| turn.is_short());
    let own_scores: HashMap<(i64, i64), f64> =
        short_turns.map(|turn| ((turn.session, turn.position), turn.score)).collect();
    for turn in candidates.iter_mut().filter(|turn| turn.is_short()) {
        for (distance, share) in NEIGHBOURS {
            if let Some(score) = own_scores.get(&(turn.session, turn.position + distance)) {
                turn.score += share * score;
            }
        }
    }
}

fn best_by_session(candidates: &[Candidate]) -> HashMap<i64, f64> {
    let mut scores: HashMap<i64, f64> = HashMap::default();
    for turn in candidates {
        let best = scores.entry(turn.session).or_default();
        *best = best.max(turn.score);
    }
    scores
}

#[cfg(test)]
mod tests {
    use super::*;

    fn turn(session: i64, position: i64, score: f64) -> Candidate {
        let likeness = -position;
        serde_json::from_value(serde_json::json!([0, session, position, 0, 10, 0, likeness, score])).unwrap()
    }

    /// The places that the turns had before.
    fn order<const COUNT: usize>(mut turns: [Candidate; COUNT]) -> [i64; COUNT] {
        for (slot, turn) in (0..).zip(&mut turns) {
            turn.slot = slot;
        }
        score(&mut turns, 1000 * DAY, None);
        sort(&mut turns);
        turns.map(|turn| turn.slot)
    }

    #[test]
    fn a_matching_neighbour_helps_only_a_short_turn() {
        assert_eq!(order([turn(1, 0, 5.0), turn(1, 1, 2.0), turn(2, 0, 5.1)]), [0, 2, 1]);

        let long = Candidate { length: 500, ..turn(1, 0, 5.0) };
        assert_eq!(order([long, turn(1, 1, 2.0), turn(2, 0, 5.1)]), [2, 0, 1]);
    }

    #[test]
    fn recency_helps_by_a_fifth_at_most() {
        let new = Candidate { at: 1000 * DAY, ..turn(2, 0, 1.0) };
        assert_eq!(order([turn(1, 0, 1.19), new, turn(3, 0, 1.21)]), [2, 1, 0]);
    }
}
