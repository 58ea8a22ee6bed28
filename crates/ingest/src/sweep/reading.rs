//! Finds what has changed in one transcript.
//!
//! Under an exclusion or a rule, the sieve has to parse a transcript before it is archived. The sweep looks on, and if
//! the archive then holds the very same bytes, it does not parse them again.

use std::{
    collections::HashMap,
    io::{self, BufReader, Read},
};

use recall_agents::{Head, Onlooker, Parsed, Record, Survey, SurveyAndParse, is_blanked, survey_with};
use recall_archive::FileKey;
use recall_model::{Agent, SessionKey, Turn, TurnId};
use recall_store::index::{Output, ResponseText, SessionSecret, TurnRow};

use super::outline;
use crate::Sieve;

/// Holding more than this would cost more than a second parse does.
const MAX_HELD_BYTES: usize = 16 << 20;
const BUFFER_BYTES: usize = 1 << 16;

/// Something that the index does not have yet.
pub enum Finding {
    Secrets(Vec<SessionSecret>),
    Turn(Box<TurnRow>, ResponseText),
}

/// One pass over a transcript, beside what the index knows of it.
#[derive(Clone)]
pub struct Reading<'a> {
    pub agent: Agent,
    pub file: &'a FileKey,
    pub sieve: &'a Sieve,
    pub generation: u32,
    /// How much has been searched for secrets before.
    pub searched_to: u64,
    /// By indexed turn. Each is taken out as it is met, so those that are left have vanished.
    pub digests: HashMap<TurnId, i64>,
    /// Of the first turn that it meets.
    pub first_position: i64,
    /// The turns so far.
    pub met: Vec<TurnId>,
}

/// A reading that was made during the sieve's survey. Its findings wait until the bytes are known to be archived.
pub struct EarlyReading<'a> {
    pub reading: Reading<'a>,
    pub findings: Vec<Finding>,
    pub parsed: Parsed,
    /// Of all the bytes that were read.
    pub hash: blake3::Hash,
}

impl<'a> Reading<'a> {
    pub fn record(&self, head: &Head, record: &Record<'_>) -> Option<Finding> {
        if record.offset + record.source.len() as u64 <= self.searched_to {
            return None;
        }
        secrets_in(&SessionKey::new(self.agent, &head.session_id), record.source.as_bytes())
    }

    pub fn turn(&mut self, head: &Head, turn: Turn) -> Option<Finding> {
        if is_blanked(&turn.prompt.text) || self.sieve.has_forgotten(&turn.prompt.id) {
            return None;
        }
        let origin = outline::Origin { agent: self.agent, file: self.file, generation: self.generation, head };
        let is_clipped = turn.is_clipped;
        let position = self.first_position + self.met.len() as i64;
        let (mut row, segments) = outline::turn_row(&origin, turn, position);
        self.met.push(row.prompt.id.clone());
        if self.digests.remove(&row.prompt.id) == Some(row.digest) {
            return None;
        }
        row.output = Output::of_segments(self.agent, &segments, is_clipped);
        Some(Finding::Turn(Box::new(row), outline::response_text(&segments)))
    }

    /// `None` for a turn that it has not met, or has left out.
    pub fn position_of(&self, turn: &TurnId) -> Option<i64> {
        let index = self.met.iter().rposition(|met| met == turn)?;
        Some(self.first_position + index as i64)
    }

    /// Surveys the source for the sieve. There is no early reading if its findings were too many to hold.
    pub fn survey(self, source: impl Read) -> io::Result<(Survey, Option<EarlyReading<'a>>)> {
        let agent = self.agent;
        let path = self.file.path();
        let mut source = Hashing { inner: source, hasher: blake3::Hasher::new() };
        let mut holder = Holder { reading: self, findings: Vec::new(), held_bytes: 0 };
        let input = BufReader::with_capacity(BUFFER_BYTES, &mut source);
        let SurveyAndParse { survey, parsed } = survey_with(agent, path, input, &mut holder)?;
        if holder.is_full() {
            return Ok((survey, None));
        }
        let early =
            EarlyReading { reading: holder.reading, findings: holder.findings, parsed, hash: source.hasher.finalize() };
        Ok((survey, Some(early)))
    }
}

pub fn secrets_in(session: &SessionKey, text: &[u8]) -> Option<Finding> {
    let values = recall_secrets::telling_values(text);
    if values.is_empty() {
        return None;
    }
    let secrets = values.into_iter().map(|value| SessionSecret { session: session.clone(), value });
    Some(Finding::Secrets(secrets.collect()))
}

/// Looks on during the sieve's survey, and holds the findings until they grow too large.
struct Holder<'a> {
    reading: Reading<'a>,
    findings: Vec<Finding>,
    held_bytes: usize,
}

impl Holder<'_> {
    fn is_full(&self) -> bool {
        self.held_bytes > MAX_HELD_BYTES
    }

    fn hold(&mut self, finding: Option<Finding>) {
        let Some(finding) = finding else { return };
        self.held_bytes += match &finding {
            Finding::Secrets(secrets) => secrets.iter().map(|secret| secret.value.len()).sum(),
            Finding::Turn(row, text) => row.weight() + text.prose.len() + text.tools.len() + text.subagents.len(),
        };
        self.findings.push(finding);
        if self.is_full() {
            self.findings = Vec::new();
        }
    }
}

impl Onlooker for Holder<'_> {
    fn record(&mut self, head: &Head, record: &Record<'_>) {
        if !self.is_full() {
            self.hold(self.reading.record(head, record));
        }
    }

    fn turn(&mut self, head: &Head, turn: Turn) {
        if !self.is_full() {
            let finding = self.reading.turn(head, turn);
            self.hold(finding);
        }
    }
}

struct Hashing<R> {
    inner: R,
    hasher: blake3::Hasher,
}

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(into)?;
        self.hasher.update(&into[..length]);
        Ok(length)
    }
}
