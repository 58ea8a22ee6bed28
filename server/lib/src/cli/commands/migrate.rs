//! `recall migrate`: takes over the data of older tools, and reports on each.

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::Args;
use recall_ingest::older::{self, Counts, Found, Tool};
use recall_store::Store;
use serde::Serialize;

use crate::cli::{
    Context,
    ui::{self, BAD, Out, QUIET, STRONG, count},
};

pub const ABOUT: &str = "Take over from the original Recall, claude-vault, the recall skill and agent-memory-kit";

#[derive(Args)]
pub struct Migrate {
    /// Say what is there, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// claude-vault's database, if it is not in its usual place
    #[arg(long, value_name = "FILE")]
    vault: Vec<PathBuf>,
    /// agent-memory-kit's checkout, if its hook is not registered
    #[arg(long, value_name = "DIR")]
    kit: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Outcome {
    #[serde(flatten)]
    source: Found,
    found: Counts,
    /// What Recall did not have yet. `None` in a dry run.
    new: Option<Counts>,
    skipped: Vec<String>,
    error: Option<String>,
}

impl Migrate {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let sources = self.sources(context)?;
        let store = if self.dry_run { None } else { Some(context.swept_service().await?.store()) };
        let mut outcomes = Vec::new();
        for source in sources {
            outcomes.push(take_over(context, source, store).await?);
        }

        let has_failed = outcomes.iter().any(|outcome| outcome.error.is_some());
        if !self.dry_run && !has_failed && !outcomes.is_empty() {
            older::mark_done(&context.locations)?;
        }

        if context.json {
            ui::json(&serde_json::json!({ "dry_run": self.dry_run, "tools": outcomes }))?;
        } else {
            self.print(&outcomes)?;
        }
        Ok(ui::exit_code(!has_failed))
    }

    /// Those in their usual places, then those that were named.
    fn sources(&self, context: &Context) -> Result<Vec<Found>> {
        let mut sources = older::find(&context.locations);
        for path in &self.vault {
            sources.push(Found { tool: Tool::ClaudeVault, path: std::path::absolute(path)? });
        }
        for path in &self.kit {
            sources.push(Found { tool: Tool::AgentMemoryKit, path: std::path::absolute(path)? });
        }
        Ok(sources)
    }

    fn print(&self, outcomes: &[Outcome]) -> Result<ExitCode> {
        let mut out = Out::new();
        for outcome in outcomes {
            print_outcome(outcome, &mut out)?;
        }

        let closing = if outcomes.is_empty() {
            "No older tool's data was found. `recall migrate --help` says how to name other places."
        } else if self.dry_run {
            "Nothing was changed."
        } else {
            "The older tools' files are as they were. `recall install` offers to retire their hooks."
        };
        out.text(closing)?;
        out.finish()
    }
}

/// Without a store, it only counts. A source that cannot be read does not stop the others.
async fn take_over(context: &Context, source: Found, store: Option<&Store>) -> Result<Outcome> {
    let mut haul = match source.read(&context.locations).await {
        Ok(haul) => haul,
        Err(error) => {
            let error = Some(error.to_string());
            return Ok(Outcome { source, found: Counts::default(), new: None, skipped: Vec::new(), error });
        }
    };

    let found = haul.counts();
    let new = match store {
        Some(store) => Some(haul.take(store, context.config()?).await?),
        None => None,
    };
    Ok(Outcome { source, found, new, skipped: haul.skipped, error: None })
}

fn print_outcome(Outcome { source, found, new, skipped, error }: &Outcome, out: &mut Out) -> Result<()> {
    out.line(&[(STRONG, &format!("From {}", source.tool.title())), (QUIET, &format!("  {}", source.path.display()))])?;
    match error {
        Some(error) => out.line(&[(BAD, &format!("  It cannot be read: {error}"))])?,
        None => out.text(&format!("  Found {}.", describe(*found)))?,
    }
    if let Some(new) = new {
        out.text(&format!("  New to Recall: {}.", describe(*new)))?;
    }
    for what in skipped {
        out.text(&format!("  Not taken: {what}"))?;
    }
    Ok(())
}

fn describe(Counts { transcripts, prompts, marks, settings }: Counts) -> String {
    let mut parts = Vec::new();
    if transcripts > 0 {
        parts.push(count(transcripts, "transcript"));
    }
    if prompts > 0 {
        parts.push(count(prompts, "prompt"));
    }
    match marks {
        0 => {}
        1 => parts.push("1 bookmark, tag, alias, edit or note".to_owned()),
        _ => parts.push(format!("{marks} bookmarks, tags, aliases, edits and notes")),
    }
    if settings > 0 {
        parts.push(count(settings, "setting"));
    }
    if parts.is_empty() { "nothing".to_owned() } else { parts.join("; ") }
}
