//! The hook's part in memory. It comes after capture. What goes wrong is logged, and the agent is told nothing.

use std::{
    io::BufReader,
    sync::mpsc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use recall_archive::Rule;
use recall_config::{Config, Locations, dates, own_secrets};
use recall_history::Redacted;
use recall_ingest::{Sieve, SourceFile, Sweep};
use recall_memory::{
    Ending, EndingScope, Injection, Scope,
    audit::LOGGED_CHARS,
    project_at,
    second_brain::{EndedSession, Failure, SecondBrain},
};
use recall_model::{DAY, Millis, Run, Verdict, text::one_line};
use recall_store::{
    Reader, Store,
    library::{Digest, Library, Recall, RecallKind},
    spool::Caught,
};

use crate::event::Session;

/// Agents cut what is longer than 10,000 bytes, or than as many characters.
const MAX_INJECTED_BYTES: usize = 9800;

#[derive(Clone)]
pub struct Memory {
    locations: Locations,
    config: Config,
    session: Session,
}

#[derive(Clone, Copy)]
pub enum Moment {
    Prompt,
    Start,
    End,
    Failure,
}

/// What memory has for a session that is starting.
#[derive(Default)]
pub struct Opening {
    pub brief: Option<String>,
    /// Second Brain's. It leaves the local brief standing.
    pub failure: Option<Failure>,
}

/// What came of sending a session's ending to Second Brain.
pub enum Delivery {
    /// It was sent, or there was nothing to send.
    Done,
    /// What would have been sent.
    DryRun(String),
    Failed(Failure),
}

enum Wanted {
    /// For this prompt.
    Leads(String),
    Brief {
        is_compaction: bool,
    },
    OwnWords,
    Cure(Run),
}

#[derive(Default)]
struct Found {
    project: String,
    injection: Injection,
}

impl Memory {
    /// `None` if memory is off at this moment.
    pub fn at(moment: Moment, locations: &Locations, config: &Config, session: &Session) -> Option<Self> {
        let settings = config.memory.in_force();
        let is_on_now = match moment {
            Moment::Prompt => settings.on_prompt,
            Moment::Start => settings.on_start,
            Moment::Failure => settings.on_failure,
            Moment::End => settings.on_end,
        };
        if !settings.enabled || !is_on_now {
            return None;
        }
        Some(Self { locations: locations.clone(), config: config.clone(), session: session.clone() })
    }

    pub fn deadline(&self) -> Duration {
        Duration::from_millis(self.config.memory.deadline_ms)
    }

    pub fn for_prompt(&self, prompt: &Caught) -> Option<String> {
        let found = or_logged("no leads were looked for", self.in_time(Wanted::Leads(prompt.text.clone())))?;
        // The log must not keep a prompt that may have been meant to leave no record.
        let logged_text = if prompt.awaits.is_some() { "" } else { &prompt.text };
        or_logged("the leads were held back", self.logged(RecallKind::Prompt, logged_text, found))
    }

    pub fn for_command(&self, command: &str, result: &str, is_error: bool) -> Option<String> {
        let printed = recall_agents::of(self.session.agent).shell_output(result);
        let exit_status = printed.exit_status.or(is_error.then_some(1));
        let ending = recall_agents::Ending { output: printed.text.to_owned(), exit_status, is_error };
        let run = recall_agents::judge(Run { command: command.to_owned(), ..Run::default() }, &ending);
        if run.verdict != Verdict::Failed || run.is_in_code {
            return None;
        }

        let found = or_logged("no cure was looked for", self.in_time(Wanted::Cure(run)))?;
        // The command is not logged, since the session may have been meant to leave no record.
        or_logged("the cure was held back", self.logged(RecallKind::Failure, "", found))
    }

    /// `source` is why the session is starting.
    pub fn for_start(&self, source: &str) -> Opening {
        let mut opening = self.brief(source);
        let room = MAX_INJECTED_BYTES.saturating_sub(opening.brief.as_ref().map_or(0, String::len) + 1);
        if source == "compact"
            && let Some(words) = self.own_words()
        {
            // If only one fits, the person's words count for more.
            opening.brief = Some(match opening.brief.filter(|_| words.len() <= room) {
                Some(brief) => format!("{words}\n{brief}"),
                None => words,
            });
        }
        opening
    }

    fn own_words(&self) -> Option<String> {
        let found = or_logged("the person's own words were not found", self.in_time(Wanted::OwnWords))?;
        or_logged("the person's own words were held back", self.logged(RecallKind::Compaction, "", found))
    }

    fn brief(&self, source: &str) -> Opening {
        if matches!(source, "resume" | "fork") {
            return Opening::default();
        }
        let is_compaction = source == "compact";
        if is_compaction && let Some(earlier) = or_logged("the earlier brief could not be read", self.earlier_brief()) {
            return Opening { brief: Some(earlier), failure: None };
        }

        let local = self.in_time(Wanted::Brief { is_compaction });
        let mut found = or_logged("no brief was made", local).unwrap_or_default();

        let room = MAX_INJECTED_BYTES.saturating_sub(found.injection.text.len() + 1);
        let notes = self.second_brains_notes(room);
        let text = format!("{}\n{}", found.injection.text, notes.as_deref().unwrap_or_default());
        found.injection.text = text.trim().to_owned();

        let brief = or_logged("the brief was held back", self.logged(RecallKind::Start, "", found));
        Opening { brief, failure: notes.err() }
    }

    fn second_brains_notes(&self, room: usize) -> Result<String, Failure> {
        let Some(brain) = SecondBrain::find(&self.locations, &self.config.memory) else { return Ok(String::new()) };
        let runtime = crate::runtime().map_err(|error| error.to_string())?;
        runtime.block_on(brain.recall(&self.session.cwd, room))
    }

    /// Keeps the digest, and indexes the transcript, so that the next session can be told of this one.
    pub fn keep_ending(&self, sieve: &Sieve, files: Vec<SourceFile>) -> Result<()> {
        let ending = self.ending(sieve, &files)?;
        block_on(async {
            let store = self.store().await?.context("nothing has been imported yet")?;
            if let Some(ending) = ending {
                let project = project_at(store.reader(), &self.session.cwd).await?;
                let digest = Digest { session: self.session.key(), project, at: ending.at, text: ending.digest() };
                store.library.keep_digest(&digest).await?;
            }
            Ok(())
        })?;
        self.index(files)
    }

    pub fn index(&self, files: Vec<SourceFile>) -> Result<()> {
        block_on(async {
            let store = self.store().await?.context("nothing has been imported yet")?;
            let sweep = Sweep { only: Some(files.into()), is_for_reading: true, ..Sweep::default() };
            sweep.run_if_idle(&store, &self.config).await?;
            Ok(())
        })
    }

    pub fn send_ending(&self, sieve: &Sieve, files: &[SourceFile], reason: &str) -> Result<Delivery> {
        let Some(brain) = SecondBrain::find(&self.locations, &self.config.memory) else { return Ok(Delivery::Done) };
        let Some(ending) = self.ending(sieve, files)? else { return Ok(Delivery::Done) };

        let Session { agent, id, cwd } = &self.session;
        let session = EndedSession { agent: *agent, id, cwd, reason };
        let outcome = crate::runtime()?.block_on(brain.capture(&session, &ending));
        Ok(match outcome {
            Ok(None) => Delivery::Done,
            Ok(Some(body)) => Delivery::DryRun(body),
            Err(failure) => Delivery::Failed(failure),
        })
    }

    /// The first of `files` is the session's own transcript.
    fn ending(&self, sieve: &Sieve, files: &[SourceFile]) -> Result<Option<Ending>> {
        let Some(file) = files.first().filter(|file| sieve.admits(file)) else { return Ok(None) };
        let name = file.path.to_string_lossy();
        let withdrawn = crate::runtime()?.block_on(async {
            // Nothing can have been deleted before the first import.
            let Some(reader) = Reader::open(&self.locations).await? else { return Ok(Vec::new()) };
            reader.withdrawn_turns(&self.session.key()).await
        })?;

        let agent = file.key.agent().unwrap_or(self.session.agent);
        let transcript = BufReader::new(sieve.open(file)?);
        let scope = EndingScope { locations: &self.locations, cwd: &self.session.cwd, withdrawn: &withdrawn };
        Ok(Ending::read(agent, &name, transcript, &scope)?)
    }

    /// `None` until something has been imported.
    async fn store(&self) -> Result<Option<Store>> {
        let store = Store::open_if_ready(self.locations.clone()).await?;
        Ok(store.filter(|store| store.index.exists()))
    }

    /// Work that is late is left behind on its thread, and ends with the process.
    fn in_time(&self, wanted: Wanted) -> Result<Option<Found>> {
        let (sender, answer) = mpsc::channel();
        let memory = self.clone();
        std::thread::spawn(move || {
            let found = block_on(memory.find(wanted));
            // Nobody is listening once the deadline has passed.
            let _ = sender.send(found);
        });
        answer.recv_timeout(self.deadline()).context("`memory.deadline_ms` has passed")?
    }

    /// `None` until something has been imported.
    async fn find(&self, wanted: Wanted) -> Result<Option<Found>> {
        if matches!(wanted, Wanted::Brief { .. })
            && let Err(error) = self.catch_up().await
        {
            tracing::warn!("a brief may lack the last session: {error:#}");
        }

        let Some(reader) = Reader::open(&self.locations).await? else { return Ok(None) };
        let history = Redacted::of(&reader)?;
        let session = self.session.key();
        let mut scope = Scope::new(&history, &self.config.memory, Some(&session), &self.session.cwd).await?;
        let injection = match wanted {
            Wanted::Leads(prompt) => recall_memory::leads(&scope, &prompt).await?,
            Wanted::OwnWords => recall_memory::own_words(&scope).await?,
            Wanted::Cure(failed) => recall_memory::cure(&mut scope, &failed).await?,
            Wanted::Brief { is_compaction } => {
                if is_compaction {
                    scope.allow_told_sources();
                }
                recall_memory::brief(&scope).await?
            }
        };
        Ok(Some(Found { project: scope.project, injection }))
    }

    /// The last session may have ended without a word, and the hourly sweep not yet have seen it.
    async fn catch_up(&self) -> Result<()> {
        let Some(store) = self.store().await? else { return Ok(()) };
        let deadline = Instant::now() + self.deadline() / 3;
        let sweep = Sweep { is_for_reading: true, deadline: Some(deadline), ..Sweep::default() };
        sweep.run_if_idle(&store, &self.config).await?;
        Ok(())
    }

    /// What this session was told as it began, unless some of that may have been taken back since.
    fn earlier_brief(&self) -> Result<Option<String>> {
        block_on(async {
            let Some(reader) = Reader::open(&self.locations).await? else { return Ok(None) };
            let log = reader.library.recalls(Some(&self.session.key()), dates::now() - DAY).await?;
            let is_brief = |recall: &Recall| recall.kind == RecallKind::Start && !recall.text.is_empty();
            let Some(brief) = log.into_iter().find(is_brief) else { return Ok(None) };

            let still_holds = !self.were_settings_saved_since(brief.at)
                && !Rule::is_unfinished(reader.folder())
                && brief.project == project_at(&reader, &self.session.cwd).await?
                && !reader.library.has_withdrawn_since(brief.at).await?;
            Ok(still_holds.then_some(brief.text))
        })
    }

    fn were_settings_saved_since(&self, at: Millis) -> bool {
        let then = std::time::UNIX_EPOCH + Duration::from_millis(u64::try_from(at).unwrap_or(0));
        let saved = self.locations.data.config().metadata().and_then(|file| file.modified());
        saved.is_ok_and(|saved| saved >= then)
    }

    /// Returns the text to inject, if there is any. What cannot be accounted for is not injected.
    fn logged(&self, kind: RecallKind, asked: &str, found: Found) -> Result<Option<String>> {
        if found.injection.text.is_empty() {
            return Ok(None);
        }
        let recall = Recall {
            at: dates::now(),
            kind,
            caller: self.session.agent.key().to_owned(),
            session_id: self.session.id.clone(),
            project: found.project,
            asked: one_line(&own_secrets::redactor(&self.locations).redact(asked), LOGGED_CHARS),
            text: found.injection.text,
            sources: found.injection.sources,
        };
        block_on(async {
            let library = Library::open_if_ready(&self.locations.data).await?.context("there is no library yet")?;
            Ok(library.log_recall(&recall).await?)
        })?;
        Ok(Some(recall.text))
    }
}

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    crate::runtime()?.block_on(work)
}

/// `loss` says what the person goes without.
fn or_logged<T>(loss: &str, outcome: Result<Option<T>>) -> Option<T> {
    outcome.unwrap_or_else(|error| {
        tracing::warn!("{loss}: {error:#}");
        None
    })
}
