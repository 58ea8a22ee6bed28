//! `recall-hook`. It runs inside every prompt, so it loads little, waits for nothing, and creates and
//! migrates no database. It exits 0, since another status could block the prompt. The one exception
//! is 1 when Second Brain fails as a session starts or ends, which is how a client comes to show that.

use std::{
    ffi::OsString,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    process::{Command, ExitCode, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use recall_agents::PROMPT_EVENT;
use recall_archive::Archive;
use recall_config::{Config, HOME_FLAG, Locations, Platform, dates};
use recall_history::roots::roots;
use recall_ingest::{Sieve, SourceFile, archive_files};
use recall_memory::second_brain::{self, Failure};
use recall_model::text::printable;
use recall_setup::{
    PROBE_ANSWER,
    health::{self, Problem},
};
use recall_store::{
    Verdict,
    spool::{Caught, Spool},
};

use crate::{
    argument, capture,
    event::{self, Event, Payload},
    memory::{Delivery, Memory, Moment, Opening},
};

/// Marks the copy of this program that does the slow part of an event.
const DETACHED_FLAG: &str = "--detached";
const MAX_PAYLOAD_BYTES: u64 = 128 << 20;
/// Once the prompt is in the spool, nothing is worth more of a person's time.
const AFTER_SPOOLING: Duration = Duration::from_secs(2);
const BEFORE_COMPACTION: Duration = Duration::from_secs(20);
/// The least patient agent allows a session's end one second.
const AT_SESSION_END: Duration = Duration::from_millis(700);
/// Between looks at whether the detached copy has finished.
const PAUSE: Duration = Duration::from_millis(5);

pub fn main(arguments: &[OsString]) -> ExitCode {
    std::panic::set_hook(Box::new(|_| std::process::exit(0)));
    if arguments.iter().any(|argument| argument == "--help" || argument == "--version") {
        let about = "reads one agent event on stdin; `recall install` sets it up";
        let _ = writeln!(io::stdout(), "recall-hook {}: {about}", env!("CARGO_PKG_VERSION"));
        return ExitCode::SUCCESS;
    }
    run(arguments).unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "recall-hook: {}", printable(&format!("{error:#}")));
        ExitCode::SUCCESS
    })
}

fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let locations = Locations::from_environment(argument(arguments, HOME_FLAG).map(PathBuf::from))?;
    recall_config::log::start(&locations.data, "recall");
    let mut bytes = Vec::new();
    io::stdin().take(MAX_PAYLOAD_BYTES).read_to_end(&mut bytes)?;
    handle(locations, &bytes, arguments)
}

fn handle(locations: Locations, bytes: &[u8], arguments: &[OsString]) -> Result<ExitCode> {
    let agent = argument(arguments, "--agent").and_then(|agent| agent.to_str()?.parse().ok());
    let Some(payload) = event::parse(bytes, agent, dates::now()) else { return Ok(ExitCode::SUCCESS) };
    if payload.is_unrecorded(&locations) || payload.is_foreign(&locations) {
        return Ok(ExitCode::SUCCESS);
    }

    let config = Config::load_leniently(&locations);
    if config.skip_agents.contains(&payload.session.agent) && payload.event != Event::Probe {
        return Ok(ExitCode::SUCCESS);
    }
    let sieve = match Sieve::load(&locations) {
        Ok(sieve) => sieve,
        // Without the rules nothing may be kept, since it could be something that was forgotten.
        Err(error) => return Hook { locations, config, sieve: Sieve::default(), payload }.keep_nothing(error),
    };

    let is_detached = arguments.iter().any(|argument| argument == DETACHED_FLAG);
    Hook { locations, config, sieve, payload }.respond(bytes, is_detached)
}

struct Hook {
    locations: Locations,
    config: Config,
    sieve: Sieve,
    payload: Payload,
}

/// A session's transcript, then its side files, and the archive that they go to.
struct SessionFiles {
    archive: Archive,
    files: Vec<SourceFile>,
}

