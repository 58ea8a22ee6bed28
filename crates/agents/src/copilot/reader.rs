//! Reads Copilot's events, by allow-list: many others repeat prompts and hooks' output.

use recall_model::{Change, FileEdit, SegmentKind, Tokens, notice};

use super::events::{INPUT_TOTALS, TOTALS};
use crate::{
    Json, Object, ShellOutput,
    builder::Builder,
    journal::{Line, Use},
    markup,
    toolbox::Toolbox,
};

pub const TOOLS: Toolbox = Toolbox {
    shells: &["bash", "powershell"],
    reads: &["view"],
    writes: &["create"],
    replacements: &["edit", "str_replace"],
    patches: &["apply_patch"],
    subagents: &["task"],
    ..Toolbox::EMPTY
};

/// The families of events, of which those that are not read are bookkeeping.
const FAMILIES: [&str; 10] =
    ["assistant", "hook", "model", "permission", "session", "skill", "subagent", "system", "tool", "external_tool"];

pub fn read(line: &Line<'_>, out: &mut Builder<'_>) -> Use {
    let event = line.record.object();
    let data = event.get("data").object();
    match event.kind().as_ref() {
        "session.start" => return Use::Header,
        "user.message" if line.opens => line.prompt(&data.get("content").text(), out),
        "user.message" if line.subagent.is_empty() => return Use::Bookkeeping,
        "user.message" => out.notice(notice::MESSAGE, &data.get("content").text()),
        "assistant.message" => {
            read_answer(&data, out);
            let output_tokens = data.get("outputTokens").count();
            out.spent(&event.get("id").text(), Tokens { output_tokens, ..Tokens::default() }, None);
        }
        "assistant.reasoning" => out.text(SegmentKind::Thinking, "", &data.get("content").text()),
        "assistant.turn_start" | "assistant.turn_end" | "tool.execution_start" => {}
        "tool.user_requested" => out.notice(notice::SHELL, &data.get("arguments").get("command").text()),
        "tool.execution_complete" => read_result(&data, out),
        "session.model_change" => out.use_model(data.get("newModel").string()),
        "session.usage_record" => {
            out.use_model(data.get("usage").get("model").string());
            out.spent(&event.get("id").text(), tokens(data.get("usage")), None);
        }
        "session.shutdown" if line.kind == TOTALS => read_totals(&event, true, out),
        "session.shutdown" if line.kind == INPUT_TOTALS => read_totals(&event, false, out),
        "session.error" => out.notice(notice::ERROR, &data.get("message").text()),
        "abort" => out.interrupt(),
        "session.compaction_complete" => {
            let summary = data.get("summaryContent").text();
            out.notice(notice::COMPACTION, markup::element(&summary, "summary").unwrap_or(&summary));
            return Use::Summary;
        }
        kind if FAMILIES.contains(&kind.split('.').next().unwrap_or_default()) => return Use::Bookkeeping,
        kind => return Use::Unknown(kind.to_owned()),
    }
    Use::Conversation
}

fn read_answer(message: &Object<'_>, out: &mut Builder<'_>) {
    out.use_model(message.get("model").string());
    out.text(SegmentKind::Thinking, "", &message.get("reasoningText").text());
    out.text(SegmentKind::Text, "", &message.get("content").text());
    for request in message.get("toolRequests").objects() {
        let arguments = request.get("arguments");
        let input = if arguments.is_text() { arguments.text() } else { arguments.source().into() };
        out.push_call(&request.get("name").text(), &request.get("toolCallId").text(), &input);
    }
}

fn read_result(result: &Object<'_>, out: &mut Builder<'_>) {
    let error = result.get("error");
    let body =
        result.get("result").get("content").string().or_else(|| error.get("message").string()).unwrap_or_default();
    if result.get("isUserRequested").is_true() {
        return out.notice(notice::OUTPUT, &body);
    }
    let id = result.get("toolCallId").text();
    if let Some(call) = out.call(&id).filter(|call| call.edits.is_empty()) {
        // It says which files a tool changed, and not how.
        let paths = result.get("fileEdits").array().into_iter().filter_map(|edit| edit.get("path").string());
        call.edits.extend(paths.map(|path| FileEdit { path, change: Change::Patch { diff: String::new() } }));
    }
    out.finish_call(&id, body, !result.get("success").is_true());
    if matches!(error.get("code").text().as_ref(), "rejected" | "denied") {
        out.refusal(&id);
    }
}

fn read_totals(event: &Object<'_>, counts_output: bool, out: &mut Builder<'_>) {
    for (model, metrics) in event.get("data").get("modelMetrics").object().entries() {
        out.use_model(Some(model.to_owned()));
        let mut totals = tokens(metrics.get("usage"));
        if !counts_output {
            totals.output_tokens = 0;
        }
        out.spent(&format!("{}:{model}", event.get("id").text()), totals, None);
    }
}

fn tokens(usage: Json<'_>) -> Tokens {
    let tokens = Tokens {
        input_tokens: usage.get("inputTokens").count(),
        output_tokens: usage.get("outputTokens").count(),
        cache_read_tokens: usage.get("cacheReadTokens").count(),
        cache_write_tokens: usage.get("cacheWriteTokens").count(),
        ..Tokens::default()
    };
    tokens.without_cached_input()
}

/// A command's output ends in a line such as `<shellId: 0 completed with exit code 1>`.
pub fn shell_output(result: &str) -> ShellOutput<'_> {
    let (before, last_line) = result.trim_end().rsplit_once('\n').unwrap_or(("", result.trim_end()));
    let report = last_line.strip_prefix('<').and_then(|line| line.strip_suffix('>'));
    let exit_status = report.and_then(|report| report.split_once("with exit code ")?.1.parse().ok());
    ShellOutput { text: if exit_status.is_some() { before } else { result }, exit_status, process: None }
}
