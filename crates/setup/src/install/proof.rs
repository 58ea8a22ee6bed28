//! "Registered" is not "ran": these start the real things, and look for their work.

use std::{
    io::Write,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::Result;
use recall_config::{Locations, Platform};
use recall_store::Error;

use super::wiring::Registered;
use crate::{
    PROBE, PROBE_ANSWER,
    jobs::{Job, Manager},
    state::{LastRun, StateFile},
};

const TO_START: Duration = Duration::from_secs(15);

/// A first sweep of a large history can take longer, and is then left to finish.
const TO_FINISH: Duration = Duration::from_secs(60);

/// Runs what is registered, as the agent does. An error is the cause, in words.
pub fn hook_works(registered: &Registered, platform: Platform) -> Result<(), String> {
    let words = match registered {
        Registered::Words(words) => words.iter().map(String::as_str).collect(),
        Registered::Line(line) if platform == Platform::Windows => vec!["powershell", "-NoProfile", "-Command", line],
        Registered::Line(line) => vec!["/bin/sh", "-c", line],
    };
    let (program, arguments) = words.split_first().ok_or("it names no program")?;
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut hook = command.spawn().map_err(|cause| format!("{program}: {cause}"))?;
    // A hook that could not start has closed the pipe; what it printed says why.
    let _ = hook.stdin.take().map(|mut input| write!(input, r#"{{"hook_event_name": "{PROBE}"}}"#));
    let output = hook.wait_with_output().map_err(|cause| cause.to_string())?;
    if String::from_utf8_lossy(&output.stdout).contains(PROBE_ANSWER) {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&output.stderr).trim().to_owned();
    Err(if said.is_empty() { format!("no answer ({})", output.status) } else { said })
}

/// Returns what to tell the person.
pub fn job_works(manager: Manager, job: Job, locations: &Locations) -> Result<&'static str> {
    let folder = &locations.data;
    let refuse =
        |what: &str| Error::refused(format!("{} is registered, but {what}", job.purpose()), manager.where_to_look(job));
    let before = LastRun::load(folder).unwrap_or_default();
    manager.start(job, locations)?;
    if job == Job::Serve {
        let is_listening = wait(TO_START, || folder.running_server().is_ok_and(|port| port.is_some()));
        return if is_listening { Ok("The app is running.") } else { Err(refuse("did not start").into()) };
    }
    let latest = || LastRun::load(folder).unwrap_or_default();
    let was_running = before.is_running && folder.try_lock("sweeper")?.is_none();
    if !was_running && !wait(TO_START, || latest().started_at != before.started_at) {
        return Err(refuse("did not start").into());
    }
    let has_ended = wait(TO_FINISH, || folder.try_lock("sweeper").is_ok_and(|lock| lock.is_some()));
    match latest() {
        _ if !has_ended => Ok("The hourly sweep runs, and is still importing."),
        LastRun { is_running: true, .. } => Err(refuse("was stopped before it finished").into()),
        LastRun { error: Some(cause), .. } => Err(refuse(&format!("failed: {cause}")).into()),
        LastRun { .. } => Ok("The hourly sweep runs."),
    }
}

fn wait(limit: Duration, is_done: impl Fn() -> bool) -> bool {
    let started = Instant::now();
    while !is_done() {
        if started.elapsed() > limit {
            return false;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    true
}
