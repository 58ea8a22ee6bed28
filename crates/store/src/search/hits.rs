//! Reads the turns that a search found, and picks for each the part that shows its match best.

use recall_model::{Excerpt, Hit, Match, Part, TurnSummary};
use sqlx::SqliteConnection;

use super::{Matcher, Query, excerpt::ScoredExcerpt};
use crate::{Response, Result, View, query::responses};

/// How many turns are read at once.
const BATCH: usize = 200;

/// In the order of `slots`, of which the first `full_matches` hold every word.
pub(super) async fn read(
    view: &View,
    db: &mut SqliteConnection,
    query: &Query,
    slots: &[i64],
    full_matches: usize,
) -> Result<Vec<Hit>> {
    let matcher = Matcher::new(query);
    let mut hits = Vec::new();
    for batch in slots.chunks(BATCH) {
        let turns = view.summaries(db, &query.selection.hidden, batch).await?;
        let responses = responses(view, db, batch).await?;
        for (turn, response) in turns.into_iter().zip(responses) {
            let matched = if hits.len() < full_matches { Match::All } else { Match::Some };
            hits.push(hit(turn, &response, matched, query.part, &matcher));
        }
    }
    Ok(hits)
}

/// How well one part of a turn shows the match.
struct Shown {
    part: Part,
    text: String,
    excerpt: Excerpt,
    /// How many of the query's terms are in the excerpt.
    terms: usize,
}

fn hit(turn: TurnSummary, response: &Response, matched: Match, only: Option<Part>, matcher: &Matcher) -> Hit {
    let Some(best) = best_part(&turn, response, only, matcher) else {
        return Hit { turn, matched, part: Part::Prompt, excerpt: Excerpt::default(), message: String::new() };
    };
    let is_message = matches!(best.part, Part::Prompt | Part::Response);
    let message = if is_message { best.text.trim().to_owned() } else { String::new() };
    Hit { turn, matched, part: best.part, excerpt: best.excerpt, message }
}

/// Of parts that are equally good, the first.
fn best_part(turn: &TurnSummary, response: &Response, only: Option<Part>, matcher: &Matcher) -> Option<Shown> {
    let mut best: Option<Shown> = None;
    for part in [Part::Prompt, Part::Response, Part::Tools, Part::Subagent] {
        if only.is_some_and(|only| only != part) {
            continue;
        }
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
