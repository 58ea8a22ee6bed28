//! A short brief from which another agent, or the same one afresh, can go on with a session's work.

use recall_answers::{OpenError, Progress};
use recall_history::Redacted;
use recall_model::{
    Decision, Filter, TurnSummary,
    text::{has_substance, one_line, relative_to},
};
use recall_store::{DeedsWanted, Error, Page, Result};

use crate::{
    frame::{Frame, day, ending},
    own_words::{goal_of, instructions},
};

const MAX_CHARS: usize = 8000;
const PREFACE: &str =
    "From the record of that session. Check it against the files, and say where things stand before you change any.";
const TITLE_CHARS: usize = 100;
const ITEM_CHARS: usize = 320;
const ERROR_LINES: usize = 4;
/// For a heading, and for the line that says how many items are left out.
const SECTION_OVERHEAD_CHARS: usize = 70;

pub struct Handoff {
    pub text: String,
    /// The folder that the work was last in.
    pub cwd: String,
}

struct Section {
    heading: &'static str,
    /// Oldest first. If not all fit, the latest stay.
    items: Vec<String>,
    /// These add up to less than the whole may have.
    chars: usize,
}

/// `filter` picks one session, or its turns in one project.
pub async fn handoff(history: &Redacted, filter: &Filter) -> Result<Handoff> {
    let mut turns = history.turns(filter, Page::ALL).await?;
    turns.retain(|turn| !turn.rewound);
    turns.reverse();
    let Some(last) = turns.last() else {
        return Err(Error::refused("that session has no turn to hand over", "`recall list` shows the sessions."));
    };
    let mut deeds = history.deeds(filter, DeedsWanted::All).await?;
    deeds.retain(|turn| !turn.rewound);

    let opening = format!("Go on with this work: {}\n", one_line(&last.session_title.replace('<', "‹"), TITLE_CHARS));
    let mut frame = Frame::new("recall-handoff", PREFACE, MAX_CHARS - opening.chars().count());
    frame.add(&facts(last));
    for section in sections(history, &turns, Progress::of(&turns, &deeds)).await? {
        if !section.items.is_empty() {
            frame.add(&section.text());
        }
    }
    Ok(Handoff { text: opening + &frame.finish(), cwd: last.cwd.clone() })
}

fn facts(last: &TurnSummary) -> String {
    let branch = last.branch.as_ref().map(|branch| format!(", on the branch {branch}")).unwrap_or_default();
    let facts = format!("{} worked in {}{branch}, until {}.", last.agent.title(), last.cwd, day(last.ended_at));
    format!("{} `recall show {}` lists its turns.", one_line(&facts, 220), one_line(&last.session_handle, 60))
}

async fn sections(history: &Redacted, turns: &[TurnSummary], progress: Progress) -> Result<Vec<Section>> {
    let goal = goal_of(turns);
    let is_later_request =
        |turn: &&TurnSummary| has_substance(&turn.prompt) && Some(&turn.id) != goal.map(|goal| &goal.id);
    let requests = turns.iter().filter(is_later_request).map(|turn| item(&turn.prompt));
    let files = turns.last().map(|last| file_items(&progress.files, last)).unwrap_or_default();
    let commits = progress.commits.iter().map(|commit| item(&format!("{} {}", commit.id, commit.subject)));
    let pull_requests = progress.pull_requests.iter().map(|address| item(address));
    let decisions = progress.decisions.iter().map(|decided| decision_item(&decided.decision));

    let section = |heading, items, chars| Section { heading, items, chars };
    Ok(vec![
        section("The goal", Vec::from_iter(goal.map(|goal| one_line(&goal.prompt, 1100))), 1200),
        section(
            "The user's standing instructions",
            instructions(history, turns).await?.iter().map(|text| item(text)).collect(),
            800,
        ),
        section("What the user decided", decisions.collect(), 1100),
        section("What they asked for later", requests.collect(), 1200),
        section("Files that were changed", files, 800),
        section("Commits and pull requests", commits.chain(pull_requests).collect(), 700),
        section("The last error, which is still open", progress.open_error.iter().map(error_item).collect(), 650),
        section("How the last answer ended", Vec::from_iter(last_answer(history, turns).await?), 900),
    ])
}

fn item(text: &str) -> String {
    format!("- {}", one_line(text, ITEM_CHARS))
}

/// As seen from where the next agent starts. Scratch files outside the project are the first to be left out.
fn file_items(latest_first: &[String], last: &TurnSummary) -> Vec<String> {
    let is_inside = |path: &str, folder: &str| relative_to(path, folder) != path;
    let mut files: Vec<&String> = latest_first.iter().rev().collect();
    files.sort_by_key(|path| is_inside(path, &last.project) || is_inside(path, &last.cwd));
    files.into_iter().map(|path| item(relative_to(path, &last.cwd))).collect()
}

fn decision_item(decision: &Decision) -> String {
    let rejected = one_line(&decision.rejected.join("; "), 120);
    let others = if rejected.is_empty() { String::new() } else { format!(" Not: {rejected}") };
    format!("- {} → {}.{others}", one_line(&decision.question, 140), one_line(&decision.chosen, 240))
}

fn error_item(error: &OpenError) -> String {
    let lines: Vec<String> = error.lines.iter().take(ERROR_LINES).cloned().collect();
    format!("$ {}\n{}", one_line(&error.command, 140), one_line(&lines.join(" | "), 420))
}

async fn last_answer(history: &Redacted, turns: &[TurnSummary]) -> Result<Option<String>> {
    const LOOKED_AT: usize = 3;
    for turn in turns.iter().rev().take(LOOKED_AT) {
        let prose = history.response(&turn.id).await?.prose();
        if !prose.trim().is_empty() {
            return Ok(Some(ending(&prose, 800)));
        }
    }
    Ok(None)
}

impl Section {
    fn text(&self) -> String {
        let mut room = self.chars - SECTION_OVERHEAD_CHARS;
        let fits = |item: &&String| room.checked_sub(item.chars().count() + 1).map(|left| room = left).is_some();
        let left_out = self.items.len() - self.items.iter().rev().take_while(fits).count();

        let mut lines = vec![format!("\n## {}", self.heading)];
        if left_out > 0 {
            lines.push(format!("({left_out} earlier left out)"));
        }
        lines.extend_from_slice(&self.items[left_out..]);
        lines.join("\n")
    }
}
