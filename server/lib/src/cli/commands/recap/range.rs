//! A recap of some commits, for a pull request.

use std::collections::HashSet;

use recall_insight::recap::{Behind, RangeCommit};
use recall_model::text::has_substance;
use recall_service::recap::{quoted, some_of};
use serde_json::{Value, json};

use crate::{cli::commands::lookups::decision_json, json};

const TEXT_CHARS: usize = 200;
const PROMPTS: usize = 3;
const CHECKS: usize = 8;

pub fn lines(behind: &Behind) -> Vec<String> {
    let mut lines = vec!["## Changes".to_owned(), String::new()];
    let mut told = HashSet::new();
    for RangeCommit { id, subject, turns } in &behind.commits {
        lines.push(format!("- {} ({id})", quoted(subject, TEXT_CHARS)));
        let requests = turns.iter().filter(|turn| has_substance(&turn.prompt) && told.insert(&turn.id));
        let requests =
            requests.map(|turn| format!("Asked for: {}", quoted(recall_agents::headline(&turn.prompt), TEXT_CHARS)));
        lines.extend(some_of(requests.collect(), PROMPTS).into_iter().map(|request| format!("  - {request}")));
    }

    let decisions = behind.decisions.iter().map(|decided| &decided.decision);
    let decisions =
        decisions.map(|made| format!("{} → {}", quoted(&made.question, TEXT_CHARS), quoted(&made.chosen, TEXT_CHARS)));
    lines.extend(section("Decisions", decisions.collect()));
    let checks = behind.checks.iter().rev().map(|check| quoted(&format!("`{}`", check.replace('`', "'")), TEXT_CHARS));
    lines.extend(section("Passed when last run", some_of(checks.collect(), CHECKS)));
    lines
}

fn section(heading: &str, items: Vec<String>) -> Vec<String> {
    if items.is_empty() {
        return Vec::new();
    }
    let items = items.into_iter().map(|item| format!("- {item}"));
    [String::new(), format!("## {heading}"), String::new()].into_iter().chain(items).collect()
}

pub fn as_json(behind: &Behind) -> Value {
    let commit = |commit: &RangeCommit| json!({ "id": commit.id, "subject": commit.subject, "turns": commit.turns.iter().map(json::turn).collect::<Vec<_>>() });
    json!({
        "commits": behind.commits.iter().map(commit).collect::<Vec<_>>(),
        "decisions": behind.decisions.iter().map(decision_json).collect::<Vec<_>>(),
        "checks": behind.checks,
    })
}
