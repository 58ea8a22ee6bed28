//! `recall import` and `recall import-file`: a sweep on request, and its report.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::Result;
use clap::Args;
use recall_config::AgentSource;
use recall_history::{
    Redacted,
    roots::{Root, roots, roots_in_use},
};
use recall_ingest::{FoundStore, Report, SourceFile, Sources};
use recall_model::{
    Agent, Filter,
    text::{one_line, size},
};
use recall_service::{Service, SweepDepth};
use recall_store::{Error, Store};

use crate::cli::{
    Context,
    ui::{self, count},
};

const MAX_NAMED_KINDS: usize = 5;

#[derive(Args)]
pub struct Import {
    /// Build the index again from the archive, and mend the archive from its sources
    #[arg(long)]
    rebuild: bool,
    /// Take in only this Claude Code folder
    #[arg(long, value_name = "DIR", conflicts_with = "rebuild")]
    claude_dir: Option<PathBuf>,
}

#[derive(Args)]
pub struct ImportFile {
    /// An agent's session file, an Aider history, or a ChatGPT or claude.ai export: a ZIP, a folder or conversations.json
    path: PathBuf,
    /// One more name by which `--project` finds its session
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    project: Option<String>,
}

impl Import {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let config = context.config()?;
        for source in config.sources.iter().filter(|source| !source.path.is_dir()) {
            ui::note(&format!("Warning: config.toml names {}, which is not a folder.", source.path.display()));
        }
        context.refresh_installed_copies();

        let service = context.keeping_service().await?;
        if let Some(folder) = &self.claude_dir {
            let report = service.sweep_files(claude_files(service.store(), folder)?.into()).await?;
            return tell(context, service, &report).await;
        }

        let depth = if self.rebuild { SweepDepth::Rebuild } else { SweepDepth::Everything };
        let report = service.sweep_and_sync(depth).await?;
        super::exclude::offer_to_erase(context, service).await?;
        service.keep_up_meaning(&super::meaning::progress_bar()).await;
        tell(context, service, &report).await
    }
}

fn claude_files(store: &Store, folder: &Path) -> Result<Vec<SourceFile>> {
    if !folder.join("projects").is_dir() {
        let problem = format!("{} has no projects folder", folder.display());
        return Err(Error::refused(problem, "Name a folder like ~/.claude.").into());
    }

    let path = std::path::absolute(folder)?.components().collect();
    let root = Root::new(AgentSource { agent: Agent::Claude, path }, &store.locations);
    let mut problems = Vec::new();
    let files = SourceFile::discover(&[root], &store.archive, &mut problems);
    problems.iter().for_each(ui::problem);
    Ok(files)
}

impl ImportFile {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let config = context.config()?;
        let service = context.service().await?;
        let store = service.store();

        let path = std::path::absolute(&self.path)?;
        let sources = match FoundStore::named(&path, &context.locations, config) {
            Some(found) => Sources { files: Vec::new(), stores: vec![found] },
            None => SourceFile::transcript(&path, &roots(&context.locations, config), &store.archive)?.into(),
        };
        let transcript = sources.files.first().map(|file| file.key.clone());
        let report = service.sweep_files(sources).await?;
        let code = tell(context, service, &report).await?;

        if let Some(name) = &self.project {
            for transcript in transcript.iter().chain(&report.journals) {
                store.label(transcript, name).await?;
            }
        }
        if report.problems.iter().any(|problem| problem.is_of_store) {
            let problem = format!("not all of {} could be read", path.display());
            return Err(Error::refused(problem, "The warning above says why. What could be read is kept.").into());
        }
        Ok(code)
    }
}

async fn tell(context: &Context, service: &Service, report: &Report) -> Result<ExitCode> {
    let history = Redacted::of(service.store().reader())?;
    name_rescued(&history, report).await;

    let all = Filter::default();
    let turns = history.count_turns(&Filter { only_prompts: true, ..Filter::default() }).await?;
    let sessions = history.count_sessions(&all).await?;
    if context.json {
        let mut counts = serde_json::to_value(report)?;
        counts["turns"] = turns.into();
        counts["sessions"] = sessions.into();
        return ui::json(&counts);
    }

    warn_of_lines(report);
    if report.files_found == 0 && turns == 0 {
        let roots = roots_in_use(&context.locations, context.config()?);
        let mut places: Vec<_> = roots.iter().map(|root| root.path.display().to_string()).collect();
        if places.is_empty() {
            places.push(context.locations.home.display().to_string());
        }
        ui::note(&format!(
            "No history was found in {}. `recall config --help` says how to add a folder.",
            places.join(", ")
        ));
    }

    let new = match report.files_changed {
        0 => "Nothing new to archive".to_owned(),
        files => format!("Archived {} from {}", size(report.bytes_archived), count(files, "file")),
    };
    ui::say(&format!("{new}. Recall holds {} in {}.", count(turns, "turn"), count(sessions, "session")))
}

async fn name_rescued(history: &Redacted, report: &Report) {
    if report.rescued.is_empty() {
        return;
    }
    let turns = count(report.rescued.len(), "turn");
    ui::note(&format!("Warning: {turns} lost bytes in the archive. Their prompts, prose and tool input are kept:"));
    for id in &report.rescued {
        // The warning has counted a turn that cannot be shown.
        if let Ok(turn) = history.turn(id).await {
            let prompt = one_line(&turn.prompt, ui::SHORT_PROMPT_CHARS);
            ui::note(&format!("  {}  {}  {prompt}", turn.id, ui::time(turn.at)));
        }
    }
}

fn warn_of_lines(Report { lines, .. }: &Report) {
    if lines.damaged > 0 {
        ui::note(&format!("Warning: {} archived as found, but not read.", count(lines.damaged, "damaged line")));
    }
    if lines.unknown > 0 {
        let kinds: Vec<_> = lines.unknown_types.keys().take(MAX_NAMED_KINDS).map(String::as_str).collect();
        ui::note(&format!(
            "Note: {} of a kind that Recall does not know ({}) archived as found.",
            count(lines.unknown, "line"),
            kinds.join(", ")
        ));
    }
}
