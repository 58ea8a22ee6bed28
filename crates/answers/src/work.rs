//! What a command does, whatever its spelling: without `cd`, `2>&1`, pipes and wrappers.

use recall_agents::shell::{self, Link, Step};
use recall_model::text::joined;

/// A command and its subcommands, as in `gh pr diff`, are no more words than this.
const HEAD_WORDS: usize = 3;
const TESTING: [&str; 7] = ["test", "tests", "pytest", "jest", "vitest", "nextest", "rspec"];
const CHECKING: [&str; 9] = ["lint", "eslint", "vet", "clippy", "check", "typecheck", "tsc", "mypy", "verify"];
/// Options whose value picks some of the tests.
const NARROWING: [&str; 5] = ["-run", "-t", "-k", "--testNamePattern", "--grep"];
/// How Go says "every package".
const EVERYTHING: &str = "./...";

#[derive(Clone, Debug, Default)]
pub struct Work {
    pub tasks: Vec<Task>,
    /// It changes nothing.
    pub only_looks: bool,
}

/// One program that a command runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Task {
    /// The program, without its folder, and then its arguments.
    pub words: Vec<String>,
    pub variables: Vec<String>,
    /// Where it ran.
    pub folder: String,
    /// The last `cd` before it, as that was written.
    pub cd: Option<String>,
}

impl Work {
    /// A command that does real work is known by that, and not by what it also looks at.
    pub fn of(command: &str, folder: &str) -> Self {
        let steps = shell::steps(command);
        let only_looks = !steps.iter().any(Step::does_work);
        let mut place = Task { folder: folder.to_owned(), ..Task::default() };
        let mut tasks = Vec::new();
        for step in steps {
            match (step.program(), step.arguments()) {
                ("cd" | "pushd", [.., target]) => {
                    place.folder = joined(&place.folder, target);
                    place.cd = Some(target.clone());
                }
                ("export", assignments) => place.variables.extend_from_slice(assignments),
                _ if step.does_work() || (only_looks && !step.is_trivial() && step.link != Link::Pipe) => {
                    let words = [&[step.program().to_owned()], step.arguments()].concat();
                    let variables = [&place.variables[..], &step.variables].concat();
                    tasks.push(Task { words, variables, ..place.clone() });
                }
                _ => {}
            }
        }
        Self { tasks, only_looks }
    }
}

impl Task {
    /// The program and its subcommands.
    pub fn head(&self) -> &[String] {
        let is_subcommand = |word: &&String| {
            word.starts_with(|c: char| c.is_ascii_lowercase())
                && word.chars().all(|c| c.is_ascii_lowercase() || "-:_".contains(c))
        };
        let subcommands = self.words[1..].iter().take_while(is_subcommand).count();
        &self.words[..HEAD_WORDS.min(1 + subcommands)]
    }

    pub fn runs_tests(&self) -> bool {
        self.is_named(&TESTING)
    }

    /// It tries the code out, so it cannot be what mended it.
    pub fn only_checks(&self) -> bool {
        let mends = self.words.iter().any(|word| word.contains("fix") || word.contains("update") || word == "--write");
        !mends && (self.runs_tests() || self.is_named(&CHECKING))
    }

    /// A script with a subcommand is known by that, since `test.sh setup` tests nothing.
    fn is_named(&self, names: &[&str]) -> bool {
        let head = self.head();
        let is_script_with_subcommand = head.len() > 1 && head[0].contains('.');
        let naming = if is_script_with_subcommand { &head[1..] } else { head };
        let mut pieces = naming.iter().flat_map(|word| word.split(['-', ':', '_', '.']));
        pieces.any(|piece| names.contains(&piece))
    }

    /// Whether it is the same task. How much it prints makes no difference.
    pub fn redoes(&self, failed: &Self) -> bool {
        self.telling_words().eq(failed.telling_words())
    }

    /// Whether its passing shows that `failed` would pass too: it is the same, or the same check of more.
    pub fn covers(&self, failed: &Self) -> bool {
        if self.redoes(failed) {
            return true;
        }
        if !self.only_checks() {
            return false;
        }
        let takes_all_packages = self.words.iter().any(|word| word == EVERYTHING);
        let mut kept = self.telling_words().filter(|word| *word != EVERYTHING).peekable();
        let mut words = failed.telling_words();
        while let Some(word) = words.next() {
            if kept.next_if_eq(&word).is_some() {
                continue;
            }
            let is_path = !word.starts_with('-') && word.contains(['/', '.']);
            let is_taken_in = is_path && (takes_all_packages || !word.starts_with("./"));
            if NARROWING.contains(&word) {
                words.next();
            } else if !is_taken_in {
                return false;
            }
        }
        kept.next().is_none()
    }

    fn telling_words(&self) -> impl Iterator<Item = &str> {
        let is_about_printing = |word: &&str| matches!(*word, "-v" | "--verbose" | "-q" | "--quiet" | "-count=1");
        self.words.iter().map(String::as_str).filter(move |word| !is_about_printing(word))
    }
}

/// As a shell would take them.
pub fn line_of(words: &[String]) -> String {
    let quote = |word: &String| {
        let is_plain = word.chars().all(|c| c.is_alphanumeric() || "-_=./:@%+,$~".contains(c));
        if is_plain { word.clone() } else { shlex::try_quote(word).unwrap_or_default().into_owned() }
    };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// The same for variables, of which only the value may be in quotes.
pub fn assignments(variables: &[String]) -> String {
    let pairs = variables.iter().filter_map(|variable| variable.split_once('='));
    let quoted: Vec<String> = pairs.map(|(name, value)| format!("{name}={}", line_of(&[value.to_owned()]))).collect();
    quoted.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn task(command: &str) -> Task {
        Work::of(command, "").tasks.remove(0)
    }

    #[test]
    fn a_wider_check_covers_a_narrower_one() {
        for (wider, narrower) in [
            ("go test ./...", "go test ./tax -run TestRate -v"),
            ("golangci-lint run ./...", "golangci-lint run ./tax/"),
            ("pytest", "pytest tests/test_tax.py -k rate"),
        ] {
            assert!(task(wider).covers(&task(narrower)), "{wider}");
            assert!(!task(narrower).covers(&task(wider)), "{narrower}");
        }
    }

    #[test]
    fn one_that_may_skip_the_failure_does_not() {
        for (other, failed) in [
            ("go test ./...", "go test -tags integration ./tax"),
            ("go test", "go test ./tax"),
            ("make test", "make test lint"),
            ("git add", "git add src/tax.rs"),
        ] {
            assert!(!task(other).covers(&task(failed)), "{other}");
        }
    }

    #[test]
    fn a_check_mends_nothing() {
        for command in ["mise run test:ci", "npx tsc --noEmit", "./harness.sh verify-branch"] {
            assert!(task(command).only_checks(), "{command}");
        }
        for command in ["npm run lint -- --fix", "git checkout main", "./test.sh setup"] {
            assert!(!task(command).only_checks(), "{command}");
        }
    }
}
