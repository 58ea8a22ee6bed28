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

use crate::{Head, Parsed, Record, RecordShape, builder::Mode, parse::run};

/// A report names its work at the start.
const REPORT_CHARS: usize = 400;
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
    let (survey, _) = survey_with(agent, path, input, &mut Nobody)?;
    Ok(survey)
}

pub fn survey_with(
    agent: Agent,
    path: &str,
    input: impl BufRead,
    onlooker: &mut dyn Onlooker,
) -> io::Result<(Survey, Parsed)> {
    // The parser calls back for records and for turns, though never for both at once.
    let onlooker = RefCell::new(onlooker);
    let description = crate::of(agent);
    let mut turns = Vec::new();
    let mut sink = |head: &Head, turn: Turn| {
        turns.push(surveyed(&turn));
        onlooker.borrow_mut().turn(head, turn);
    };
    let mut entries: Vec<Entry> = Vec::new();
    let mut folder: Arc<str> = Arc::from("");
    let mut prompts = 0;
    let parsed = run(agent, path, input, Mode::Outline(&mut sink), &mut |record, reader, builder| {
        onlooker.borrow_mut().record(&builder.head, record);
        if *folder != builder.cwd {
            folder = Arc::from(builder.cwd.as_str());
        }
        let is_prompt = builder.prompt_count() > prompts;
        prompts = builder.prompt_count();
        entries.push(Entry {
            bytes: record.offset..record.offset + record.source.len() as u64,
            at: builder.time(),
            folder: Arc::clone(&folder),
            purpose: if is_prompt { Purpose::Conversation } else { reader.purpose(record.fields) },
            id: builder.record_id.clone(),
            turn: prompts.saturating_sub(1),
            is_prompt,
            report: report(record.source, description.shape()).filter(|_| !is_prompt),
            spills: description.files().spills_in(record.source),
        });
    })?;
    let survey = Survey { head: parsed.head.clone(), entries, turns, length: parsed.rest.span.end };
    Ok((survey, parsed))
}

fn surveyed(turn: &Turn) -> SurveyedTurn {
    let calls = || Segment::walk(&turn.segments).filter(|segment| segment.kind == SegmentKind::ToolUse);
    let ids = calls().flat_map(|call| call.subagent.iter().chain([&call.call_id]));
    SurveyedTurn {
        work_ids: ids.filter(|id| !id.is_empty()).cloned().collect(),
        starts_subagents: calls().any(|segment| segment.call.starts_subagent()),
        prompt: turn.prompt.clone(),
    }
}

fn report(source: &str, shape: &RecordShape) -> Option<String> {
    let start = shape.report_tags.iter().find_map(|tag| memmem::find(source.as_bytes(), tag.as_bytes()))?;
    Some(head(&source[start..], REPORT_CHARS).to_owned())
}
