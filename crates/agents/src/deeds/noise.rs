//! Lines that a failing run printed, and that are not why it failed.

use std::collections::HashSet;

const QUIET_LEVELS: [&str; 6] = ["INFO", "DEBUG", "TRACE", "[INFO]", "[DEBUG]", "[TRACE]"];
/// After one of these, `go test` prints the lines of the test that it names.
const GO_HEADINGS: [&str; 6] = ["=== RUN", "=== CONT", "=== NAME", GO_FAIL, GO_PASS, "--- SKIP:"];
const GO_FAIL: &str = "--- FAIL:";
const GO_PASS: &str = "--- PASS:";

/// Such a line goes away when any other fault is mended, and would then seem to be cured.
pub fn without_noise(lines: Vec<&str>) -> Vec<&str> {
    let has_failed_go_test = lines.iter().any(|line| go_test_after(GO_FAIL, line).is_some());
    let mut lines = if has_failed_go_test { of_failed_go_tests(&lines) } else { lines };
    lines.retain(|line| !is_quiet_log(line));
    lines
}

fn is_quiet_log(line: &str) -> bool {
    line.split_whitespace().any(|word| QUIET_LEVELS.contains(&word))
}

/// Once one test fails, Go shows all that its package printed. It indents only what a test itself reports.
fn of_failed_go_tests<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let passed: HashSet<&str> = lines.iter().filter_map(|line| go_test_after(GO_PASS, line)).collect();
    let mut current_test = "";
    let mut kept = Vec::new();
    for line in lines {
        if let Some(test) = GO_HEADINGS.iter().find_map(|heading| go_test_after(heading, line)) {
            current_test = test;
        }
        let is_indented = line.starts_with(char::is_whitespace);
        let tells_of_failure = if is_indented { !passed.contains(current_test) } else { is_gos_own(line) };
        if tells_of_failure {
            kept.push(*line);
        }
    }
    kept
}

/// A verdict, a crash, or a compiler's error in another package.
fn is_gos_own(line: &str) -> bool {
    let is_verdict = [GO_FAIL, "FAIL", "panic: ", "fatal error: "].iter().any(|start| line.starts_with(start));
    let starts_with_place = line.split_whitespace().next().is_some_and(|word| word.contains(".go:"));
    is_verdict || starts_with_place
}

fn go_test_after<'a>(heading: &str, line: &'a str) -> Option<&'a str> {
    line.trim_start().strip_prefix(heading)?.split_whitespace().next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_line_at_a_quiet_level_is_no_error() {
        assert_eq!(without_noise(vec!["12:01 INFO retry failed", "Error: no till"]), ["Error: no till"]);
    }

    #[test]
    fn what_other_go_tests_print_is_left_out() {
        let output = [
            "=== RUN   TestCart",
            "fatal: no remote",
            "    cart_test.go:9: error: as expected",
            "--- PASS: TestCart (0.00s)",
            "=== RUN   TestTax",
            "    tax_test.go:4: got 1, want 2",
            "--- FAIL: TestTax (0.00s)",
            "till/till.go:3:1: undefined: cents",
            "FAIL",
        ];

        assert_eq!(without_noise(output.to_vec()), output[5..]);
    }
}
