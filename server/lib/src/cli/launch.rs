//! Starts an agent: to take over the terminal, or to import a session.

use std::{
    io,
    path::Path,
    process::{Command, ExitCode, ExitStatus},
};

use anyhow::Result;
use recall_config::{DataFolder, private};
use recall_ingest::{Import, Profile};
use recall_model::text::one_line;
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

/// An importer takes a file, which is there only while it runs.
pub fn run_importer(import: &Import, cwd: &Path, data: &DataFolder) -> Result<()> {
    let file = data.state(&format!("import-{}.json", private::random_hex(8)?));
    private::write(&file, import.content.as_bytes())?;
    let run = |program: &str| Command::new(program).args(&import.command[1..]).arg(&file).current_dir(cwd).output();
    let program = &import.command[0];
    // npm installs a script, which Windows finds only by its whole name.
    let ran = run(program).or_else(|cause| if cfg!(windows) { run(&format!("{program}.cmd")) } else { Err(cause) });
    private::remove(&file)?;

    let output = ran.map_err(|cause| {
        Error::refused(
            format!("{program} could not be started: {cause}"),
            "Put it on your PATH, since it alone can import the session.",
        )
    })?;
    if !output.status.success() {
        let problem = format!(
            "{program} did not import the session: {}",
            one_line(&String::from_utf8_lossy(&output.stderr), 400)
        );
        return Err(Error::refused(problem, "`recall handoff` gives a brief with which any agent can carry on.").into());
    }
    Ok(())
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
