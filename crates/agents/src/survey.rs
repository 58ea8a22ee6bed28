//! Says of each record where it was written and what it is for, so that one turn can be taken out of a transcript
//! with all that repeats it.

use std::{
    cell::RefCell,
    io::{self, BufRead},
    ops::Range,
    sync::Arc,
};

use memchr::memmem;
use recall_model::{Agent, Millis, Prompt, Segment, SegmentKind, Turn, text::head};

use crate::{
    Description, Head, Parsed, Record, RecordShape,
    builder::{Builder, Mode},
    parse::{RecordReader, run},
};

/// A report names its work at the start.
const REPORT_CHARS: usize = 400;

/// What a record is for.
#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    /// What the session says of itself.
    Header,
    /// Part of the turn that it stands in.
    Conversation,
    /// Sets up whatever comes next.
    Preamble,
    /// A prompt that is waiting to be sent.
    Queued(String),
    /// Repeats a prompt, or the start of one.
    Echo(String),
    /// Lists the files that the session has changed so far.
    FileList,
    /// Retells or copies all that came before it. `after` is the record that it follows, which may be in another file.
    Summary { after: Option<String> },
    /// `of` is the last record that it describes, which may be in another file.
    Title { text: String, is_chosen: bool, of: Option<String> },
}

/// What a survey says of one record.
#[derive(Debug)]
pub struct Entry {
    pub bytes: Range<u64>,
    /// Its own time, or else the latest before it.
    pub at: Millis,
    /// The folder that it names, or else the latest before it. Empty before the first.
    pub folder: Arc<str>,
    pub purpose: Purpose,
    pub id: Option<String>,
    /// The turn that it stands in. What comes before the first prompt goes with that.
    pub turn: usize,
    pub is_prompt: bool,
    /// The start of its report on background work, which an earlier turn may have begun.
    pub report: Option<String>,
    /// The side files that it points to.
    pub spills: Vec<String>,
}

#[derive(Debug)]
pub struct SurveyedTurn {
    pub prompt: Prompt,
    /// The ids of its tool calls and of its subagents.
    pub work_ids: Vec<String>,
    pub starts_subagents: bool,
}

#[derive(Debug, Default)]
pub struct Survey {
    pub head: Head,
    pub entries: Vec<Entry>,
    pub turns: Vec<SurveyedTurn>,
    pub length: u64,
}

/// Sees all that [`crate::parse_watching`] would show, so that a transcript need not be parsed again after its survey.
pub trait Onlooker {
    fn record(&mut self, _head: &Head, _record: &Record<'_>) {}

    fn turn(&mut self, _head: &Head, _turn: Turn) {}
}

struct Nobody;

impl Onlooker for Nobody {}

pub fn survey(agent: Agent, path: &str, input: impl BufRead) -> io::Result<Survey> {
    Ok(survey_with(agent, path, input, &mut Nobody)?.survey)
}

/// A survey, and what the parser made of the same pass.
pub struct SurveyAndParse {
    pub survey: Survey,
    pub parsed: Parsed,
}

pub fn survey_with(
    agent: Agent,
    path: &str,
    input: impl BufRead,
    onlooker: &mut dyn Onlooker,
) -> io::Result<SurveyAndParse> {
    // The parser calls back for records and for turns, though never for both at once.
    let onlooker = RefCell::new(onlooker);

    let mut turns = Vec::new();
    let mut sink = |head: &Head, turn: Turn| {
        turns.push(surveyed(&turn));
        onlooker.borrow_mut().turn(head, turn);
    };
    let mut surveyor = Surveyor::new(agent);
    let parsed = run(agent, path, input, Mode::Outline(&mut sink), &mut |record, reader, builder| {
        onlooker.borrow_mut().record(&builder.head, record);
        surveyor.add(record, reader, builder);
    })?;

    let survey = Survey { head: parsed.head.clone(), entries: surveyor.entries, turns, length: parsed.rest.span.end };
    Ok(SurveyAndParse { survey, parsed })
}

/// Makes an entry of each record, just after it was read.
struct Surveyor {
    description: &'static dyn Description,
    entries: Vec<Entry>,
    /// The latest entry's folder, which the next one shares if it can.
    folder: Arc<str>,
    prompt_count: usize,
}

impl Surveyor {
    fn new(agent: Agent) -> Self {
        Self { description: crate::of(agent), entries: Vec::new(), folder: Arc::from(""), prompt_count: 0 }
    }

    fn add(&mut self, record: &Record<'_>, reader: &dyn RecordReader, builder: &Builder<'_>) {
        if *self.folder != builder.cwd {
            self.folder = Arc::from(builder.cwd.as_str());
        }
        let is_prompt = builder.prompt_count() > self.prompt_count;
        self.prompt_count = builder.prompt_count();

        self.entries.push(Entry {
            bytes: record.bytes(),
            at: builder.time(),
            folder: Arc::clone(&self.folder),
            purpose: if is_prompt { Purpose::Conversation } else { reader.purpose(record.fields) },
            id: builder.record_id.clone(),
            turn: self.prompt_count.saturating_sub(1),
            is_prompt,
            report: if is_prompt { None } else { report(record.source, self.description.shape()) },
            spills: self.description.files().spills_in(record.source),
        });
    }
}

fn surveyed(turn: &Turn) -> SurveyedTurn {
    let mut work_ids: Vec<String> = Vec::new();
    let mut starts_subagents = false;
    for segment in Segment::walk(&turn.segments) {
        if segment.kind == SegmentKind::ToolUse {
            work_ids.extend(segment.subagent.clone());
            work_ids.push(segment.call_id.clone());
            starts_subagents |= segment.call.starts_subagent();
        }
    }
    work_ids.retain(|id| !id.is_empty());
    SurveyedTurn { prompt: turn.prompt.clone(), work_ids, starts_subagents }
}

fn report(source: &str, shape: &RecordShape) -> Option<String> {
    let start = shape.report_tags.iter().find_map(|tag| memmem::find(source.as_bytes(), tag.as_bytes()))?;
    Some(head(&source[start..], REPORT_CHARS).to_owned())
}
