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

/// Each field outweighs all that follow it, and lower comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    only_looks: bool,
    /// The words are only in a message or a script that it carries.
    is_incidental: bool,
    has_never_passed: bool,
    passes: Reverse<usize>,
    at: Reverse<Millis>,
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
    tallies.sort_by_cached_key(|tally| (tally.rank(&sought), tally.command));

    let total = tallies.len();
    let on_page = tallies.into_iter().skip(page.offset).take(page.limit);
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

    fn rank(&self, sought: &[String]) -> Rank {
        let work = Work::of(self.command, "");
        let own_words =
            work.tasks.iter().flat_map(|task| &task.words).filter(|word| !word.contains(char::is_whitespace));
        let own_words: Vec<&str> = own_words.map(String::as_str).collect();
        Rank {
            only_looks: work.only_looks,
            is_incidental: !holds(&own_words.join(" "), sought),
            has_never_passed: self.failed == self.count,
            passes: Reverse(self.count - self.failed),
            at: Reverse(self.turn.at),
        }
    }
}
