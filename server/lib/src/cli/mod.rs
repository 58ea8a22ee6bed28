//! The `recall` command. Data goes to stdout, and everything else to stderr.

mod choice;
mod commands;
mod context;
mod filter;
mod help;
mod launch;
mod listener;
mod out;
mod picker;
mod screen;
mod ui;

use std::{path::PathBuf, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser};
use commands::Command;
use context::Context;
use tokio::runtime::{Builder, Runtime};

use crate::Embedded;

const THREAD_STACK_BYTES: usize = 8 << 20;

/// Keeps, searches and shows everything you said to your coding agents.
#[derive(Parser)]
#[command(name = "recall", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    globals: Globals,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
struct Globals {
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,

    /// Answer from the index as it is, without sweeping first
    #[arg(long, global = true)]
    no_sweep: bool,

    /// Show secrets as they are, in place of redacting them
    #[arg(long, global = true)]
    raw: bool,

    /// Keep all of Recall's files in this folder, as RECALL_HOME does
    #[arg(long, global = true, value_name = "FOLDER")]
    recall_home: Option<PathBuf>,

    /// Keep all of Recall's files in the folder FILE.d; if FILE is claude-vault's database, it is imported
    #[arg(long, global = true, value_name = "FILE", conflicts_with = "recall_home")]
    db: Option<PathBuf>,
}

/// Every command and flag, for generating the manual.
pub fn definition() -> clap::Command {
    help::with_groups(Cli::command())
}

pub fn main(embedded: &'static Embedded) -> ExitCode {
    // The help is laid out only if it may be shown, since every command would wait for that.
    let matches = Cli::command().try_get_matches().unwrap_or_else(|_| definition().get_matches());
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match run(cli, embedded) {
        Ok(code) => code,
        Err(error) => ui::fail(&error),
    }
}

fn run(cli: Cli, embedded: &'static Embedded) -> anyhow::Result<ExitCode> {
    let command = cli.command.unwrap_or_default();
    let runtime = runtime_for(&command)?;
    let context = Context::new(cli.globals, embedded)?;

    let outcome = runtime.block_on(run_with_healing(&command, &context));
    runtime.shutdown_background();
    outcome
}

fn runtime_for(command: &Command) -> std::io::Result<Runtime> {
    let mut builder = if command.is_server() { Builder::new_multi_thread() } else { Builder::new_current_thread() };
    builder.enable_all().thread_stack_size(THREAD_STACK_BYTES).build()
}

/// A command that meets a damaged index runs once more, on a new one.
async fn run_with_healing(command: &Command, context: &Context) -> anyhow::Result<ExitCode> {
    let outcome = command.run(context).await;
    if let Err(error) = &outcome
        && context.heal_damaged_index(error).await?
    {
        return command.run(context).await;
    }
    outcome
}
