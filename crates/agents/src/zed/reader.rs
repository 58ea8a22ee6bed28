//! Reads a thread's messages, in the form of version 0.3 and in the one before.

use recall_model::{
    Change, FileEdit, SegmentKind, Tokens, notice,
    text::{file_name, joined},
};

use super::threads::{USAGE, typed_text};
use crate::{
    Json, ShellOutput,
    builder::Builder,
    journal::{Line, Use},
    toolbox::Toolbox,
};

pub const TOOLS: Toolbox = Toolbox {
    shells: &["terminal"],
    reads: &["read_file"],
    patches: &["edit_file", "streaming_edit_file"],
    subagents: &["spawn_agent", "subagent"],
    task_field: &["message"],
    ..Toolbox::EMPTY
};

pub fn read(line: &Line<'_>, out: &mut Builder<'_>) -> Use {
    let message = line.record;
    if line.kind == USAGE {
        read_usage(message, out);
    } else if let Some(typed) = typed_text(message) {
        if line.opens {
            line.prompt(&typed, out);
        } else {
            out.notice(notice::MESSAGE, &typed);
        }
        for part in message.get("User").get("content").array().into_iter().filter(|part| part.get("Image").is_present())
        {
            out.image("image/png", part.get("Image").get("source"));
        }
    } else if message.get("Agent").is_present() {
        read_answer(message.get("Agent"), out);
    } else if message.get("role").is_present() {
        read_older_answer(message, out);
    } else if message.get("value").text() != "Resume" {
        return Use::Unknown(message.object().entries().map(|(name, _)| name).collect());
    }
    Use::Conversation
}

fn read_usage(usage: Json<'_>, out: &mut Builder<'_>) {
    let counts = usage.get("tokens");
    let tokens = Tokens {
        input_tokens: counts.get("input_tokens").count(),
        output_tokens: counts.get("output_tokens").count(),
        cache_read_tokens: counts.get("cache_read_input_tokens").count(),
        cache_write_tokens: counts.get("cache_creation_input_tokens").count(),
        ..Tokens::default()
    };
    out.use_model(usage.get("model").string());
    out.spent("", tokens, None);
}

fn read_answer(answer: Json<'_>, out: &mut Builder<'_>) {
    for part in answer.get("content").array() {
        out.text(SegmentKind::Thinking, "", &part.get("Thinking").get("text").text());
        out.text(SegmentKind::Text, "", &part.get("Text").text());
        let call = part.get("ToolUse");
        if call.is_present() {
            read_call(call, answer.get("tool_results").get(&call.get("id").text()), out);
        }
    }
}

fn read_older_answer(message: Json<'_>, out: &mut Builder<'_>) {
    if message.get("role").text() == "assistant" {
        out.text(SegmentKind::Text, "", &message.get("text").text());
        for segment in message.get("segments").objects() {
            let kind = if segment.kind() == "thinking" { SegmentKind::Thinking } else { SegmentKind::Text };
            out.text(kind, "", &segment.get("text").text());
        }
    }

    let mut results = message.get("tool_results").array();
    for call in message.get("tool_uses").array() {
        let own = results.iter().position(|result| result.get("tool_use_id").text() == call.get("id").text());
        read_call(call, own.map(|position| results.remove(position)).unwrap_or_default(), out);
    }
    // At first, results came in the next message.
    results.into_iter().for_each(|result| read_result(result, out));
}

fn read_call(call: Json<'_>, result: Json<'_>, out: &mut Builder<'_>) {
    let mut segment = out.new_call(&call.get("name").text(), &call.get("id").text(), call.get("input").source());
    for edit in &mut segment.edits {
        *edit = FileEdit { path: in_project(&edit.path, &out.cwd), change: change_in(result.get("output")) };
    }
    out.push(segment);
    if result.is_present() {
        read_result(result, out);
    }
}

/// A tool's path starts with the name of the project's folder.
fn in_project(path: &str, project: &str) -> String {
    match path.split_once(['/', '\\']) {
        Some((name, inside)) if name == file_name(project) => joined(project, inside),
        _ => path.to_owned(),
    }
}

/// Another model writes the edit, so only the result has it.
fn change_in(output: Json<'_>) -> Change {
    match output.get("new_text").string() {
        Some(content) if output.get("old_text").text().is_empty() => Change::Write { content },
        _ => Change::Patch { diff: output.get("diff").text().into_owned() },
    }
}

fn read_result(result: Json<'_>, out: &mut Builder<'_>) {
    let content = result.get("content");
    let parts = if content.is_array() { content.array() } else { vec![content] };
    let body: String =
        parts.into_iter().map(|part| if part.is_text() { part.text() } else { part.get("Text").text() }).collect();
    out.finish_call(&result.get("tool_use_id").text(), body, result.get("is_error").is_true());
}

/// A command's output stands in a fence, after `Command "…" failed with exit code 1.` if it failed.
pub fn shell_output(result: &str) -> ShellOutput<'_> {
    let (account, fenced) = result.split_once("```\n").unwrap_or((result, ""));
    let exit_status = match account.rsplit_once("failed with exit code ") {
        Some((_, code)) => code.trim_end().trim_end_matches('.').parse().ok(),
        None => (account.is_empty() || account.starts_with("Command executed successfully")).then_some(0),
    };
    let text = if exit_status.is_some() { fenced.trim_end().trim_end_matches("```") } else { result };
    ShellOutput { text, exit_status, process: None }
}
