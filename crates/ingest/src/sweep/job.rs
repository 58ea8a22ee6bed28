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

use recall_agents::{FileRole, MAX_INDEXED_BYTES, MAX_LINE_BYTES, Parsed, Role, is_blanked, owner, role};
use recall_archive::{Archive, FileKey, KeepError, Kept};
use recall_model::{Account, Agent, SessionKey, TurnId, text::file_name};
use recall_store::{
    Error, Result,
    index::{FileRow, FileState, Index, Output, SessionSecret, SessionTitle, TurnRow},
    search::Tokenizer,
};
use tokio::{runtime::Handle, sync::mpsc};

use super::{
    Problem, Report,
    history::HistoryFile,
    outline,
    reading::{EarlyReading, Finding, Reading, secrets_in},
    store_job::StoreJob,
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
    /// Set in place of `source`, for a store of sessions.
    pub store: Option<StoreJob>,
}

impl Job {
    pub fn of_source(source: SourceFile, known: Option<FileState>) -> Self {
        Self { key: source.key.clone(), source: Some(source), known, stored_size: 0, store: None }
    }

    pub fn of_archived(key: FileKey, known: Option<FileState>, stored_size: u64) -> Self {
        Self { key, source: None, known, stored_size, store: None }
    }

    fn source_path(&self) -> Option<&Path> {
        self.source.as_ref().map(|source| source.path.as_path())
    }

    /// Its share of the progress bar.
    pub fn size(&self) -> u64 {
        const USUAL_COMPRESSION: u64 = 3;
        if let Some(job) = &self.store {
            return job.found.path().metadata().map_or(0, |file| file.len());
        }
        self.source.as_ref().map_or(self.stored_size * USUAL_COMPRESSION, |source| source.size as u64)
    }
}

pub enum Message {
    Turn(Box<TurnRow>),
    /// Sent before the turns that hold them.
    Secrets(Vec<SessionSecret>),
    Indexed(Box<FileRow>),
    Retired(Box<Job>),
    Done {
        size: u64,
        report: Box<Report>,
    },
    Failed(Error),
}

pub struct Worker {
    pub(super) archive: Archive,
    pub(super) sieve: Arc<Sieve>,
    index: Index,
    runtime: Handle,
    sender: mpsc::Sender<Message>,
    deadline: Option<Instant>,
    tokenizer: Tokenizer,
    pub(super) report: Report,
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
        let mut report = std::mem::take(&mut self.report);
        let path = self.shown_path(job);
        match outcome {
            Ok(Ok(())) => {}
            Ok(Err(Error::Io(error))) if self.is_out_of_time(&error) => report.is_behind = true,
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
        let is_heard = self.send(Message::Done { size: job.size(), report: Box::new(report) });
        is_heard && has_time
    }

    fn is_out_of_time(&self, error: &io::Error) -> bool {
        error.kind() == io::ErrorKind::TimedOut && self.deadline.is_some()
    }

