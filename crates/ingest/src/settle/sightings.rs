//! Finds the turn that each sighting of a prompt leads to. One that matches none may be a turn itself.

use recall_model::{MINUTE, Millis, Prompt, TurnId};
use recall_store::index::{
    Join, MatchedBy, SessionState, Settlement, Sighting, SightingSource, SightingState, SightingUpdate, TurnState,
};

use super::join::{self, Partner};

/// For an id of something that is in no part of its turn.
pub const NO_PART: i64 = 0;

/// A prompt that is a turn, and the sighting that made it one if no transcript did.
pub struct Anchor<'a> {
    pub prompt: &'a Prompt,
    pub has_prompt: bool,
    pub ended_at: Millis,
    pub sighting: Option<&'a Sighting>,
    pub machine: &'a str,
    pub shown_id: &'a TurnId,
}

impl<'a> Anchor<'a> {
    fn of_turn(turn: &'a TurnState) -> Self {
        Self {
            prompt: &turn.prompt,
            has_prompt: turn.has_prompt,
            ended_at: turn.ended_at,
            sighting: None,
            machine: &turn.machine,
            shown_id: &turn.prompt.id,
        }
    }

    pub fn of_sighting(seen: &'a Sighting) -> Self {
        Self {
            prompt: &seen.prompt,
            has_prompt: !seen.prompt.text.is_empty(),
            ended_at: seen.prompt.at,
            sighting: Some(seen),
            machine: &seen.machine,
            shown_id: &seen.prompt.id,
        }
    }
}

/// A hook is shown a prompt with the editor's wrapper, which a turn leaves out.
pub fn unwrap_prompts(session: &mut SessionState) {
    for SightingState { seen, .. } in &mut session.sightings {
        let typed = recall_agents::of(seen.session.agent).typed_part(&seen.prompt.text);
        if let Some(typed) = typed.filter(|typed| !typed.is_empty() && typed.len() < seen.prompt.text.len()) {
            seen.prompt.text = typed.to_owned();
        }
    }
}

/// Returns the session's turns, in no particular order.
pub fn join_sightings<'a>(session: &'a SessionState, out: &mut Settlement) -> Vec<Anchor<'a>> {
    let written = session.turns.iter().filter(|turn| turn.has_transcript);
    let mut anchors: Vec<_> = written.map(Anchor::of_turn).collect();
    // A transcript with no prompt covers nothing, and one that lost its start does not cover that.
    let has_prompts = anchors.iter().any(|anchor| anchor.has_prompt);
    let first_at = session.transcripts.iter().map(|file| file.first_at - MINUTE).min();
    let covered_from = first_at.filter(|_| has_prompts);

    for source in SightingSource::OF_PROMPTS {
        let of_source = session.sightings.iter().filter(|state| state.seen.source == source);
        let (typed, mut untyped): (Vec<_>, Vec<_>) = of_source.partition(|state| is_typed(&state.seen));
        join_typed(source, &typed, covered_from, &mut anchors, out);

        // With no turn to lead to, the first of them has to be one.
        if anchors.is_empty() && !untyped.is_empty() {
            join_typed(source, &[untyped.remove(0)], None, &mut anchors, out);
        }
        join_untyped(session, &untyped, &anchors, out);
    }
    anchors
}

fn is_typed(seen: &Sighting) -> bool {
    seen.source == SightingSource::Rescued
        || recall_agents::of(seen.session.agent).typed_part(&seen.prompt.text).is_some()
}

