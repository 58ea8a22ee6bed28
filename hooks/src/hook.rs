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

use anyhow::{Context, Result, ensure};
use recall_archive::Archive;
use recall_config::{Config, HOME_FLAG, Locations, Platform, dates, private};
use recall_history::roots::roots;
use recall_ingest::{Sieve, SourceFile, archive_files, note_project};
use recall_memory::second_brain::{self, Failure};
use recall_model::text::printable;
use recall_setup::{
    PROBE_ANSWER,
    health::{self, Code, Problem},
};
use recall_store::{
    Verdict,
    library::Library,
    spool::{Caught, Spool},
};
use serde_json::json;

use crate::{
    argument,
    event::{self, Event, Payload},
    memory::{Memory, Moment},
};

/// Marks the copy of this program that does the slow part of an event.
const DETACHED_FLAG: &str = "--detached";
const MAX_PAYLOAD_BYTES: u64 = 128 << 20;
/// Each hook also takes in this many prompts that earlier ones had to leave.
const TAKEN_AT_ONCE: usize = 50;
/// Once the prompt is in the spool, nothing is worth more of a person's time.
const AFTER_SPOOLING: Duration = Duration::from_secs(2);
const BEFORE_COMPACTION: Duration = Duration::from_secs(20);
/// The least patient agent allows a session's end one second.
const AT_SESSION_END: Duration = Duration::from_millis(700);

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
    let (sieve, failure) =
        Sieve::load(&locations).map_or_else(|error| (Sieve::default(), Some(error)), |sieve| (sieve, None));
    let hook = Hook { locations, config, sieve, payload };
    // Without the rules nothing may be kept, since it could be something that was forgotten.
    if let Some(error) = failure {
        return match hook.payload.event {
            Event::Prompt(_) => hook.answer("UserPromptSubmit", None, hook.warning(Some(cannot_save(&error)))),
            _ => Err(error.into()),
        };
    }
    match &hook.payload.event {
        Event::Probe => probe(&hook.locations),
        _ if hook.is_excluded() => Ok(ExitCode::SUCCESS),
        Event::Prompt(prompt) => hook.prompt(prompt),
        Event::SessionStart { source } => hook.start(source),
        Event::BeforeCompaction(transcript) | Event::SessionEnd { transcript, .. }
            if arguments.iter().any(|flag| flag == DETACHED_FLAG) =>
        {
            hook.archive(transcript)
        }
        Event::BeforeCompaction(transcript) => {
            hook.archive_aside(transcript, bytes, BEFORE_COMPACTION).map(|()| ExitCode::SUCCESS)
        }
        Event::SessionEnd { transcript, reason } => {
            Spool::new(&hook.locations.data).settle(Some(transcript))?;
            hook.archive_aside(transcript, bytes, AT_SESSION_END)?;
            if hook.can_wait_for_second_brain() { hook.send_ending(transcript, reason) } else { Ok(ExitCode::SUCCESS) }
        }
    }
}

struct Hook {
    locations: Locations,
    config: Config,
    sieve: Sieve,
    payload: Payload,
}

impl Hook {
    /// For where the session is, or where it began. In doubt nothing is kept: a sweep finds the prompt in the transcript.
    fn is_excluded(&self) -> bool {
        if self.sieve.exclusions().is_empty() {
            return false;
        }
        let files = self.payload.transcript.as_ref().and_then(|path| self.files(path).ok()?);
        let began_excluded = files.is_some_and(|(_, files)| files.first().is_some_and(|file| !self.sieve.admits(file)));
        began_excluded || self.sieve.exclusions().judge(&self.payload.session.cwd) != Verdict::Kept
    }

    fn memory(&self, moment: Moment) -> Option<Memory> {
        Memory::at(moment, &self.locations, &self.config, &self.payload.session)
    }

    fn prompt(&self, prompt: &Caught) -> Result<ExitCode> {
        let (mut prompt, memory) = (prompt.clone(), self.memory(Moment::Prompt));
        self.sieve.masker().mask_text(&mut prompt.text);
        prompt.awaits = self.payload.doubtful_transcript(&self.locations);
        let patience = AFTER_SPOOLING + memory.as_ref().map_or(Duration::ZERO, Memory::deadline);
        // Nothing is noted of a session that may want no record, or of a folder whose name holds a forgotten text.
        let is_plain = prompt.awaits.is_none() && !self.sieve.masker().mask_text(&mut prompt.cwd.clone());
        let failure = capture(&self.locations, &prompt, is_plain.then_some(&prompt.cwd), patience).err();
        self.answer("UserPromptSubmit", memory.and_then(|memory| memory.for_prompt(&prompt)), self.warning(failure))
    }

    fn start(&self, source: &str) -> Result<ExitCode> {
        match self.memory(Moment::Start).map(|memory| memory.for_start(source)).unwrap_or_default() {
            (None, Some(failure)) => fail(&failure),
            // Exit 1 would drop the brief, so the person hears of the failure beside it.
            (brief, Some(failure)) => fail(&failure).and_then(|_| self.answer("SessionStart", brief, Some(failure))),
            (brief, None) => self.answer("SessionStart", brief, self.warning(None)),
        }
    }

    fn warning(&self, failure: Option<Problem>) -> Option<String> {
        (!self.payload.is_headless(&self.locations)).then(|| health::warning(&self.locations, &self.config, failure))?
    }

