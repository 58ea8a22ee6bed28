//! `recall delete`, `recall undelete` and `recall cleanup`: into the trash, and out of it.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use recall_history::empty_turns;
use recall_model::{TurnId, TurnSummary, text::one_line};
use recall_service::Visit;
use serde_json::json;

use crate::cli::{
    Context,
    ui::{self, Out, count},
};

const QUOTED_PROMPT_CHARS: usize = 50;

#[derive(Args)]
pub struct Delete {
    /// A turn's or a session's id, or its start
    id: String,

    /// Do not ask
    #[arg(short, long)]
    yes: bool,
}

#[derive(Args)]
pub struct Undelete {
    /// A turn's or a session's id, or its start; `recall prompts --deleted` lists the trash
    id: String,
}

#[derive(Args)]
pub struct Cleanup {
    /// Delete them without asking
    #[arg(short, long)]
    yes: bool,
}

impl Delete {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.swept_visit().await?;
        let turns = visit.curator().deletable(&self.id).await?;

        // The turns are newest first.
        let about = match turns.last() {
            Some(first) => format!(", from “{}”", one_line(&first.prompt, QUOTED_PROMPT_CHARS)),
            None => String::new(),
        };
        let question = format!("Delete {}{about}?", count(turns.len(), "turn"));
        if !ui::is_agreed(self.yes || turns.is_empty(), &question, "deleted")? {
            return ui::say("Nothing was deleted.");
        }
        delete(context, &visit, &turns).await
    }
}

impl Undelete {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.swept_visit().await?;
        let turns = ids(&visit.curator().deleted(&self.id).await?);
        visit.curator().undelete(&turns).await?;
        if context.json {
            ui::json(&json!({ "undeleted": turns }))
        } else {
            ui::say(&format!("Brought back {}.", count(turns.len(), "turn")))
        }
    }
}

impl Cleanup {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.swept_visit().await?;
        let turns = empty_turns(&visit).await?;
        if self.yes {
            return delete(context, &visit, &turns).await;
        }
        if context.json {
            return ui::json_list(&turns, crate::json::turn);
        }
        if turns.is_empty() {
            return ui::say("There are no empty turns to clean up.");
        }

        let mut out = Out::new();
        for turn in &turns {
            out.turn(turn)?;
        }
        out.finish()?;

        match ui::confirm(&format!("Delete {} with no response?", count(turns.len(), "turn")))? {
            Some(true) => delete(context, &visit, &turns).await,
            _ => ui::say("Nothing was deleted. `recall cleanup -y` deletes these."),
        }
    }
}

fn ids(turns: &[TurnSummary]) -> Vec<TurnId> {
    turns.iter().map(|turn| turn.id.clone()).collect()
}

async fn delete(context: &Context, visit: &Visit, turns: &[TurnSummary]) -> Result<ExitCode> {
    visit.curator().delete(&ids(turns)).await?;
    if context.json {
        return ui::json(&json!({ "deleted": ids(turns) }));
    }
    ui::say(&format!("Moved {} to the trash. `recall undelete` brings back what is there.", count(turns.len(), "turn")))
}
