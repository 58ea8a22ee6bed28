use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use recall_insight::{repeats::repeats, reuse};
use recall_model::{Agent, text::one_line};
use recall_service::Freshness;

use super::list::Limit;
use crate::cli::{
    Context,
    filter::FilterArgs,
    ui::{self, ID, Out, PLAIN, QUIET, count},
};

#[derive(Args)]
pub struct Repeats {
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    filter: FilterArgs,
}

#[derive(Args)]
pub struct Reuse {
    /// The turn whose prompt to save
    id: String,
    /// What to call it, as in fix-tests
    name: String,
    #[arg(long, help = format!("{} [default: the turn's own]", Agent::choices(Agent::key, "or")))]
    agent: Option<Agent>,
    /// As a skill, in place of a slash command
    #[arg(long)]
    skill: bool,
}

impl Repeats {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.visit(Freshness::Whole).await?;
        let mut repeats = repeats(&visit, &self.filter.filter()?).await?;
        let total = repeats.len();
        repeats.truncate(self.limit.page().limit);
        ui::note_cut(repeats.len(), total);
        if context.json {
            return ui::json(&repeats);
        }
        if repeats.is_empty() {
            ui::note("No prompt has been bookmarked, or typed twice.");
        }
        let mut out = Out::new();
        for (place, wording) in repeats.iter().flat_map(|repeat| repeat.wordings.iter().enumerate()) {
            let (indent, star) = (if place == 0 { "" } else { "    " }, if wording.bookmarked { " · ★" } else { "" });
            let record = format!(
                "  {}: {} finished, {} interrupted, {} failed{star}",
                count(wording.uses, "use"),
                wording.finished,
                wording.interrupted,
                wording.failed
            );
            out.line(&[(PLAIN, indent), (ID, wording.latest_turn.as_str()), (QUIET, &record)])?;
            out.text(&format!("{indent}  {}", one_line(&wording.text, 200)))?;
        }
        out.finish()
    }
}

impl Reuse {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let turn = context.visit(Freshness::Recent).await?.resolve_turn(&self.id).await?;
        let saved =
            reuse::save(&context.locations, self.agent.unwrap_or(turn.agent), self.skill, &self.name, &turn.prompt)?;
        match context.json {
            true => {
                ui::json(&serde_json::json!({ "path": saved.path.to_string_lossy(), "invocation": saved.invocation }))
            }
            false => ui::say(&format!("Saved as {}. Type {} to use it.", saved.path.display(), saved.invocation)),
        }
    }
}
