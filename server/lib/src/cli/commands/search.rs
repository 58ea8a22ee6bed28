//! `recall search`: prints the hits, and says why if there are few or none.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use recall_history::Results;
use recall_model::{Correction, Filter, Hit, Part, Via, text::one_line};
use recall_service::Freshness;

use super::list::{Layout, Limit};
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
    /// branch: machine: model: tool: failed: is:bookmarked in:prompt|response|tools|output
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
    layout: Layout,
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

        for word in search.unread_dates()? {
            ui::note(&format!("{word:?} names no date, so it is no filter. Try 2026-03-01, yesterday, 3d or 12h."));
        }
        for Correction { typed, sought } in &results.corrections {
            ui::note(&format!("No turn has {typed:?}. Showing {sought:?}; put a word in quotes to keep it as it is."));
        }
        if context.json {
            note_more(&results);
            return ui::json_list(&results.hits, json::hit);
        }
        let mut out = Out::paged();
        for hit in &results.hits {
            if self.layout.oneline {
                out.turn_on_one_line(&hit.turn, &hit.excerpt.text)?;
            } else {
                print_hit(hit, &mut out)?;
            }
        }
        let code = out.finish()?;

        let chosen = search.chosen()?;
        let is_filtered = chosen != Filter::default();
        if results.hits.is_empty() && is_filtered && visit.count_turns(&chosen).await? == 0 {
            ui::note("Nothing found: no turn passes the filters.");
        } else if results.hits.is_empty() {
            ui::note("Nothing found.");
        }
        note_more(&results);
        Ok(code)
    }
}

fn print_hit(hit: &Hit, out: &mut Out) -> Result<()> {
    let mut remarks = Vec::from_iter(hit.reason().map(str::to_owned));
    if hit.via == Via::Output {
        remarks.extend(hit.place.as_ref().map(|place| format!("at {place}")));
    }
    out.heading_with(&hit.turn, &remarks.join(" "))?;
    if hit.part == Part::Prompt && hit.place.is_none() {
        return out.excerpt(&hit.excerpt, PLAIN);
    }
    out.fitted(&[(PLAIN, "  "), (PLAIN, &one_line(hit.turn.caption(), PROMPT_CHARS))])?;
    out.excerpt(&hit.excerpt, QUIET)
}

fn note_more(results: &Results) {
    if results.has_more || results.total > results.hits.len() {
        ui::note("There are more. `--limit 0` shows all.");
    }
}
