//! Words that the command line and MCP share.

use recall_answers::{Command, Fix, Step};
use recall_config::Platform;
use recall_render::plain_diff;
use recall_setup::install::shell;

/// A diff may be a whole new file.
const DIFF_LINES: usize = 24;

/// A command after `$`, or a diff. `cwd` is left out of its path.
pub fn step_lines(step: &Step, cwd: &str) -> Vec<String> {
    let text = match step {
        Step::Command(command) => format!("$ {command}"),
        Step::Edit(edit) => plain_diff(edit, cwd),
    };
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    if lines.len() > DIFF_LINES + 1 {
        let left_out = lines.split_off(DIFF_LINES).len();
        lines.push(format!("… and {left_out} more lines"));
    }
    lines
}

pub fn outcome(fix: &Fix) -> &'static str {
    if fix.resolved {
        "cured"
    } else if fix.went_away {
        "passed later, and no change explains it"
    } else {
        "no cure seen"
    }
}

pub fn left_out(fix: &Fix) -> Option<String> {
    let steps = if fix.left_out == 1 { "step" } else { "steps" };
    let doubt = if fix.steps_bear_on_error { "" } else { ", and the cure may be there" };
    (fix.left_out > 0).then(|| format!("({} other {steps} in between left out{doubt})", fix.left_out))
}

/// Such as `3 runs, 1 failed`.
pub fn runs(command: &Command) -> String {
    let runs = if command.count == 1 { "1 run".to_owned() } else { format!("{} runs", command.count) };
    if command.failed == 0 { runs } else { format!("{runs}, {} failed", command.failed) }
}

/// The line that takes a shell to its folder.
pub fn cd_line(command: &Command, platform: Platform) -> String {
    shell::line(&["cd".to_owned(), command.cwd.clone()], platform)
}
