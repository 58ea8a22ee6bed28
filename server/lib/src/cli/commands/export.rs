//! `recall export`: chooses the turns, and where they are written.

use std::{
    io::BufWriter,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::Result;
use clap::Args;
use recall_config::private;
use recall_history::Search;
use recall_model::{Filter, TurnId, TurnSummary};
use recall_service::{ExportChoice, Freshness, Visit};
use recall_store::Error;

use crate::{
    cli::{Context, filter::FilterArgs, ui},
    export::{self, Format},
};

#[derive(Args)]
pub struct Export {
    /// A turn's or a session's id, or its start; without one, the turns that pass the filters
    id: Option<String>,
    /// The latest session, or the Nth latest
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "1", conflicts_with = "id")]
    last: Option<NonZeroUsize>,
    /// The turns that hold these words
    #[arg(short, long, conflicts_with_all = ["id", "last"])]
    query: Option<String>,
    /// Every turn
    #[arg(long, conflicts_with_all = ["id", "last", "query"])]
    all: bool,
    /// html is one file that needs nothing else [default: by the file's ending, else markdown]
    #[arg(short, long, value_enum)]
    format: Option<Format>,
    /// Write to this new file, in place of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Export {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let filter = self.filter.filter()?;
        let is_set = self.id.is_none() && self.last.is_none();
        if is_set && filter == Filter::default() && self.query.is_none() && !self.all {
            let hint = "Give an id, --last, a filter, --query or --all.";
            return Err(Error::refused("nothing was named to export", hint).into());
        }

        let freshness = if self.id.is_some() { Freshness::Complete } else { Freshness::Whole };
        let visit = context.visit(freshness).await?;
        let choice = self.choice(filter);
        if let ExportChoice::Matching(search) = &choice
            && let Some(line) = visit.scoped(search.clone()).elsewhere(&visit, visit.config()).await?
        {
            ui::note(&format!("{line} If the user wants those, add `-p NAME`."));
        }
        let turns = visit.turns_to_export(choice).await?;
        if turns.is_empty() {
            ui::note("No turn matches, so the export is empty.");
        }

        let format = if context.json { Format::Json } else { self.format() };
        let damaged = match &self.output {
            Some(path) => write_file(&visit, turns, is_set, format, path).await?,
            None => export::write(&visit, turns, is_set, format, BufWriter::new(std::io::stdout())).await?,
        };
        fail_if_damaged(&damaged)
    }

    fn choice(&self, filter: Filter) -> ExportChoice {
        if let Some(id) = self.id.clone() {
            return ExportChoice::Named { id, filter };
        }
        if let Some(place) = self.last {
            return ExportChoice::Latest { place, filter };
        }
        if self.all {
            return ExportChoice::All(filter);
        }
        let text = self.query.clone().unwrap_or_default();
        ExportChoice::Matching(Search { text, filter, ..Search::default() })
    }

    fn format(&self) -> Format {
        if let Some(format) = self.format {
            return format;
        }
        let ending = self.output.as_ref().and_then(|path| path.extension()).unwrap_or_default();
        match ending.to_ascii_lowercase().to_str() {
            Some("html" | "htm") => Format::Html,
            Some("json") => Format::Json,
            Some("txt") => Format::Text,
            _ => Format::Markdown,
        }
    }
}

/// Returns the damaged turns.
async fn write_file(
    visit: &Visit,
    turns: Vec<TurnSummary>,
    is_set: bool,
    format: Format,
    path: &Path,
) -> Result<Vec<TurnId>> {
    if path.exists() {
        return Err(Error::refused(format!("{} is already there", path.display()), "Choose another name.").into());
    }
    let exported = ui::count(turns.len(), "turn");

    // Under another name first, so that a failure leaves no half of a file.
    let folder = std::path::absolute(path)?.with_file_name("");
    private::create_folder(&folder)?;
    let draft = tempfile::NamedTempFile::new_in(folder)?;
    let damaged = export::write(visit, turns, is_set, format, BufWriter::new(&draft)).await?;
    draft.persist_noclobber(path)?;

    ui::note(&format!("Exported {exported} to {}.", path.display()));
    Ok(damaged)
}

fn fail_if_damaged(damaged: &[TurnId]) -> Result<ExitCode> {
    if damaged.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    let ids: Vec<_> = damaged.iter().map(|id| id.as_str()).collect();
    let problem = format!("the export is not whole, as these turns are damaged in the archive: {}", ids.join(", "));
    Err(Error::refused(problem, "It holds what could be read. `recall doctor` says how to mend the rest.").into())
}