    /// `context` reaches only the model, and `warning` only the person.
    fn answer(&self, event: &str, context: Option<String>, warning: Option<String>) -> Result<ExitCode> {
        let context = context.map(|text| {
            ("hookSpecificOutput".to_owned(), json!({ "hookEventName": event, "additionalContext": text }))
        });
        let answer: serde_json::Map<_, _> =
            context.into_iter().chain(warning.map(|text| ("systemMessage".to_owned(), text.into()))).collect();
        if !answer.is_empty() {
            writeln!(io::stdout(), "{}", json!(answer))?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Waits as long as the client allows. A large transcript is finished after the client has gone.
    fn archive_aside(&self, transcript: &Path, payload: &[u8], patience: Duration) -> Result<()> {
        if self.locations.platform == Platform::Windows {
            // There a child inherits the client's pipes, and the client would wait for it past its own time limit.
            return self.archive(transcript).map(drop);
        }
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(HOME_FLAG).arg(self.locations.data.path()).args([
            DETACHED_FLAG,
            "--agent",
            self.payload.session.agent.key(),
        ]);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let (mut child, started) =
            (command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?, Instant::now());
        child.stdin.take().context("the child has no input")?.write_all(payload)?;
        while child.try_wait()?.is_none() && started.elapsed() < patience {
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }

    /// A session that ends before its first prompt has no file.
    fn files(&self, transcript: &Path) -> Result<Option<(Archive, Vec<SourceFile>)>> {
        if !transcript.exists() {
            return Ok(None);
        }
        let archive = Archive::open(&self.locations.data)?;
        let files = SourceFile::transcript(transcript, &roots(&self.locations, &self.config), &archive)?;
        Ok(Some((archive, files)))
    }

    fn archive(&self, transcript: &Path) -> Result<ExitCode> {
        let Some((archive, files)) = self.files(transcript)? else { return Ok(ExitCode::SUCCESS) };
        archive_files(&archive, &self.sieve, &files)?;
        if let Event::SessionEnd { reason, .. } = &self.payload.event {
            let kept = self.memory(Moment::End).map(|memory| memory.keep_ending(&self.sieve, files));
            if !self.can_wait_for_second_brain() {
                self.send_ending(transcript, reason)?;
            }
            kept.transpose()?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn can_wait_for_second_brain(&self) -> bool {
        self.payload.waits_at_end() || second_brain::is_dry_run()
    }

    fn send_ending(&self, transcript: &Path, reason: &str) -> Result<ExitCode> {
        let Some(memory) = self.memory(Moment::End) else { return Ok(ExitCode::SUCCESS) };
        match memory.send_ending(
            &self.sieve,
            &self.files(transcript)?.map(|(_, files)| files).unwrap_or_default(),
            reason,
        )? {
            Ok(body) => {
                Ok(body.iter().try_for_each(|body| writeln!(io::stdout(), "{body}")).map(|()| ExitCode::SUCCESS)?)
            }
            Err(failure) => fail(&failure),
        }
    }
}

fn fail(failure: &Failure) -> Result<ExitCode> {
    writeln!(io::stderr(), "{failure}")?;
    Ok(ExitCode::FAILURE)
}

fn cannot_save(error: &io::Error) -> Problem {
    Problem::new(Code::CannotSave, [("cause", error.to_string())])
}

/// Fails only if the prompt could not even be spooled. The process ends `patience` after that.
fn capture(locations: &Locations, prompt: &Caught, cwd: Option<&str>, patience: Duration) -> Result<(), Problem> {
    let spool = Spool::new(&locations.data);
    spool.put(prompt).map_err(|error| cannot_save(&error))?;
    let _ = std::thread::Builder::new().spawn(move || {
        std::thread::sleep(patience);
        std::process::exit(0);
    });
    let _ = health::note_activity(&locations.data);
    // Whatever stops this, the prompt waits in the spool, and a backlog there is reported.
    if let Err(error) = insert(locations, &spool, cwd) {
        tracing::warn!("a prompt waits in the spool: {error:#}");
    }
    Ok(())
}

/// Also notes which project `cwd` belongs to. Returns false if there is no library yet.
fn insert(locations: &Locations, spool: &Spool, cwd: Option<&str>) -> Result<bool> {
    spool.settle(None)?;
    let mut waiting = spool.waiting()?;
    let latest = waiting.split_off(waiting.len().saturating_sub(TAKEN_AT_ONCE));
    crate::runtime()?.block_on(async {
        let Some(library) = Library::open_if_ready(&locations.data).await? else { return Ok(false) };
        library.take(&latest).await?;
        if let Some(cwd) = cwd {
            note_project(&library, locations, cwd).await?;
        }
        Ok(true)
    })
}

/// Does all that saving a prompt takes, and saves none.
fn probe(locations: &Locations) -> Result<ExitCode> {
    let trial = locations.data.join("spool").join("probe");
    private::write(&trial, b"")?;
    private::remove(&trial)?;
    ensure!(insert(locations, &Spool::new(&locations.data), None)?, "there is no library yet");
    writeln!(io::stdout(), "{PROBE_ANSWER}")?;
    Ok(ExitCode::SUCCESS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_windows_the_hook_itself_archives() {
        let home = tempfile::tempdir().unwrap();
        let locations = Locations { platform: Platform::Windows, ..Locations::under(home.path()) };
        let transcript = home.path().join(".claude/projects/shop/s1.jsonl");
        private::write(&transcript, b"{}\n").unwrap();
        let payload = json!({ "hook_event_name": "PreCompact", "session_id": "s1", "transcript_path": transcript });
        handle(locations.clone(), payload.to_string().as_bytes(), &[]).unwrap();
        assert_eq!(Archive::open(&locations.data).unwrap().files().unwrap().len(), 1);
    }
}
