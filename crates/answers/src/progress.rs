//! What some turns of one session got done, and where they left things.

use std::collections::HashSet;

use recall_agents::shell;
use recall_model::{
    Commit, Run, TurnSummary, Verdict,
    text::{joined, one_line},
};
use recall_store::TurnDeeds;

use crate::{
    cure::threads,
    decisions::{Decided, made_in},
};

const SUBJECT_CHARS: usize = 200;

#[derive(Default)]
pub struct Progress {
    /// Whole paths, the last changed first.
    pub files: Vec<String>,
    /// One that printed no id has none.
    pub commits: Vec<Commit>,
    /// The ids of those that a later rebase has replaced.
    pub rebased: HashSet<String>,
    pub pull_requests: Vec<String>,
    pub decisions: Vec<Decided>,
    pub open_error: Option<OpenError>,
}

/// A failure in the last turn that ran anything, which nothing later put right.
pub struct OpenError {
    pub command: String,
    /// The most telling first.
    pub lines: Vec<String>,
}

impl Progress {
    /// Both are oldest first.
    pub fn of(turns: &[TurnSummary], deeds: &[TurnDeeds]) -> Self {
        let mut progress = Self { decisions: made_in(deeds), open_error: open_error(deeds), ..Self::default() };
        for turn in turns {
            progress.commits.extend(turn.commits.iter().cloned());
            let quiet = deeds.iter().filter(|own| own.id == turn.id).flat_map(subjects_committed);
            let unannounced = quiet.filter(|subject| !turn.commits.iter().any(|commit| commit.subject == *subject));
            progress.commits.extend(unannounced.map(|subject| Commit { id: String::new(), subject }));
            if deeds.iter().any(|own| own.id == turn.id && has_rebased(own)) {
                progress.rebased.extend(progress.commits.iter().map(|commit| commit.id.clone()));
            }
            progress.pull_requests.extend(turn.pull_requests.iter().cloned());
        }
        for turn in turns.iter().rev() {
            progress.files.extend(turn.files.iter().map(|path| joined(&turn.cwd, path)));
        }

        keep_first(&mut progress.files);
        keep_first(&mut progress.pull_requests);
        progress.commits = Commit::standing(&progress.commits);
        progress
    }
}

fn keep_first(items: &mut Vec<String>) {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.clone()));
}

fn has_rebased(turn: &TurnDeeds) -> bool {
    const REWRITING: [&str; 4] = ["rebase", "--rebase", "filter-branch", "filter-repo"];
    let mentions_it = |run: &&Run| REWRITING.iter().any(|word| run.command.contains(word));
    let runs = turn.deeds.runs.iter().filter(|run| run.verdict == Verdict::Passed).filter(mentions_it);
    runs.flat_map(|run| shell::steps(&run.command)).any(|step| {
        let has = |word: &str| step.arguments().iter().any(|argument| argument == word);
        step.program() == "git" && REWRITING.into_iter().any(has) && !has("--abort")
    })
}

fn subjects_committed(turn: &TurnDeeds) -> Vec<String> {
    let runs = turn.deeds.runs.iter().filter(|run| run.verdict == Verdict::Passed && run.command.contains(" commit"));
    let steps = runs.flat_map(|run| shell::steps(&turn.veil.shown(run.command.clone())));
    steps.filter_map(|step| subject_of(&step.words)).collect()
}

/// From the words of a `git commit`, which a wrapper may stand before.
fn subject_of(words: &[String]) -> Option<String> {
    let arguments = words.iter().skip_while(|word| *word != "git").skip_while(|word| *word != "commit");
    let is_message_option = |word: &&String| {
        *word == "--message" || (word.starts_with('-') && !word.starts_with("--") && word.ends_with('m'))
    };
    let message = arguments.skip_while(|word| !is_message_option(word)).nth(1)?;
    // Git takes the first paragraph. After `"$(cat <<'EOF'`, the message is on the lines that follow.
    let first_paragraph = message.split("\n\n").next();
    let subject = if message.starts_with("$(") { message.lines().nth(1) } else { first_paragraph }?;
    (!subject.starts_with('$')).then(|| one_line(subject, SUBJECT_CHARS))
}

fn open_error(turns: &[TurnDeeds]) -> Option<OpenError> {
    let threads = threads(turns);
    let own = threads.iter().find(|thread| thread.0.iter().any(|attempt| attempt.run.subagent.is_empty()))?;
    let (position, failure) = own.failures().last()?;

    let later = &own.0[position + 1..];
    let has_moved_on = later.iter().any(|attempt| attempt.run.verdict == Verdict::Passed && !attempt.work().only_looks);
    let is_in_last_turn = later.iter().all(|attempt| attempt.turn.id == failure.turn.id);
    // A slip that was passed over is not open. Failing code is, until the same check passes.
    let is_open = is_in_last_turn && (failure.run.is_in_code || !has_moved_on) && !failure.work().only_looks;
    if !is_open || own.by_changed_command(position).is_some() || own.has_passed_again(position) {
        return None;
    }
    let shown = |text: &String| failure.turn.veil.shown(text.clone());
    Some(OpenError { command: shown(&failure.run.command), lines: failure.run.errors.iter().map(shown).collect() })
}
