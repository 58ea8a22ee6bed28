//! Codex's own tools.

use recall_model::{Action, FileEdit, Segment, ToolCall};

use super::patch;
use crate::{Json, ShellOutput, input_text, tools::Input};

const SHELLS: [&str; 4] = ["shell", "shell_command", "exec_command", "local_shell"];
/// How many lines of an output are Codex's own account of it, at most.
const HEADING_LINES: usize = 6;
const STATUS_LABELS: [&str; 2] = ["Exit code: ", "Process exited with code "];
const FAILURE_OPENINGS: [&str; 2] = ["Script failed", "apply_patch verification failed"];

pub fn call(name: &str, input: &Input<'_>) -> ToolCall {
    match name {
        _ if SHELLS.contains(&name) => input.shell(),
        "apply_patch" => input.doing(Action::Edit),
        "spawn_agent" => input.subagent(&["message"]),
        "request_user_input" => input.doing(Action::Question),
        "exec" if input.json.is_none() => input.doing(Action::Script { language: "js" }),
        _ => input.other(),
    }
}

/// A patch may also be applied from a shell.
pub fn edits(name: &str, input: &Input<'_>) -> Vec<FileEdit> {
    let may_patch = name == "apply_patch" || SHELLS.contains(&name);
    if !may_patch || !input.text.contains(patch::BEGIN) {
        return Vec::new();
    }
    patch::edits(&input_text(input.text))
}

pub fn shell_output(result: &str) -> ShellOutput<'_> {
    let process = heading(result).find_map(|line| line.strip_prefix("Process running with session ID "));
    let exit_status = exit_status(result);
    let has_heading = process.is_some() || exit_status.is_some();
    let text = result.split_once("\nOutput:").filter(|_| has_heading).map_or(result, |(_, text)| text);
    ShellOutput { text: text.strip_prefix('\n').unwrap_or(text), exit_status, process }
}

pub fn polled_process(call: &Segment) -> Option<String> {
    let input = Json::parse(&call.body).filter(|_| call.name == "write_stdin")?;
    Some(input.get("session_id").source().trim_matches('"').to_owned())
}

pub fn exit_status(output: &str) -> Option<i64> {
    heading(output).find_map(status_on)?.parse().ok()
}

pub fn reports_failure(output: &str) -> bool {
    heading(output).any(|line| {
        let has_bad_status = status_on(line).is_some_and(|status| status != "0");
        has_bad_status || FAILURE_OPENINGS.iter().any(|opening| line.starts_with(opening))
    })
}

fn heading(output: &str) -> impl Iterator<Item = &str> {
    output.lines().take(HEADING_LINES).take_while(|line| *line != "Output:")
}

fn status_on(line: &str) -> Option<&str> {
    STATUS_LABELS.iter().find_map(|label| line.strip_prefix(label)).map(str::trim)
}
