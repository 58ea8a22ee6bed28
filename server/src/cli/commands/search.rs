use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, ValueEnum};
use recall_ingest::find::{Results, Search};
use recall_model::{Match, Part, text::one_line};
use recall_store::search::Order;

use super::list::Limit;
use crate::{
    cli::{
        Context,
        filter::FilterArgs,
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

    /// Look in tool output too, by scanning the archive
    #[arg(long)]
    output: bool,

    /// The query is a regular expression; scans the archive
    #[arg(long)]
    regex: bool,

    /// Read AND, OR, NOT and brackets as operators
    #[arg(long, conflicts_with = "regex")]
    boolean: bool,

    /// Look only in prompts, or only in responses
    #[arg(long)]
    role: Option<Role>,

    /// Newest first, in place of best first
    #[arg(long)]
    newest: bool,

    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    filter: FilterArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Role {
    User,
    Assistant,
}

impl SearchArgs {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let search = Search {
            text: self.query.join(" "),
            filter: self.filter.filter()?,
            part: self.role.map(|role| if matches!(role, Role::User) { Part::Prompt } else { Part::Response }),
            boolean: self.boolean,
            regex: self.regex,
            output: self.output,
            is_typing: false,
            order: if self.newest { Order::Newest } else { Order::Best },
        };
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
