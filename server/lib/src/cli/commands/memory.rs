//! `recall context`, which previews what memory would inject, and `recall remember`.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::Result;
use clap::Args;
use recall_memory::Scope;
use recall_service::{Freshness, NoteRequest, SavedNote};
use serde_json::json;

use crate::{
    cli::{Context, ui},
    json,
};

#[derive(Args)]
pub struct Preview {
    /// The prompt; without one, what a new session is told
    prompt: Vec<String>,
    /// The folder that the agent is in [default: this one]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
}

#[derive(Args)]
pub struct Remember {
    /// The note; read from stdin if it is left out
    text: Vec<String>,
    /// Who says so: you, or an agent
    #[arg(long, value_name = "WHO")]
    source: String,
    /// What shows it: a commit, a file, a turn's id
    #[arg(long, value_name = "REF")]
    evidence: String,
    /// Tags, with commas between them
    #[arg(long, value_delimiter = ',')]
    tags: Vec<String>,
    /// It holds in every project, not only this folder's
    #[arg(long)]
    everywhere: bool,
}

impl Preview {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let history = context.visit(Freshness::Recent).await?.redacted()?;
        let given = self.cwd.as_deref().unwrap_or(Path::new("."));
        let cwd: PathBuf = std::path::absolute(given)?.components().collect();
        let scope = Scope::new(&history, &context.config()?.memory, None, &cwd.to_string_lossy()).await?;
        let injection = if self.prompt.is_empty() {
            recall_memory::brief(&scope).await?
        } else {
            recall_memory::leads(&scope, &self.prompt.join(" ")).await?
        };

        if context.json {
            let turns: Vec<_> = injection.turns.iter().map(json::turn).collect();
            return ui::json(&json!({ "text": injection.text, "turns": turns, "sources": injection.sources }));
        }
        if !scope.settings.enabled {
            ui::note("Memory is off, so this is only what it would say. `recall install --memory` turns it on.");
        }
        if !injection.text.is_empty() {
            return ui::say(&injection.text);
        }

        if self.prompt.is_empty() {
            ui::note("Nothing would be injected: this project has no notes, bookmarks or earlier sessions.");
        } else {
            ui::note(&format!(
                "Nothing would be injected. A prompt needs {} words or more, and a close match in this project.",
                scope.settings.min_words
            ));
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Remember {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let service = context.service().await?;
        let request = NoteRequest {
            text: if self.text.is_empty() { ui::piped_text()? } else { self.text.join(" ") },
            source: self.source.clone(),
            evidence: self.evidence.clone(),
            tags: self.tags.clone(),
            folder: if self.everywhere { None } else { Some(std::env::current_dir()?) },
        };
        let SavedNote { id, project } = service.remember(&request).await?;
        let place = project.as_deref().unwrap_or("every project");
        if context.json { ui::json(&json!({ "id": id })) } else { ui::say(&format!("Saved as {id}, for {place}.")) }
    }
}
