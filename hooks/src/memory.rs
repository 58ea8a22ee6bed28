//! The hook's part in memory. It comes after capture, and gives up in silence.

use std::{
    io::BufReader,
    sync::mpsc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use recall_config::{Config, Locations, dates, own_secrets};
use recall_ingest::{Sieve, SourceFile, Sweep};
use recall_memory::{
    Ending, EndingScope, Injection, Scope, project_at,
    second_brain::{EndedSession, Failure, SecondBrain},
};
use recall_model::{DAY, text::one_line};
use recall_store::{
    Redacted, Store,
    library::{Digest, Recall, RecallKind},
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
}

impl Memory {
    /// `None` if memory is off at this moment.
    pub fn at(moment: Moment, locations: &Locations, config: &Config, session: &Session) -> Option<Self> {
        let settings = &config.memory;
        let (variable, is_set) = match moment {
            Moment::Prompt => ("RECALL_MEMORY_PROMPT", settings.on_prompt),
            Moment::Start => ("RECALL_MEMORY_START", settings.on_start),
            Moment::End => ("RECALL_MEMORY_END", settings.on_end),
        };
        let is_off = |name| {
            std::env::var(name).is_ok_and(|value| ["0", "off", "false", "no"].contains(&value.to_lowercase().as_str()))
        };
        (settings.enabled && is_set && !is_off("RECALL_MEMORY") && !is_off(variable)).then(|| Self {
            locations: locations.clone(),
            config: config.clone(),
            session: session.clone(),
        })
    }

    pub fn deadline(&self) -> Duration {
        Duration::from_millis(self.config.memory.deadline_ms)
    }

    pub fn for_prompt(&self, prompt: &Caught) -> Option<String> {
        let asked = prompt.text.clone();
        let (project, leads) = self.in_time(async move |scope, _| recall_memory::leads(scope, &asked).await)?;
        // The log must not keep a prompt that may have been meant to leave no record.
        let logged_text = if prompt.awaits.is_some() { "" } else { &prompt.text };
        self.logged(RecallKind::Prompt, logged_text, project, leads)
    }

    /// `source` is why the session is starting. Second Brain's failure leaves the local brief standing.
    pub fn for_start(&self, source: &str) -> (Option<String>, Option<Failure>) {
        if matches!(source, "resume" | "fork") {
            return (None, None);
        }
        let is_compaction = source == "compact";
        if let Some(earlier) = is_compaction.then(|| self.earlier_brief()).flatten() {
            return (Some(earlier), None);
        }
        let found = self.in_time(async move |scope, memory| {
            // The last session may have ended without a word, and the hourly sweep not yet have seen it.
            let sweep = Sweep { deadline: Some(Instant::now() + memory.deadline() / 3), ..Sweep::default() };
            let _ = sweep.run_if_idle(scope.store, &memory.config).await;
            if is_compaction {
                scope.start_afresh();
            }
            recall_memory::brief(scope).await
        });
        let (project, mut brief) = found.unwrap_or_default();
        let room = MAX_INJECTED_BYTES.saturating_sub(brief.text.len() + 1);
        let remote = SecondBrain::find(&self.locations, &self.config.memory)
            .zip(crate::runtime().ok())
            .map(|(brain, runtime)| runtime.block_on(brain.recall(&self.session.cwd, room)));
        let (notes, failure) =
            remote.map_or_else(Default::default, |remote| (remote.clone().unwrap_or_default(), remote.err()));
        brief.text = format!("{}\n{notes}", brief.text).trim().to_owned();
        (self.logged(RecallKind::Start, "", project, brief), failure)
    }

    /// Keeps the digest, and indexes the transcript, so that the next session can be told of this one.
    pub fn keep_ending(&self, sieve: &Sieve, files: Vec<SourceFile>) -> Result<()> {
        let ending = self.ending(sieve, &files)?;
        crate::runtime()?.block_on(async {
            let store = self.store().await?;
            if let Some(ending) = ending {
                let project = project_at(&store, &self.session.cwd).await?;
                store
                    .library
                    .keep_digest(&Digest { session: self.session.key(), project, at: ending.at, text: ending.digest() })
                    .await?;
            }
            Sweep { only: Some(files), ..Sweep::default() }.run_if_idle(&store, &self.config).await?;
            Ok(())
        })
    }

    /// Returns what a dry run would have sent.
    pub fn send_ending(
        &self,
        sieve: &Sieve,
        files: &[SourceFile],
        reason: &str,
    ) -> Result<Result<Option<String>, Failure>> {
        let Some(brain) = SecondBrain::find(&self.locations, &self.config.memory) else { return Ok(Ok(None)) };
        let Some(ending) = self.ending(sieve, files)? else { return Ok(Ok(None)) };
        let Session { agent, id, cwd } = &self.session;
        Ok(crate::runtime()?.block_on(brain.capture(&EndedSession { agent: *agent, id, cwd, reason }, &ending)))
    }

    /// The first of `files` is the session's own transcript.
    fn ending(&self, sieve: &Sieve, files: &[SourceFile]) -> Result<Option<Ending>> {
        let Some(file) = files.first().filter(|file| sieve.admits(file)) else { return Ok(None) };
        let name = file.path.to_string_lossy();
        let withdrawn = crate::runtime()?.block_on(async {
            // Nothing can have been deleted before the first import.
            let Ok(store) = self.store().await else { return Ok(Vec::new()) };
            store.withdrawn_turns(&self.session.key()).await
        })?;
        Ok(Ending::read(
            file.key.agent().unwrap_or(self.session.agent),
            &name,
            BufReader::new(sieve.open(file)?),
            &EndingScope { locations: &self.locations, cwd: &self.session.cwd, withdrawn: &withdrawn },
        )?)
    }

    async fn store(&self) -> Result<Redacted> {
        let store = Store::open_if_ready(self.locations.clone()).await?.filter(|store| store.index.exists());
        Ok(store.context("nothing has been imported yet")?.redacted())
    }

    /// Work that is late is left behind on its thread, and ends with the process. Returns the project too.
    fn in_time(
        &self,
        work: impl AsyncFnOnce(&mut Scope<'_>, &Self) -> recall_store::Result<Injection> + Send + 'static,
    ) -> Option<(String, Injection)> {
        let ((sender, answer), memory) = (mpsc::channel(), self.clone());
        std::thread::spawn(move || {
            crate::runtime()?.block_on(async {
                let store = memory.store().await?;
                let session = memory.session.key();
                let mut scope = Scope::new(&store, &memory.config.memory, Some(&session), &memory.session.cwd).await?;
                let _ = sender.send((scope.project.clone(), work(&mut scope, &memory).await?));
                anyhow::Ok(())
            })
        });
        answer.recv_timeout(self.deadline()).ok()
    }

    /// What this session was told as it began, unless some of that may have been taken back since.
    fn earlier_brief(&self) -> Option<String> {
        crate::runtime().ok()?.block_on(async {
            let store = self.store().await.ok()?;
            let log = store.library.recalls(Some(&self.session.key()), dates::now() - DAY).await.ok()?;
            let brief = log.into_iter().find(|recall| recall.kind == RecallKind::Start && !recall.text.is_empty())?;
            let settings_saved = self.locations.data.config().metadata().and_then(|file| file.modified()).ok();
            let told_at = std::time::UNIX_EPOCH + Duration::from_millis(u64::try_from(brief.at).ok()?);
            let still_holds = settings_saved.is_none_or(|saved| saved < told_at)
                && brief.project == project_at(&store, &self.session.cwd).await.ok()?
                && !store.library.has_withdrawn_since(brief.at).await.ok()?;
            still_holds.then_some(brief.text)
        })
    }

    /// What cannot be accounted for is not injected.
    fn logged(
        &self,
        kind: RecallKind,
        asked: &str,
        project: String,
        Injection { text, sources, .. }: Injection,
    ) -> Option<String> {
        let text = Some(text).filter(|text| !text.is_empty())?;
        let asked = one_line(&own_secrets::redactor(&self.locations).redact(asked), recall_memory::audit::LOGGED_CHARS);
        let (caller, session_id) = (self.session.agent.key().to_owned(), self.session.id.clone());
        let recall = Recall { at: dates::now(), kind, caller, session_id, project, asked, text, sources };
        crate::runtime().ok()?.block_on(async {
            recall_store::library::Library::open_if_ready(&self.locations.data)
                .await
                .ok()??
                .log_recall(&recall)
                .await
                .ok()
        })?;
        Some(recall.text)
    }
}
