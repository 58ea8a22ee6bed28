//! One file's way through a sweep, on a thread of its own.

use std::{
    cell::RefCell,
    io::{self, Read},
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use recall_agents::{FileRole, MAX_INDEXED_BYTES, MAX_LINE_BYTES, Role, owner, role};
use recall_archive::{Archive, FileKey, KeepError, Kept};
use recall_model::{Account, Agent, SessionKey, text::file_name};
use recall_store::{
    Error, Result,
    index::{FileRow, FileState, Index, Output, SessionSecret, SessionTitle, TurnRow},
    search::Tokenizer,
};
use tokio::{runtime::Handle, sync::mpsc};

use super::{
    Problem, Report,
    reading::{EarlyReading, Finding, secrets_in},
    shortcut::{Shortcut, save_place},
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

    pub fn source_path(&self) -> Option<&Path> {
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

/// What the archiving of a file has saved its indexing.
#[derive(Default)]
pub enum HeadStart<'a> {
    #[default]
    None,
    Read(Box<EarlyReading<'a>>),
    Shortcut(Box<Shortcut>),
}

pub struct Worker {
    pub(super) archive: Archive,
    pub(super) sieve: Arc<Sieve>,
    pub(super) index: Index,
    pub(super) runtime: Handle,
    sender: mpsc::Sender<Message>,
    pub(super) deadline: Option<Instant>,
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

    pub(super) fn archive_and_index(&mut self, job: &Job) -> Result<()> {
        if let Some(store) = &job.store {
            return self.take_store(&job.key, store);
        }
        let sieve = Arc::clone(&self.sieve);
        let head_start = RefCell::default();
        let mut state = FileState::default();
        if let Some(source) = &job.source
            && self.take(job, source, &sieve, &head_start)?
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
        self.index_archived(job, state, head_start.into_inner())
    }

    pub(super) fn index_archived(
        &mut self,
        job: &Job,
        mut state: FileState,
        mut head_start: HeadStart<'_>,
    ) -> Result<()> {
        // The hook may replace the file at any moment. What is known of it from before it is opened is then out of date.
        let identity = self.identity(job);
        let archived = self.archive.read(&job.key)?;
        self.archive.rely_on(&job.key);
        let mut check_by = None;
        if let HeadStart::Shortcut(shortcut) = &head_start {
            check_by = Some(shortcut.check_by);
            if self.identity(job).as_ref() != Some(&shortcut.identity) {
                head_start = HeadStart::None;
            }
        }
        state.length = archived.length() as i64;
        state.stored_size = archived.stored_size() as i64;

        let mut row = FileRow::new(job.key.clone(), state);
        let mut input = Timed::new(archived.reader(0..u64::MAX, job.source_path()), self.deadline);
        let mut place = None;
        match role(&job.key) {
            Some(FileRole { agent, role: Role::Transcript }) => {
                place = self.transcript(agent, job, head_start, &mut input, &mut row)?
            }
            Some(FileRole { agent, role: Role::History }) => {
                place = self.history(agent, job, head_start, &mut input, &mut row)?
            }
            Some(FileRole { agent, role: Role::Titles }) => {
                for (session_id, title) in recall_agents::parse_titles(agent, job.key.path(), &mut input)? {
                    row.titles.push(SessionTitle { session: SessionKey { agent, session_id }, title });
                }
            }
            Some(FileRole { agent, role: Role::Side }) => row.output = self.side_file(agent, job, &mut input)?,
            None => {}
        }
        save_place(identity, place, check_by, &mut row);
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
        head_start: &RefCell<HeadStart<'a>>,
    ) -> Result<bool> {
        match self.sieve.admission(source) {
            Admission::Barred => return Ok(true),
            Admission::Waiting => return Ok(false),
            Admission::Admitted => {}
        }
        if let Some(shortcut) = self.keep_by_shortcut(job, source)? {
            head_start.replace(HeadStart::Shortcut(Box::new(shortcut)));
            return Ok(true);
        }
        let was_read = self.keep(job, source, sieve, head_start)?;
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
        head_start: &RefCell<HeadStart<'a>>,
    ) -> Result<bool> {
        let surveyor = |agent: Agent, key: &FileKey, bytes: Bytes| {
            // If the index cannot say what it has, the archiving goes on, and the parse that follows meets the error.
            let Ok(reading) = self.start_reading(agent, job, sieve, 0) else { return survey_alone(agent, key, bytes) };
            let (survey, found) = reading.survey(Timed::new(bytes, self.deadline))?;
            head_start.replace(found.map_or(HeadStart::None, |early| HeadStart::Read(Box::new(early))));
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

    pub(super) fn pass_on(&mut self, finding: Option<Finding>) {
        let message = match finding {
            Some(Finding::Secrets(secrets)) => Message::Secrets(secrets),
            Some(Finding::Turn(row, text)) => Message::Turn(Box::new(row.with_text(&text, &mut self.tokenizer))),
            None => return,
        };
        // If the sweep has ended, the next message that matters finds that out.
        self.send(message);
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
