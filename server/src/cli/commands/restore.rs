//! `recall restore` and `recall resume`: put a session's files back where its agent looks.

use std::{
    io,
    path::PathBuf,
    process::{Command, ExitCode, ExitStatus},
};

use anyhow::Result;
use clap::Args;
use recall_config::Platform;
use recall_history::Verbatim;
use recall_ingest::{Profile, Restoration};
use recall_setup::install::shell;
use recall_store::Error;
use serde_json::json;

use crate::cli::{
    Context,
    choice::{IdOrLast, session_meant},
    ui,
};

#[derive(Args)]
pub struct Restore {
    #[command(flatten)]
    choice: IdOrLast,
    /// Resume in this folder, if the project has moved or is from another machine
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
}

/// What follows once the files are back.
#[derive(Clone, Copy)]
pub enum Then {
    PrintCommand,
    StartAgent,
}

impl Restore {
    /// With `--json` the caller wants the command, so nothing is started.
    pub async fn run(&self, context: &Context, then: Then) -> Result<ExitCode> {
        let visit = context.swept_visit().await?;
        let store = visit.service().store();
        let config = context.config()?;
        let session = session_meant(self.choice.id.as_deref(), &visit).await?;
        let restoration =
            Restoration::plan(&Verbatim::of(store.reader())?, config, &session, self.cwd.as_deref()).await?;
        let written = restoration.carry_out(store).await?;

        if let Some(folder) = &restoration.missing_folder {
            ui::note(&format!(
                "The session's folder, {folder}, is not here. It will resume in {}; --cwd names another.",
                restoration.cwd.display()
            ));
        }
        if context.json {
            return print_json(&restoration, &written);
        }
        if written.is_empty() {
            ui::note("The agent still has this session.");
        } else {
            ui::note(&format!("Put back {}.", ui::count(written.len(), "file")));
        }

        let line = shell_line(&restoration, context.locations.platform);
        match then {
            Then::PrintCommand => ui::say(&line),
            Then::StartAgent => resume(&restoration, &line),
        }
    }
}

fn print_json(restoration: &Restoration, written: &[PathBuf]) -> Result<ExitCode> {
    let restored: Vec<_> = written.iter().map(|path| path.to_string_lossy()).collect();
    ui::json(&json!({
        "command": restoration.command(),
        "cwd": restoration.cwd.to_string_lossy(),
        "restored": restored,
    }))
}

/// What the user would type to resume the session.
fn shell_line(restoration: &Restoration, platform: Platform) -> String {
    let change_folder = shell::line(&["cd".to_owned(), restoration.cwd.display().to_string()], platform);
    let start_agent = shell::line(&restoration.command(), platform);
    // Windows PowerShell has no `&&`.
    let separator = if platform == Platform::Windows { "\n" } else { " && " };
    format!("{change_folder}{separator}{start_agent}")
}

fn resume(restoration: &Restoration, line: &str) -> Result<ExitCode> {
    let program = &restoration.agent_command[0];
    match start(program, restoration) {
        Ok(status) => Ok(ui::exit_code(status.success())),
        Err(cause) => {
            let problem = format!("{program} could not be started: {cause}");
            Err(Error::refused(problem, format!("Put it on your PATH, then run: {line}")).into())
        }
    }
}

/// The agent replaces this process, so only a failure returns.
#[cfg(unix)]
fn start(program: &str, restoration: &Restoration) -> io::Result<ExitStatus> {
    use std::os::unix::process::CommandExt;
    Err(agent_process(program, restoration).exec())
}

/// npm installs a script, which Windows finds only by its whole name.
#[cfg(not(unix))]
fn start(program: &str, restoration: &Restoration) -> io::Result<ExitStatus> {
    match agent_process(program, restoration).status() {
        Ok(status) => Ok(status),
        Err(_) => agent_process(&format!("{program}.cmd"), restoration).status(),
    }
}

fn agent_process(program: &str, restoration: &Restoration) -> Command {
    let mut process = Command::new(program);
    process.args(&restoration.agent_command[1..]).current_dir(&restoration.cwd);
    if let Some(Profile { variable, folder }) = &restoration.profile {
        match folder {
            Some(folder) => process.env(variable, folder),
            None => process.env_remove(variable),
        };
    }
    process
}
