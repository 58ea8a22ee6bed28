//! pi's own tools. Their names are taken with a capital too.

use recall_model::{Action, FileEdit, ToolCall};

use crate::{Json, ShellOutput, builder::content_text, tools::Input};

pub fn call(name: &str, input: &Input<'_>) -> ToolCall {
    match name {
        "bash" | "Bash" | "powershell" => input.shell(),
        "read" | "Read" => input.read("path"),
        "write" | "Write" => input.doing(Action::Write),
        "edit" | "Edit" => input.doing(Action::Edit),
        "subagent" if input.fields.has("task") => input.subagent(&["task"]),
        _ => input.other(),
    }
}

pub fn edits(name: &str, input: &Input<'_>) -> Vec<FileEdit> {
    match name {
        "write" | "Write" => input.written_file(),
        "edit" | "Edit" => input.replacements(),
        _ => Vec::new(),
    }
}

/// From a result that is an error. It has none if the command timed out or was stopped.
pub fn status_of_failure(content: Json<'_>) -> Option<i64> {
    shell_output(&content_text(content)).exit_status
}

pub fn shell_output(result: &str) -> ShellOutput<'_> {
    let (before, last_line) = result.trim_end().rsplit_once('\n').unwrap_or(("", result.trim_end()));
    let exit_status = last_line.strip_prefix("Command exited with code ").and_then(|status| status.parse().ok());
    ShellOutput { text: if exit_status.is_some() { before } else { result }, exit_status, process: None }
}
