//! Hands the terminal over to an agent.

use std::{
    io,
    path::Path,
    process::{Command, ExitCode, ExitStatus},
};

use anyhow::Result;
use recall_ingest::Profile;
use recall_store::Error;

use super::ui;

/// `words` are the program and its arguments. `hint` says what to do if it cannot be started.
pub fn become_agent(words: &[String], cwd: &Path, profile: Option<&Profile>, hint: &str) -> Result<ExitCode> {
    let process = |program: &str| {
        let mut process = Command::new(program);
        process.args(&words[1..]).current_dir(cwd);
        match profile {
            Some(Profile { variable, folder: Some(folder) }) => process.env(variable, folder),
            Some(Profile { variable, folder: None }) => process.env_remove(variable),
            None => &mut process,
        };
        process
    };
    let program = &words[0];
    match start(program, process) {
        Ok(status) => Ok(ui::exit_code(status.success())),
        Err(cause) => Err(Error::refused(format!("{program} could not be started: {cause}"), hint).into()),
    }
}

/// The agent replaces this process, so only a failure returns.
#[cfg(unix)]
fn start(program: &str, process: impl Fn(&str) -> Command) -> io::Result<ExitStatus> {
    use std::os::unix::process::CommandExt;
    Err(process(program).exec())
}

/// npm installs a script, which Windows finds only by its whole name.
#[cfg(not(unix))]
fn start(program: &str, process: impl Fn(&str) -> Command) -> io::Result<ExitStatus> {
    process(program).status().or_else(|_| process(&format!("{program}.cmd")).status())
}
