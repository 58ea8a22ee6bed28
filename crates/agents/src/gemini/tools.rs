//! The tools of Gemini CLI, and of Qwen Code, which is made from it.

use crate::{ShellOutput, toolbox::Toolbox};

pub const TOOLS: Toolbox = Toolbox {
    shells: &["run_shell_command"],
    reads: &["read_file"],
    writes: &["write_file"],
    replacements: &["replace", "edit"],
    subagents: &["invoke_agent", "agent", "task"],
    ..Toolbox::EMPTY
};

/// The lines of the account that follows a command's output.
const CLOSING_LABELS: [&str; 6] =
    ["Error: (none)", "Stderr: (empty)", "Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: "];

/// Newer releases give the exit code only if it is not zero.
pub fn shell_output(result: &str) -> ShellOutput<'_> {
    let mut text = result.trim_end();
    let mut labelled = Vec::new();
    while let Some((before, last_line)) = text.rsplit_once('\n')
        && CLOSING_LABELS.iter().any(|label| last_line.starts_with(label))
    {
        labelled.push(last_line);
        text = before;
    }
    if labelled.is_empty() {
        return ShellOutput { text: result, ..ShellOutput::default() };
    }

    let was_killed = labelled.iter().any(|line| line.starts_with("Signal: ") && !line.ends_with("(none)"));
    let exit_status = match labelled.iter().find_map(|line| line.strip_prefix("Exit Code: ")) {
        Some(code) => code.parse().ok(),
        None => (!was_killed).then_some(0),
    };
    let output = text.split_once("Output: ").or_else(|| text.split_once("Stdout: "));
    ShellOutput { text: output.map_or(text, |(_, output)| output), exit_status, process: None }
}
