//! Cures, commands and decisions as short texts for a model.

use recall_answers::{Command, Decided, Fix};
use recall_memory::answers::{WIDER, listing, turn_line};
use recall_model::text::one_line;
use recall_service::Listed;

use crate::wording;

const COMMAND_CHARS: usize = 1500;
const TEXT_CHARS: usize = 400;
/// So that one fix leaves room for another.
const STEP_CHARS: usize = 1000;

pub fn fixes(found: &Listed<Fix>) -> String {
    list(found, fix, "No command here failed with that. `search` looks in all output.")
}

pub fn commands(found: &Listed<Command>) -> String {
    list(found, command, "Nothing found.")
}

pub fn decisions(found: &Listed<Decided>) -> String {
    list(found, decision, "Nothing found.")
}

fn list<T>(found: &Listed<T>, text_of: fn(&T) -> String, if_none: &str) -> String {
    let mut text = listing(found.items.iter().map(text_of), if_none);
    if found.total > found.items.len() {
        text += &format!("\nThere are {} in all. Add words to narrow it.", found.total);
    }
    if found.elsewhere > 0 {
        text += &format!("\nHits in other projects: {}. {WIDER}", found.elsewhere);
    }
    text
}

fn fix(fix: &Fix) -> String {
    let mut lines = vec![
        turn_line(&fix.turn),
        format!("  $ {}", one_line(&fix.command, TEXT_CHARS)),
        format!("  {}", fix.error),
        format!("  [{}]", wording::outcome(fix)),
    ];
    lines.extend(
        fix.steps.iter().map(|step| shortened(&wording::step_lines(step, &fix.turn.project).join("\n"), STEP_CHARS)),
    );
    lines.extend(wording::left_out(fix));
    lines.join("\n")
}

fn command(command: &Command) -> String {
    let facts =
        format!("- in {} ({}, turn {})", one_line(&command.cwd, TEXT_CHARS), wording::runs(command), command.turn_id);
    format!("{facts}\n{}", shortened(&command.command, COMMAND_CHARS))
}

fn decision(decided: &Decided) -> String {
    let made = &decided.decision;
    let [question, chosen, rejected] =
        [&made.question, &made.chosen, &made.rejected.join("; ")].map(|text| one_line(text, TEXT_CHARS));
    format!("- {question} (turn {})\n  Chosen: {chosen}\n  Turned down: {rejected}", decided.turn_id)
}

/// It keeps its lines.
fn shortened(text: &str, chars: usize) -> String {
    let start = recall_model::text::head(text, chars);
    if start.len() < text.len() { format!("{start}… (cut; `read` has all of it)") } else { text.to_owned() }
}
