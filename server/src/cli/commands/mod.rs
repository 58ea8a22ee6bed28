mod config;
mod curate;
mod delete;
mod doctor;
mod import;
mod install;
mod list;
mod recover;
mod search;
mod serve;
mod show;
mod stats;
mod verify;

use std::{io::Write, process::ExitCode};

use anyhow::Result;
use clap::{CommandFactory, Subcommand};

use super::{Cli, Context};

#[derive(Subcommand)]
pub enum Command {
    /// Run the app and open it in the browser; this is what bare `recall` does
    Serve(serve::Serve),
    /// Open the running app in the browser, starting it if need be
    Open,
    /// Archive and index everything new
    Import(import::Import),
    /// Archive and index one transcript, wherever it is
    ImportFile(import::ImportFile),
    /// List turns, newest first
    Prompts(list::Prompts),
    /// Find turns by their words
    Search(search::SearchArgs),
    /// Print a turn whole, or a session's prompts
    Show(show::Show),
    /// List sessions, most recently active first
    List(list::Sessions),
    /// Bookmark a turn
    Bookmark(curate::Bookmark),
    /// Tag a turn
    Tag(curate::Tag),
    /// Give a project another name
    Alias(curate::Alias),
    /// Move a turn or a session to the trash
    Delete(delete::Delete),
    /// Bring a turn or a session back from the trash
    Undelete(delete::Undelete),
    /// Offer to delete old turns that never got a response
    Cleanup(delete::Cleanup),
    /// Capture every prompt from now on, and sweep every hour
    Install(install::Install),
    /// Remove what `install` added; the history stays
    Uninstall(install::Uninstall),
    /// Say what is wrong and how to fix it, and account for the history
    Doctor,
    /// Count what is kept
    Stats,
    /// Check the databases and every archived byte
    Verify,
    /// Set a damaged library aside, and restore the newest snapshot
    Recover,
    /// Print the settings and the folders in use
    #[command(after_help = config::KEYS)]
    Config,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

impl Default for Command {
    fn default() -> Self {
        Self::Serve(serve::Serve::default())
    }
}

impl Command {
    pub fn is_server(&self) -> bool {
        matches!(self, Self::Serve(_) | Self::Open)
    }

    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        match self {
            Self::Serve(command) => command.run(context).await,
            Self::Open => serve::Serve::default().run(context).await,
            Self::Install(command) => command.run(context).await,
            Self::Uninstall(command) => command.run(context),
            Self::Doctor => doctor::run(context).await,
            Self::Import(command) => command.run(context).await,
            Self::ImportFile(command) => command.run(context).await,
            Self::Prompts(command) => command.run(context).await,
            Self::Search(command) => command.run(context).await,
            Self::Show(command) => command.run(context).await,
            Self::List(command) => command.run(context).await,
            Self::Bookmark(command) => command.run(context).await,
            Self::Tag(command) => command.run(context).await,
            Self::Alias(command) => command.run(context).await,
            Self::Delete(command) => command.run(context).await,
            Self::Undelete(command) => command.run(context).await,
            Self::Cleanup(command) => command.run(context).await,
            Self::Stats => stats::run(context).await,
            Self::Verify => verify::run(context).await,
            Self::Recover => recover::run(context).await,
            Self::Config => config::run(context),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut Cli::command(), "recall", &mut script);
                std::io::stdout().write_all(&script)?;
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}
