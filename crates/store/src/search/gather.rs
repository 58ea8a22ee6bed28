//! Picks the turns that answer a query. It looks further afield only as far as it has to.

use std::collections::HashSet;

use recall_config::dates;
use recall_model::{Correction, Match, Via};
use sqlx::SqliteConnection;

use super::{
    Manner, Order, Query, meaning, output, partial,
    rank::{self, Candidate, Tier},
    spelling, words,
};
use crate::{Page, Result, View};

/// With this many matches in conversations, output is not looked at until a page reaches their end.
const PLENTY: usize = 1000;

#[derive(Default)]
pub struct Gathered {
    /// In order.
    pub candidates: Vec<Candidate>,
    pub corrections: Vec<Correction>,
    /// Older turns or output may add to them.
    pub has_more: bool,
}

impl Gathered {
    async fn take_full_matches(&mut self, db: &mut SqliteConnection, query: &mut Query, wants_all: bool) -> Result<()> {
        self.candidates = words::full_matches(db, query, wants_all).await?;
        self.has_more = !wants_all && self.candidates.len() >= words::RANKED_TOGETHER;
        Ok(())
    }
}

fn wants_all(manner: &Manner, page: Page) -> bool {
    manner.by_session || page.end() >= words::RANKED_TOGETHER
}

/// Leaves in `query` the words that were in fact sought.
pub async fn gather(
    view: &View,
    db: &mut SqliteConnection,
    query: &mut Query,
    manner: &Manner,
    page: Page,
) -> Result<Gathered> {
    let mut found = Gathered::default();
    found.take_full_matches(db, query, wants_all(manner, page)).await?;
    if !manner.is_strict && query.needs_all() {
        widen(db, query, manner, page, &mut found).await?;
    }

    let candidates = &mut found.candidates;
    if manner.order == Order::Newest {
        candidates.sort_by_key(|turn| (turn.tier == Tier::SomeWords, -turn.slot));
        return Ok(found);
    }
    words::reward_pairs(db, query, candidates).await?;
    rank::score(candidates, dates::now(), query.month().as_ref());
    if let Some(sought) = manner.meaning.as_ref().filter(|_| !manner.is_strict && query.allows_other_words()) {
        meaning::mix_in(view, db, query, sought, candidates).await?;
    }
    rank::sort(candidates);
    Ok(found)
}

/// Adds what a plain search finds besides the conversations that hold every word.
async fn widen(
    db: &mut SqliteConnection,
    query: &mut Query,
    manner: &Manner,
    page: Page,
    found: &mut Gathered,
) -> Result<()> {
    let may_wait = manner.order == Order::Best && !manner.by_session && !query.is_telling_passage();
    if may_wait && found.candidates.len() >= PLENTY.max(page.end().saturating_add(1)) {
        found.has_more = true;
        return Ok(());
    }

    let mut in_output = output::matches(db, query).await?;
    let is_word_for_word = in_output.iter().any(|turn| turn.tier < Tier::ScatteredInOutput);
    if found.candidates.is_empty() && !is_word_for_word {
        respell(db, query, wants_all(manner, page), found).await?;
    }

    let has_passage = found.candidates.iter().chain(&in_output).any(|turn| turn.tier < Tier::AllWords);
    let wants_partial =
        if query.is_sentence() { !has_passage } else { found.candidates.is_empty() && !is_word_for_word };
    if wants_partial {
        add_partial(db, query, manner.order, found).await?;
    }

    // Long output holds any common words somewhere, so there they are worth less than some of them in a conversation.
    if wants_partial && !output::is_needed_for_a_word(db, query).await? {
        for turn in &mut in_output {
            turn.tier = Tier::SomeWords;
        }
    }
    add_output(&mut found.candidates, in_output);
    Ok(())
}

async fn respell(db: &mut SqliteConnection, query: &mut Query, wants_all: bool, found: &mut Gathered) -> Result<()> {
    let Some(corrections) = spelling::mend(db, query).await? else { return Ok(()) };
    found.corrections = corrections;
    found.take_full_matches(db, query, wants_all).await?;
    for turn in &mut found.candidates {
        turn.matched = Match::Some;
        turn.via = Via::Spelling;
    }
    Ok(())
}

/// A long turn holds every word of a question by chance, so that puts it above no other.
async fn add_partial(db: &mut SqliteConnection, query: &Query, order: Order, found: &mut Gathered) -> Result<()> {
    let mut words = partial::words(db, query).await?;
    let mut with_some = partial::matches(db, query, &mut words).await?;
    let full = rank::by_slot(std::mem::take(&mut found.candidates));
    let respelt: HashSet<i64> = spelling::holders(&words, &found.corrections).collect();
    for turn in &mut with_some {
        match full.get(&turn.slot) {
            Some(same) => *turn = Candidate { score: turn.score, ..*same },
            None if respelt.contains(&turn.slot) => turn.via = Via::Spelling,
            None => {}
        }
    }

    let listed: HashSet<i64> = with_some.iter().map(|turn| turn.slot).collect();
    with_some.extend(full.into_values().filter(|turn| !listed.contains(&turn.slot)));
    if order == Order::Best {
        for turn in &mut with_some {
            turn.tier = Tier::SomeWords;
        }
    }
    found.candidates = with_some;
    Ok(())
}

/// A turn that is found both ways is shown the way that ranks it higher.
fn add_output(candidates: &mut Vec<Candidate>, in_output: Vec<Candidate>) {
    let mut in_output = rank::by_slot(in_output);
    for turn in candidates.iter_mut() {
        if let Some(other) = in_output.remove(&turn.slot).filter(|other| other.tier < turn.tier) {
            // It is still a full match if its conversation made it one.
            *turn = Candidate { matched: turn.matched, ..other };
        }
    }
    candidates.extend(in_output.into_values());
}
