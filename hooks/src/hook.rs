//! `recall-hook`. It runs inside every prompt, so it loads little, waits for nothing, creates and
//! migrates no database, and always exits 0: any other status could block the prompt.

use std::{
    ffi::OsString,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use recall_ingest::{SourceFile, archive_files, roots::roots};
use recall_store::{
    Config, DataFolder, Locations,
    archive::Archive,
    dates,
    library::Library,
    private,
    spool::{Caught, Spool},
};

use crate::{
    HOME_FLAG, argument,
    event::{self, Event},
    health::{self, Problem},
};

pub(crate) const PROBE_ANSWER: &str = "recall-hook works";
const ARCHIVE_FLAG: &str = "--archive";
const MAX_PAYLOAD_BYTES: u64 = 128 << 20;

/// Each hook also takes in this many prompts that earlier ones had to leave.
const TAKEN_AT_ONCE: usize = 50;

/// Once the prompt is in the spool, nothing is worth more of a person's time.
const AFTER_SPOOLING: Duration = Duration::from_secs(2);

const BEFORE_COMPACTION: Duration = Duration::from_secs(20);

/// Codex allows a session's end one second.
const AT_SESSION_END: Duration = Duration::from_millis(700);

pub fn main(arguments: &[OsString]) {
    std::panic::set_hook(Box::new(|_| std::process::exit(0)));
    if arguments.iter().any(|argument| argument == "--help" || argument == "--version") {
        let about = "reads one agent event on stdin; `recall install` sets it up";
        let _ = writeln!(io::stdout(), "recall-hook {}: {about}", env!("CARGO_PKG_VERSION"));
    } else if let Err(error) = run(arguments) {
        let _ = writeln!(io::stderr(), "recall-hook: {}", recall_model::text::printable(&format!("{error:#}")));
    }
}

fn run(arguments: &[OsString]) -> Result<()> {
    let locations = Locations::from_environment(argument(arguments, HOME_FLAG).map(PathBuf::from))?;
    if let Some(transcript) = argument(arguments, ARCHIVE_FLAG) {
        return archive(&locations, Path::new(transcript));
    }
    let mut bytes = Vec::new();
    io::stdin().take(MAX_PAYLOAD_BYTES).read_to_end(&mut bytes)?;
    let agent = argument(arguments, "--agent").and_then(|agent| agent.to_str()?.parse().ok());
    let Some(payload) = event::parse(&bytes, agent, dates::now()) else { return Ok(()) };
    let failure = match &payload.event {
        Event::Prompt(prompt) => capture(&locations.data, prompt).err(),
        Event::SessionStart => None,
        Event::BeforeCompaction(transcript) => return archive_detached(&locations, transcript, BEFORE_COMPACTION),
        Event::SessionEnd(transcript) => return archive_detached(&locations, transcript, AT_SESSION_END),
        Event::Probe => return probe(&locations.data),
    };
    if !payload.is_headless()
        && let Some(warning) = health::warning(&locations, failure)
    {
        // This field reaches the person, and not the model.
        writeln!(io::stdout(), "{}", serde_json::json!({ "systemMessage": warning }))?;
    }
    Ok(())
}

/// Fails only if the prompt could not even be spooled.
fn capture(folder: &DataFolder, prompt: &Caught) -> Result<(), Problem> {
    let spool = Spool::new(folder);
    spool.put(prompt).map_err(|error| Problem::new("cannot_save", [("cause", error.to_string())]))?;
    let _ = std::thread::Builder::new().spawn(|| {
        std::thread::sleep(AFTER_SPOOLING);
        std::process::exit(0);
    });
    let _ = health::note_activity(folder);
    // Whatever stops this, the prompt waits in the spool, and a backlog there is reported.
    let _ = insert(folder, &spool);
    Ok(())
}

fn insert(folder: &DataFolder, spool: &Spool) -> Result<()> {
    let mut waiting = spool.waiting()?;
    let latest = waiting.split_off(waiting.len().saturating_sub(TAKEN_AT_ONCE));
    crate::runtime()?.block_on(async {
        Ok(Library::open_if_ready(folder).await?.context("there is no library yet")?.take(&latest).await?)
    })
}

fn archive(locations: &Locations, transcript: &Path) -> Result<()> {
    // A session that ends before its first prompt has no file.
    if !transcript.exists() {
        return Ok(());
    }
    let archive = Archive::open(&locations.data)?;
    let roots = roots(locations, &Config::load(locations).unwrap_or_default());
    archive_files(&archive, &SourceFile::transcript(transcript, &roots, &archive)?)?;
    Ok(())
}

/// Waits as long as the client allows. A large transcript is finished after the client has gone.
fn archive_detached(locations: &Locations, transcript: &Path, patience: Duration) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(HOME_FLAG).arg(locations.data.path()).arg(ARCHIVE_FLAG).arg(transcript);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let (mut child, started) =
        (command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?, Instant::now());
    while child.try_wait()?.is_none() && started.elapsed() < patience {
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}

/// Does all that saving a prompt takes, and saves none.
fn probe(folder: &DataFolder) -> Result<()> {
    let trial = folder.join("spool").join("probe");
    private::write(&trial, b"")?;
    private::remove(&trial)?;
    insert(folder, &Spool::new(folder))?;
    Ok(writeln!(io::stdout(), "{PROBE_ANSWER}")?)
}