impl Hook {
    /// `bytes` is the payload as it arrived, for a detached copy to read.
    fn respond(&self, bytes: &[u8], is_detached: bool) -> Result<ExitCode> {
        match &self.payload.event {
            Event::Probe => {
                capture::rehearse(&self.locations)?;
                writeln!(io::stdout(), "{PROBE_ANSWER}")?;
                Ok(ExitCode::SUCCESS)
            }
            _ if self.is_excluded() => Ok(ExitCode::SUCCESS),
            Event::Prompt(prompt) => self.prompt(prompt),
            Event::SessionStart { source } => self.start(source),
            Event::CommandEnded { event, command, result, is_error } => {
                let cure =
                    self.memory(Moment::Failure).and_then(|memory| memory.for_command(command, result, *is_error));
                self.answer(event, cure, None)
            }
            Event::BeforeCompaction(transcript) | Event::SessionEnd { transcript, .. } if is_detached => {
                self.archive(transcript)?;
                Ok(ExitCode::SUCCESS)
            }
            Event::BeforeCompaction(transcript) => {
                self.archive_aside(transcript, bytes, BEFORE_COMPACTION)?;
                Ok(ExitCode::SUCCESS)
            }
            Event::SessionEnd { transcript, reason } => self.end(transcript, reason, bytes),
        }
    }

    /// At a prompt, the person is told why.
    fn keep_nothing(&self, error: io::Error) -> Result<ExitCode> {
        if !matches!(self.payload.event, Event::Prompt(_)) {
            return Err(error.into());
        }
        let warning = self.warning(Some(capture::cannot_save(&error)));
        self.answer(PROMPT_EVENT, None, warning)
    }

    /// Whether the session is in an excluded folder, or began in one. In doubt nothing is kept, since a sweep finds the
    /// prompt in the transcript.
    fn is_excluded(&self) -> bool {
        if self.sieve.exclusions().is_empty() {
            return false;
        }
        self.began_excluded() || self.sieve.exclusions().judge(&self.payload.session.cwd) != Verdict::Kept
    }

    /// Without a transcript to go by, only the present folder counts.
    fn began_excluded(&self) -> bool {
        let Some(transcript) = &self.payload.transcript else { return false };
        let Ok(Some(session)) = self.files(transcript) else { return false };
        session.files.first().is_some_and(|file| !self.sieve.admits(file))
    }

    fn memory(&self, moment: Moment) -> Option<Memory> {
        let can_be_told = self.payload.context_answer(PROMPT_EVENT, "").is_some();
        Memory::at(moment, &self.locations, &self.config, &self.payload.session).filter(|_| can_be_told)
    }

    fn prompt(&self, prompt: &Caught) -> Result<ExitCode> {
        let mut prompt = prompt.clone();
        self.sieve.masker().mask_text(&mut prompt.text);
        prompt.awaits = self.payload.doubtful_transcript(&self.locations);

        let memory = self.memory(Moment::Prompt);
        let patience = AFTER_SPOOLING + memory.as_ref().map_or(Duration::ZERO, Memory::deadline);
        let failure = if self.payload.is_as_typed() {
            capture::save(&self.locations, &prompt, self.folder_to_note(&prompt), patience).err()
        } else {
            capture::pass_over(&self.locations, patience);
            None
        };

        let leads = memory.and_then(|memory| memory.for_prompt(&prompt));
        self.answer(PROMPT_EVENT, leads, self.warning(failure))
    }

