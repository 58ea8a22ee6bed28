//! `recall stats`: counts of what is kept.

use std::process::ExitCode;

use anyhow::Result;
use recall_config::dates::rfc3339;
use recall_model::text::{grouped, size};
use recall_service::Freshness;
use recall_store::Stats;

use crate::cli::{
    Context,
    ui::{self, Out, count},
};

pub async fn run(context: &Context) -> Result<ExitCode> {
    let stats = context.visit(Freshness::Whole).await?.stats().await?;
    if context.json {
        let mut all = serde_json::to_value(&stats)?;
        all["first_at"] = stats.first_at.map(rfc3339).into();
        all["last_at"] = stats.last_at.map(rfc3339).into();
        return ui::json(&all);
    }

    let mut rows = vec![
        ("Turns", turns(&stats)),
        ("Sessions", format!("{} in {}", grouped(stats.sessions as i64), count(stats.projects, "project"))),
    ];
    if let Some(first) = stats.first_at
        && let Some(last) = stats.last_at
    {
        rows.push(("Period", format!("{} to {}", ui::time(first), ui::time(last))));
    }
    rows.extend([
        ("Prompt only", count(stats.turns_without_transcript, "turn")),
        ("Trash", count(stats.deleted_turns, "turn")),
        ("Archive", archive(&stats)),
        ("Index", size(stats.index_bytes)),
        ("Library", size(stats.library_bytes)),
        ("Lines", lines(&stats)),
    ]);

    let mut out = Out::new();
    out.table(&rows)?;
    out.finish()
}

fn turns(stats: &Stats) -> String {
    let by_agent: Vec<_> = stats
        .turns_by_agent
        .iter()
        .filter(|(_, turns)| **turns > 0)
        .map(|(agent, turns)| format!("{} {}", agent.title(), grouped(*turns as i64)))
        .collect();
    let total = grouped(stats.turns as i64);
    if by_agent.is_empty() { total } else { format!("{total} ({})", by_agent.join(", ")) }
}

fn archive(stats: &Stats) -> String {
    let stored = size(stats.archive_bytes as u64);
    let original = size(stats.source_bytes as u64);
    format!("{stored}, holding {original} in {}", count(stats.archived_files, "file"))
}

/// What became of the transcripts' lines.
pub fn lines(Stats { lines, .. }: &Stats) -> String {
    let counts = [
        (lines.used, "used"),
        (lines.ignored, "bookkeeping"),
        (lines.unknown, "unknown"),
        (lines.damaged, "damaged"),
        (lines.oversized, "too long"),
    ];
    counts.map(|(count, fate)| format!("{} {fate}", grouped(count as i64))).join(", ")
}
