//! Indexes one transcript: all of it, or what has come since its checkpoint.

use std::{cell::RefCell, io, path::Path, sync::Arc};

use recall_agents::{Parsed, Stretch};
use recall_archive::{ByteReader, FileKey};
use recall_model::{Agent, TurnId, text::file_name};
use recall_store::{Error, Result, index::FileRow};

use super::{
    job::{HeadStart, Job, Worker},
    outline,
    reading::{EarlyReading, Reading},
    shortcut::{Place, TranscriptPlace},
    timed::Timed,
};
use crate::{Sieve, SourceFile};

struct Outcome {
    parsed: Parsed,
    /// The indexed turns that it did not meet.
    vanished: Vec<TurnId>,
    place: Option<TranscriptPlace>,
}

impl Worker {
    /// Returns where its reading can go on.
    pub(super) fn transcript(
        &mut self,
        agent: Agent,
        job: &Job,
        head_start: HeadStart<'_>,
        input: &mut Timed<ByteReader>,
        row: &mut FileRow,
    ) -> Result<Option<Place>> {
        let Outcome { parsed, vanished, place } = match head_start {
            HeadStart::Read(early) if self.is_archived_as_read(job, &early)? => self.use_early_reading(*early),
            HeadStart::Shortcut(shortcut) => {
                let from = match shortcut.place {
                    Place::Transcript(from) => Some(from),
                    Place::History(_) => None,
                };
                self.report.files_resumed += usize::from(from.is_some());
                self.parse(agent, job, input, from)?
            }
            unusable => {
                self.report.files_parsed_twice += usize::from(matches!(unusable, HeadStart::Read(_)));
                drop(unusable);
                self.parse(agent, job, input, None)?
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
        row.vanished = vanished;
        row.account = Some(parsed.account.clone());
        row.sightings = outline::subagent_sightings(agent, &job.key, &parsed);
        row.output = outline::subagent_output(agent, &parsed);
        row.transcript = Some(outline::transcript_row(agent, parsed));
        Ok(place.map(Place::Transcript))
    }

    pub(super) fn start_reading<'a>(
        &self,
        agent: Agent,
        job: &'a Job,
        sieve: &'a Sieve,
        first_position: i64,
    ) -> Result<Reading<'a>> {
        let generation = self.archive.current_generation(&job.key);
        // A file that has been replaced may hold new bytes anywhere.
        let searched_to = match job.known {
            Some(known) if generation == 1 => known.length as u64,
            _ => 0,
        };
        let digests = self.runtime.block_on(self.index.digests(job.key.id(), first_position))?;
        Ok(Reading { agent, file: &job.key, sieve, generation, searched_to, digests, first_position, met: Vec::new() })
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

    fn use_early_reading(&mut self, early: EarlyReading<'_>) -> Outcome {
        for finding in early.findings {
            self.pass_on(Some(finding));
        }
        Outcome { parsed: early.parsed, vanished: early.reading.digests.into_keys().collect(), place: None }
    }

    fn parse(
        &mut self,
        agent: Agent,
        job: &Job,
        input: &mut Timed<ByteReader>,
        from: Option<TranscriptPlace>,
    ) -> Result<Outcome> {
        let sieve = Arc::clone(&self.sieve);
        let first_position = from.as_ref().map_or(0, |from| from.position);
        let reading = RefCell::new(self.start_reading(agent, job, &sieve, first_position)?);

        let checkpoint = from.as_ref().map(|from| &from.checkpoint);
        let length = input.inner.length();
        input.inner.move_to(checkpoint.map_or(0, |checkpoint| checkpoint.offset())..length);
        let wants_checkpoint = self.may_take_shortcuts(job);
        let stretch = Stretch { agent, path: job.key.path(), from: checkpoint, input, length, wants_checkpoint };

        // The parser calls back for records and for turns, though never for both at once.
        let worker = RefCell::new(self);
        let outcome = stretch.parse(
            &mut |head, record| worker.borrow_mut().pass_on(reading.borrow().record(head, record)),
            &mut |head, turn| worker.borrow_mut().pass_on(reading.borrow_mut().turn(head, turn)),
        );
        let (parsed, checkpoint) = outcome.map_err(blame_index_for_checkpoint)?;

        let reading = reading.into_inner();
        let later_place = checkpoint.and_then(|checkpoint| {
            let position = reading.position_of(&checkpoint.open_turn)?;
            Some(TranscriptPlace { checkpoint, position })
        });
        Ok(Outcome { parsed, vanished: reading.digests.into_keys().collect(), place: later_place.or(from) })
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
}

/// The index is then built again, which gets rid of the checkpoint.
fn blame_index_for_checkpoint(error: io::Error) -> Error {
    if error.kind() == io::ErrorKind::InvalidData { Error::DamagedIndex(error.to_string()) } else { error.into() }
}
