//! The commands that were run, each once and with its folder.

use std::{cmp::Reverse, collections::HashMap};

use recall_history::History;
use recall_model::{Filter, Millis, TurnId, Verdict};
use recall_store::{DeedsWanted, Page, Result, TurnDeeds};

use crate::work::Work;

pub struct Command {
    pub command: String,
    /// Where it last passed, or else last ran.
    pub cwd: String,
    pub count: usize,
    pub failed: usize,
    /// Of that run.
    pub turn_id: TurnId,
    pub at: Millis,
}

struct Tally<'a> {
    command: &'a str,
    turn: &'a TurnDeeds,
    cwd: &'a str,
    count: usize,
    failed: usize,
}

/// The best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    Works,
    /// The words are only in a message or a script that it carries.
    WorksOnSomethingElse,
    Looks,
    LooksAtSomethingElse,
}

/// Those that hold every one of `words`, and how many there are on all pages.
pub async fn commands(history: &History, words: &str, filter: &Filter, page: Page) -> Result<(Vec<Command>, usize)> {
    let sought: Vec<String> = words.split_whitespace().map(str::to_lowercase).collect();
    let turns = history.deeds(filter, DeedsWanted::All).await?;
    let mut tallies = tally(&turns, &sought);
    if !sought.is_empty() {
        // It must match as it is shown too, or a secret could be guessed at.
        tallies.retain(|tally| holds(&tally.shown(), &sought));
    }
    let total = tallies.len();
    let on_page = best_first(tallies, &sought, page.end()).into_iter().skip(page.offset).take(page.limit);
    let commands = on_page.map(|tally| Command {
        command: tally.shown(),
        cwd: tally.turn.veil.shown(tally.cwd.to_owned()),
        count: tally.count,
        failed: tally.failed,
        turn_id: tally.turn.id.clone(),
        at: tally.turn.at,
    });
    Ok((commands.collect(), total))
}

/// At least the first `wanted`. A command's worth takes a parse, so it stops once it has that many of the best kind.
fn best_first<'a>(mut tallies: Vec<Tally<'a>>, sought: &[String], wanted: usize) -> Vec<Tally<'a>> {
    tallies.sort_by_key(|tally| (Reverse(tally.count - tally.failed), Reverse(tally.turn.at), tally.command));
    let mut judged = Vec::new();
    let mut of_best_kind = 0;
    for tally in tallies {
        let worth = tally.worth(sought);
        judged.push((worth, tally));
        of_best_kind += usize::from(worth == Worth::Works);
        if of_best_kind >= wanted {
            break;
        }
    }
    judged.sort_by_key(|(worth, _)| *worth);
    judged.into_iter().map(|(_, tally)| tally).collect()
}

fn tally<'a>(turns: &'a [TurnDeeds], sought: &[String]) -> Vec<Tally<'a>> {
    let mut by_command: HashMap<&str, Tally<'a>> = HashMap::new();
    for turn in turns {
        for run in turn.deeds.runs.iter().filter(|run| !run.command.is_empty() && holds(&run.command, sought)) {
            let cwd = turn.folder_of(run);
            let command = run.command.as_str();
            let tally = by_command.entry(command).or_insert(Tally { command, turn, cwd, count: 0, failed: 0 });
            let has_failed = run.verdict == Verdict::Failed;
            if !has_failed || tally.failed == tally.count {
                tally.turn = turn;
                tally.cwd = cwd;
            }
            tally.count += 1;
            tally.failed += usize::from(has_failed);
        }
    }
    by_command.into_values().collect()
}

/// Each word must start one of the text's, so that `act` does not find `react`.
fn holds(text: &str, sought: &[String]) -> bool {
    if sought.is_empty() {
        return true;
    }
    let text = text.to_lowercase();
    let starts_a_word = |word: &String| {
        let needs_boundary = word.starts_with(|c: char| c.is_ascii_alphanumeric());
        text.match_indices(word)
            .any(|(at, _)| !needs_boundary || !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric()))
    };
    sought.iter().all(starts_a_word)
}

impl Tally<'_> {
    fn shown(&self) -> String {
        self.turn.veil.shown(self.command.to_owned())
    }

    fn worth(&self, sought: &[String]) -> Worth {
        let work = Work::of(self.command, "");
        let own_words =
            work.tasks.iter().flat_map(|task| &task.words).filter(|word| !word.contains(char::is_whitespace));
        let own_words: Vec<&str> = own_words.map(String::as_str).collect();
        let is_about_words = holds(&own_words.join(" "), sought);
        match (work.only_looks, is_about_words) {
            (false, true) => Worth::Works,
            (false, false) => Worth::WorksOnSomethingElse,
            (true, true) => Worth::Looks,
            (true, false) => Worth::LooksAtSomethingElse,
        }
    }
}
