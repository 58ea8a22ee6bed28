//! The few steps between an error and its cure that bear on it.

use std::collections::HashSet;

use recall_agents::{made_edits, without_colours};
use recall_history::Content;
use recall_model::{Action, Change, FileEdit, Segment, SegmentKind, text::file_name};
use recall_store::search::is_common;

use crate::{
    signature::{Signature, is_of_test},
    work::{Task, Work},
};

const MAX_STEPS: usize = 6;
/// If no step touches what the error names, the last few are the likeliest.
const LAST_STEPS: usize = 3;
/// A stack trace or an assertion follows its error within this many lines.
const TRACE_LINES: usize = 30;
const MIN_NAME_BYTES: usize = 4;
const PROSE_ENDINGS: [&str; 4] = [".md", ".mdx", ".rst", ".adoc"];

#[derive(Clone, Debug)]
pub enum Step {
    Command(String),
    Edit(FileEdit),
}

#[derive(Default)]
pub struct Chosen {
    pub steps: Vec<Step>,
    /// How many other edits and commands there were.
    pub left_out: usize,
    /// Otherwise the steps are only the last few.
    pub bears_on_error: bool,
}

/// A step, and how much it has to do with the error.
struct Candidate {
    step: Step,
    bearing: Bearing,
}

impl Candidate {
    fn is_edit(&self) -> bool {
        matches!(self.step, Step::Edit(_))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Bearing {
    /// The error was gone by then.
    After,
    Unknown,
    /// It changes the file that the error names, or mentions a name from it.
    Touches,
    /// It does both.
    Aims,
}

/// The calls that bound a cure.
pub struct Span<'a> {
    pub failed: &'a str,
    pub cleared: &'a str,
    pub passed: &'a str,
    /// The failed command, whose repeats are no steps.
    pub command: &'a str,
    /// The subagent that ran them, or empty.
    pub subagent: &'a str,
}

/// `contents` are the turns from the failure to the cure. The run that passed is not among the steps.
pub fn choose(contents: &[&Content], span: &Span<'_>, error: &str) -> Chosen {
    let names = Names::in_error(error, span.command, trace_of(contents, span.failed, error));
    let mut candidates = Vec::new();
    let mut is_cleared = false;
    for call in calls_between(contents, span) {
        is_cleared |= call.call_id == span.cleared;
        for step in steps_of(call, span.command) {
            let bearing = if is_cleared { Bearing::After } else { names.bearing(&step) };
            candidates.push(Candidate { step, bearing });
        }
    }

    let count = candidates.len();
    let best = candidates.iter().map(|candidate| candidate.bearing).max().unwrap_or(Bearing::After);
    candidates.retain(|candidate| candidate.bearing >= best.min(Bearing::Touches));
    // Beside an edit that is aimed at the error, a command that mentions one of its names only tries it out.
    candidates.retain(|candidate| candidate.bearing == best || candidate.is_edit());
    let bears_on_error = best >= Bearing::Touches;
    let room = if bears_on_error { MAX_STEPS } else { LAST_STEPS };
    while candidates.len() > room {
        let least = candidates.iter().enumerate().min_by_key(|(_, candidate)| (candidate.bearing, candidate.is_edit()));
        candidates.remove(least.map_or(0, |(position, _)| position));
    }
    Chosen {
        left_out: count - candidates.len(),
        bears_on_error,
        steps: candidates.into_iter().map(|candidate| candidate.step).collect(),
    }
}

/// The lines that the `failed` call printed after `error`, with forward slashes.
fn trace_of(contents: &[&Content], failed: &str, error: &str) -> String {
    let mut segments = contents.iter().flat_map(|content| Segment::walk(&content.segments));
    let result = segments.find(|segment| segment.kind == SegmentKind::ToolResult && segment.call_id == failed);
    let output = without_colours(result.map_or("", |result| &result.body));
    let Some((_, after)) = output.split_once(error) else { return String::new() };
    Vec::from_iter(after.lines().take(TRACE_LINES)).join("\n").replace('\\', "/")
}

fn calls_between<'a>(contents: &[&'a Content], span: &Span<'a>) -> impl Iterator<Item = &'a Segment> {
    let Span { failed, passed, subagent, .. } = *span;
    let tops = contents.iter().flat_map(|content| &content.segments);
    let own = tops
        .filter(move |top| subagent.is_empty() || Segment::walk(&top.segments).any(|inner| inner.call_id == failed));
    let all = own.flat_map(|top| Segment::walk(std::slice::from_ref(top)));
    all.skip_while(move |call| call.call_id != failed).skip(1).take_while(move |call| call.call_id != passed)
}

