//! Turns a transcript into turns.
//!
//! Parsing streams, and never fails on content: it returns what it read and an account of every record. When a change
//! makes the same bytes give other turns, raise the index's version.

use std::io::{self, BufRead};

use recall_model::{Account, Agent, Millis, Turn, TurnId};
use serde::{Deserialize, Serialize};

use crate::{
    Format, Object, Purpose, Record, Transcripts,
    builder::{Builder, Mode},
    checkpoint::Saved,
    journal, records,
};

/// What a transcript says about itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Head {
    /// For a subagent's transcript, the session or subagent that started it.
    pub session_id: String,
    /// Set if this is a subagent's transcript.
    pub subagent_id: Option<String>,
    /// The agent started this subagent for its own ends, and gave it a copy of the conversation.
    pub is_agents_own: bool,
    /// This subagent was forked from its caller, so its task may be in the part that it copied.
    pub is_forked_subagent: bool,
    /// The id under which the first release showed this subagent as a session.
    pub former_session_id: Option<String>,
    pub cwd: String,
    /// The address of the repository's git remote, if the agent recorded it.
    pub remote: Option<String>,
    pub first_at: Option<Millis>,
    pub last_at: Millis,
    pub title: Option<String>,
    /// A person chose the title.
    pub title_is_custom: bool,
    pub forked_from: Option<String>,
    /// It opens with a summary, which is then of some other session.
    pub is_continuation: bool,
    /// It is a poorer telling of a session, which counts only where there is no other.
    pub is_abridged: bool,
    /// Its turns have other ids than those of the fuller telling.
    pub is_provisional: bool,
    /// Turns of this session's earlier transcripts are undone from this ordinal on.
    pub undoes_from: Option<i64>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Parsed {
    pub head: Head,
    /// What was handed to no sink: a subagent's work, or the span that was asked for.
    pub rest: Turn,
    pub rewound: Vec<TurnId>,
    /// Files outside the agent's folder that results spilled into.
    pub outside_files: Vec<String>,
    pub account: Account,
}

/// Hands each turn to `sink` as it ends, without the bodies that are never indexed: results,
/// thinking and images. The only errors are `input`'s own.
pub fn parse(agent: Agent, path: &str, input: impl BufRead, sink: &mut dyn FnMut(&Head, Turn)) -> io::Result<Parsed> {
    read(agent, path, input, Mode::Outline(sink), &mut |_, _| {})
}

/// Like [`parse`], and shows `watch` each record before the turn that holds it goes to `sink`.
pub fn parse_watching(
    agent: Agent,
    path: &str,
    input: impl BufRead,
    watch: &mut dyn FnMut(&Head, &Record<'_>),
    sink: &mut dyn FnMut(&Head, Turn),
) -> io::Result<Parsed> {
    read(agent, path, input, Mode::Outline(sink), watch)
}

/// Reads the bytes of one turn's span, or of a whole subagent's transcript, with every body.
pub fn read_span(agent: Agent, path: &str, input: impl BufRead) -> io::Result<Parsed> {
    read(agent, path, input, Mode::Whole, &mut |_, _| {})
}

fn read(
    agent: Agent,
    path: &str,
    input: impl BufRead,
    mode: Mode<'_>,
    watch: &mut dyn FnMut(&Head, &Record<'_>),
) -> io::Result<Parsed> {
    let builder = Builder::new(agent, mode);
    match crate::of(agent).format() {
        Format::Transcripts(transcripts) => {
            run(transcripts, path, input, builder, &mut |record, _, builder| watch(&builder.head, record))
        }
        Format::Journals(journals) => journal::parse(journals, path, input, builder, watch),
    }
}

/// Reads one agent's records, in the order of their transcript.
pub trait RecordReader: Saved {
    fn read(&mut self, record: &Object<'_>, out: &mut Builder<'_>) -> Verdict;

    /// Asked after the record was read.
    fn purpose(&self, record: &Object<'_>) -> Purpose;
}

/// What became of a record.
pub enum Verdict {
    Used,
    Ignored,
    /// Names the kind of record, or the part of it, that was not understood.
    Unknown(String),
}

/// Is shown each record just after it was read.
type Watcher<'a> = &'a mut dyn FnMut(&Record<'_>, &dyn RecordReader, &Builder<'_>);

pub(crate) fn run(
    transcripts: &dyn Transcripts,
    path: &str,
    input: impl BufRead,
    mut builder: Builder<'_>,
    watch: Watcher<'_>,
) -> io::Result<Parsed> {
    let mut reader = transcripts.reader(path, &mut builder.head);
    let scan = records::each(input, &mut |record| {
        read_record(record, reader.as_mut(), &mut builder);
        watch(record, reader.as_ref(), &builder);
    })?;

    let mut parsed = builder.finish(scan.length);
    parsed.account += &scan.losses;
    Ok(parsed)
}

pub(crate) fn read_record(record: &Record<'_>, reader: &mut dyn RecordReader, builder: &mut Builder<'_>) {
    builder.begin_record(record.fields, record.offset);
    let verdict = reader.read(record.fields, builder);
    builder.end_record(verdict);
}

/// The file's name up to `.jsonl`.
pub(crate) fn stem(path: &str) -> &str {
    recall_model::text::file_name(path).trim_end_matches(".jsonl")
}

/// Which agent wrote a transcript that starts with these bytes.
pub fn sniff(start: &[u8]) -> Option<Agent> {
    let mut author = None;
    let mut look = |record: &Record<'_>| {
        if author.is_none() {
            author = Agent::ALL.into_iter().find(|agent| match crate::of(*agent).format() {
                Format::Transcripts(transcripts) => transcripts.wrote(record.fields),
                Format::Journals(_) => false,
            });
        }
    };
    records::each(start, &mut look).ok()?;
    author
}
