//! Problems that only a sweep can see. Two of them mean that an agent has changed its format.

use std::path::Path;

use recall_config::dates;
use recall_ingest::Report;
use recall_model::{Account, Agent, MINUTE, Millis};
use recall_setup::{
    health::{Code, Problem},
    state::{Findings, StateFile},
};
use recall_store::{Reader, Result};

/// How many of an agent's latest prompts, and of its latest transcripts, are looked at.
const LATEST_PROMPTS: i64 = 20;
const LATEST_TRANSCRIPTS: i64 = 5;
const MANY_UNKNOWN_LINES: u64 = 20;
const MAX_NAMED_FILES: usize = 20;

/// Findings that have not changed are written again only this often.
const REWRITE_AFTER: Millis = 10 * MINUTE;

/// For a sweep of all the roots. One that ran out of time says nothing.
pub async fn record_sweep(reader: &Reader, report: &Report) -> Result<()> {
    if report.is_behind {
        return Ok(());
    }

    // Without readable earlier findings, this sweep writes new ones.
    let before = Findings::load(reader.folder()).unwrap_or_default();
    let mut problems: Vec<Problem> = if report.sessions_changed == 0 {
        before.problems.iter().filter(|problem| problem.code != Code::UnreadableFiles).cloned().collect()
    } else {
        format_changes(reader).await?
    };
    problems.extend(unreadable_files(report));

    let is_stale = (dates::now() - before.swept_at).abs() > REWRITE_AFTER;
    if problems != before.problems || is_stale {
        Findings { swept_at: dates::now(), problems }.save(reader.folder())?;
    }
    Ok(())
}

fn unreadable_files(report: &Report) -> Option<Problem> {
    let mut unread: Vec<_> = report.problems.iter().filter(|problem| problem.unread).collect();
    if unread.is_empty() {
        return None;
    }
    unread.sort_by_key(|problem| &problem.path);
    let mut named: Vec<String> =
        unread.iter().take(MAX_NAMED_FILES).map(|problem| format!("{} {}", problem.path, problem.message)).collect();
    if unread.len() > MAX_NAMED_FILES {
        named.push(format!("and {} more, which `recall import` names", unread.len() - MAX_NAMED_FILES));
    }
    let cause = named.join("; ");
    Some(Problem::new(Code::UnreadableFiles, [("count", unread.len().to_string()), ("cause", cause)]))
}

async fn format_changes(reader: &Reader) -> Result<Vec<Problem>> {
    let mut problems = Vec::new();
    for agent in reader.index.agents().await? {
        let name = ("agent", agent.title().to_owned());
        let unjoined = reader.unjoined_among_latest(agent, LATEST_PROMPTS).await?;
        if has_own_hook(agent) && unjoined >= LATEST_PROMPTS / 2 {
            problems.push(Problem::new(Code::PromptsUnjoined, [name.clone(), ("count", unjoined.to_string())]));
        }

        let lines = reader.latest_lines(agent, LATEST_TRANSCRIPTS).await?;
        if has_many_unknown(&lines) {
            let commonest = lines.unknown_types.iter().max_by_key(|(_, count)| **count).map(|(kind, _)| kind.clone());
            problems.push(Problem::new(Code::UnknownLines, [name, ("kind", commonest.unwrap_or_default())]));
        }
    }
    Ok(problems)
}

/// An editor that borrows another agent's hook also runs it for chats that it never saves.
fn has_own_hook(agent: Agent) -> bool {
    recall_agents::of(agent).wiring().is_some_and(|wiring| wiring.hook_file(Path::new("")).is_some())
}

/// Agents often add a kind of bookkeeping, which is harmless. A fifth of all lines is more than that.
fn has_many_unknown(lines: &Account) -> bool {
    let known = lines.used + lines.ignored;
    lines.unknown >= MANY_UNKNOWN_LINES && 4 * lines.unknown >= known
}
