//! Gives each subagent's transcript to the turn that started it. If that session's transcript is missing, the
//! subagent's work is a turn of its own.

use std::collections::HashMap;

use recall_model::{SessionKey, TurnId};
use recall_store::index::{
    Join, MatchedBy, SessionState, Settlement, SightingSource, SightingState, SubagentUpdate, TranscriptState,
    TurnState,
};

use super::sightings::{Anchor, NO_PART, update};

/// The id of the turn that a subagent's work is, if it is one.
pub fn subagent_turn_id(session: &SessionKey, subagent: &str) -> TurnId {
    TurnId::of_transcript(session.agent, &["subagent", &session.session_id, subagent])
}

/// Adds to `anchors` the subagents that are turns themselves.
pub fn attach<'a>(session: &'a SessionState, anchors: &mut Vec<Anchor<'a>>, out: &mut Settlement) {
    let fullest = fullest_copies(session);
    let mut turns = callers(session, &fullest);
    let sightings: Vec<&SightingState> =
        session.sightings.iter().filter(|state| state.seen.source == SightingSource::Subagent).collect();
    let has_own_transcript = session.transcripts.iter().any(|file| file.subagent_id.is_none());

    for state in &sightings {
        let Some((id, file)) = state.seen.prompt.prompt_id.as_ref().and_then(|id| fullest.get_key_value(id)) else {
            continue;
        };
        if !has_own_transcript && file.has_words && is_own_id(state) {
            anchors.push(Anchor { ended_at: file.last_at, ..Anchor::of_sighting(&state.seen) });
            turns.insert(*id, &state.seen.prompt.id);
        }
    }

    for state in sightings {
        let turn = state.seen.prompt.prompt_id.as_ref().and_then(|id| turns.get(id));
        update(state, turn.map(|turn| join(state, turn)), out);
    }
    for file in &session.transcripts {
        let Some(id) = &file.subagent_id else { continue };
        // Of several copies, only the fullest is attached.
        let turn = turns.get(id).copied().filter(|_| fullest[id].file == file.file);
        if turn != file.turn.as_ref() {
            out.subagents.push(SubagentUpdate { file: file.file.id(), turn: turn.cloned() });
        }
    }
}

fn is_own_id(state: &SightingState) -> bool {
    let subagent = state.seen.prompt.prompt_id.as_deref().unwrap_or_default();
    state.seen.prompt.id == subagent_turn_id(&state.seen.session, subagent)
}

fn join(state: &SightingState, turn: &TurnId) -> Join {
    if state.seen.prompt.id == *turn {
        Join { turn: turn.clone(), matched_by: MatchedBy::Alone, part: None }
    } else {
        Join { turn: turn.clone(), matched_by: MatchedBy::Nearest, part: Some(NO_PART) }
    }
}

/// By subagent.
fn fullest_copies(session: &SessionState) -> HashMap<&String, &TranscriptState> {
    let mut fullest: HashMap<&String, &TranscriptState> = HashMap::new();
    for file in &session.transcripts {
        let Some(id) = &file.subagent_id else { continue };
        let best = fullest.entry(id).or_insert(file);
        if file.length >= best.length {
            *best = file;
        }
    }
    fullest
}

/// By subagent, the turn that started it.
fn callers<'a>(
    session: &'a SessionState,
    subagents: &HashMap<&'a String, &TranscriptState>,
) -> HashMap<&'a String, &'a TurnId> {
    let mut callers = HashMap::new();
    for turn in &session.turns {
        for id in turn.subagents.iter().flatten() {
            callers.insert(id, &turn.prompt.id);
        }
    }
    for (id, file) in subagents {
        if !callers.contains_key(id)
            && let Some(turn) = caller_by_time(session, file)
        {
            callers.insert(*id, &turn.prompt.id);
        }
    }
    callers
}

/// A subagent that is still running, or that a skill or another subagent started, is known only by its time.
fn caller_by_time<'a>(session: &'a SessionState, subagent: &TranscriptState) -> Option<&'a TurnState> {
    let turn = session.turns.iter().rfind(|turn| turn.has_transcript && turn.prompt.at <= subagent.first_at)?;
    let may_have_called = turn.subagents.is_some() || subagent.first_at <= turn.ended_at;
    if subagent.has_words && may_have_called { Some(turn) } else { None }
}
