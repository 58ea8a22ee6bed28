use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::Args;
use recall_ingest::older::{self, Counts, Found, Tool};
use serde::Serialize;

use crate::cli::{
    Context,
    ui::{self, BAD, Out, QUIET, STRONG, count},
};

/// Take over from the original Recall, claude-vault, the recall skill and agent-memory-kit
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
        let mut sources = older::find(&context.locations);
        for (tool, paths) in [(Tool::ClaudeVault, &self.vault), (Tool::AgentMemoryKit, &self.kit)] {
            sources.extend(
                paths
                    .iter()
                    .map(|path| Ok(Found { tool, path: std::path::absolute(path)? }))
                    .collect::<Result<Vec<_>>>()?,
            );
        }
        let store = if self.dry_run { None } else { Some(context.swept_service().await?.store()) };
        let mut outcomes = Vec::new();
        for source in sources {
            outcomes.push(match source.read(&context.locations).await {
                Err(error) => Outcome {
                    source,
                    found: Counts::default(),
                    new: None,
                    skipped: Vec::new(),
                    error: Some(error.to_string()),
                },
                Ok(mut haul) => {
                    let found = haul.counts();
                    let new =
                        if let Some(store) = store { Some(haul.take(store, context.config()?).await?) } else { None };
                    Outcome { source, found, new, skipped: haul.skipped, error: None }
                }
            });
        }
        let has_failed = outcomes.iter().any(|outcome| outcome.error.is_some());
        if !self.dry_run && !has_failed && !outcomes.is_empty() {
            older::mark_done(&context.locations)?;
        }
        if context.json {
            ui::json(&serde_json::json!({ "dry_run": self.dry_run, "tools": outcomes }))
        } else {
            self.print(&outcomes)
        }?;
        Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    fn print(&self, outcomes: &[Outcome]) -> Result<ExitCode> {
        let mut out = Out::new();
        for Outcome { source, found, new, skipped, error } in outcomes {
            out.line(&[
                (STRONG, &format!("From {}", source.tool.title())),
                (QUIET, &format!("  {}", source.path.display())),
            ])?;
            match error {
                Some(error) => out.line(&[(BAD, &format!("  It cannot be read: {error}"))])?,
                None => out.text(&format!("  Found {}.", describe(*found)))?,
            }
            new.iter().try_for_each(|new| out.text(&format!("  New to Recall: {}.", describe(*new))))?;
            skipped.iter().try_for_each(|what| out.text(&format!("  Not taken: {what}")))?;
        }
        out.text(match self.dry_run {
            _ if outcomes.is_empty() => {
                "No older tool's data was found. `recall migrate --help` says how to name other places."
            }
            true => "Nothing was changed.",
            false => "The older tools' files are as they were. `recall install` offers to retire their hooks.",
        })?;
        out.finish()
    }
}

fn describe(Counts { transcripts, prompts, marks, settings }: Counts) -> String {
    let counts = [
        (transcripts, "transcript"),
        (prompts, "prompt"),
        (marks, "bookmark, tag, alias, edit or note"),
        (settings, "setting"),
    ];
    let named = |(number, noun): (u64, &str)| {
        if noun.contains(',') && number > 1 {
            format!("{number} bookmarks, tags, aliases, edits and notes")
        } else {
            count(number, noun)
        }
    };
    let parts: Vec<_> = counts.into_iter().filter(|(number, _)| *number > 0).map(named).collect();
    if parts.is_empty() { "nothing".to_owned() } else { parts.join("; ") }
}
