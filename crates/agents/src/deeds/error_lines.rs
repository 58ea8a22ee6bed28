//! Reads a command's output for signs of failure and of success. The word "error" alone proves nothing.

use std::{collections::HashSet, sync::LazyLock};

use regex::bytes::{Regex, RegexBuilder};

use super::noise::without_noise;

const MAX_LINES: usize = 24;
const MAX_LINE_BYTES: usize = 400;
/// Of a longer output, this much is read at each end.
const READ_BYTES: usize = 64 << 10;

/// A test runner's or a compiler's own verdict.
static FAILED_IN_CODE: Sign = Sign::new(|| {
    any_line(&[
        r"^\s*(--- )?FAIL(ED)?\b",
        r"\b[1-9]\d* (failed|failing|issues?:)",
        r"\b(Found|with|due to) [1-9]\d* (previous )?errors?\b",
        r"\([1-9]\d* errors?,",
        r"\berror( TS\d+|\[E\d+\]| CS\d+):",
        r"^(vet: )?\S+\.go:\d+:\d+: ",
        r"^\S+:\d+(:\d+)?: (fatal )?error\b",
        r"test result: FAILED|BUILD FAIL|[Bb]uild failed|^panic: |panicked at ",
    ])
});
/// The verdict of a program on how it was started, or of a runner on its task.
static FAILED_OTHERWISE: Sign = Sign::new(|| {
    any_line(&[
        r"^fatal: ",
        r"^Traceback \(most recent",
        r"^(npm (ERR!|error)|make(\[\d+\])?: \*\*\*|ERROR task failed)|ELIFECYCLE|ERR_PNPM",
        r"^error: (failed to push|pathspec|could not)",
        MISUSE,
    ])
});
const MISUSE: &str = r"^.{0,60}\b([Uu]nknown (shorthand )?(flag|option|command)|[Uu]nrecognized (option|arguments?|flag)|(invalid|illegal) option|flag provided but not defined|command not found)";
static MISUSED: Sign = Sign::new(|| any_line(&[MISUSE]));
static PASSED: Sign = Sign::new(|| {
    any_line(&[
        r"^ok\s|^PASS\b|\b\d+ pass(ed|ing)\b|test result: ok|\b0 issues\b|BUILD SUCCESS|\bbuilt in \d|^\s*Finished ",
    ])
});
/// A line that says what went wrong.
static TELLING: Sign = Sign::new(|| {
    any_line(&[
        r"(?i:\b(error|fatal|panic))( ?TS\d+|\[\w+\]| CS\d+)?: \S",
        r"\w(Error|Exception): \S",
        r"^\s*\S+\.\w+(:\d+:\d+:|\(\d+,\d+\):) \S",
        r"^\s*--- FAIL: |panicked at |^CONFLICT |\[rejected\]",
        MISUSE,
    ])
});
static ALARMING: Sign = Sign::new(|| {
    any_line(&[
        r"(?i)\b(errors?|fatal|fail(ed|ure|s)?|cannot|can't|could not|unable to|undefined|invalid|denied|refused)\b",
        r"(?i)\b(not found|no such|unexpected|missing|does not|not a|ignored by|timed out)\b",
        r"^\s*\S+_test\.\w+:\d+: ",
    ])
});

/// A line that any failure of its runner has, whatever went wrong.
static SUMMARY: Sign = Sign::new(|| {
    any_line(&[
        r"^Traceback \(most recent|^\s*FAIL(\s+\S+\s+[\d.]+s)?\s*$|^test result: ",
        r"ELIFECYCLE|ERR_PNPM_RECURSIVE|^npm (ERR!|error) (code|path|command|errno|Lifecycle|A complete log)",
        r"^make(\[\d+\])?: \*\*\* \[|^ERROR task failed|^error: (could not compile|aborting due to|test failed, to)",
        r"(?i)^.{0,40}\bexit(ed with)? (status|code):? \d+\W*$|\b\d+ failed\b",
    ])
});

type Sign = LazyLock<Option<Regex>>;

fn any_line(patterns: &[&str]) -> Option<Regex> {
    let choices: Vec<String> = patterns.iter().map(|pattern| format!("(?:{pattern})")).collect();
    RegexBuilder::new(&choices.join("|")).unicode(false).multi_line(true).build().ok()
}

fn holds(sign: &Sign, text: &str) -> bool {
    sign.as_ref().is_some_and(|sign| sign.is_match(text.as_bytes()))
}

/// Without colours, and without the name that a task runner puts before each line.
pub struct Printed(String);

