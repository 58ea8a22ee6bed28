//! Whether a run passed or failed. Its exit status is often only that of the `tail` at its end.

use recall_model::{Run, Verdict};

use super::error_lines::Printed;
use crate::shell::{self, Link, Step};

/// It ran out of time, or a signal stopped it.
const CUT_SHORT: [i64; 6] = [-1, 124, 130, 137, 141, 143];
const LINES_OF_HEAD: usize = 10;

/// How a command ended, as far as its agent says.
#[derive(Default)]
pub struct Ending {
    pub output: String,
    pub exit_status: Option<i64>,
    pub is_error: bool,
}

/// Gives `run` its verdict, and the lines of its error.
pub fn judge(run: Run, ending: &Ending) -> Run {
    let steps = shell::steps(&run.command);
    let has_work = steps.iter().any(Step::does_work);
    // Most runs only look, and what they print is a file's content, which is not worth reading through.
    let output = if has_work { &ending.output } else { start_of(&ending.output) };
    let printed = Printed::new(output);

    let verdict = match ending.exit_status {
        Some(status) if CUT_SHORT.contains(&status) => Verdict::Untold,
        _ if !has_work => of_look(ending, &printed),
        Some(0) if is_status_hidden(&steps) => by_output(&steps, &printed),
        Some(0) => Verdict::Passed,
        Some(_) => of_bad_status(&steps, &printed),
        // It never ran, is still running, or the agent records no status.
        None if printed.fails() || (ending.is_error && printed.tells_of_error()) => Verdict::Failed,
        None => Verdict::Untold,
    };
    if verdict != Verdict::Failed {
        return Run { verdict, ..run };
    }
    Run { verdict, errors: printed.error_lines(), is_in_code: has_work && printed.fails_in_code(), ..run }
}

fn start_of(output: &str) -> &str {
    const LINES: usize = 30;
    let end = output.match_indices('\n').nth(LINES).map_or(output.len(), |(at, _)| at);
    &output[..end]
}

/// A look that finds nothing has not failed. One that was typed wrongly has.
fn of_look(ending: &Ending, printed: &Printed) -> Verdict {
    let has_bad_status = ending.is_error || ending.exit_status.is_some_and(|status| status != 0);
    let is_plausible = has_bad_status || ending.output.starts_with(['u', 'U']) || printed.line_count() <= 2;
    if is_plausible && printed.tells_of_misuse() {
        Verdict::Failed
    } else if ending.exit_status == Some(0) && !ending.output.trim_start().starts_with("fatal: ") {
        Verdict::Passed
    } else {
        Verdict::Untold
    }
}

fn of_bad_status(steps: &[Step], printed: &Printed) -> Verdict {
    let may_be_a_probes = steps.last().is_some_and(Step::only_looks);
    let is_cd_refused = steps.first().is_some_and(|first| first.program() == "cd") && printed.line_count() == 1;
    if !may_be_a_probes || printed.fails() || printed.tells_of_error() || (is_cd_refused && printed.is_alarming()) {
        Verdict::Failed
    } else {
        Verdict::Untold
    }
}

/// Whether a step that does work could have failed without the whole failing.
fn is_status_hidden(steps: &[Step]) -> bool {
    let mut after_first_work = steps.iter().skip_while(|step| !step.does_work()).skip(1);
    after_first_work.any(|step| step.link != Link::And)
}

fn by_output(steps: &[Step], printed: &Printed) -> Verdict {
    if printed.fails() {
        return Verdict::Failed;
    }
    let filters = || steps.iter().filter(|step| step.link == Link::Pipe);
    let is_cut_off = filters().any(|step| step.program() == "head" && printed.line_count() >= lines_kept(step));
    let is_filtered = filters().any(|step| !matches!(step.program(), "head" | "tail" | "tee" | "cat"));
    let is_plainly_quiet = !is_filtered && !printed.is_alarming();
    if !is_cut_off && (printed.passes() || is_plainly_quiet) { Verdict::Passed } else { Verdict::Untold }
}

fn lines_kept(head: &Step) -> usize {
    let mut numbers = head.arguments().iter().filter_map(|word| word.trim_start_matches(['-', 'n']).parse().ok());
    numbers.next().unwrap_or(LINES_OF_HEAD)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(command: &str, exit_status: i64, output: &str, expected: Verdict) {
        let ending = Ending { output: output.to_owned(), exit_status: Some(exit_status), is_error: exit_status != 0 };
        assert_eq!(judge(Run { command: command.to_owned(), ..Run::default() }, &ending).verdict, expected);
    }

    #[test]
    fn behind_a_pipe_the_runners_own_summary_decides() {
        check("go test ./... | tail -3", 0, "FAIL\tshop", Verdict::Failed);
        check("pytest | tail -3", 0, "error: a fixture's\n3 passed", Verdict::Passed);
        check("tsc | tail -3", 0, "", Verdict::Passed);
        check("go test ./... | grep FAIL", 1, "", Verdict::Untold);
        check("go test ./... | head -2", 0, "ok  a\nok  b", Verdict::Untold);
    }

    #[test]
    fn the_word_alone_proves_nothing() {
        check("biome check --error-on-warnings", 0, "FAIL is a word in a fixture", Verdict::Passed);
        check("cat build.log", 0, "FAIL\tshop", Verdict::Passed);
    }

    #[test]
    fn a_probe_or_a_cancelled_run_is_no_failure() {
        check("rg walrus docs", 1, "", Verdict::Untold);
        check("ls missing", 2, "ls: cannot access 'missing'", Verdict::Untold);
        check("make", 130, "make: *** Interrupt", Verdict::Untold);
        check("gh pr diff 4 --stat", 1, "unknown flag: --stat", Verdict::Failed);
    }
}
