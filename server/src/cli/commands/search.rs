//! `recall search`: prints the hits, and says why if there are few or none.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use recall_history::Results;
use recall_model::{Filter, Hit, Match, Part, text::one_line};
use recall_service::Freshness;

use super::list::Limit;
use crate::{
    cli::{
        Context,
        filter::{FilterArgs, SearchOptions},
        ui::{self, Out, PLAIN, QUIET},
    },
    json,
};

/// How much of its prompt stands above a hit in a response.
const PROMPT_CHARS: usize = 120;

#[derive(Args)]
pub struct SearchArgs {
    /// Words in any order, "a phrase", prefix*, and filters: project: agent: tag: file: since: until:
    /// machine: model: tool: failed: is:bookmarked in:prompt|response|tools|output
    #[arg(required = true)]
    query: Vec<String>,

    #[command(flatten)]
    options: SearchOptions,
    /// Accepted for older tools' scripts; tool input is always searched
    #[arg(long, hide = true)]
    include_tools: bool,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    filter: FilterArgs,
}

impl SearchArgs {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.visit(Freshness::Recent).await?;
        let asked = self.options.request().search(&self.query.join(" "), self.filter.filter()?);
        let search = visit.scoped(asked);
        let results = visit.search(&search, self.limit.page()).await?;
        if let Some(line) = search.elsewhere(&visit, visit.config()).await? {
            ui::note(&format!("{line} {}", super::list::WIDER));
        }

        if context.json {
            note_more(&results);
            return ui::json_list(&results.hits, json::hit);
        }
        let mut out = Out::new();
        for hit in &results.hits {
            print_hit(hit, &mut out)?;
        }
        let code = out.finish()?;

        let is_filtered = search.filter != Filter::default();
        if results.hits.is_empty() && is_filtered && visit.count_turns(&search.chosen()?).await? == 0 {
            ui::note("Nothing found: no turn passes the filters.");
        } else {
            explain(&results);
            note_more(&results);
        }
        Ok(code)
    }
}

fn print_hit(hit: &Hit, out: &mut Out) -> Result<()> {
    out.heading(&hit.turn)?;
    if hit.part == Part::Prompt {
        return out.excerpt(&hit.excerpt, PLAIN);
    }
    out.text(&format!("  {}", one_line(hit.turn.caption(), PROMPT_CHARS)))?;
    out.excerpt(&hit.excerpt, QUIET)
}

fn explain(results: &Results) {
    let hint = if results.scanned { "" } else { " Add --output to search tool output too." };
    match results.hits.first().map(|hit| hit.matched) {
        None => ui::note(&format!("Nothing found.{hint}")),
        Some(Match::Some) => ui::note(&format!("No turn has every word; these have some.{hint}")),
        Some(Match::All) if results.hits.iter().any(|hit| hit.matched == Match::Some) => {
            let full = results.hits.iter().filter(|hit| hit.matched == Match::All).count();
            let which = if full == 1 { "has".to_owned() } else { format!("{full} have") };
            ui::note(&format!("Only the first {which} every word."));
        }
        Some(Match::All) => {}
    }
}

fn note_more(results: &Results) {
    if results.has_more || results.total > results.hits.len() {
        ui::note("There are more. `--limit 0` shows all.");
    }
}
