//! `recall restore` and `recall resume`: put a session's files back where its agent looks.

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::Args;
use recall_config::Platform;
use recall_history::Verbatim;
use recall_ingest::{Restoration, Restored};
use recall_model::TurnId;
use recall_setup::install::shell;
use serde_json::json;

use crate::cli::{
    Context,
    choice::{IdOrLast, session_meant},
    launch, ui,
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
    pub fn of(id: &TurnId) -> Self {
        Self { choice: IdOrLast::of(id), cwd: None }
    }

    /// With `--json` the caller wants the command, so nothing is started.
    pub async fn run(&self, context: &Context, then: Then) -> Result<ExitCode> {
        let visit = context.swept_visit().await?;
        let store = visit.service().store();
        let config = context.config()?;
        let session = session_meant(self.choice.id.as_deref(), &visit).await?;
        let restoration =
            Restoration::plan(&Verbatim::of(store.reader())?, config, &session, self.cwd.as_deref()).await?;
        let Restored { files: written, import } = restoration.carry_out(store, &session).await?;
        if let Some(import) = &import {
            launch::run_importer(import, &restoration.cwd, store.folder())?;
        }

        if let Some(folder) = &restoration.missing_folder {
            ui::note(&format!(
                "The session's folder, {folder}, is not here. It will resume in {}; --cwd names another.",
                restoration.cwd.display()
            ));
        }
        if context.json {
            return print_json(&restoration, &written);
        }
        if import.is_some() {
            ui::note("The agent has imported the session.");
        } else if written.is_empty() {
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
    let hint = format!("Put it on your PATH, then run: {line}");
    launch::become_agent(&restoration.agent_command, &restoration.cwd, restoration.profile.as_ref(), &hint)
}
