//! Proves that what is registered also runs, by starting it and looking for its work.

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

const PAUSE: Duration = Duration::from_millis(50);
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
    if let Some(mut input) = hook.stdin.take() {
        // A hook that could not start has closed the pipe; what it printed says why.
        let _ = write!(input, r#"{{"hook_event_name": "{PROBE}"}}"#);
    }

    let output = hook.wait_with_output().map_err(|cause| cause.to_string())?;
    if String::from_utf8_lossy(&output.stdout).contains(PROBE_ANSWER) {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&output.stderr).trim().to_owned();
    Err(if said.is_empty() { format!("no answer ({})", output.status) } else { said })
}

/// Returns what to tell the person.
pub fn job_works(manager: Manager, job: Job, locations: &Locations) -> Result<&'static str> {
    match job {
        Job::Serve => app_works(manager, locations),
        Job::Sweep => sweep_works(manager, locations),
    }
}

fn app_works(manager: Manager, locations: &Locations) -> Result<&'static str> {
    manager.start(Job::Serve, locations)?;
    let is_listening = wait(TO_START, || locations.data.running_server().is_ok_and(|port| port.is_some()));
    if !is_listening {
        return Err(job_failure(manager, Job::Serve, "did not start"));
    }
    Ok("The app is running.")
}

fn sweep_works(manager: Manager, locations: &Locations) -> Result<&'static str> {
    let folder = &locations.data;
    let latest = || LastRun::load(folder).unwrap_or_default();
    let before = latest();
    manager.start(Job::Sweep, locations)?;

    let was_running = before.is_running && folder.try_lock("sweeper")?.is_none();
    let has_started = was_running || wait(TO_START, || latest().started_at != before.started_at);
    if !has_started {
        return Err(job_failure(manager, Job::Sweep, "did not start"));
    }

    let has_ended = wait(TO_FINISH, || folder.try_lock("sweeper").is_ok_and(|lock| lock.is_some()));
    if !has_ended {
        return Ok("The hourly sweep runs, and is still importing.");
    }

    let run = latest();
    if run.is_running {
        return Err(job_failure(manager, Job::Sweep, "was stopped before it finished"));
    }
    if let Some(cause) = run.error {
        return Err(job_failure(manager, Job::Sweep, &format!("failed: {cause}")));
    }
    Ok("The hourly sweep runs.")
}

fn job_failure(manager: Manager, job: Job, what: &str) -> anyhow::Error {
    Error::refused(format!("{} is registered, but {what}", job.purpose()), manager.where_to_look(job)).into()
}

/// Returns whether it was done in time.
fn wait(limit: Duration, is_done: impl Fn() -> bool) -> bool {
    let started = Instant::now();
    while !is_done() {
        if started.elapsed() > limit {
            return false;
        }
        std::thread::sleep(PAUSE);
    }
    true
}
