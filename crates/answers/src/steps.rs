//! The few steps between an error and its cure that bear on it.

use std::collections::HashSet;

use recall_agents::made_edits;
use recall_history::Content;
use recall_model::{Action, Change, FileEdit, Segment, text::file_name};
use recall_store::search::is_common;

use crate::{
    signature::Signature,
    work::{Task, Work},
};

const MAX_STEPS: usize = 6;
/// If no step touches what the error names, the last few are the likeliest.
const LAST_STEPS: usize = 3;
const MIN_NAME_BYTES: usize = 4;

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
}

/// A step, and how much it has to do with the error.
struct Candidate {
    step: Step,
    bearing: Bearing,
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
    let names = Names::in_error(error);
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
    candidates.retain(|candidate| candidate.bearing == best || matches!(candidate.step, Step::Edit(_)));
    let room = if best >= Bearing::Touches { MAX_STEPS } else { LAST_STEPS };
    while candidates.len() > room {
        let least = candidates.iter().enumerate().min_by_key(|(_, candidate)| candidate.bearing);
        candidates.remove(least.map_or(0, |(position, _)| position));
    }
    Chosen {
        left_out: count - candidates.len(),
        steps: candidates.into_iter().map(|candidate| candidate.step).collect(),
    }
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
            let is_other_work = !work.only_looks && !work.tasks.iter().all(is_repeat);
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
}

impl Names {
    fn in_error(error: &str) -> Self {
        let pieces = error.split(|c: char| c.is_whitespace() || "():'\"`,".contains(c));
        let files = pieces.map(file_name).filter(|name| name.contains('.')).map(str::to_owned).collect();

        // Prose such as "cannot use" is in any diff. A name from the code has a capital or a digit in it, or is quoted.
        let is_name = |piece: &&str| {
            piece.contains(['_', '\'', '"', '`']) || piece.chars().skip(1).any(|c| c.is_ascii_uppercase())
        };
        let named: Vec<&str> =
            error.split_whitespace().filter(is_name).chain(error.split_whitespace().last()).collect();
        let mut words = Signature::of(&named.join(" ")).words().to_vec();
        words.retain(|word| word.len() >= MIN_NAME_BYTES && !is_common(word));
        Self { files, words }
    }

    fn bearing(&self, step: &Step) -> Bearing {
        let (is_in_file, text) = match step {
            Step::Command(command) => (self.files.iter().any(|file| command.contains(file)), command.clone()),
            Step::Edit(edit) => (self.files.contains(file_name(&edit.path)), changed_text(&edit.change)),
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

fn changed_text(change: &Change) -> String {
    match change {
        Change::Write { content } => content.clone(),
        Change::Replace { old, new } => format!("{old}\n{new}"),
        Change::Patch { diff } => diff.lines().filter(|line| line.starts_with(['+', '-'])).collect(),
        Change::Delete => String::new(),
    }
}
