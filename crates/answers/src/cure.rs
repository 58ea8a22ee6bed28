//! Follows a failed run to the one that passed, if any did.

use std::{cell::OnceCell, collections::BTreeMap};

use recall_model::{Run, Verdict, text::file_name};
use recall_store::TurnDeeds;

use crate::{
    remedy::Remedy,
    signature::Signature,
    work::{Task, Work},
};

/// A run that passes more turns later than this says little about what cured it.
const MAX_LATER_TURNS: i64 = 3;
/// A changed command is a cure only if it comes within this many runs.
const STRAIGHT_AFTER: usize = 3;

/// A run among those of one agent in one session.
pub struct Attempt<'a> {
    pub turn: &'a TurnDeeds,
    pub run: &'a Run,
    /// Files were changed since the attempt before it.
    follows_edits: bool,
    work: OnceCell<Work>,
}

/// In the order in which they ran.
pub struct Thread<'a>(pub Vec<Attempt<'a>>);

pub struct Cure {
    /// The position of the attempt that passed.
    pub passed: usize,
    /// That of the first which no longer had the error, though it may have had another.
    pub cleared: usize,
    /// Set if what helped was a way of running the command, and no edit.
    pub remedy: Option<Remedy>,
}

impl Attempt<'_> {
    pub fn work(&self) -> &Work {
        self.work.get_or_init(|| Work::of(&self.run.command, self.turn.folder_of(self.run)))
    }

    fn has_passed(&self) -> bool {
        self.run.verdict == Verdict::Passed
    }
}

/// `turns` are oldest first.
pub fn threads(turns: &[TurnDeeds]) -> Vec<Thread<'_>> {
    let mut by_agent: BTreeMap<(i64, &str), Vec<Attempt<'_>>> = BTreeMap::new();
    let mut has_edited: BTreeMap<i64, bool> = BTreeMap::new();
    for turn in turns {
        let carried = has_edited.entry(turn.session).or_default();
        for run in &turn.deeds.runs {
            let follows_earlier_turns_edits = run.subagent.is_empty() && std::mem::take(carried);
            let follows_edits = run.follows_edits || follows_earlier_turns_edits;
            let attempt = Attempt { turn, run, follows_edits, work: OnceCell::new() };
            by_agent.entry((turn.session, &run.subagent)).or_default().push(attempt);
        }
        *carried |= turn.deeds.ends_with_edits;
    }
    by_agent.into_values().map(Thread).collect()
}

impl<'a> Thread<'a> {
    /// Each with its position.
    pub fn failures(&self) -> impl Iterator<Item = (usize, &Attempt<'a>)> {
        self.0.iter().enumerate().filter(|(_, attempt)| attempt.run.verdict == Verdict::Failed)
    }

    /// `None` if it never passed, or did so with nothing changed.
    pub fn cure(&self, failed: usize) -> Option<Cure> {
        if let Some(cure) = self.by_changed_command(failed) {
            return Some(cure);
        }
        // What is wrong outside the code, such as a locked key, the person may have put right between two prompts.
        let max_later_turns = if self.0[failed].run.is_in_code { MAX_LATER_TURNS } else { 0 };
        let passed = self.passed_again(failed, max_later_turns)?;
        let between = &self.0[failed + 1..=passed];
        let has_edits = between.iter().any(|attempt| attempt.follows_edits);
        let other_work = self.other_work(failed, passed);
        if !has_edits && other_work.is_empty() {
            return None;
        }

        let is_straight_after = !has_edits && passed - failed <= STRAIGHT_AFTER;
        let remedy =
            if is_straight_after { Remedy::first_running(&other_work, &self.0[failed].work().tasks) } else { None };
        Some(Cure { passed, cleared: self.cleared(failed, passed), remedy })
    }

    /// The attempt by which every task of the failed one has passed.
    pub fn passed_again(&self, failed: usize, max_later_turns: i64) -> Option<usize> {
        let failure = &self.0[failed];
        let mut waiting: Vec<&Task> = failure.work().tasks.iter().collect();
        if waiting.is_empty() {
            return None;
        }
        for (position, later) in self.0.iter().enumerate().skip(failed + 1) {
            if later.turn.position.abs_diff(failure.turn.position) > max_later_turns.unsigned_abs() {
                break;
            }
            if later.has_passed() {
                // What fails in one package is not cured by a run in another.
                let is_redone = |task: &Task, by: &Task| by.redoes(task) && is_same_place(task, by);
                waiting.retain(|task| !later.work().tasks.iter().any(|by| is_redone(task, by)));
            }
            if waiting.is_empty() {
                return Some(position);
            }
        }
        None
    }

    /// Only for a failure that is about how the command was run. A narrower test that passes cures nothing.
    pub fn by_changed_command(&self, failed: usize) -> Option<Cure> {
        let failure = &self.0[failed];
        if failure.run.is_in_code {
            return None;
        }
        for (position, later) in self.0.iter().enumerate().skip(failed + 1).take(STRAIGHT_AFTER) {
            if later.follows_edits || later.turn.id != failure.turn.id {
                break;
            }
            if later.has_passed()
                && let Some(remedy) = Remedy::between(failure, later)
            {
                return Some(Cure { passed: position, cleared: position, remedy: Some(remedy) });
            }
        }
        None
    }

    /// The tasks after the failure that changed something, and were not the failed one's again.
    fn other_work(&self, failed: usize, passed: usize) -> Vec<&Task> {
        let own = &self.0[failed].work().tasks;
        let is_own = |task: &Task| own.iter().any(|failed| task.redoes(failed));
        let mut others = Vec::new();
        for (position, attempt) in self.0.iter().enumerate().take(passed + 1).skip(failed + 1) {
            let work = attempt.work();
            // What runs after the task that passed cannot have helped it.
            let last_own = work.tasks.iter().rposition(is_own).filter(|_| position == passed);
            if attempt.has_passed() && !work.only_looks {
                others.extend(work.tasks[..last_own.unwrap_or(work.tasks.len())].iter().filter(|task| !is_own(task)));
            }
        }
        others
    }

    fn cleared(&self, failed: usize, passed: usize) -> usize {
        let failure = &self.0[failed];
        let error = Signature::of(failure.run.error());
        let has_other_error = |later: &Attempt<'_>| {
            later.run.verdict == Verdict::Failed
                && later.run.command == failure.run.command
                && !later.run.errors.iter().any(|line| Signature::of(line) == error)
        };
        (failed + 1..passed).find(|position| has_other_error(&self.0[*position])).unwrap_or(passed)
    }
}

/// A folder may be spelt in several ways, as `/d/shop` and `D:\shop` are.
fn is_same_place(one: &Task, other: &Task) -> bool {
    file_name(&one.folder) == file_name(&other.folder)
}
