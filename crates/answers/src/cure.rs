//! Follows a failed run to the one that passed, if any did.

use std::{cell::OnceCell, collections::BTreeMap};

use recall_model::{Run, Verdict, text::file_name};
use recall_store::TurnDeeds;

use crate::{
    remedy::Remedy,
    signature::{Signature, is_of_test},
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
    /// The positions of the attempts in which what had failed passed. There are several if it was run in parts.
    pub passes: Vec<usize>,
    /// That of the first which no longer had the error, though it may have had another.
    pub cleared: usize,
    /// Set if what helped was a way of running the command, and no edit.
    pub remedy: Option<Remedy>,
    /// The error is not in the code and much else was done, so it may have gone by itself.
    pub is_doubtful: bool,
}

impl Attempt<'_> {
    pub fn work(&self) -> &Work {
        self.work.get_or_init(|| Work::of(&self.run.command, self.turn.folder_of(self.run)))
    }

    /// The tasks that may have printed `error`. In `build && test`, a test's failure is not the build's.
    fn suspects(&self, error: &str) -> Vec<&Task> {
        let tasks = &self.work().tasks;
        let is_among_tests = is_of_test(error) && tasks.iter().any(Task::runs_tests);
        tasks.iter().filter(|task| !is_among_tests || task.runs_tests()).collect()
    }

    /// What fails in one package is not cured by a run in another, nor by one for another system, as with `GOOS=linux`.
    fn covers(&self, failed: &Task) -> bool {
        self.work()
            .tasks
            .iter()
            .any(|task| task.covers(failed) && is_same_place(task, failed) && !adds_variable(task, failed))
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

    /// For one `error` among the failure's lines. `None` if it never passed, or did so with nothing changed.
    pub fn cure(&self, failed: usize, error: &str) -> Option<Cure> {
        if let Some(cure) = self.by_changed_command(failed) {
            return Some(cure);
        }
        let failure = &self.0[failed];
        // What is wrong outside the code, such as a locked key, the person may have put right between two prompts.
        let max_later_turns = if failure.run.is_in_code { MAX_LATER_TURNS } else { 0 };
        let passes = self.passes(failed, error, max_later_turns)?;
        let passed = *passes.last()?;
        let between = &self.0[failed + 1..=passed];
        let has_edits = between.iter().any(|attempt| attempt.follows_edits);
        let other_work = self.other_work(failed, passed);
        if !has_edits && other_work.is_empty() {
            return None;
        }

        let is_straight_after = !has_edits && passed - failed <= STRAIGHT_AFTER;
        let remedy = if is_straight_after { Remedy::first_running(&other_work, &failure.work().tasks) } else { None };
        let working_runs = between.iter().filter(|attempt| !attempt.work().only_looks).count();
        let is_doubtful = !failure.run.is_in_code && working_runs > STRAIGHT_AFTER;
        Some(Cure { cleared: self.cleared(failed, passed, error), passes, remedy, is_doubtful })
    }

    /// The way of running it that cured its chief error, if one did.
    pub fn remedy(&self, failed: usize) -> Option<Remedy> {
        // Most failures are followed by an edit, and looking for their cure would only take time.
        if self.0.get(failed + 1)?.follows_edits {
            return None;
        }
        self.cure(failed, self.0[failed].run.error())?.remedy
    }

    /// Whether all that it ran passed later in the same turn.
    pub fn has_passed_again(&self, failed: usize) -> bool {
        self.passes(failed, "", 0).is_some()
    }

    /// The attempts in which the tasks that may have printed `error` passed. `None` unless all did.
    fn passes(&self, failed: usize, error: &str, max_later_turns: i64) -> Option<Vec<usize>> {
        let failure = &self.0[failed];
        let mut waiting = failure.suspects(error);
        let mut passes = Vec::new();
        for (position, later) in self.0.iter().enumerate().skip(failed + 1) {
            let is_too_late = later.turn.position.abs_diff(failure.turn.position) > max_later_turns.unsigned_abs();
            if waiting.is_empty() || is_too_late {
                break;
            }
            if later.has_passed() && waiting.iter().any(|task| later.covers(task)) {
                waiting.retain(|task| !later.covers(task));
                passes.push(position);
            }
        }
        (waiting.is_empty() && !passes.is_empty()).then_some(passes)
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
                return Some(Cure {
                    passes: vec![position],
                    cleared: position,
                    remedy: Some(remedy),
                    is_doubtful: false,
                });
            }
        }
        None
    }

    /// The tasks after the failure that changed something, and were not the failed one's again.
    fn other_work(&self, failed: usize, passed: usize) -> Vec<&Task> {
        let own = &self.0[failed].work().tasks;
        let is_own = |task: &Task| own.iter().any(|failed| task.covers(failed));
        let mut others = Vec::new();
        for (position, attempt) in self.0.iter().enumerate().take(passed + 1).skip(failed + 1) {
            let work = attempt.work();
            // What runs after the task that passed cannot have helped it.
            let last_own = work.tasks.iter().rposition(is_own).filter(|_| position == passed);
            if attempt.has_passed() && !work.only_looks {
                let in_time = &work.tasks[..last_own.unwrap_or(work.tasks.len())];
                others.extend(in_time.iter().filter(|task| !is_own(task) && !task.only_checks()));
            }
        }
        others
    }

    fn cleared(&self, failed: usize, passed: usize, error: &str) -> usize {
        let failure = &self.0[failed];
        let signature = Signature::of(error);
        let has_other_error = |later: &Attempt<'_>| {
            // Code that no longer compiles has not mended a test.
            let got_as_far = !is_of_test(error) || later.run.errors.iter().any(|line| is_of_test(line));
            let has_same_error = later.run.errors.iter().any(|line| Signature::of(line) == signature);
            later.run.verdict == Verdict::Failed
                && later.run.command == failure.run.command
                && got_as_far
                && !has_same_error
        };
        (failed + 1..passed).find(|position| has_other_error(&self.0[*position])).unwrap_or(passed)
    }
}

/// A folder may be spelt in several ways, as `/d/shop` and `D:\shop` are.
fn is_same_place(one: &Task, other: &Task) -> bool {
    file_name(&one.folder) == file_name(&other.folder)
}

fn adds_variable(later: &Task, failed: &Task) -> bool {
    later.variables.iter().any(|variable| !failed.variables.contains(variable))
}
