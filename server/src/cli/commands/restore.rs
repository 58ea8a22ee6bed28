use std::{
    path::PathBuf,
    process::{Command, ExitCode},
};

use anyhow::Result;
use clap::Args;
use recall_config::Platform;
use recall_history::{Redacted, Verbatim};
use recall_ingest::{Profile, Restoration};
use recall_setup::install::shell;
use recall_store::Error;
use serde_json::json;

use crate::cli::{Context, ui};

#[derive(Args)]
pub struct Restore {
    /// A session's or a turn's id, or its start
    id: String,
    /// Resume in this folder, if the project has moved or is from another machine
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
}

impl Restore {
    /// With `--json` the caller wants the command, so nothing is started.
    pub async fn run(&self, context: &Context, should_start: bool) -> Result<ExitCode> {
        let (store, config) = (context.swept_service().await?.store(), context.config()?);
        let session = Redacted::of(store.reader())?.resolve_session(&self.id).await?;
        let restoration =
            Restoration::plan(&Verbatim::of(store.reader())?, config, &session, self.cwd.as_deref()).await?;
        let written = restoration.carry_out(store).await?;
        let Restoration { agent_command, profile, cwd, missing_folder, .. } = &restoration;
        let command = &restoration.command();
        if let Some(folder) = missing_folder {
            ui::note(&format!(
                "The session's folder, {folder}, is not here. It will resume in {}; --cwd names another.",
                cwd.display()
            ));
        }
        if context.json {
            return ui::json(
                &json!({ "command": command, "cwd": cwd.to_string_lossy(), "restored": written.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>() }),
            );
        }
        ui::note(&if written.is_empty() {
            "The agent still has this session.".to_owned()
        } else {
            format!("Put back {}.", ui::count(written.len(), "file"))
        });
        // Windows PowerShell has no `&&`.
        let platform = context.locations.platform;
        let steps =
            [shell::line(&["cd".to_owned(), cwd.display().to_string()], platform), shell::line(command, platform)];
        let line = steps.join(if platform == Platform::Windows { "\n" } else { " && " });
        if !should_start {
            return ui::say(&line);
        }
        let starting = |program: &str| {
            let mut agent = Command::new(program);
            agent.args(&agent_command[1..]).current_dir(cwd);
            match profile {
                Some(Profile { variable, folder: Some(folder) }) => _ = agent.env(variable, folder),
                Some(Profile { variable, folder: None }) => _ = agent.env_remove(variable),
                None => {}
            }
            agent
        };
        let mut agent = starting(&agent_command[0]);
        #[cfg(unix)]
        let started: std::io::Result<std::process::ExitStatus> =
            Err(std::os::unix::process::CommandExt::exec(&mut agent));
        // npm installs a script, which Windows finds only by its whole name.
        #[cfg(not(unix))]
        let started = agent.status().or_else(|_| starting(&format!("{}.cmd", agent_command[0])).status());
        let status = started.map_err(|cause| {
            Error::refused(
                format!("{} could not be started: {cause}", agent_command[0]),
                format!("Put it on your PATH, then run: {line}"),
            )
        })?;
        Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
