//! Reads Kimi Code's records. It writes each message up to three times, so they are read by allow-list.

use recall_model::{SegmentKind, Tokens, notice};

use super::wire::typed_text;
use crate::{
    Json, Object, ShellOutput,
    builder::{Builder, content_text},
    journal::{Line, Use},
    markup,
    toolbox::Toolbox,
};

pub const TOOLS: Toolbox = Toolbox {
    shells: &["Bash"],
    reads: &["Read"],
    writes: &["Write"],
    replacements: &["Edit"],
    subagents: &["Agent"],
    ..Toolbox::EMPTY
};

/// The families of records, of which those that are not read are bookkeeping.
const FAMILIES: [&str; 20] = [
    "agent",
    "config",
    "context",
    "file_history",
    "forked",
    "full_compaction",
    "goal",
    "llm",
    "mcp",
    "permission",
    "plan_mode",
    "plugin",
    "profile",
    "prompt",
    "runtime",
    "subagent",
    "token_counting",
    "tools",
    "turn",
    "usage",
];

pub fn read(line: &Line<'_>, out: &mut Builder<'_>) -> Use {
    let record = line.record.object();
    match record.kind().as_ref() {
        "metadata" | "profile.bind" | "runtime.set_binding" => return Use::Header,
        "turn.prompt" | "turn.steer" => read_prompt(line, out),
        "context.append_loop_event" => return read_event(&record.get("event").object(), out),
        "context.append_message" => return read_message(record.get("message"), out),
        "llm.request" => out.use_model(record.get("model").string()),
        "subagent.spawned" => {
            out.started_subagent(&record.get("parentToolCallId").text(), record.get("subagentId").string())
        }
        "turn.ended" if record.get("reason").text() == "cancelled" => out.interrupt(),
        "turn.ended" | "context.undo" => {}
        "context.apply_compaction" => {
            out.notice(notice::COMPACTION, &record.get("summary").text());
            return Use::Summary;
        }
        kind if FAMILIES.contains(&kind.split('.').next().unwrap_or_default()) => return Use::Bookkeeping,
        kind => return Use::Unknown(kind.to_owned()),
    }
    Use::Conversation
}

fn read_prompt(line: &Line<'_>, out: &mut Builder<'_>) {
    let input = line.record.get("input");
    match typed_text(line.record) {
        Some(text) if line.opens => line.prompt(&text, out),
        _ => out.notice(notice::MESSAGE, &content_text(input)),
    }
    for part in input.array() {
        out.image_at(&part.get("imageUrl").get("url").text());
    }
}

fn read_message(message: Json<'_>, out: &mut Builder<'_>) -> Use {
    match message.get("origin").get("kind").text().as_ref() {
        "shell_command" => {
            let text = content_text(message.get("content"));
            for (tag, name) in
                [("bash-input", notice::SHELL), ("bash-stdout", notice::OUTPUT), ("bash-stderr", notice::OUTPUT)]
            {
                out.notice(name, markup::element(&text, tag).unwrap_or_default());
            }
        }
        // The prompt again, as the model is given it.
        "user" | "skill_activation" => {}
        _ => return Use::Bookkeeping,
    }
    Use::Conversation
}

fn read_event(event: &Object<'_>, out: &mut Builder<'_>) -> Use {
    let call_id = event.get("toolCallId").text();
    match event.kind().as_ref() {
        "step.begin" => {}
        "content.part" => {
            let part = event.get("part");
            out.text(SegmentKind::Thinking, "", &part.get("think").text());
            out.text(SegmentKind::Text, "", &part.get("text").text());
        }
        "tool.call" => out.push_call(&event.get("name").text(), &call_id, event.get("args").source()),
        "tool.result" => {
            let body = content_text(event.get("result").get("output"));
            let is_error = event.get("result").get("isError").is_true();
            let status = if is_error { shell_output(&body).exit_status } else { Some(0) };
            out.finish_with_status(&call_id, body, is_error, status);
        }
        "step.end" => out.spent(&event.get("uuid").text(), tokens(event.get("usage")), None),
        kind => return Use::Unknown(format!("event/{kind}")),
    }
    Use::Conversation
}

fn tokens(usage: Json<'_>) -> Tokens {
    Tokens {
        input_tokens: usage.get("inputOther").count(),
        output_tokens: usage.get("output").count(),
        cache_read_tokens: usage.get("inputCacheRead").count(),
        cache_write_tokens: usage.get("inputCacheCreation").count(),
        ..Tokens::default()
    }
}

pub fn shell_output(result: &str) -> ShellOutput<'_> {
    let (before, last_line) = result.trim_end().rsplit_once('\n').unwrap_or(("", result.trim_end()));
    let code = last_line.strip_prefix("Command failed with exit code: ");
    let exit_status = code.and_then(|code| code.trim_end_matches('.').parse().ok());
    ShellOutput { text: if exit_status.is_some() { before } else { result }, exit_status, process: None }
}
