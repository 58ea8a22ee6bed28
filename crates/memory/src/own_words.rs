//! What the person asked for in a session, and how they wanted it done. A summary is apt to lose both.

use recall_answers::instructions_in;
use recall_history::Redacted;
use recall_model::{
    Filter, TurnSummary,
    text::{has_substance, one_line},
};
use recall_store::{Page, Result};

use crate::{Injection, Scope, frame::Frame};

const PREFACE: &str =
    "What the user said earlier in this session, in their own words. It holds unless they took it back.";
const MAX_CHARS: usize = 2400;
const GOAL_CHARS: usize = 600;
/// In a longer prompt, most is pasted, and the instructions are someone else's.
const MAX_PROMPT_BYTES: usize = 4000;
/// Leaves room to say how many did not fit.
const LAST_LINE_CHARS: usize = 60;

/// For a session that has just been compacted.
pub async fn own_words(scope: &Scope<'_>) -> Result<Injection> {
    let Some(session) = scope.session else { return Ok(Injection::default()) };
    let filter = Filter { exact_project: Some(scope.project.clone()), ..Filter::of_session(session) };
    let mut turns = scope.history.turns(&filter, Page::ALL).await?;
    turns.retain(|turn| !turn.rewound && !scope.is_muted(turn.id.as_str()));
    turns.reverse();
    let Some(goal) = goal_of(&turns) else { return Ok(Injection::default()) };

    let mut frame = Frame::new("recall-own-words", PREFACE, MAX_CHARS);
    frame.add(&format!("They began with: {}", one_line(&goal.prompt, GOAL_CHARS)));
    let instructions = instructions(scope.history, &turns).await?;
    for (shown, instruction) in instructions.iter().rev().enumerate() {
        if frame.room() < instruction.chars().count() + LAST_LINE_CHARS {
            frame.add(&format!("Earlier instructions that are left out: {}.", instructions.len() - shown));
            break;
        }
        frame.add(&format!("- {instruction}"));
    }
    Ok(Injection { text: frame.finish(), sources: vec![goal.id.to_string()], turns: Vec::new() })
}

/// The first turn that says what the session is for.
pub(crate) fn goal_of(turns: &[TurnSummary]) -> Option<&TurnSummary> {
    let prompted = || turns.iter().filter(|turn| turn.has_prompt);
    prompted().find(|turn| has_substance(&turn.prompt)).or_else(|| prompted().next())
}

/// Each once, oldest first.
pub(crate) async fn instructions(history: &Redacted, turns: &[TurnSummary]) -> Result<Vec<String>> {
    let responses = history.responses_of(turns).await?;
    let mut found: Vec<String> = Vec::new();
    for (turn, response) in turns.iter().zip(responses) {
        let prompt = if turn.prompt.len() <= MAX_PROMPT_BYTES { turn.prompt.as_str() } else { "" };
        for instruction in instructions_in(&format!("{prompt}\n{}", response.typed())) {
            found.retain(|known| !known.eq_ignore_ascii_case(&instruction));
            found.push(instruction);
        }
    }
    Ok(found)
}
