//! One file's way through a sweep, on a thread of its own.

use std::{
    cell::RefCell,
    collections::HashMap,
    io::{self, BufRead, Read},
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use recall_agents::{HistoryLine, MAX_INDEXED_BYTES, MAX_LINE_BYTES, Parsed, Paste, Role, is_blanked, owner, role};
use recall_archive::{Archive, FileKey, KeepError};
use recall_config::dates;
use recall_model::{Account, Agent, SessionKey, TurnId, text::file_name};
use recall_store::{
    Error, Result,
    index::{FileRow, FileState, Index, Sighting, Source, TurnRow},
    search::Tokenizer,
};
use tokio::{runtime::Handle, sync::mpsc};

use super::{
    Problem, Report, outline,
    reading::{EarlyReading, Finding, Reading, secrets_in},
    timed::Timed,
};
use crate::{
    Admission, Sieve, SourceFile,
    sieve::{Bytes, survey_alone},
};

pub struct Job {
    pub key: FileKey,
    /// `None` if only the archive has the file.
    pub source: Option<SourceFile>,
    pub known: Option<FileState>,
    pub stored_size: u64,
}

impl Job {
    /// Its share of the progress bar.
    pub fn size(&self) -> u64 {
        const USUAL_COMPRESSION: u64 = 3;
        self.source.as_ref().map_or(self.stored_size * USUAL_COMPRESSION, |source| source.size as u64)
    }
}

pub enum Message {
    Turn(Box<TurnRow>),
    /// Sent before the turns that hold them.
    Secrets(Vec<(SessionKey, String)>),
    Indexed(Box<FileRow>),
    Retired(Job),
    Done {
        size: u64,
        report: Box<Report>,
    },
    Failed(Error),
}

pub struct Worker {
    archive: Archive,
    sieve: Arc<Sieve>,
    index: Index,
    runtime: Handle,
    sender: mpsc::Sender<Message>,
    deadline: Option<Instant>,
    tokenizer: Tokenizer,
    report: Report,
}

impl Worker {
    pub fn new(
        archive: Archive,
        sieve: Arc<Sieve>,
        index: Index,
        sender: mpsc::Sender<Message>,
        deadline: Option<Instant>,
    ) -> Self {
        Self {
            archive,
            sieve,
            index,
            runtime: Handle::current(),
            sender,
            deadline,
            tokenizer: Tokenizer::default(),
            report: Report::default(),
        }
    }

    /// Returns whether to take another job.
    pub fn run(&mut self, job: &Job) -> bool {
        let outcome = catch_unwind(AssertUnwindSafe(|| self.archive_and_index(job)));
        let (mut report, path) = (std::mem::take(&mut self.report), self.shown_path(job));
        match outcome {
            Ok(Ok(())) => {}
            Ok(Err(Error::Io(error))) if error.kind() == io::ErrorKind::TimedOut && self.deadline.is_some() => {
                report.is_behind = true
            }
            Ok(Err(Error::Io(error))) if error.kind() == io::ErrorKind::InvalidFilename => {
                report.problems.extend(Problem::unreadable(&path, &error))
            }
            Ok(Err(error)) => {
                self.send(Message::Failed(error));
                return false;
            }
            Err(_) => report.problems.push(Problem::new(&path, "could not be indexed, which is a bug in Recall")),
        }
        let has_time = !report.is_behind;
        self.send(Message::Done { size: job.size(), report: Box::new(report) }) && has_time
    }

    fn send(&self, message: Message) -> bool {
        self.sender.blocking_send(message).is_ok()
    }

    fn shown_path(&self, job: &Job) -> PathBuf {
        job.source.as_ref().map_or_else(|| self.archive.path(&job.key), |source| source.path.clone())
    }

    fn archive_and_index(&mut self, job: &Job) -> Result<()> {
        let sieve = Arc::clone(&self.sieve);
        let early = RefCell::new(None);
        let mut state = FileState::default();
        if let Some(source) = &job.source
            && self.take(job, source, &sieve, &early)?
        {
            (state.source_size, state.source_modified) = (source.size, source.modified);
        }
        if !self.archive.path(&job.key).exists() {
            // It is excluded, or archived from before a move. It is noted, so that it is left alone until it changes.
            if state != job.known.unwrap_or_default() && state != FileState::default() {
                self.send(Message::Indexed(Box::new(FileRow::new(job.key.clone(), state))));
            }
            return Ok(());
        }
        let archived = self.archive.read(&job.key)?;
        (state.length, state.stored_size) = (archived.length() as i64, archived.stored_size() as i64);
        let mut row = FileRow::new(job.key.clone(), state);
        let mut input = Timed::new(
            archived.reader(0..u64::MAX, job.source.as_ref().map(|source| source.path.as_path())),
            self.deadline,
        );
        match role(&job.key) {
            Some((agent, Role::Transcript)) => self.transcript(agent, job, early.into_inner(), &mut input, &mut row)?,
            Some((agent, Role::History)) => self.history(agent, job, &mut input, &mut row)?,
            Some((agent, Role::Titles)) => {
                let titles = recall_agents::parse_titles(agent, job.key.path(), &mut input)?;
                row.titles =
                    titles.into_iter().map(|(session_id, title)| (SessionKey { agent, session_id }, title)).collect();
            }
            Some((_, Role::Side)) => self.side_file(job, &mut input)?,
            None => {}
        }
        if let Some(account) = &row.account {
            self.report.files_parsed += 1;
            self.report.lines += account;
            self.warn(&self.shown_path(job), account, input.inner.lost_bytes());
        }
        self.send(Message::Indexed(Box::new(row)));
        Ok(())
    }

    /// Returns whether the source needs no other look until it changes.
    fn take<'a>(
        &mut self,
        job: &'a Job,
        source: &SourceFile,
        sieve: &'a Sieve,
        early: &RefCell<Option<EarlyReading<'a>>>,
    ) -> Result<bool> {
        match self.sieve.admission(source) {
            Admission::Barred => return Ok(true),
            Admission::Waiting => return Ok(false),
            Admission::Admitted => {}
        }
        let was_read = self.keep(job, source, sieve, early)?;
        if let Some(folder) = self.sieve.denied_folder(&source.key) {
            let message =
                format!("waits until {folder} can be read, since that may be a worktree of an excluded project");
            self.report.problems.push(Problem { unread: true, ..Problem::new(&source.path, message) });
        }
        Ok(was_read && !self.sieve.is_waiting(&source.key))
    }

    /// Output that was too long for its transcript can hold a secret that the session then repeats.
    fn side_file(&mut self, job: &Job, input: impl Read) -> Result<()> {
        let Some(session) = owner(&job.key) else { return Ok(()) };
        let mut bytes = Vec::new();
        input.take(MAX_LINE_BYTES).read_to_end(&mut bytes)?;
        self.pass_on(secrets_in(&session, &bytes));
        Ok(())
    }

    /// Returns whether the source could be read.
    fn keep<'a>(
        &mut self,
        job: &'a Job,
        source: &SourceFile,
        sieve: &'a Sieve,
        early: &RefCell<Option<EarlyReading<'a>>>,
    ) -> Result<bool> {
        let surveyor = |agent: Agent, key: &FileKey, bytes: Bytes| {
            // If the index cannot say what it has, the archiving goes on, and the parse that follows meets the error.
            let Ok(reading) = self.start_reading(agent, job, sieve) else { return survey_alone(agent, key, bytes) };
            let (survey, found) = reading.survey(Timed::new(bytes, self.deadline))?;
            early.replace(found);
            Ok(survey)
        };
        let open = || Ok(Timed::new(sieve.open_surveying(source, &surveyor)?, self.deadline));
        let kept = match self.archive.keep(&source.key, open, Some(job.known.map_or(0, |state| state.length as u64))) {
            Ok(kept) => kept,
            Err(KeepError::Source(cause)) if cause.kind() != io::ErrorKind::TimedOut || self.deadline.is_none() => {
                self.report.problems.extend(Problem::unreadable(&source.path, &cause));
                return Ok(false);
            }
            Err(KeepError::Source(error) | KeepError::Archive(error)) => return Err(error.into()),
        };
        self.report.files_changed += usize::from(kept.appended > 0);
        self.report.bytes_archived += kept.appended;
        if kept.mended {
            self.report.problems.push(Problem::new(&source.path, "its archived copy was damaged, and has been mended"));
        }
        if let Some(key) = kept.earlier {
            self.send(Message::Retired(Job { key, source: None, known: None, stored_size: 0 }));
        }
        Ok(true)
    }

    fn start_reading<'a>(&self, agent: Agent, job: &'a Job, sieve: &'a Sieve) -> Result<Reading<'a>> {
        let generation = self.archive.current_generation(&job.key);
        // A file that has been replaced may hold new bytes anywhere.
        let searched_to = match job.known {
            Some(known) if generation == 1 => known.length as u64,
            _ => 0,
        };
        let digests = self.runtime.block_on(self.index.digests(job.key.id()))?;
        Ok(Reading { agent, file: &job.key, sieve, generation, searched_to, digests, position: 0 })
    }

    fn transcript(
        &mut self,
        agent: Agent,
        job: &Job,
        early: Option<EarlyReading<'_>>,
        input: impl BufRead,
        row: &mut FileRow,
    ) -> Result<()> {
        let (parsed, vanished) = match early {
            Some(early) if self.is_archived_as_read(job, &early)? => {
                for finding in early.findings {
                    self.pass_on(Some(finding));
                }
                (early.parsed, early.reading.digests)
            }
            unusable => {
                self.report.files_parsed_twice += usize::from(unusable.is_some());
                drop(unusable);
                self.parse(agent, job, input)?
            }
        };
        if job.source.as_ref().is_some_and(|source| !parsed.outside_files.is_empty() && self.sieve.admits(source)) {
            for path in &parsed.outside_files {
                self.keep_spill(agent, &job.key, Path::new(path))?;
            }
        }
        row.vanished = vanished.into_keys().collect();
        row.account = Some(parsed.account.clone());
        row.transcript = Some(outline::transcript_row(agent, parsed));
        Ok(())
    }

    fn is_archived_as_read(&self, job: &Job, early: &EarlyReading<'_>) -> Result<bool> {
        let archived = self.archive.read(&job.key)?;
        let is_same_generation = early.reading.generation == self.archive.current_generation(&job.key);
        if !is_same_generation || archived.length() != early.parsed.rest.span.end {
            return Ok(false);
        }
        let source = job.source.as_ref().map(|source| source.path.as_path());
        let hash = blake3::Hasher::new().update_reader(archived.reader(0..u64::MAX, source))?.finalize();
        Ok(hash == early.hash)
    }

    /// Also returns the indexed turns that it did not meet.
    fn parse(&mut self, agent: Agent, job: &Job, input: impl BufRead) -> Result<(Parsed, HashMap<TurnId, i64>)> {
        let sieve = Arc::clone(&self.sieve);
        let reading = RefCell::new(self.start_reading(agent, job, &sieve)?);
        // The parser calls back for records and for turns, though never for both at once.
        let worker = RefCell::new(self);
        let parsed = recall_agents::parse_watching(
            agent,
            job.key.path(),
            input,
            &mut |head, record| worker.borrow_mut().pass_on(reading.borrow().record(head, record)),
            &mut |head, turn| worker.borrow_mut().pass_on(reading.borrow_mut().turn(head, turn)),
        )?;
        Ok((parsed, reading.into_inner().digests))
    }

    fn pass_on(&mut self, finding: Option<Finding>) {
        let message = match finding {
            Some(Finding::Secrets(secrets)) => Message::Secrets(secrets),
            Some(Finding::Turn(row, text)) => Message::Turn(Box::new(row.with_text(&text, &mut self.tokenizer))),
            None => return,
        };
        // If the sweep has ended, the next message that matters finds that out.
        self.send(message);
    }

    /// Output that an agent left in a temporary file, which will not last.
    fn keep_spill(&mut self, agent: Agent, transcript: &FileKey, path: &Path) -> Result<()> {
        let key = transcript.sibling(&recall_agents::of(agent).files().spill_path(
            "",
            "",
            file_name(&path.to_string_lossy()),
        ));
        let metadata = path.symlink_metadata().ok().filter(|file| file.is_file());
        let is_kept = |key: &FileKey, length: u64| self.archive.read(key).is_ok_and(|kept| kept.length() == length);
        if let Some((key, metadata)) = key.zip(metadata).filter(|(key, file)| !is_kept(key, file.len())) {
            let source = SourceFile::new(key.clone(), path.to_owned(), &metadata);
            self.archive_and_index(&Job { key, source: Some(source), known: None, stored_size: 0 })?;
        }
        Ok(())
    }

    fn history(&mut self, agent: Agent, job: &Job, input: impl BufRead, row: &mut FileRow) -> Result<()> {
        let history = recall_agents::parse_history(agent, input)?;
        let known = self.runtime.block_on(self.index.history_ids())?;
        let new =
            history.lines.into_iter().filter(|line| !known.contains(&line.prompt.id) && !is_blanked(&line.prompt.text));
        row.sightings = new.map(|line| self.sighting(agent, job, line)).collect();
        row.account = Some(history.account);
        Ok(())
    }

    fn sighting(
        &self,
        agent: Agent,
        job: &Job,
        HistoryLine { session_id, mut prompt, pastes, .. }: HistoryLine,
    ) -> Sighting {
        for (placeholder, paste) in pastes {
            let pasted = match paste {
                Paste::Text(text) => Some(text),
                Paste::File(path) => self.pasted_file(job, &path),
            };
            prompt.text = pasted.map_or(prompt.text.clone(), |text| prompt.text.replacen(&placeholder, &text, 1));
        }
        let is_stray = session_id.is_empty();
        let day_and_folder = || {
            format!(
                "history-{}-{}",
                &dates::rfc3339(prompt.at)[..10],
                recall_history::roots::short_hash(Path::new(&prompt.cwd))
            )
        };
        let session = SessionKey { agent, session_id: if is_stray { day_and_folder() } else { session_id } };
        Sighting {
            source: Source::History,
            session,
            is_stray,
            machine: job.key.machine().to_owned(),
            prompt,
            same_as: None,
        }
    }

    fn pasted_file(&self, history: &Job, path: &str) -> Option<String> {
        // Another thread may not have archived it yet.
        let key = history.key.sibling(path)?;
        let beside = history.source.as_ref().and_then(|source| {
            let (paste, mut bytes) =
                (SourceFile { key: key.clone(), path: source.path.with_file_name(path), ..source.clone() }, Vec::new());
            self.sieve.open(&paste).ok()?.read_to_end(&mut bytes).ok().map(|_| bytes)
        });
        let bytes = beside.or_else(|| self.archive.read_from_any_machine(&key).ok()??.read_all().ok())?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn warn(&mut self, path: &Path, account: &Account, lost_bytes: u64) {
        let warnings = [
            (account.oversized, format!("lines over {} MiB, archived but not read", MAX_LINE_BYTES >> 20)),
            (
                account.clipped_turns,
                format!("turns with over {} MiB of text; `--output` searches the rest", MAX_INDEXED_BYTES >> 20),
            ),
            (lost_bytes, "bytes damaged in the archive; run `recall verify`".to_owned()),
        ];
        let warnings = warnings.into_iter().filter(|(count, _)| *count > 0);
        self.report.problems.extend(warnings.map(|(count, what)| Problem::new(path, format!("{what}: {count}"))));
    }
}
