//! One store's way through a sweep: each session that changed goes into its journal, and that into the index.

use std::{collections::HashMap, io, sync::Arc};

use recall_agents::{
    Json,
    journal::{Keeper, Session},
};
use recall_archive::FileKey;
use recall_model::stable_number;
use recall_store::{
    Error, Result,
    index::{FileRow, FileState},
};

use super::{
    Problem,
    job::{HeadStart, Job, Message, Worker},
};
use crate::{FoundStore, stores::Journaled};

/// A store and its sessions have stamps in place of sizes and times. [`FileState::source_size`] holds the stamp, and
/// [`FileState::source_modified`] one of these, or else zero if it must be read again.
const SETTLED: i64 = 1;
/// It cannot be judged until something else changes, so only a thorough sweep looks at it again.
const DOUBTFUL: i64 = 2;

/// How far the stamps in the index are believed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    All,
    Settled,
    Nothing,
}

impl Trust {
    pub fn is_current(self, state: Option<&FileState>, stamp: i64) -> bool {
        let standing = state.filter(|state| state.source_size == stamp).map(|state| state.source_modified);
        matches!((self, standing), (Self::All, Some(SETTLED | DOUBTFUL)) | (Self::Settled, Some(SETTLED)))
    }
}

pub struct StoreJob {
    pub found: FoundStore,
    pub states: Arc<HashMap<i64, FileState>>,
    pub trust: Trust,
}

impl Worker {
    /// The store's own stamp is written last, and only if nothing in it is left to do.
    pub(super) fn take_store(&mut self, key: &FileKey, job: &StoreJob) -> Result<()> {
        let mut taker = Taker { worker: self, job, wanted: HashMap::new(), standing: SETTLED, failure: None };
        let gathered = job.found.gather(&mut taker);
        if let Some(failure) = taker.failure {
            return Err(failure);
        }
        if let Err(cause) = gathered {
            self.report.problems.extend(Problem::of_store(job.found.path(), &cause));
            return Ok(());
        }

        // These gave no session of their own.
        for (session_id, stamp) in std::mem::take(&mut taker.wanted) {
            taker.note_unchanged(&session_id, stamp, SETTLED);
        }
        let state = FileState { source_size: job.found.stamp, source_modified: taker.standing, ..FileState::default() };
        if job.states.get(&key.id()) != Some(&state) {
            self.send(Message::Indexed(Box::new(FileRow::new(key.clone(), state))));
        }
        Ok(())
    }
}

struct Taker<'a> {
    worker: &'a mut Worker,
    job: &'a StoreJob,
    /// The stamps of the sessions that were asked for, and have not come yet.
    wanted: HashMap<String, i64>,
    /// That of the store as a whole.
    standing: i64,
    /// What stopped the gathering, if the fault was not the store's.
    failure: Option<Error>,
}

impl Taker<'_> {
    fn key_of(&self, session_id: &str) -> FileKey {
        self.job.found.journal_key(&self.worker.archive, session_id)
    }

    fn take(&mut self, session: Session) -> Result<()> {
        self.worker.check_deadline()?;
        let id = session.id.clone();
        let key = self.key_of(&id);
        let known = self.job.states.get(&key.id()).copied();
        let stamp = self.wanted.remove(&id).unwrap_or(0);
        let lacks_folder = session.folder.is_empty();
        let trusted = known.map_or(0, |state| state.length as u64);

        match self.job.found.journal(&self.worker.archive, &self.worker.sieve, session, Some(trusted))? {
            Journaled::Left => self.note_unchanged(&id, stamp, SETTLED),
            Journaled::Doubtful(reason) => {
                let message = format!("waits, since it may belong to an excluded project: {reason}");
                self.worker.report.problems.push(Problem::new(self.job.found.path(), message));
                self.lower_standing(DOUBTFUL);
                self.note_unchanged(&id, stamp, DOUBTFUL);
            }
            Journaled::Kept { added, is_unsettled } => {
                let standing = if is_unsettled {
                    0
                } else if lacks_folder && added.is_some() {
                    // The agent may name its folder later, or this sweep may find the project that it belongs to.
                    DOUBTFUL
                } else {
                    SETTLED
                };
                self.lower_standing(standing);
                self.worker.report.journals.push(key.clone());
                let stored_size = self.worker.archive.path(&key).metadata().map_or(0, |file| file.len());
                if let Some(kept) = added {
                    self.worker.count_kept(kept, self.job.found.path());
                }

                // A sweep may have been killed between the archive and the index.
                if stored_size == 0 || known.is_some_and(|state| state.stored_size == stored_size as i64) {
                    self.note_unchanged(&id, stamp, standing);
                } else {
                    let state = FileState { source_size: stamp, source_modified: standing, ..FileState::default() };
                    self.worker.index_archived(&Job::of_archived(key, known, stored_size), state, HeadStart::None)?;
                }
            }
        }
        Ok(())
    }

    /// The store stands no better than any of its sessions.
    fn lower_standing(&mut self, of_session: i64) {
        if self.standing == SETTLED || of_session == 0 {
            self.standing = of_session;
        }
    }

    /// For a session whose journal needs no indexing, or that has none.
    fn note_unchanged(&self, session_id: &str, stamp: i64, standing: i64) {
        let key = self.key_of(session_id);
        let known = self.job.states.get(&key.id()).copied();
        let state = FileState { source_size: stamp, source_modified: standing, ..known.unwrap_or_default() };
        if stamp != 0 && known != Some(state) {
            self.worker.send(Message::Indexed(Box::new(FileRow::new(key, state))));
        }
    }
}

impl Keeper for Taker<'_> {
    fn wants(&mut self, session_id: &str, stamp: &str) -> bool {
        let stamp = stable_number(&[stamp.as_bytes()]);
        let is_wanted = !self.job.trust.is_current(self.job.states.get(&self.key_of(session_id).id()), stamp);
        if is_wanted {
            self.wanted.insert(session_id.to_owned(), stamp);
        }
        is_wanted
    }

    fn has_from_elsewhere(&self, session_id: &str) -> bool {
        self.job.found.is_kept_from_elsewhere(&self.worker.archive, session_id)
    }

    fn each_kept_record(&self, visit: &mut dyn FnMut(Json<'_>)) -> io::Result<()> {
        self.job.found.each_kept_record(&self.worker.archive, visit)
    }

    fn keep(&mut self, session: Session) -> io::Result<()> {
        let Err(failure) = self.take(session) else { return Ok(()) };
        self.failure = Some(failure);
        Err(io::ErrorKind::Interrupted.into())
    }

    fn pass_over(&mut self, session_id: &str, cause: io::Error) {
        self.wanted.remove(session_id);
        self.standing = 0;
        let cause = io::Error::other(format!("{cause}, in session {}", recall_model::text::one_line(session_id, 80)));
        self.worker.report.problems.extend(Problem::of_store(self.job.found.path(), &cause));
    }
}