    /// Nothing is noted of a session that may want no record, or of a folder whose name holds a forgotten text.
    fn folder_to_note<'a>(&self, prompt: &'a Caught) -> Option<&'a str> {
        if prompt.awaits.is_some() {
            return None;
        }
        let holds_forgotten_text = self.sieve.masker().mask_text(&mut prompt.cwd.clone());
        if holds_forgotten_text { None } else { Some(prompt.cwd.as_str()) }
    }

    fn start(&self, source: &str) -> Result<ExitCode> {
        let Opening { brief, failure } = match self.memory(Moment::Start) {
            Some(memory) => memory.for_start(source),
            None => Opening::default(),
        };
        let Some(failure) = failure else { return self.answer("SessionStart", brief, self.warning(None)) };

        let failed = fail(&failure)?;
        if brief.is_none() {
            return Ok(failed);
        }
        // Exit 1 would drop the brief, so the person hears of the failure beside it.
        self.answer("SessionStart", brief, Some(failure))
    }

    fn end(&self, transcript: &Path, reason: &str, bytes: &[u8]) -> Result<ExitCode> {
        Spool::new(&self.locations.data).settle(Some(transcript))?;
        self.archive_aside(transcript, bytes, AT_SESSION_END)?;
        if self.can_wait_for_second_brain() { self.send_ending(transcript, reason) } else { Ok(ExitCode::SUCCESS) }
    }

    fn warning(&self, failure: Option<Problem>) -> Option<String> {
        if self.payload.is_headless(&self.locations) {
            return None;
        }
        health::warning(&self.locations, &self.config, failure)
    }

    /// Waits as long as the client allows. A large transcript is finished after the client has gone.
    fn archive_aside(&self, transcript: &Path, payload: &[u8], patience: Duration) -> Result<()> {
        if self.locations.platform == Platform::Windows {
            // There a child inherits the client's pipes, and the client would wait for it past its own time limit.
            return self.archive(transcript);
        }

        let mut command = Command::new(std::env::current_exe()?);
        command.arg(HOME_FLAG).arg(self.locations.data.path());
        command.args([DETACHED_FLAG, "--agent", self.payload.session.agent.key()]);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);

        let mut child = command.spawn()?;
        let started = Instant::now();
        child.stdin.take().context("the child has no input")?.write_all(payload)?;
        while child.try_wait()?.is_none() && started.elapsed() < patience {
            std::thread::sleep(PAUSE);
        }
        Ok(())
    }

    /// A session that ends before its first prompt has no file. One that goes into a journal is left to the sweep.
    fn files(&self, transcript: &Path) -> Result<Option<SessionFiles>> {
        if !transcript.exists() || recall_agents::of(self.payload.session.agent).journals().is_some() {
            return Ok(None);
        }
        let archive = Archive::open(&self.locations.data)?;
        let files = SourceFile::transcript(transcript, &roots(&self.locations, &self.config), &archive)?;
        Ok(Some(SessionFiles { archive, files }))
    }

    fn archive(&self, transcript: &Path) -> Result<()> {
        let Some(SessionFiles { archive, files }) = self.files(transcript)? else { return Ok(()) };
        archive_files(&archive, &self.sieve, &files)?;
        let Event::SessionEnd { reason, .. } = &self.payload.event else {
            // After the compaction, the person's own words are taken from the index.
            return self.memory(Moment::Start).map_or(Ok(()), |memory| memory.index(files));
        };

        // The ending is sent even if it could not be kept.
        let kept = match self.memory(Moment::End) {
            Some(memory) => memory.keep_ending(&self.sieve, files),
            None => Ok(()),
        };
        if !self.can_wait_for_second_brain() {
            self.send_ending(transcript, reason)?;
        }
        kept
    }

    fn can_wait_for_second_brain(&self) -> bool {
        self.payload.waits_at_end() || second_brain::is_dry_run()
    }

    fn send_ending(&self, transcript: &Path, reason: &str) -> Result<ExitCode> {
        let Some(memory) = self.memory(Moment::End) else { return Ok(ExitCode::SUCCESS) };
        let files = self.files(transcript)?.map(|session| session.files).unwrap_or_default();
        match memory.send_ending(&self.sieve, &files, reason)? {
            Delivery::Done => Ok(ExitCode::SUCCESS),
            Delivery::DryRun(body) => {
                writeln!(io::stdout(), "{body}")?;
                Ok(ExitCode::SUCCESS)
            }
            Delivery::Failed(failure) => fail(&failure),
        }
    }

    /// `context` reaches only the model, and `warning` only the person.
    fn answer(&self, event: &str, context: Option<String>, warning: Option<String>) -> Result<ExitCode> {
        let mut answer = context.and_then(|context| self.payload.context_answer(event, &context)).unwrap_or_default();
        if let Some(warning) = warning {
            answer["systemMessage"] = warning.into();
        }
        if !answer.is_null() {
            writeln!(io::stdout(), "{answer}")?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn fail(failure: &Failure) -> Result<ExitCode> {
    writeln!(io::stderr(), "{failure}")?;
    Ok(ExitCode::FAILURE)
}

#[cfg(test)]
mod tests {
    use recall_agents::AgentFolders;
    use recall_config::private;
    use recall_model::Agent;
    use serde_json::json;

    use super::*;

    #[test]
    fn on_windows_the_hook_itself_archives() {
        let home = tempfile::tempdir().unwrap();
        let locations = Locations { platform: Platform::Windows, ..Locations::under(home.path()) };
        let transcript = locations.usual_folder(Agent::default()).unwrap().join("projects/shop/s1.jsonl");
        private::write(&transcript, b"{}\n").unwrap();
        let payload = json!({ "hook_event_name": "PreCompact", "session_id": "s1", "transcript_path": transcript });
        handle(locations.clone(), payload.to_string().as_bytes(), &[]).unwrap();
        assert_eq!(Archive::open(&locations.data).unwrap().files().unwrap().len(), 1);
    }
}
