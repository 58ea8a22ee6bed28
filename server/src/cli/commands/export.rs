use std::{io::BufWriter, num::NonZeroUsize, path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::Args;
use recall_config::private;
use recall_history::Search;
use recall_model::Filter;
use recall_service::Freshness;
use recall_store::{Error, Page};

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
    fn format(&self) -> Format {
        let ending = self.output.as_ref().and_then(|path| path.extension()).unwrap_or_default().to_ascii_lowercase();
        self.format.unwrap_or(match ending.to_str() {
            Some("html" | "htm") => Format::Html,
            Some("json") => Format::Json,
            Some("txt") => Format::Text,
            _ => Format::Markdown,
        })
    }

    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let given = self.filter.filter()?;
        let is_unfiltered = given == Filter::default();
        let filter = Filter { never_guesses: true, ..given };
        if is_unfiltered && self.id.is_none() && self.last.is_none() && self.query.is_none() && !self.all {
            return Err(Error::refused(
                "nothing was named to export",
                "Give an id, --last, a filter, --query or --all.",
            )
            .into());
        }
        let store = match self.id {
            Some(_) => context.visit(Freshness::Complete).await?,
            None => context.visit(Freshness::Whole).await?,
        };
        let turns = match (&self.id, self.last) {
            (Some(id), _) => export::named(&store, id).await?,
            (_, Some(place)) => {
                let session = store.sessions(&filter, Page::new(place.get() - 1, 1)).await?.pop();
                let session = session.ok_or_else(|| {
                    Error::refused(format!("there is no session number {place}"), "`recall list` shows them.")
                })?;
                let in_project =
                    Filter { project: filter.project, never_guesses: true, ..Filter::of_session(&session.key()) };
                store.turns(&in_project, Page::ALL).await?
            }
            _ => {
                Search { text: self.query.clone().unwrap_or_default(), filter, ..Search::default() }
                    .every_turn(&store, store.config())
                    .await?
            }
        };
        let (is_set, format) =
            (self.id.is_none() && self.last.is_none(), if context.json { Format::Json } else { self.format() });
        if turns.is_empty() {
            ui::note("No turn matches, so the export is empty.");
        }
        let summary = format!("Exported {}", ui::count(turns.len(), "turn"));
        let damaged = match &self.output {
            None => export::write(&store, turns, is_set, format, BufWriter::new(std::io::stdout())).await?,
            Some(path) if path.exists() => {
                return Err(
                    Error::refused(format!("{} is already there", path.display()), "Choose another name.").into()
                );
            }
            Some(path) => {
                // Under another name first, so that a failure leaves no half of a file.
                let folder = std::path::absolute(path)?.with_file_name("");
                private::create_folder(&folder)?;
                let draft = tempfile::NamedTempFile::new_in(folder)?;
                let damaged = export::write(&store, turns, is_set, format, BufWriter::new(&draft)).await?;
                draft.persist_noclobber(path)?;
                ui::note(&format!("{summary} to {}.", path.display()));
                damaged
            }
        };
        if damaged.is_empty() {
            return Ok(ExitCode::SUCCESS);
        }
        let ids: Vec<_> = damaged.iter().map(|id| id.as_str()).collect();
        let problem = format!("the export is not whole, as these turns are damaged in the archive: {}", ids.join(", "));
        Err(Error::refused(problem, "It holds what could be read. `recall doctor` says how to mend the rest.").into())
    }
}
