//! Problems that only a sweep can see. Two of them mean that an agent has changed its format.

use recall_config::dates;
use recall_ingest::Report;
use recall_model::{Agent, MINUTE};
use recall_setup::{
    health::{Code, Problem},
    state::{Findings, StateFile},
};
use recall_store::{Reader, Result};

/// How many of an agent's latest prompts, and of its latest transcripts, are looked at.
const LATEST_PROMPTS: i64 = 20;
const LATEST_TRANSCRIPTS: i64 = 5;
const MANY_UNKNOWN_LINES: u64 = 20;

/// For a sweep of all the roots. One that ran out of time says nothing.
pub async fn record_sweep(store: &Reader, report: &Report) -> Result<()> {
    if report.is_behind {
        return Ok(());
    }
    let before = Findings::load(store.folder()).unwrap_or_default();
    let mut problems = match report.sessions_changed {
        0 => before.problems.iter().filter(|problem| problem.code != Code::UnreadableFiles).cloned().collect(),
        _ => format_changes(store).await?,
    };
    let unread = || report.problems.iter().filter(|problem| problem.unread);
    if let Some(first) = unread().min_by_key(|problem| &problem.path) {
        problems.push(Problem::new(
            Code::UnreadableFiles,
            [("count", unread().count().to_string()), ("cause", format!("{} {}", first.path, first.message))],
        ));
    }
    if problems != before.problems || (dates::now() - before.swept_at).abs() > 10 * MINUTE {
        Findings { swept_at: dates::now(), problems }.save(store.folder())?;
    }
    Ok(())
}

async fn format_changes(store: &Reader) -> Result<Vec<Problem>> {
    let mut problems = Vec::new();
    for agent in Agent::ALL {
        let name = ("agent", agent.title().to_owned());
        let unjoined = store.unjoined_among_latest(agent, LATEST_PROMPTS).await?;
        if unjoined >= LATEST_PROMPTS / 2 {
            problems.push(Problem::new(Code::PromptsUnjoined, [name.clone(), ("count", unjoined.to_string())]));
        }
        // Agents often add a kind of bookkeeping, which is harmless. A fifth of all lines is more than that.
        let lines = store.latest_lines(agent, LATEST_TRANSCRIPTS).await?;
        if lines.unknown >= MANY_UNKNOWN_LINES && 4 * lines.unknown >= lines.used + lines.ignored {
            let commonest = lines.unknown_types.iter().max_by_key(|(_, count)| **count).map(|(kind, _)| kind.clone());
            problems.push(Problem::new(Code::UnknownLines, [name, ("kind", commonest.unwrap_or_default())]));
        }
    }
    Ok(problems)
}
