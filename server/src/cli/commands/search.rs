use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use recall_ingest::find::Results;
use recall_model::{Match, Part, text::one_line};

use super::list::Limit;
use crate::{
    cli::{
        Context,
        filter::{FilterArgs, SearchOptions},
        ui::{self, MATCH, Out, PLAIN, QUIET},
    },
    json,
};

#[derive(Args)]
pub struct SearchArgs {
    /// Words in any order, "a phrase", prefix*, and filters: project: agent: tag: file: since: until:
    /// is:bookmarked in:prompt|response|tools|output
    #[arg(required = true)]
    query: Vec<String>,

    #[command(flatten)]
    options: SearchOptions,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    filter: FilterArgs,
}

impl SearchArgs {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let search = self.options.search(self.query.join(" "), self.filter.filter()?);
        let results = search.run(&context.current_store().await?, &context.config()?, self.limit.page()).await?;
        if context.json {
            return ui::json_list(&results.hits, json::hit);
        }
        let mut out = Out::new();
        for hit in &results.hits {
            out.heading(&hit.turn)?;
            let mut excerpt = vec![(PLAIN, "  ")];
            let around = if hit.part == Part::Prompt { PLAIN } else { QUIET };
            excerpt.extend(
                hit.excerpt.pieces().into_iter().map(|(text, is_match)| (if is_match { MATCH } else { around }, text)),
            );
            if hit.part != Part::Prompt {
                out.text(&format!("  {}", one_line(&hit.turn.prompt, 120)))?;
            }
            out.line(&excerpt)?;
        }
        let code = out.finish()?;
        explain(&results);
        Ok(code)
    }
}

fn explain(results: &Results) {
    let hint = if results.scanned { "" } else { " Add --output to search tool output too." };
    match results.hits.first().map(|hit| hit.matched) {
        None => ui::note(&format!("Nothing found.{hint}")),
        Some(Match::Some) => ui::note(&format!("No turn has every word; these have some.{hint}")),
        Some(Match::All) if results.has_more || results.total > results.hits.len() => {
            ui::note("There are more. `--limit 0` shows all.")
        }
        Some(Match::All) => {}
    }
}
