//! A cure that is a way of running a command, short enough to say in one line.

use recall_model::text::{one_line, printable, relative_to};

use crate::{
    cure::Attempt,
    work::{Task, assignments, line_of},
};

/// With more words changed than this, it is another command.
const MAX_CHANGED_WORDS: usize = 3;
/// With more tasks between a failure and its cure, it is unclear which one helped.
const MAX_TASKS_FIRST: usize = 2;
const ERROR_CHARS: usize = 120;
const MAX_COMMAND_BYTES: usize = 160;
/// A rule is shared with people who have the project elsewhere.
const TOP_FOLDER: &str = ".";
/// With one of these, a command passes without doing its work.
const IDLE_OPTIONS: [&str; 5] = ["--help", "-h", "--version", "--dry-run", "--dryrun"];
/// These get past a refusal or destroy something. That may have been right once, and is no advice for next time.
const RISKY_WORDS: [&str; 12] =
    ["-f", "-D", "-k", "rm", "sudo", "kill", "pkill", "killall", "reset", "clean", "stash", "drop"];
const RISKY_PARTS: [&str; 9] =
    ["force", "no-verify", "no_verify", "no-gpg", "insecure", "unsafe", "danger", "skip", "--admin"];
/// What a program says when it is started in the wrong folder.
const NOT_FOUND: [&str; 10] = [
    "no such",
    "not found",
    "not find",
    "not match",
    "not contain",
    "not exist",
    "not a git",
    "enoent",
    "missing",
    "no rule",
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remedy {
    pub kind: RemedyKind,
    /// Only as much of the command as matters.
    pub wrong: String,
    pub right: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RemedyKind {
    /// Other words or variables.
    Instead,
    /// `right` is a folder.
    From,
    /// Another command before it.
    First,
}

impl Remedy {
    /// `None` unless `passed` is a close variant of `failure`, and differs in a way that answers its error.
    pub fn between(failure: &Attempt<'_>, passed: &Attempt<'_>) -> Option<Self> {
        let error = failure.run.errors.join("\n");
        let wrongs = &failure.work().tasks;
        let rights = &passed.work().tasks;
        let changed = wrongs.iter().filter(|wrong| !rights.iter().any(|right| right.redoes(wrong)));

        let mut remedies = Vec::new();
        for wrong in changed {
            remedies.extend(rights.iter().find_map(|right| Self::by_words(wrong, right, &error, wrongs.len() == 1)));
        }
        for wrong in wrongs {
            let same = rights.iter().find(|right| right.redoes(wrong));
            remedies.extend(same.and_then(|right| Self::by_surroundings(wrong, right, &error, &failure.turn.project)));
        }
        remedies.into_iter().find(Self::is_short)
    }

    pub fn first_running(others: &[&Task], failed: &[Task]) -> Option<Self> {
        let wrong = line_of(failed.last()?.head());
        let lines: Vec<String> = others.iter().map(|task| line_of(&in_general(task, &task.words))).collect();
        let remedy = Self { kind: RemedyKind::First, wrong, right: lines.join(" && ") };
        (failed.len() == 1 && others.len() <= MAX_TASKS_FIRST && remedy.is_short()).then_some(remedy)
    }

    /// Whether it can be handed to an agent as a rule.
    pub fn is_safe(&self) -> bool {
        let is_new = |word: &&str| !self.wrong.split(' ').any(|known| known == *word);
        let is_risky = |word: &str| {
            RISKY_WORDS.contains(&word) || RISKY_PARTS.iter().any(|part| word.to_lowercase().contains(part))
        };
        self.kind == RemedyKind::From || !self.right.split(' ').filter(is_new).any(is_risky)
    }

    /// One line, whatever the texts held. They stand in code spans, where an agent follows no `@file` in them.
    pub fn rule(&self, error: &str) -> String {
        let code = |text: &str, chars: usize| format!("`{}`", one_line(&printable(text).replace('`', "'"), chars));
        let wrong = code(&self.wrong, usize::MAX);
        let right = code(&self.right, usize::MAX);
        let error = code(error, ERROR_CHARS);
        match self.kind {
            RemedyKind::Instead => format!("Use {right}, not {wrong}, which fails with {error}."),
            RemedyKind::From if self.right == TOP_FOLDER => {
                format!("Run {wrong} from the project's top folder, or it fails with {error}.")
            }
            RemedyKind::From => format!("Run {wrong} from {right}, or it fails with {error}."),
            RemedyKind::First => format!("When {wrong} fails with {error}, run {right} first."),
        }
    }

    /// `is_alone` says that the failure can be no other task's.
    fn by_words(wrong: &Task, right: &Task, error: &str, is_alone: bool) -> Option<Self> {
        let removed = only_in(&wrong.words, &right.words);
        let added = only_in(&right.words, &wrong.words);
        let is_idle = added.iter().any(|word| IDLE_OPTIONS.contains(&word.as_str()));
        if is_idle || removed.len() > MAX_CHANGED_WORDS || added.len() > MAX_CHANGED_WORDS {
            return None;
        }

        let is_blamed = |word: &String| names(error, word);
        let is_same_command = wrong.words.iter().take(2).eq(right.words.iter().take(2));
        let is_other_program =
            wrong.words[1..] == right.words[1..] && is_blamed(&wrong.words[0]) && error.contains("not found");
        let drops_blamed_word = wrong.words[0] == right.words[0] && removed.iter().any(is_blamed);
        let adds_option = removed.is_empty() && added.first().is_some_and(|word| word.starts_with('-'));
        let answers_error =
            (is_same_command && drops_blamed_word) || (adds_option && (is_alone || added.iter().any(is_blamed)));
        let is_subcommand_mended = drops_blamed_word && removed.len() == 1 && added.len() == 1;
        if !(is_other_program || answers_error || is_subcommand_mended) {
            return None;
        }

        // Only the words that the error is about were wrong, though others may have changed too.
        let at_fault: Vec<String> = removed.into_iter().filter(is_blamed).collect();
        let wrong = line_of(&with_head(wrong, &at_fault));
        let right = line_of(&with_head(right, &added));
        (wrong != right).then_some(Self { kind: RemedyKind::Instead, wrong, right })
    }

    /// The same words, in another folder or with other variables.
    fn by_surroundings(wrong: &Task, right: &Task, error: &str, project: &str) -> Option<Self> {
        let head = line_of(wrong.head());
        let variables = only_in(&right.variables, &wrong.variables);
        if !variables.is_empty() {
            let right = format!("{} {head}", assignments(&variables));
            return Some(Self { kind: RemedyKind::Instead, wrong: head, right });
        }
        if wrong.cd == right.cd && wrong.folder == right.folder {
            return None;
        }

        // A `cd` stays in force, so the same relative one fails the second time.
        if let Some(target) = wrong.cd.as_ref().filter(|target| error.contains("cd:") && names(error, target)) {
            let cd = |folder: &String| line_of(&["cd".to_owned(), folder.clone()]);
            return Some(Self { kind: RemedyKind::Instead, wrong: cd(target), right: cd(&right.folder) });
        }
        let error = error.to_lowercase();
        if !NOT_FOUND.iter().any(|sign| error.contains(sign)) {
            return None;
        }
        let folder = if right.folder == project { TOP_FOLDER } else { relative_to(&right.folder, project) };
        Some(Self { kind: RemedyKind::From, wrong: head, right: folder.to_owned() })
    }

    fn is_short(&self) -> bool {
        [&self.wrong, &self.right].iter().all(|text| text.len() <= MAX_COMMAND_BYTES && !text.contains('\n'))
    }
}

fn only_in(words: &[String], others: &[String]) -> Vec<String> {
    words.iter().filter(|word| !others.contains(word)).cloned().collect()
}

/// Whether an error speaks of a word of the command. It may give an option without its dashes, or without its value.
fn names(error: &str, word: &str) -> bool {
    let name = word.split('=').next().unwrap_or(word).trim_start_matches('-');
    let is_separator = |c: char| c.is_whitespace() || "'\"`:,=()‘’".contains(c);
    !name.is_empty() && error.split(is_separator).any(|said| said.trim_start_matches('-') == name)
}

fn with_head(task: &Task, words: &[String]) -> Vec<String> {
    [task.head(), &only_in(words, task.head())].concat()
}

/// Its head and its options, without the names that belong to one occasion.
fn in_general(task: &Task, words: &[String]) -> Vec<String> {
    let options: Vec<String> = words.iter().filter(|word| word.starts_with('-')).cloned().collect();
    let has_only_options = task.head().len() + options.len() == words.len();
    let is_git = task.words[0] == "git";
    if has_only_options || !is_git {
        words.to_vec()
    } else {
        [&task.head()[..2.min(task.head().len())], &options].concat()
    }
}
