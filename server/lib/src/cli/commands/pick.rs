//! `recall pick`: search as you type, and act on a turn without typing its id.

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
};

use anyhow::Result;
use clap::Args;
use recall_service::Freshness;
use recall_store::Error;

use super::{
    restore::{Restore, Then},
    serve::Serve,
    show::Show,
};
use crate::cli::{
    Context,
    filter::FilterArgs,
    picker::{self, Picked, Wish},
    ui,
};

#[derive(Args)]
pub struct Pick {
    /// What to search for at first
    words: Vec<String>,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Pick {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        if !ui::has_terminal() {
            return Err(Error::refused("`pick` needs a terminal", "Use `recall search --oneline`.").into());
        }
        let visit = context.visit(Freshness::Recent).await?;
        let picked = picker::run(&visit, self.filter.filter()?, self.words.join(" ")).await?;
        let Some(Picked { turn, wish }) = picked else { return Ok(ExitCode::SUCCESS) };
        match wish {
            Wish::Show if context.json || io::stdout().is_terminal() => Show::of(&turn).run(context).await,
            // As in `recall export $(recall pick)`.
            Wish::Show => ui::say(turn.as_str()),
            Wish::Resume => Restore::of(&turn).run(context, Then::StartAgent).await,
            Wish::Open => Serve::showing(&turn).run(context).await,
        }
    }
}
