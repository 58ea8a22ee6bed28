//! Where an error was met, and what cured it.

use std::{cmp::Reverse, collections::HashSet};

use futures::future::try_join_all;
use recall_history::{History, content};
use recall_model::{Filter, TurnId, TurnSummary};
use recall_store::{DeedsWanted, Error, Page, Result, TurnDeeds};

use crate::{
    cure::{Attempt, Cure, Thread, threads},
    remedy::RemedyKind,
    signature::{Signature, place_names, quoted_files},
    steps::{Chosen, Span, Step, choose},
};

/// Of a pasted output, the lines that say most are looked for.
const SOUGHT_LINES: usize = 3;

pub struct Fix {
    pub turn: TurnSummary,
    /// The line that was met, and the command that printed it.
    pub error: String,
    pub command: String,
    pub resolved: bool,
    /// It passed later with no change that explains it.
    pub went_away: bool,
    /// They end with the runs that passed.
    pub steps: Vec<Step>,
    /// How many other edits and commands came in between.
    pub left_out: usize,
    /// Otherwise nothing in the error leads to the steps, and they are only the last few.
    pub steps_bear_on_error: bool,
}

/// One failed run that had the error.
struct Meeting<'a> {
    thread: &'a Thread<'a>,
    position: usize,
    error: String,
    /// Which of the sought lines it has. Lower is more telling.
    rank: usize,
    cure: Option<Cure>,
}

/// One for each session that met it: first those with a cure, and of those the ones in the same file.
/// Also how many there are on all pages.
pub async fn fix(history: &History, pasted: &str, filter: &Filter, page: Page) -> Result<(Vec<Fix>, usize)> {
    let sought = sought_lines(pasted);
    if sought.is_empty() {
        return Err(Error::refused("there is no error in that text", "Paste the line that says what went wrong."));
    }
    let words: Vec<Vec<String>> = sought.iter().map(|line| line.signature.rare_words()).collect();
    let turns = history.deeds(filter, DeedsWanted::AroundFailureSaying(&words)).await?;

    let planned = plan(&turns, &sought);
    let total = planned.len();
    let on_page = planned.into_iter().skip(page.offset).take(page.limit);
    let mut fixes = try_join_all(on_page.map(|plan| plan.carry_out(history))).await?;
    fixes.sort_by_key(|fix| !fix.resolved);
    Ok((fixes, total))
}

/// A line of the error that was pasted.
struct Sought {
    signature: Signature,
    quoted_files: Vec<String>,
    place_names: Vec<String>,
}

impl Sought {
    fn of(line: &str) -> Self {
        Self { signature: Signature::of(line), quoted_files: quoted_files(line), place_names: place_names(line) }
    }
}

/// The lines of a pasted output that [`fix`] looks for. Pasting only these finds the same.
pub fn error_lines(pasted: &str) -> Vec<String> {
    let lines = recall_agents::telling_lines(pasted).into_iter().map(|line| line.to_string());
    lines.filter(|line| Signature::of(line).says_enough()).take(SOUGHT_LINES).collect()
}

fn sought_lines(pasted: &str) -> Vec<Sought> {
    error_lines(pasted).iter().map(|line| Sought::of(line)).collect()
}

/// What the index knows of a fix. Only its steps are still to be read from the archive.
struct Plan {
    error: String,
    command: String,
    went_away: bool,
    /// From the failure's turn to the cure's.
    turns: Vec<TurnId>,
    cure: Option<PlannedCure>,
}

struct PlannedCure {
    /// The ids of the calls.
    failed: String,
    cleared: String,
    passed: String,
    subagent: String,
    passing_commands: Vec<String>,
    is_doubtful: bool,
}

fn plan(turns: &[TurnDeeds], sought: &[Sought]) -> Vec<Plan> {
    let threads = threads(turns);
    let mut meetings = Vec::new();
    for thread in &threads {
        for (position, attempt) in thread.failures() {
            if let Some((rank, error)) = line_met(attempt, sought) {
                let cure = thread.cure(position, &error);
                meetings.push(Meeting { thread, position, error, rank, cure });
            }
        }
    }

    meetings.retain(|meeting| meeting.bears_on(&sought[meeting.rank]));
    // The later errors of a paste often follow from the first.
    let best_rank = meetings.iter().map(|meeting| meeting.rank).min();
    meetings.retain(|meeting| Some(meeting.rank) == best_rank);
    meetings.sort_by_cached_key(|meeting| meeting.order(&sought[meeting.rank]));
    let mut sessions = HashSet::new();
    meetings.retain(|meeting| sessions.insert(meeting.attempt().turn.session));
    meetings.iter().map(|meeting| meeting.plan(turns)).collect()
}

