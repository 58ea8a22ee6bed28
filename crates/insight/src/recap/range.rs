//! What lies behind a range of commits: the prompts that led to each, what was decided, and what was checked.

use std::{collections::BTreeSet, path::Path};

use recall_agents::shell;
use recall_answers::{Decided, Progress};
use recall_history::History;
use recall_model::{DAY, Filter, MINUTE, TurnId, TurnSummary, Verdict};
use recall_store::{DeedsWanted, Error, Page, Result, TurnDeeds};

use crate::git::{self, LoggedCommit, is_same_file};

const MAX_COMMITS: usize = 500;
/// How long before a commit its files may have been changed.
const LOOKED_BACK: i64 = 14 * DAY;
const CHECKING_WORDS: [&str; 8] = ["test", "lint", "check", "clippy", "vet", "build", "tsc", "spec"];
/// What follows one of these is only named, as in `pip install pytest`.
const OTHER_DEEDS: [&str; 12] =
    ["install", "i", "add", "remove", "uninstall", "git", "gh", "rm", "mkdir", "cp", "mv", "touch"];

pub struct Behind {
    pub commits: Vec<RangeCommit>,
    pub decisions: Vec<Decided>,
    /// The tests and linters whose last run passed.
    pub checks: Vec<String>,
}

pub struct RangeCommit {
    pub id: String,
    pub subject: String,
    /// Those that changed its files since they were last committed, oldest first.
    pub turns: Vec<TurnSummary>,
}

/// `range` is as git takes it. A name alone, such as `main`, means from there to `HEAD`.
pub async fn behind(history: &History, cwd: &Path, range: &str, filter: &Filter) -> Result<Behind> {
    let logged = logged_commits(cwd, range)?;
    let since = logged.iter().map(|commit| commit.at - LOOKED_BACK).min();
    let filter = Filter { since, ..filter.clone() };
    let mut turns = history.turns(&filter, Page::ALL).await?;
    turns.retain(|turn| !turn.rewound);
    turns.reverse();

    let mut commits = Vec::new();
    for commit in &logged {
        let began = last_touched_before(cwd, commit);
        let led_to_it = turns.iter().filter(|turn| turn.ended_at > began && has_led_to(turn, commit));
        commits.push(RangeCommit {
            id: commit.id.clone(),
            subject: history.shown(commit.subject.clone()),
            turns: led_to_it.cloned().collect(),
        });
    }

    let involved: BTreeSet<&TurnId> = commits.iter().flat_map(|commit| &commit.turns).map(|turn| &turn.id).collect();
    let mut deeds = history.deeds(&filter, DeedsWanted::All).await?;
    deeds.retain(|turn| involved.contains(&turn.id));
    Ok(Behind { decisions: Progress::of(&[], &deeds).decisions, checks: checks(&deeds), commits })
}

fn logged_commits(cwd: &Path, range: &str) -> Result<Vec<LoggedCommit>> {
    let whole = if range.contains("..") { range.to_owned() } else { format!("{range}..HEAD") };
    let hint = "Run it in the repository, with a range such as main..HEAD.";
    let limit = format!("--max-count={}", MAX_COMMITS + 1);
    let commits = git::log(cwd, &[&limit, "--end-of-options", &whole, "--"])
        .map_err(|complaint| Error::refused(format!("git does not know the range {whole}: {complaint}"), hint))?;
    match commits.len() {
        0 => Err(Error::refused(format!("there is no commit in {whole}"), hint)),
        1..=MAX_COMMITS => Ok(commits),
        _ => Err(Error::refused(format!("{whole} has more than {MAX_COMMITS} commits"), "Give a shorter range.")),
    }
}

/// When any of its files was last committed before it. What was done until then went into that commit.
fn last_touched_before(cwd: &Path, commit: &LoggedCommit) -> i64 {
    const NAMED_FILES: usize = 50;
    let parent = format!("{}^", commit.id);
    let paths: Vec<String> =
        commit.files.iter().take(NAMED_FILES).map(|file| format!(":(top,literal){file}")).collect();
    let mut arguments = vec!["log", "-1", "--no-show-signature", "--format=%at", &parent, "--"];
    arguments.extend(paths.iter().map(String::as_str));
    let seconds = git::ask(cwd, &arguments).ok().and_then(|printed| printed.trim().parse::<i64>().ok());
    seconds.map_or(0, |seconds| seconds.saturating_mul(1000)).max(commit.at - LOOKED_BACK)
}

fn has_led_to(turn: &TurnSummary, commit: &LoggedCommit) -> bool {
    let made_it = turn.commits.iter().any(|own| own.subject == commit.subject);
    let changed_a_file = turn.files.iter().any(|changed| commit.files.iter().any(|file| is_same_file(changed, file)));
    turn.at < commit.at + MINUTE && (made_it || changed_a_file)
}

fn checks(turns: &[TurnDeeds]) -> Vec<String> {
    let mut passing: Vec<String> = Vec::new();
    for turn in turns {
        for run in turn.deeds.runs.iter().filter(|run| run.verdict != Verdict::Untold) {
            let steps = shell::steps(&turn.veil.shown(run.command.clone()));
            for line in steps.iter().filter(|step| is_check(step)).map(|step| step.words.join(" ")) {
                passing.retain(|known| *known != line);
                passing.extend((run.verdict == Verdict::Passed).then_some(line));
            }
        }
    }
    passing
}

fn is_check(step: &shell::Step) -> bool {
    let is_checking =
        |word: &String| !word.contains(['/', ' ', '.']) && CHECKING_WORDS.iter().any(|sign| word.contains(sign));
    let mut start = step.words.iter().take(3).take_while(|word| !OTHER_DEEDS.contains(&word.as_str()));
    step.does_work() && start.any(is_checking)
}
