use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use recall_ingest::{Progress, Report, SourceFile, Sweep, open_or_archive, roots::roots};
use recall_model::{Filter, text::size};
use recall_store::{Config, Store};

use crate::cli::{
    Context,
    ui::{self, count},
};

#[derive(Args)]
pub struct Import {
    /// Build the index again from the archive, and mend the archive from its sources
    #[arg(long)]
    rebuild: bool,
}

#[derive(Args)]
pub struct ImportFile {
    /// A .jsonl or .jsonl.zst file that Claude Code, Codex or pi wrote
    path: PathBuf,
}

impl Import {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let config = context.config()?;
        for source in config.sources.iter().filter(|source| !source.path.is_dir()) {
            ui::note(&format!("Warning: config.toml names {}, which is not a folder.", source.path.display()));
        }
        context.refresh_installed_copies();
        let store = open_or_archive(&context.locations, &config).await?;
        import(context, &store, &config, Sweep { rebuild: self.rebuild, thorough: true, ..Sweep::default() }).await
    }
}

impl ImportFile {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let (config, store) = (context.config()?, context.store().await?);
        let files = SourceFile::transcript(
            &std::path::absolute(&self.path)?,
            &roots(&context.locations, &config),
            &store.archive,
        )?;
        import(context, &store, &config, Sweep { only: Some(files), ..Sweep::default() }).await
    }
}

async fn import(context: &Context, store: &Store, config: &Config, sweep: Sweep<'_>) -> Result<ExitCode> {
    let style = ProgressStyle::with_template("{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left")?;
    let bar = ProgressBar::no_length().with_style(style);
    let show = |progress: Progress| {
        bar.set_length(progress.bytes);
        bar.set_position(progress.bytes_done);
    };
    let is_whole = sweep.only.is_none();
    let report = Sweep { on_progress: Some(&show), ..sweep }.run(store, config).await;
    bar.finish_and_clear();
    let report = report?;
    report.problems.iter().for_each(ui::problem);
    if is_whole {
        recall_hooks::health::record_sweep(store, &report).await?;
        store.library.routine_snapshots().await?;
    }
    let all = Filter::default();
    let (turns, sessions) = (store.count_turns(&all).await?, store.count_sessions(&all).await?);
    if context.json {
        let mut counts = serde_json::to_value(&report)?;
        (counts["turns"], counts["sessions"]) = (turns.into(), sessions.into());
        return ui::json(&counts);
    }
    warn_of_lines(&report);
    if report.files_found == 0 && turns == 0 {
        let places: Vec<_> =
            roots(&context.locations, config).iter().map(|root| root.path.display().to_string()).collect();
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

fn warn_of_lines(Report { lines, .. }: &Report) {
    if lines.damaged > 0 {
        ui::note(&format!("Warning: {} archived as found, but not read.", count(lines.damaged, "damaged line")));
    }
    if lines.unknown > 0 {
        let kinds: Vec<_> = lines.unknown_types.keys().take(5).map(String::as_str).collect();
        ui::note(&format!(
            "Note: {} of a kind that Recall does not know ({}) archived as found.",
            count(lines.unknown, "line"),
            kinds.join(", ")
        ));
    }
}
