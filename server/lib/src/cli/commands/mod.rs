//! The list of commands, and the way from each to its module.

mod audit;
mod backup;
mod blame;
mod config;
mod curate;
mod delete;
mod docs;
mod doctor;
mod exclude;
mod export;
mod file;
mod fix;
mod forget;
mod grep;
mod handoff;
mod import;
mod install;
mod lessons;
mod list;
mod lookups;
mod meaning;
mod memory;
mod migrate;
mod pick;
mod projects;
mod recap;
mod repeats;
mod restore;
mod search;
mod secrets;
mod serve;
mod show;
mod stats;
mod sync;
mod usage;
mod verify;

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::Result;
use clap::{CommandFactory, Subcommand};

use super::{Cli, Context};

#[derive(Subcommand)]
#[command(defer = true)]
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
    #[command(visible_alias = "turns")]
    Prompts(list::Prompts),
    /// Find turns by their words, also in tool output
    Search(search::SearchArgs),
    /// Let search find a turn by what it means, too
    Meaning(meaning::Meaning),
    /// Search as you type, with a preview; then show, resume, copy or open a turn
    Pick(pick::Pick),
    /// Paste an error, and see where it was met and what cured it
    Fix(fix::FixArgs),
    /// List the commands that agents ran, each once and with its folder
    Commands(lookups::Lookup),
    /// List what keeps going wrong, as rules to give your agents
    Lessons(lessons::Lessons),
    /// List what you chose when asked, and the plans that you turned down
    Decisions(lookups::Lookup),
    /// List a file's earlier versions, or get one back
    File(file::File),
    /// Write a brief from which an agent can go on with a session
    Handoff(handoff::Handoff),
    /// Say what got done, for a stand-up or a pull request
    Recap(recap::Recap),
    /// Print a turn whole, or a session's prompts
    Show(show::Show),
    /// List sessions, most recently active first
    #[command(visible_alias = "sessions")]
    List(list::Sessions),
    /// List projects, and those that look like clones of one another
    Projects(projects::Projects),
    /// Bookmark a turn
    Bookmark(curate::Bookmark),
    /// Tag a turn
    Tag(curate::Tag),
    /// Give a project another name
    Alias(curate::Alias),
    /// Make one project part of another
    Merge(projects::Merge),
    /// Move a turn or a session to the trash
    Delete(delete::Delete),
    /// Bring a turn or a session back from the trash
    Undelete(delete::Undelete),
    /// Offer to delete old turns that never got a response
    Cleanup(delete::Cleanup),
    /// Write a turn, a session or a set of turns as Markdown, JSON, text or HTML
    Export(export::Export),
    /// Put a session's files back where its agent looks, and print the command that resumes it
    Restore(restore::Restore),
    /// Put a session back, and start its agent
    Resume(restore::Restore),
    /// Never keep a project, and offer to erase what is kept of it
    Exclude(exclude::Exclude),
    /// Erase turns or a text for good
    Forget(forget::Forget),
    /// List likely credentials in the history, masked
    Secrets(secrets::Secrets),
    /// Find the turns that changed a file, wrote a line or made a commit
    Blame(blame::Blame),
    /// Count prompts, tokens, cost and tool calls
    Usage(usage::UsageArgs),
    /// List the prompts that you bookmarked, or type again and again
    Repeats(repeats::Repeats),
    /// Save a turn's prompt as a slash command or a skill
    Reuse(repeats::Reuse),
    /// Serve the history to an agent over MCP, on stdio
    Mcp,
    /// Index and search your Markdown files and notes
    Docs(docs::Docs),
    /// Save a note for later sessions
    Remember(memory::Remember),
    /// Show what memory would inject for a prompt
    Context(memory::Preview),
    /// Show what memory has injected, and whether it was used
    Audit(audit::AuditArgs),
    /// Exchange history with your other machines
    Sync(sync::SyncArgs),
    #[command(about = migrate::ABOUT)]
    Migrate(migrate::Migrate),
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
    /// Copy all that cannot be rebuilt to a folder
    Backup(backup::Backup),
    /// Replace a damaged library with its newest snapshot, or take back a backup or a snapshot
    Recover(backup::Recover),
    /// Print the settings and the folders in use
    #[command(after_help = config::KEYS)]
    Config,
    /// Print a completion script for a shell
    Completions {
        /// The shell that will run it
        shell: clap_complete::Shell,
    },
    /// Write the man pages into a folder
    Man {
        /// Such as ~/.local/share/man/man1
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

impl Default for Command {
    fn default() -> Self {
        Self::Serve(serve::Serve::default())
    }
}

impl Command {
    pub fn is_server(&self) -> bool {
        matches!(self, Self::Serve(_) | Self::Open | Self::Pick(_))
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
            Self::Meaning(command) => command.run(context).await,
            Self::Pick(command) => command.run(context).await,
            Self::Fix(command) => command.run(context).await,
            Self::Commands(command) => command.commands(context).await,
            Self::Lessons(command) => command.run(context).await,
            Self::Decisions(command) => command.decisions(context).await,
            Self::File(command) => command.run(context).await,
            Self::Handoff(command) => command.run(context).await,
            Self::Recap(command) => command.run(context).await,
            Self::Show(command) => command.run(context).await,
            Self::List(command) => command.run(context).await,
            Self::Bookmark(command) => command.run(context).await,
            Self::Tag(command) => command.run(context).await,
            Self::Projects(command) => command.run(context).await,
            Self::Merge(command) => command.run(context).await,
            Self::Alias(command) => command.run(context).await,
            Self::Delete(command) => command.run(context).await,
            Self::Undelete(command) => command.run(context).await,
            Self::Cleanup(command) => command.run(context).await,
            Self::Stats => stats::run(context).await,
            Self::Verify => verify::run(context).await,
            Self::Backup(command) => command.run(context).await,
            Self::Recover(command) => command.run(context).await,
            Self::Export(command) => command.run(context).await,
            Self::Exclude(command) => command.run(context).await,
            Self::Forget(command) => command.run(context).await,
            Self::Secrets(command) => command.run(context).await,
            Self::Blame(command) => command.run(context).await,
            Self::Usage(command) => command.run(context).await,
            Self::Repeats(command) => command.run(context).await,
            Self::Reuse(command) => command.run(context).await,
            Self::Docs(command) => command.run(context).await,
            Self::Remember(command) => command.run(context).await,
            Self::Context(command) => command.run(context).await,
            Self::Audit(command) => command.run(context).await,
            Self::Sync(command) => command.run(context).await,
            Self::Migrate(command) => command.run(context).await,
            Self::Restore(command) => command.run(context, restore::Then::PrintCommand).await,
            Self::Resume(command) => command.run(context, restore::Then::StartAgent).await,
            Self::Mcp => serve_mcp(context).await,
            Self::Man { folder } => write_man_pages(folder),
            Self::Config => config::run(context),
            Self::Completions { shell } => print_completions(*shell),
        }
    }
}

async fn serve_mcp(context: &Context) -> Result<ExitCode> {
    let service = context.service().await?.clone();
    crate::mcp::serve(service).await?;
    Ok(ExitCode::SUCCESS)
}

fn write_man_pages(folder: &Path) -> Result<ExitCode> {
    fs_err::create_dir_all(folder)?;
    clap_mangen::generate_to(Cli::command(), folder)?;
    Ok(ExitCode::SUCCESS)
}

fn print_completions(shell: clap_complete::Shell) -> Result<ExitCode> {
    // Into memory first, because the generator panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "recall", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