    pub(super) fn check_deadline(&self) -> io::Result<()> {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() > deadline);
        if is_late { Err(io::ErrorKind::TimedOut.into()) } else { Ok(()) }
    }

    /// Returns whether the sweep is still listening.
    pub(super) fn send(&self, message: Message) -> bool {
        self.sender.blocking_send(message).is_ok()
    }

    fn shown_path(&self, job: &Job) -> PathBuf {
        let own = job.source_path().or(job.store.as_ref().map(|job| job.found.path()));
        own.map_or_else(|| self.archive.path(&job.key), Path::to_owned)
    }

    fn archive_and_index(&mut self, job: &Job) -> Result<()> {
        if let Some(store) = &job.store {
            return self.take_store(&job.key, store);
        }
        let sieve = Arc::clone(&self.sieve);
        let early = RefCell::new(None);
        let mut state = FileState::default();
        if let Some(source) = &job.source
            && self.take(job, source, &sieve, &early)?
        {
            state.source_size = source.size;
            state.source_modified = source.modified;
        }
        if !self.archive.path(&job.key).exists() {
            // It is excluded, or archived from before a move. It is noted, so that it is left alone until it changes.
            if state != job.known.unwrap_or_default() && state != FileState::default() {
                self.send(Message::Indexed(Box::new(FileRow::new(job.key.clone(), state))));
            }
            return Ok(());
        }
        self.index_archived(job, state, early.into_inner())
    }

    pub(super) fn index_archived(
        &mut self,
        job: &Job,
        mut state: FileState,
        early: Option<EarlyReading<'_>>,
    ) -> Result<()> {
        let archived = self.archive.read(&job.key)?;
        state.length = archived.length() as i64;
        state.stored_size = archived.stored_size() as i64;

        let mut row = FileRow::new(job.key.clone(), state);
        let mut input = Timed::new(archived.reader(0..u64::MAX, job.source_path()), self.deadline);
        match role(&job.key) {
            Some(FileRole { agent, role: Role::Transcript }) => {
                self.transcript(agent, job, early, &mut input, &mut row)?
            }
            Some(FileRole { agent, role: Role::History }) => self.history(agent, job, &mut input, &mut row)?,
            Some(FileRole { agent, role: Role::Titles }) => {
                for (session_id, title) in recall_agents::parse_titles(agent, job.key.path(), &mut input)? {
                    row.titles.push(SessionTitle { session: SessionKey { agent, session_id }, title });
                }
            }
            Some(FileRole { agent, role: Role::Side }) => row.output = self.side_file(agent, job, &mut input)?,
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

    /// Returns its words, if it holds output that was too long for its transcript.
    fn side_file(&mut self, agent: Agent, job: &Job, input: impl Read) -> Result<Option<Output>> {
        let session = owner(&job.key);
        let session_id = session.as_ref().map_or("", |session| &session.session_id);
        let path = job.key.path();
        let name = file_name(path);
        let is_spill = recall_agents::of(agent).files().spill_path(path, session_id, name) == path;
        if session.is_none() && !is_spill {
            return Ok(None);
        }

        let mut bytes = Vec::new();
        input.take(MAX_LINE_BYTES).read_to_end(&mut bytes)?;
        if let Some(session) = &session {
            // It can hold a secret that the session then repeats.
            self.pass_on(secrets_in(session, &bytes));
        }
        let is_clipped = bytes.len() > MAX_INDEXED_BYTES;
        bytes.truncate(MAX_INDEXED_BYTES);
        Ok(is_spill.then(|| Output::of_spill(name, &String::from_utf8_lossy(&bytes), is_clipped)))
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
        let trusted_length = job.known.map_or(0, |state| state.length as u64);
        let kept = match self.archive.keep(&source.key, open, Some(trusted_length)) {
            Ok(kept) => kept,
            Err(KeepError::Source(cause)) if !self.is_out_of_time(&cause) => {
                self.report.problems.extend(Problem::unreadable(&source.path, &cause));
                return Ok(false);
            }
            Err(KeepError::Source(error) | KeepError::Archive(error)) => return Err(error.into()),
        };
        self.count_kept(kept, &source.path);
        Ok(true)
    }

    pub(super) fn count_kept(&mut self, kept: Kept, source: &Path) {
        self.report.files_changed += usize::from(kept.appended > 0);
        self.report.bytes_archived += kept.appended;
        if kept.mended {
            self.report.problems.push(Problem::new(source, "its archived copy was damaged, and has been mended"));
        }
        if let Some(key) = kept.earlier {
            self.send(Message::Retired(Box::new(Job::of_archived(key, None, 0))));
        }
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
        if let Some(source) = &job.source
            && !parsed.outside_files.is_empty()
            && self.sieve.admits(source)
        {
            for path in &parsed.outside_files {
                self.keep_spill(agent, &job.key, Path::new(path))?;
            }
        }
        row.vanished = vanished.into_keys().collect();
        row.account = Some(parsed.account.clone());
        row.sightings = outline::subagent_sightings(agent, &job.key, &parsed);
        row.output = outline::subagent_output(agent, &parsed);
        row.transcript = Some(outline::transcript_row(agent, parsed));
        Ok(())
    }

    fn is_archived_as_read(&self, job: &Job, early: &EarlyReading<'_>) -> Result<bool> {
        let archived = self.archive.read(&job.key)?;
        let is_same_generation = early.reading.generation == self.archive.current_generation(&job.key);
        if !is_same_generation || archived.length() != early.parsed.rest.span.end {
            return Ok(false);
        }
        let bytes = archived.reader(0..u64::MAX, job.source_path());
        let hash = blake3::Hasher::new().update_reader(bytes)?.finalize();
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
        let spill_path = recall_agents::of(agent).files().spill_path("", "", file_name(&path.to_string_lossy()));
        let Some(key) = transcript.sibling(&spill_path) else { return Ok(()) };
        // It may be gone already.
        let Ok(metadata) = path.symlink_metadata() else { return Ok(()) };
        if !metadata.is_file() || self.archive.read(&key).is_ok_and(|kept| kept.length() == metadata.len()) {
            return Ok(());
        }

        self.archive_and_index(&Job::of_source(SourceFile::new(key, path.to_owned(), &metadata), None))
    }

    fn history(&mut self, agent: Agent, job: &Job, input: impl BufRead, row: &mut FileRow) -> Result<()> {
        let history = recall_agents::parse_history(agent, input)?;
        let known = self.runtime.block_on(self.index.history_ids())?;
        let new =
            history.lines.into_iter().filter(|line| !known.contains(&line.prompt.id) && !is_blanked(&line.prompt.text));

        let file = HistoryFile { agent, job, archive: &self.archive, sieve: &self.sieve };
        row.sightings = new.map(|line| file.sighting(line)).collect();
        row.account = Some(history.account);
        Ok(())
    }

    fn warn(&mut self, path: &Path, account: &Account, lost_bytes: u64) {
        let mut warn_of = |count: u64, what: &str| {
            if count > 0 {
                self.report.problems.push(Problem::new(path, format!("{what}: {count}")));
            }
        };
        let line_mib = MAX_LINE_BYTES >> 20;
        let text_mib = MAX_INDEXED_BYTES >> 20;
        warn_of(account.oversized, &format!("lines over {line_mib} MiB, archived but not read"));
        warn_of(
            account.clipped_turns,
            &format!("turns with over {text_mib} MiB of text; `--output` searches the rest"),
        );
        warn_of(lost_bytes, "bytes damaged in the archive; run `recall verify`");
    }
}
