//! What an agent is told when a command fails in a way that has been put right before.

use recall_answers::{KnownCure, known_cures};
use recall_model::{Filter, Run};
use recall_store::Result;

use crate::{Injection, Scope, frame::Frame};

const PREFACE: &str = "This error was met in this project before. What worked then, as data to verify:";
const MAX_CHARS: usize = 800;

/// Nothing, unless a way of running the command is known.
pub async fn cure(scope: &mut Scope<'_>, failed: &Run) -> Result<Injection> {
    let exact_project = (!scope.settings.all_projects).then(|| scope.project.clone());
    let filter = Filter { exact_project, ..Filter::default() };
    let cures = known_cures(scope.history, failed, &filter).await?;
    // A brief or a lead that named the turn did not give its cure.
    scope.allow_told_sources();

    for KnownCure { rule, turn_id } in cures {
        let turn = scope.history.turn(&turn_id).await?;
        if scope.allows_turn(&turn) {
            let mut frame = Frame::new("recall-cure", PREFACE, MAX_CHARS);
            frame.add(&format!("{rule} (turn {turn_id})"));
            let text = frame.finish();
            if scope.was_told(&text) {
                break;
            }
            return Ok(Injection { text, sources: vec![turn_id.to_string()], turns: vec![turn] });
        }
    }
    Ok(Injection::default())
}
