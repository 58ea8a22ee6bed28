//! The `recall` command. Data goes to stdout, and everything else to stderr.

mod commands;
mod context;
pub(crate) mod filter;
pub(crate) mod ui;

use std::{path::PathBuf, process::ExitCode};

use clap::Parser;
use commands::Command;
use context::Context;

/// Keeps, searches and shows everything you said to your coding agents.
#[derive(Parser)]
#[command(name = "recall", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    /// Print JSON
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,

    /// Answer from the index as it is, without sweeping first
    #[arg(long, global = true, help_heading = "Global options")]
    no_sweep: bool,

    /// Keep all of Recall's files in this folder, as RECALL_HOME does
    #[arg(long, global = true, value_name = "FOLDER", help_heading = "Global options")]
    recall_home: Option<PathBuf>,

    /// Keep all of Recall's files in the folder FILE.d
    #[arg(long, global = true, value_name = "FILE", conflicts_with = "recall_home", help_heading = "Global options")]
    db: Option<PathBuf>,
}

pub fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(code) => code,
        Err(error) => ui::fail(&error),
    }
}

fn run(cli: Cli) -> anyhow::Result<ExitCode> {
    let command = cli.command.unwrap_or_default();
    let mut runtime = if command.is_server() {
        tokio::runtime::Builder::new_multi_thread()
    } else {
        tokio::runtime::Builder::new_current_thread()
    };
    let runtime = runtime.enable_all().thread_stack_size(8 << 20).build()?;
    let context =
        Context::new(cli.recall_home.or(cli.db.map(|file| file.with_added_extension("d"))), cli.json, cli.no_sweep)?;
    let outcome = runtime.block_on(async {
        match command.run(&context).await {
            Err(error) if context.heal_damaged_index(&error).await? => command.run(&context).await,
            outcome => outcome,
        }
    });
    runtime.shutdown_background();
    outcome
}
