//! Says of each record where it was written and what it is for, so that one turn can be taken out of a transcript
//! with all that repeats it.

use std::{
    cell::RefCell,
    io::{self, BufRead},
    ops::Range,
    sync::Arc,
};

use memchr::memmem;
use recall_model::{Agent, Millis, Prompt, Segment, SegmentKind, Turn, TurnId, lineage::split_part, text::head};

use crate::{
    Description, Format, Head, Parsed, Record, RecordShape,
    builder::{Builder, Mode},
    journal,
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
    /// It was written at any time since, so it may know of records that the file has lost.
    pub may_be_later: bool,
    /// The folder that it names, or else the latest before it. Empty before the first.
    pub folder: Arc<str>,
    pub purpose: Purpose,
    pub id: Option<String>,
    /// The position of the turn that it stands in. What comes before the first goes with that.
    pub turn: usize,
    /// The start of its report on background work, which an earlier turn may have begun.
    pub report: Option<String>,
    /// The side files that it points to.
    pub spills: Vec<String>,
}

/// A turn, or one part of it. Rules name either, so each is judged alone.
#[derive(Debug, Default)]
pub struct SurveyedTurn {
    /// With its wrapper, as the client's bookkeeping repeats it.
    pub prompt: Prompt,
    /// Where its first record starts.
    pub(crate) offset: u64,
    /// For a part, the turn that holds it.
    pub holder: Option<TurnId>,
    /// The id under which the first release showed its records, if that was not its own.
    pub former_id: Option<TurnId>,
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
    let transcripts = match crate::of(agent).format() {
        Format::Transcripts(transcripts) => transcripts,
        Format::Journals(journals) => return journal::survey(agent, journals, path, input, onlooker),
    };
    // The parser calls back for records and for turns, though never for both at once.
    let onlooker = RefCell::new(onlooker);

    let mut turns = Vec::new();
    let mut sink = |head: &Head, turn: Turn| {
        turns.extend(surveyed(&turn));
        onlooker.borrow_mut().turn(head, turn);
    };
    let mut surveyor = Surveyor::new(agent);
    let builder = Builder::new(agent, Mode::Outline(&mut sink));
    let parsed = run(transcripts, path, input, builder, &mut |record, reader, builder| {
        onlooker.borrow_mut().record(&builder.head, record);
        surveyor.add(record, reader, builder);
    })?;

    if !parsed.rest.lineage.demoted.is_empty() {
        turns.extend(surveyed(&parsed.rest).into_iter().filter(|turn| turn.holder.is_some()));
    }
    let mut entries = surveyor.entries;
    for entry in &mut entries {
        entry.turn = turns.partition_point(|turn| turn.offset <= entry.bytes.start).saturating_sub(1);
    }

    let survey = Survey { head: parsed.head.clone(), entries, turns, length: parsed.rest.span.end };
    Ok(SurveyAndParse { survey, parsed })
}

/// Makes an entry of each record, just after it was read.
struct Surveyor {
    description: &'static dyn Description,
    entries: Vec<Entry>,
    /// The latest entry's folder, which the next one shares if it can.
    folder: Arc<str>,
    /// Rises at every prompt, demoted ones too.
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
        let prompt_count = builder.prompt_count() + builder.released_count();
        let is_prompt = prompt_count > self.prompt_count;
        self.prompt_count = prompt_count;

        self.entries.push(Entry {
            may_be_later: false,
            bytes: record.bytes(),
            at: builder.time(),
            folder: Arc::clone(&self.folder),
            purpose: if is_prompt { Purpose::Conversation } else { reader.purpose(record.fields) },
            id: builder.record_id.clone(),
            // It is known once all turns are.
            turn: 0,
            report: if is_prompt { None } else { report(record.source, self.description.shape()) },
            spills: self.description.files().spills_in(record.source),
        });
    }
}

/// The turn and its parts, in the order of the file.
fn surveyed(turn: &Turn) -> Vec<SurveyedTurn> {
    let lineage = &turn.lineage;
    let text = lineage.wrapped.as_ref().unwrap_or(&turn.prompt.text);
    let mut parts = vec![SurveyedTurn {
        prompt: Prompt { text: text.clone(), ..turn.prompt.clone() },
        offset: lineage.offset,
        former_id: lineage.former_id.clone(),
        ..SurveyedTurn::default()
    }];
    for demoted in &lineage.demoted {
        parts.push(SurveyedTurn {
            prompt: demoted.prompt.clone(),
            offset: demoted.offset,
            holder: Some(turn.prompt.id.clone()),
            ..SurveyedTurn::default()
        });
    }

    for call in Segment::walk(&turn.segments).filter(|segment| segment.kind == SegmentKind::ToolUse) {
        let number = split_part(&call.key).map_or(0, |(number, _)| number);
        let Some(part) = parts.get_mut(number) else { continue };
        let ids = call.subagent.iter().chain([&call.call_id]);
        part.work_ids.extend(ids.filter(|id| !id.is_empty()).cloned());
        part.starts_subagents |= call.call.starts_subagent();
    }
    parts.sort_by_key(|part| part.offset);
    parts
}

fn report(source: &str, shape: &RecordShape) -> Option<String> {
    let start = shape.report_tags.iter().find_map(|tag| memmem::find(source.as_bytes(), tag.as_bytes()))?;
    Some(head(&source[start..], REPORT_CHARS).to_owned())
}
