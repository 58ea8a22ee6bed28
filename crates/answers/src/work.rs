//! What a command does, whatever its spelling: without `cd`, `2>&1`, pipes and wrappers.

use recall_agents::shell::{self, Link, Step};
use recall_model::text::joined;

/// A command and its subcommands, as in `gh pr diff`, are no more words than this.
const HEAD_WORDS: usize = 3;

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

    /// Whether its passing shows that `failed` would pass too. How much it prints makes no difference.
    pub fn redoes(&self, failed: &Self) -> bool {
        let matters = |word: &&String| !matches!(word.as_str(), "-v" | "--verbose" | "-q" | "--quiet" | "-count=1");
        self.words.iter().filter(matters).eq(failed.words.iter().filter(matters))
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