fn line_met(attempt: &Attempt<'_>, sought: &[Sought]) -> Option<(usize, String)> {
    for (rank, wanted) in sought.iter().enumerate() {
        let is_wanted = |line: &str| wanted.signature.is_in(&Signature::of(line));
        let found = attempt.run.errors.iter().filter(|line| is_wanted(line));
        // It must match as it is shown too, or a secret could be guessed at.
        if let Some(shown) = found.map(|line| attempt.turn.veil.shown(line.clone())).find(|shown| is_wanted(shown)) {
            return Some((rank, shown));
        }
    }
    None
}

impl Meeting<'_> {
    fn attempt(&self) -> &Attempt<'_> {
        &self.thread.0[self.position]
    }

    /// A way of running a command helps whichever file it is about. An edit for one file says nothing of another.
    fn bears_on(&self, sought: &Sought) -> bool {
        if sought.signature.is_stock() && !self.is_in_same_place(sought) {
            return false;
        }
        let remedy = self.cure.as_ref().and_then(|cure| cure.remedy.as_ref());
        let is_way_of_running = remedy.is_some_and(|remedy| remedy.kind != RemedyKind::First);
        is_way_of_running || sought.quoted_files.iter().all(|file| self.error.contains(file))
    }

    fn is_in_same_place(&self, sought: &Sought) -> bool {
        let own = place_names(&self.error);
        sought.place_names.iter().all(|name| own.contains(name))
    }

    /// The least comes first.
    fn order(&self, sought: &Sought) -> impl Ord + use<> {
        let is_uncured = self.cure.is_none();
        let is_doubtful = self.cure.as_ref().is_some_and(|cure| cure.is_doubtful);
        let is_elsewhere = !self.is_in_same_place(sought);
        (is_uncured, is_doubtful, is_elsewhere, Reverse(self.attempt().turn.at), self.position)
    }

    fn plan(&self, all_turns: &[TurnDeeds]) -> Plan {
        let failure = self.attempt();
        let shown = |command: &String| failure.turn.veil.shown(command.clone());
        let mut plan = Plan {
            error: self.error.clone(),
            command: shown(&failure.run.command),
            went_away: self.cure.is_none() && self.thread.has_passed_again(self.position),
            turns: vec![failure.turn.id.clone()],
            cure: None,
        };
        let Some(cure) = &self.cure else { return plan };
        let passes: Vec<&Attempt<'_>> = cure.passes.iter().map(|position| &self.thread.0[*position]).collect();
        let Some(passed) = passes.last() else { return plan };

        let is_later = |turn: &&TurnDeeds| turn.session == failure.turn.session && turn.at > failure.turn.at;
        let later_turns = all_turns.iter().filter(is_later).take_while(|turn| turn.at <= passed.turn.at);
        plan.turns.extend(later_turns.map(|turn| turn.id.clone()));
        plan.cure = Some(PlannedCure {
            failed: failure.run.call_id.clone(),
            cleared: self.thread.0[cure.cleared].run.call_id.clone(),
            passed: passed.run.call_id.clone(),
            subagent: failure.run.subagent.clone(),
            passing_commands: passes.iter().map(|pass| shown(&pass.run.command)).collect(),
            is_doubtful: cure.is_doubtful,
        });
        plan
    }
}

impl Plan {
    async fn carry_out(self, history: &History) -> Result<Fix> {
        let Self { error, command, went_away, turns, cure } = self;
        let turn = history.turn(&turns[0]).await?;
        let uncured = Fix {
            turn,
            error,
            command,
            resolved: false,
            went_away,
            steps: Vec::new(),
            left_out: 0,
            steps_bear_on_error: false,
        };
        let Some(PlannedCure { failed, cleared, passed, subagent, passing_commands, is_doubtful }) = cure else {
            return Ok(uncured);
        };

        let contents = try_join_all(turns.iter().map(|id| content(history, id))).await?;
        let command = &uncured.command;
        let span = Span { failed: &failed, cleared: &cleared, passed: &passed, command, subagent: &subagent };
        let Chosen { mut steps, left_out, bears_on_error } = choose(&Vec::from_iter(&contents), &span, &uncured.error);
        if is_doubtful && !bears_on_error {
            return Ok(Fix { went_away: true, ..uncured });
        }
        steps.extend(passing_commands.into_iter().map(Step::Command));
        Ok(Fix { resolved: true, steps, left_out, steps_bear_on_error: bears_on_error, ..uncured })
    }
}
