//! `recall repeats` and `recall reuse`: prompts worth keeping, and saving one as a command or a skill.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use recall_insight::{
    repeats::{Wording, repeats},
    reuse,
};
use recall_model::{Agent, text::one_line};
use recall_service::Freshness;

use super::list::{Limit, held_to_project};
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
    /// The agent to save it for [default: the turn's own]
    #[arg(long)]
    agent: Option<Agent>,
    /// As a skill, in place of a slash command
    #[arg(long)]
    skill: bool,
}

impl Repeats {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.visit(Freshness::Whole).await?;
        let filter = held_to_project(self.filter.filter()?, &visit);
        let mut repeats = repeats(&visit, &filter).await?;
        let total = repeats.len();
        repeats.truncate(self.limit.page().limit);
        ui::note_cut(repeats.len(), total);
        if context.json {
            return ui::json(&repeats);
        }

        if repeats.is_empty() {
            ui::note("No prompt has been bookmarked, or typed twice.");
        }
        let mut out = Out::paged();
        for repeat in &repeats {
            for (place, wording) in repeat.wordings.iter().enumerate() {
                let indent = if place == 0 { "" } else { "    " };
                print_wording(wording, indent, &mut out)?;
            }
        }
        out.finish()
    }
}

fn print_wording(wording: &Wording, indent: &str, out: &mut Out) -> Result<()> {
    let Wording { finished, interrupted, failed, .. } = wording;
    let uses = count(wording.uses, "use");
    let star = if wording.bookmarked { " · ★" } else { "" };
    let record = format!("  {uses}: {finished} finished, {interrupted} interrupted, {failed} failed{star}");

    out.line(&[(PLAIN, indent), (ID, wording.latest_turn.as_str()), (QUIET, &record)])?;
    out.text(&format!("{indent}  {}", one_line(&wording.text, ui::PROMPT_CHARS)))
}

impl Reuse {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let turn = context.visit(Freshness::Recent).await?.resolve_turn(&self.id).await?;
        let agent = self.agent.unwrap_or(turn.agent);
        let saved = reuse::save(&context.locations, agent, self.skill, &self.name, &turn.prompt)?;

        if context.json {
            let path = saved.path.to_string_lossy();
            return ui::json(&serde_json::json!({ "path": path, "invocation": saved.invocation }));
        }
        ui::say(&format!("Saved as {}. Type {} to use it.", saved.path.display(), saved.invocation))
    }
}
