//! Reads the turns that a search found, and picks for each the passage that shows its match best.

use recall_model::{Correction, Excerpt, Hit, Match, Part, SegmentPath, TurnSummary, Via};
use sqlx::SqliteConnection;

use super::{Matcher, Query, excerpt::ScoredExcerpt, rank::Candidate};
use crate::{Response, Result, View, query::responses};

/// How many turns are read at once.
const BATCH: usize = 200;
const PARTS: [Part; 4] = [Part::Prompt, Part::Response, Part::Tools, Part::Subagent];

pub struct Read {
    pub hits: Vec<Hit>,
    /// Those whose word a hit shows. The index also knows words that must stay hidden, such as secrets.
    pub corrections: Vec<Correction>,
}

pub(super) async fn read(
    view: &View,
    db: &mut SqliteConnection,
    query: &Query,
    candidates: &[Candidate],
    mut unshown: Vec<Correction>,
) -> Result<Read> {
    let matcher = Matcher::new(query);
    let mut read = Read { hits: Vec::new(), corrections: Vec::new() };
    for batch in candidates.chunks(BATCH) {
        let slots: Vec<i64> = batch.iter().map(|turn| turn.slot).collect();
        let turns = view.summaries(db, &query.selection.hidden, &slots).await?;
        let responses = responses(view, db, &slots).await?;
        for (candidate, (turn, response)) in batch.iter().zip(turns.into_iter().zip(responses)) {
            read.corrections.extend(unshown.extract_if(.., |correction| shows(&turn, &response, &correction.sought)));

            let Candidate { matched, via, is_partial, .. } = *candidate;
            let mut hit = Hit { matched, via, is_partial, ..Hit::new(turn) };
            if via != Via::Output || matched == Match::All {
                quote(&mut hit, &response, query.part, &matcher);
            }
            read.hits.push(hit);
        }
    }
    Ok(read)
}

fn shows(turn: &TurnSummary, response: &Response, word: &str) -> bool {
    let matcher = Matcher::new(&Query::of_prose(word));
    PARTS.iter().any(|part| !matcher.find(&text_of(*part, turn, response)).is_empty())
}

/// How well one part of a turn shows the match.
struct Shown {
    part: Part,
    text: String,
    excerpt: Excerpt,
    /// How many of the query's terms are in the excerpt.
    terms: usize,
}

fn quote(hit: &mut Hit, response: &Response, only: Option<Part>, matcher: &Matcher) {
    let Some(best) = best_part(&hit.turn, response, only, matcher) else { return };
    if best.terms == 0
        && let Some(loosened) = matcher.loosened()
    {
        return quote(hit, response, only, &loosened);
    }
    if matches!(best.part, Part::Prompt | Part::Response) {
        best.text.trim().clone_into(&mut hit.message);
    }
    let is_in_prompt = best.part == Part::Prompt && matcher.best_excerpt(&hit.turn.prompt).terms >= best.terms;
    if !is_in_prompt {
        hit.place = place(response, &best, matcher);
    }
    hit.part = best.part;
    hit.excerpt = best.excerpt;
}

/// The first segment that shows as many terms as the excerpt does, or else the one that shows most.
fn place(response: &Response, best: &Shown, matcher: &Matcher) -> Option<SegmentPath> {
    let mut place = None;
    let mut most_terms = 0;
    for (position, text) in response.by_segment(best.part) {
        let terms = matcher.best_excerpt(&text).terms;
        if terms > most_terms {
            most_terms = terms;
            place = Some(SegmentPath::top(position));
        }
        if terms >= best.terms {
            break;
        }
    }
    place
}

/// Of parts that are equally good, the first.
fn best_part(turn: &TurnSummary, response: &Response, only: Option<Part>, matcher: &Matcher) -> Option<Shown> {
    let mut best: Option<Shown> = None;
    for part in PARTS.into_iter().filter(|part| only.is_none_or(|only| only == *part)) {
        let text = text_of(part, turn, response);
        let ScoredExcerpt { excerpt, terms } = matcher.best_excerpt(&text);
        if best.as_ref().is_none_or(|best| terms > best.terms) {
            best = Some(Shown { part, text, excerpt, terms });
        }
        if terms == matcher.term_count() {
            break;
        }
    }
    best
}

fn text_of(part: Part, turn: &TurnSummary, response: &Response) -> String {
    match part {
        Part::Prompt => {
            let mut texts = vec![turn.prompt.clone(), response.typed()];
            texts.extend(turn.note.clone());
            texts.retain(|text| !text.is_empty());
            texts.join("\n")
        }
        Part::Response => response.prose(),
        Part::Tools => response.tools(),
        Part::Subagent | Part::Output => response.subagents(),
    }
}