impl Printed {
    pub fn new(output: &str) -> Self {
        let output = crate::without_colours(output);
        let start = output.floor_char_boundary(READ_BYTES);
        let end = output.ceil_char_boundary(output.len().saturating_sub(READ_BYTES)).max(start);
        // A line that is cut in two could hold half of a secret.
        let parts = if start == end {
            [&output[..], ""]
        } else {
            [
                output[..start].rsplit_once('\n').unwrap_or_default().0,
                output[end..].split_once('\n').unwrap_or_default().1,
            ]
        };
        let lines =
            parts.into_iter().flat_map(str::lines).map(without_task_name).filter(|line| !line.trim().is_empty());
        Self(lines.flat_map(|line| [line, "\n"]).collect())
    }

    pub fn line_count(&self) -> usize {
        self.0.lines().count()
    }

    pub fn fails_in_code(&self) -> bool {
        holds(&FAILED_IN_CODE, &self.0)
    }

    pub fn fails(&self) -> bool {
        self.fails_in_code() || holds(&FAILED_OTHERWISE, &self.0)
    }

    /// A program says so before anything else. Further down, it is more likely the content of a file.
    pub fn tells_of_misuse(&self) -> bool {
        self.0.lines().take(2).any(|line| holds(&MISUSED, line))
    }

    pub fn passes(&self) -> bool {
        holds(&PASSED, &self.0)
    }

    pub fn tells_of_error(&self) -> bool {
        holds(&TELLING, &self.0)
    }

    pub fn is_alarming(&self) -> bool {
        self.tells_of_error() || holds(&ALARMING, &self.0)
    }

    /// The most telling first.
    pub fn error_lines(&self) -> Vec<String> {
        distinct(self.ranks().into_iter().flatten())
    }

    /// Only those of the best kind that it has. The others would match errors that have nothing to do with it.
    pub fn most_telling_lines(&self) -> Vec<String> {
        distinct(self.ranks().into_iter().find(|lines| !lines.is_empty()).unwrap_or_default())
    }

    /// Its lines by how much they say. A line may be in several ranks. The plain ones are from the end.
    fn ranks(&self) -> [Vec<&str>; 4] {
        let printed = without_noise(self.0.lines().filter(|line| !line.starts_with("$ ")).collect());
        let (summaries, lines): (Vec<&str>, Vec<&str>) = printed.into_iter().partition(|line| holds(&SUMMARY, line));
        let telling = lines.iter().copied().filter(|line| holds(&TELLING, line) && !line.starts_with("warning"));
        let alarming = lines.iter().copied().filter(|line| holds(&ALARMING, line));
        [telling.collect(), alarming.collect(), lines.iter().copied().rev().collect(), summaries]
    }
}

fn distinct<'a>(lines: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut seen = HashSet::new();
    let lines = lines.into_iter().map(|line| shortened(line.trim()));
    lines.filter(|line| !line.is_empty() && seen.insert(*line)).take(MAX_LINES).map(str::to_owned).collect()
}

/// As in `[lint] cart.go:3:1: …`.
fn without_task_name(line: &str) -> &str {
    let Some((name, rest)) = line.strip_prefix('[').and_then(|line| line.split_once("] ")) else { return line };
    let is_name = name.chars().all(|c| c.is_ascii_lowercase() || ":-_".contains(c));
    if is_name { rest } else { line }
}

/// It is cut between words, since half of a secret cannot be recognised.
fn shortened(line: &str) -> &str {
    if line.len() <= MAX_LINE_BYTES {
        return line;
    }
    line[..line.floor_char_boundary(MAX_LINE_BYTES)].rsplit_once(' ').map_or("", |(start, _)| start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sign_is_a_sound_expression() {
        for sign in [&FAILED_IN_CODE, &FAILED_OTHERWISE, &MISUSED, &PASSED, &TELLING, &ALARMING, &SUMMARY] {
            assert!(sign.is_some());
        }
    }

    #[test]
    fn the_line_that_says_most_comes_first() {
        let printed =
            Printed::new("[lint] $ vet --fail\n[lint] 1 failed\n[lint] \u{1b}[1mcart.go:3:1: undefined: tax\n");

        assert_eq!(printed.error_lines(), ["cart.go:3:1: undefined: tax", "1 failed"]);
    }

    #[test]
    fn a_runners_summary_is_not_the_error() {
        for (output, error) in [
            ("Traceback (most recent call last):\n  1/0\nZeroDivisionError: by zero", "ZeroDivisionError: by zero"),
            ("--- FAIL: TestTax (0.1s)\nFAIL\nexit status 1", "--- FAIL: TestTax (0.1s)"),
            ("Cannot reach the till\n ELIFECYCLE  Command failed with exit code 2.", "Cannot reach the till"),
            ("exit status 1", "exit status 1"),
        ] {
            assert_eq!(Printed::new(output).most_telling_lines(), [error]);
        }
    }
}
