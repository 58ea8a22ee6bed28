//! Claude Code's own tools.

use recall_model::{Action, FileEdit, ToolCall};

use crate::{Json, ShellOutput, builder::content_text, tools::Input};

pub fn call(name: &str, input: &Input<'_>) -> ToolCall {
    match name {
        "Bash" | "PowerShell" => input.shell(),
        "Read" => input.read("file_path"),
        "Write" => input.doing(Action::Write),
        "Edit" | "MultiEdit" | "NotebookEdit" => input.doing(Action::Edit),
        "Agent" | "Task" => input.subagent(&["prompt"]),
        "ExitPlanMode" => input.plan(),
        "AskUserQuestion" => input.doing(Action::Question),
        "Skill" => input.doing(Action::Skill),
        _ => input.other(),
    }
}

pub fn edits(name: &str, input: &Input<'_>) -> Vec<FileEdit> {
    match name {
        "Write" => input.written_file(),
        "Edit" | "MultiEdit" | "NotebookEdit" => input.replacements(),
        _ => Vec::new(),
    }
}

/// From a result that is an error. It has none if the command was refused or interrupted.
pub fn status_of_failure(content: Json<'_>) -> Option<i64> {
    shell_output(&content_text(content)).exit_status
}

pub fn shell_output(result: &str) -> ShellOutput<'_> {
    let (first_line, rest) = result.split_once('\n').unwrap_or((result, ""));
    let exit_status = first_line.strip_prefix("Exit code ").and_then(|status| status.trim().parse().ok());
    ShellOutput { text: if exit_status.is_some() { rest } else { result }, exit_status, process: None }
}

/// From the details of any other result.
pub fn status_of_success(details: Json<'_>) -> Option<i64> {
    let details = details.object();
    // Claude Code lets some statuses pass, such as that of a `grep` which found nothing, and does not record them.
    let is_untold = details.get("returnCodeInterpretation").is_present();
    let is_running = details.get("backgroundTaskId").is_present();
    let is_interrupted = details.get("interrupted").is_true();
    if is_untold || is_running || is_interrupted { None } else { Some(0) }
}