fn steps_of(call: &Segment, failed_command: &str) -> Vec<Step> {
    let edits = made_edits(call);
    match &call.call.action {
        Action::Shell { command, .. } if edits.is_empty() => {
            let failed = Work::of(failed_command, "");
            let work = Work::of(command, "");
            let is_repeat = |task: &Task| failed.tasks.iter().any(|own| task.redoes(own));
            let is_other_work =
                !work.only_looks && work.tasks.iter().any(|task| !is_repeat(task) && !task.only_checks());
            Vec::from_iter((is_other_work && !call.is_error).then(|| Step::Command(command.trim().to_owned())))
        }
        _ => edits.iter().cloned().map(Step::Edit).collect(),
    }
}

/// What an error speaks of.
struct Names {
    files: HashSet<String>,
    /// Folded.
    words: Vec<String>,
    /// A test says where a fault was noticed. It may be in any of the code.
    is_of_test: bool,
    /// What follows it. Empty if it names a file itself, as the next lines are then other errors.
    trace: String,
}

impl Names {
    /// If it names no file, those of its `command` stand in, such as a script.
    fn in_error(error: &str, command: &str, mut trace: String) -> Self {
        let mut files = files_in(error);
        if files.is_empty() {
            files = files_in(command);
        } else {
            trace.clear();
        }

        // Prose such as "cannot use" is in any diff. A name from the code has a capital or a digit in it, or is quoted.
        let is_name = |piece: &&str| {
            piece.contains(['_', '\'', '"', '`']) || piece.chars().skip(1).any(|c| c.is_ascii_uppercase())
        };
        let named: Vec<&str> =
            error.split_whitespace().filter(is_name).chain(error.split_whitespace().last()).collect();
        let mut words = Signature::of(&named.join(" ")).words().to_vec();
        words.retain(|word| word.len() >= MIN_NAME_BYTES && !is_common(word));
        Self { files, words, is_of_test: is_of_test(error), trace }
    }

    fn may_be_in(&self, path: &str) -> bool {
        let is_prose = PROSE_ENDINGS.iter().any(|ending| path.ends_with(ending));
        self.files.contains(file_name(path)) || (self.is_of_test && !is_prose) || self.is_in_trace(path)
    }

    /// By its name and its folder's, since a trace also has the files of libraries.
    fn is_in_trace(&self, path: &str) -> bool {
        let mut parts = path.rsplit(['/', '\\']);
        let name = parts.next().unwrap_or_default();
        let folder = parts.next().unwrap_or_default();
        self.trace.contains(&format!("{folder}/{name}"))
    }

    fn is_named_by(&self, command: &str) -> bool {
        self.files.iter().any(|file| command.contains(file))
    }

    fn bearing(&self, step: &Step) -> Bearing {
        let (is_in_file, text) = match step {
            Step::Command(command) => (self.is_named_by(command), command.clone()),
            Step::Edit(edit) => (self.may_be_in(&edit.path), changed_text(&edit.change)),
        };
        let text = text.to_lowercase();
        let has_name = self.words.iter().any(|word| text.contains(word));
        match usize::from(is_in_file) + usize::from(has_name) {
            0 => Bearing::Unknown,
            1 => Bearing::Touches,
            _ => Bearing::Aims,
        }
    }
}

fn files_in(text: &str) -> HashSet<String> {
    let pieces = text.split(|c: char| c.is_whitespace() || "():'\"`,".contains(c));
    let is_file = |name: &&str| name.contains('.') && name.contains(char::is_alphabetic);
    pieces.map(file_name).filter(is_file).map(str::to_owned).collect()
}

fn changed_text(change: &Change) -> String {
    match change {
        Change::Write { content } => content.clone(),
        Change::Replace { old, new } => format!("{old}\n{new}"),
        Change::Patch { diff } => diff.lines().filter(|line| line.starts_with(['+', '-'])).collect(),
        Change::Delete => String::new(),
    }
}