/// All of `states` are from `source`.
fn join_typed<'a>(
    source: SightingSource,
    states: &[&'a SightingState],
    covered_from: Option<Millis>,
    anchors: &mut Vec<Anchor<'a>>,
    out: &mut Settlement,
) {
    let sightings: Vec<_> = states.iter().map(|state| &state.seen).collect();
    let turns: Vec<_> = anchors.iter().map(|anchor| anchor.prompt).collect();
    for (state, partner) in states.iter().zip(find_partners(source, &sightings, &turns)) {
        let seen = &state.seen;
        let (turn, matched_by) = match partner {
            Some(partner) => {
                if source == SightingSource::Hook {
                    anchors[partner.turn].shown_id = &seen.prompt.id;
                }
                (Some(turns[partner.turn]), partner.matched_by)
            }
            None if adds_only_an_id(seen, covered_from) => (nearest(&turns, seen.prompt.at), MatchedBy::Nearest),
            None => {
                anchors.push(Anchor::of_sighting(seen));
                (Some(&seen.prompt), MatchedBy::Alone)
            }
        };
        update(state, turn.map(|turn| Join { turn: turn.id.clone(), matched_by, part: None }), out);
    }
}

/// The first release's hook also caught messages that nobody typed. Each shares the place of its demoted prompt.
fn join_untyped(session: &SessionState, states: &[&SightingState], anchors: &[Anchor<'_>], out: &mut Settlement) {
    if states.is_empty() {
        return;
    }
    let demoted: Vec<_> =
        session.sightings.iter().filter(|state| state.seen.source == SightingSource::Former).collect();
    let demoted_prompts: Vec<_> = demoted.iter().map(|state| &state.seen.prompt).collect();
    let seen: Vec<_> = states.iter().map(|state| &state.seen.prompt).collect();
    let turns: Vec<_> = anchors.iter().map(|anchor| anchor.prompt).collect();

    for (state, partner) in states.iter().zip(join::partners(&seen, &demoted_prompts)) {
        let join = match partner {
            Some(partner) => demoted[partner.turn].join.clone(),
            None => nearest(&turns, state.seen.prompt.at).map(|turn| Join {
                turn: turn.id.clone(),
                matched_by: MatchedBy::Nearest,
                part: Some(NO_PART),
            }),
        };
        update(state, join, out);
    }
}

/// Notes where a sighting leads, if that has changed.
pub fn update(state: &SightingState, join: Option<Join>, out: &mut Settlement) {
    if state.join == join {
        return;
    }
    let id = state.seen.prompt.id.clone();
    out.joins.push(match join {
        Some(Join { turn, matched_by, part }) => SightingUpdate { id, turn: Some(turn), matched_by, part },
        None => SightingUpdate { id, turn: None, matched_by: MatchedBy::Nearest, part: None },
    });
}

/// One answer for each sighting. All are from `source`.
fn find_partners(source: SightingSource, sightings: &[&Sighting], turns: &[&Prompt]) -> Vec<Option<Partner>> {
    match source {
        SightingSource::Hook | SightingSource::History => {
            let prompts: Vec<_> = sightings.iter().map(|seen| &seen.prompt).collect();
            let is_journaled = |seen: &&Sighting| recall_agents::of(seen.session.agent).journals().is_some();
            if sightings.first().is_some_and(is_journaled) {
                join::partners_despite_time(&prompts, turns)
            } else {
                join::partners(&prompts, turns)
            }
        }
        SightingSource::Rescued | SightingSource::Former | SightingSource::Subagent => {
            sightings.iter().map(|seen| turn_with_same_id(seen, turns)).collect()
        }
        SightingSource::OlderHook | SightingSource::OlderCopy => join::older_partners(sightings, turns),
    }
}

fn turn_with_same_id(seen: &Sighting, turns: &[&Prompt]) -> Option<Partner> {
    let turn = turns.iter().position(|turn| turn.id == seen.prompt.id)?;
    Some(Partner { turn, matched_by: MatchedBy::Id })
}

/// History and copies shorten and repeat prompts, so beside a transcript they make no turn of their own.
fn adds_only_an_id(seen: &Sighting, covered_from: Option<Millis>) -> bool {
    matches!(seen.source, SightingSource::History | SightingSource::OlderCopy)
        && covered_from.is_some_and(|from| seen.prompt.at >= from)
}

fn nearest<'a>(turns: &[&'a Prompt], at: Millis) -> Option<&'a Prompt> {
    turns.iter().copied().min_by_key(|turn| turn.at.abs_diff(at))
}
