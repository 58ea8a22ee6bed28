//! A short brief from which another agent, or the same one afresh, can go on with a session's work.

use std::collections::HashSet;

use recall_answers::{OpenError, Progress};
use recall_history::{Redacted, content};
use recall_model::{
    Action, Commit, Decision, Filter, Segment, SegmentKind, TurnSummary,
    text::{one_line, relative_to},
};
use recall_store::{DeedsWanted, Error, Page, Result};

use crate::{
    frame::{Frame, day},
    own_words::{goal_of, instructions},
    sections::{Body, Section, fit},
};

const MAX_CHARS: usize = 8000;
const PREFACE: &str =
    "From the record of that session. Check it against the files, and say where things stand before you change any.";
const TITLE_CHARS: usize = 100;
const ERROR_LINES: usize = 4;

pub struct Handoff {
    pub text: String,
    /// The folder that the work was last in.
    pub cwd: String,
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
    let last_segments = content(history, &last.id).await?.segments;
    if let Some(remark) = unapproved_plan(history, last, &last_segments).await? {
        frame.add(&remark);
    }
    let answer = match last_words(&last_segments) {
        Some(words) => words,
        None => earlier_answer(history, &turns).await?,
    };
    let sections = sections(history, &turns, Progress::of(&turns, &deeds), answer).await?;
    for text in fit(sections, frame.room()) {
        frame.add(&text);
    }
    Ok(Handoff { text: opening + &frame.finish(), cwd: last.cwd.clone() })
}

fn facts(last: &TurnSummary) -> String {
    let branch = last.branch.as_ref().map(|branch| format!(", on the branch {branch}")).unwrap_or_default();
    let facts = format!("{} worked in {}{branch}, until {}.", last.agent.title(), last.cwd, day(last.ended_at));
    format!("{} `recall show {}` lists its turns.", one_line(&facts, 220), one_line(&last.session_handle, 60))
}

/// The next agent must not take a plan for settled only because it comes last.
async fn unapproved_plan(history: &Redacted, last: &TurnSummary, segments: &[Segment]) -> Result<Option<String>> {
    let last_step = segments.iter().rfind(|segment| matches!(segment.kind, SegmentKind::Text | SegmentKind::ToolUse));
    if !last_step.is_some_and(|call| call.is_refused && matches!(call.call.action, Action::Plan { .. })) {
        return Ok(None);
    }
    Ok(Some(match history.session(&last.session()).await?.carried_out_in {
        Some(next) => format!("It ends with a plan, which the session {} carried out.", one_line(&next, 60)),
        None => "It ends with a plan that the user did not approve.".to_owned(),
    }))
}

async fn sections(
    history: &Redacted,
    turns: &[TurnSummary],
    progress: Progress,
    answer: String,
) -> Result<Vec<Section>> {
    let goal = goal_of(turns);
    let files = turns.last().map(|last| file_items(&progress.files, last)).unwrap_or_default();
    let commits = progress.commits.iter().map(|commit| commit_item(commit, &progress));
    let decisions = progress.decisions.iter().map(|decided| decision_item(&decided.decision));
    let error = progress.open_error.as_ref().map(error_text).unwrap_or_default();

    let section = |heading, body| Section { heading, body };
    Ok(vec![
        section("The goal", Body::Text(goal.map(|goal| goal.prompt.clone()).unwrap_or_default())),
        section("The user's standing instructions", Body::List(instructions(history, turns).await?)),
        section("What the user decided", Body::List(decisions.collect())),
        section("What else they said", Body::Story(other_prompts(turns, goal))),
        section("Files that were changed", Body::List(files)),
        section("Commits and pull requests", Body::List(commits.chain(progress.pull_requests.clone()).collect())),
        section("The last error, which is still open", Body::Text(error)),
        section("The last answer", Body::Text(answer)),
    ])
}

/// One that was repeated stands where it was last typed.
fn other_prompts(turns: &[TurnSummary], goal: Option<&TurnSummary>) -> Vec<String> {
    let mut seen: HashSet<&str> = goal.iter().map(|goal| goal.prompt.as_str()).collect();
    let mut prompts = Vec::new();
    for turn in turns.iter().rev() {
        if turn.has_prompt && seen.insert(&turn.prompt) {
            prompts.push(turn.prompt.clone());
        }
    }
    prompts.reverse();
    prompts
}

/// As seen from where the next agent starts. Scratch files outside the project are the first to be left out.
fn file_items(latest_first: &[String], last: &TurnSummary) -> Vec<String> {
    let is_inside = |path: &str, folder: &str| relative_to(path, folder) != path;
    let mut files: Vec<&String> = latest_first.iter().rev().collect();
    files.sort_by_key(|path| is_inside(path, &last.project) || is_inside(path, &last.cwd));
    files.into_iter().map(|path| relative_to(path, &last.cwd).to_owned()).collect()
}

/// An id that is on no branch any more would only mislead.
fn commit_item(Commit { id, subject }: &Commit, progress: &Progress) -> String {
    if progress.rebased.contains(id) { format!("{subject} (rebased since)") } else { format!("{id} {subject}") }
}

fn decision_item(decision: &Decision) -> String {
    let rejected = one_line(&decision.rejected.join("; "), 120);
    let others = if rejected.is_empty() { String::new() } else { format!(" Not: {rejected}") };
    format!("{} → {}.{others}", one_line(&decision.question, 90), one_line(&decision.chosen, 240))
}

fn error_text(error: &OpenError) -> String {
    let lines: Vec<String> = error.lines.iter().take(ERROR_LINES).cloned().collect();
    format!("`{}` fails with: {}", one_line(&error.command, 140), one_line(&lines.join(" | "), 420))
}

/// What the agent said before those was only narration.
fn last_words(segments: &[Segment]) -> Option<String> {
    let last = segments.iter().rfind(|segment| segment.kind == SegmentKind::Text)?;
    Some(last.body.clone())
}

/// For a session whose last turn has no words.
async fn earlier_answer(history: &Redacted, turns: &[TurnSummary]) -> Result<String> {
    const LOOKED_AT: usize = 2;
    for turn in turns.iter().rev().skip(1).take(LOOKED_AT) {
        if let Some(words) = last_words(&content(history, &turn.id).await?.segments) {
            return Ok(words);
        }
    }
    Ok(String::new())
}
