//! Records on the user's side. Few of them are a person's words: most are tool results, or text
//! that the client wrote.

use std::fmt::Write;

use recall_model::{Change, FileEdit, notice, text::file_name};

use super::tools::{status_of_failure, status_of_success};
use crate::{
    builder::{Builder, content_text},
    json::{Json, Object},
    parse::{Verdict, element},
};

const CLIENT_OPENINGS: &[&str] = &[
    "<command-name>",
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    INTERRUPT,
];
const INTERRUPT: &str = "[Request interrupted by user";
const CONTEXT_TAGS: &[&str] = &["system-reminder", "ide_opened_file", "ide_selection"];

pub fn read(record: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
    let content = record.get("message").get("content");
    if !content.is_present() {
        return Verdict::Unknown("user/(no content)".to_owned());
    }
    let blocks = content.objects();
    if blocks.iter().any(|block| block.kind() == "tool_result") {
        for block in &blocks {
            match block.kind().as_ref() {
                "tool_result" => read_result(block, record.get("toolUseResult"), out),
                _ if block.get("text").text().starts_with(INTERRUPT) => out.interrupt(),
                _ => {}
            }
        }
        return Verdict::Used;
    }
    if record.get("isCompactSummary").is_true() {
        out.notice(notice::COMPACTION, &content_text(content));
        return Verdict::Used;
    }
    let text = typed_text(content, &blocks, out);
    if record.get("isMeta").is_true() || (text.is_empty() && !blocks.iter().any(|block| block.kind() == "image")) {
        return Verdict::Ignored;
    }
    // The client starts subagents of its own, only to fill its cache.
    if text == "Warmup" && !can_prompt(out) {
        return Verdict::Ignored;
    }
    let is_human = match record.get("origin").get("kind").string() {
        Some(origin) => origin == "human",
        None => !is_from_client(&text),
    };
    if is_human && can_prompt(out) {
        start_turn(record, text, &blocks, out);
        if record.get("parentUuid").is_present() {
            out.prompt_follows(record.get("parentUuid").text().into_owned());
        }
    } else {
        fold_in(&text, notice::MESSAGE, out);
    }
    Verdict::Used
}

/// A prompt or notification that arrived while a turn was running.
pub fn read_attachment(record: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
    let attachment = record.get("attachment").object();
    if attachment.kind() != "queued_command" {
        return Verdict::Ignored;
    }
    let blocks = attachment.get("prompt").objects();
    let text = typed_text(attachment.get("prompt"), &blocks, out);
    let is_human = matches!(attachment.get("origin").get("kind").text().as_ref(), "" | "human");
    if attachment.get("commandMode").text() == "prompt" && is_human && can_prompt(out) {
        start_turn(record, text, &blocks, out);
    } else {
        fold_in(&text, notice::MESSAGE, out);
    }
    Verdict::Used
}

pub fn read_queue(record: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
    let blocks = record.get("content").objects();
    let text = typed_text(record.get("content"), &blocks, out);
    if record.get("operation").text() != "remove" || text.is_empty() || is_from_client(&text) || !can_prompt(out) {
        return Verdict::Ignored;
    }
    out.prompt(&["queue", &out.time_key()], text, None);
    Verdict::Used
}

/// Adds text that starts no turn to the current one. `otherwise` names it if no tag does.
pub fn fold_in(text: &str, otherwise: &str, out: &mut Builder<'_>) {
    let inside = |tag| element(text, tag).unwrap_or_default();
    match text.trim_start() {
        text if text.starts_with(INTERRUPT) => out.interrupt(),
        text if text.starts_with("<local-command-caveat>") => {}
        text if text.starts_with("<command-") => out.notice(notice::COMMAND, &command_line(text)),
        text if text.starts_with("<bash-input>") => out.notice(notice::SHELL, inside("bash-input")),
        text if text.starts_with("<local-command-") || text.starts_with("<bash-std") => {
            let streams = ["local-command-stdout", "local-command-stderr", "bash-stdout", "bash-stderr"];
            out.notice(notice::OUTPUT, &streams.map(inside).join("\n"));
        }
        text if text.starts_with("<task-notification>") => {
            let report = [inside("summary"), inside("result")].join("\n\n");
            out.notice(notice::TASK, if report.trim().is_empty() { inside("task-notification") } else { &report });
        }
        text => out.notice(otherwise, text),
    }
}

fn can_prompt(out: &Builder<'_>) -> bool {
    out.head.subagent_id.is_none() && out.inside_call.is_none()
}

fn is_from_client(text: &str) -> bool {
    CLIENT_OPENINGS.iter().any(|opening| text.starts_with(opening))
}

/// The text blocks, less those that the client or the editor added.
fn typed_text(content: Json<'_>, blocks: &[Object<'_>], out: &mut Builder<'_>) -> String {
    let is_context = |text: &str| {
        CONTEXT_TAGS.iter().any(|tag| {
            let inside = text.trim().strip_prefix(&format!("<{tag}>"));
            let closed = inside.and_then(|rest| rest.split_once(&format!("</{tag}>")));
            closed.is_some_and(|(_, after)| after.is_empty()) || inside.is_some_and(crate::is_blanked)
        })
    };
    let mut texts = vec![content.text()];
    for block in blocks {
        match block.kind().as_ref() {
            "text" => texts.push(block.get("text").text()),
            "image" | "document" => {}
            kind => out.unknown_block(kind),
        }
    }
    texts.retain(|text| !text.is_empty() && !is_context(text));
    match &texts[..] {
        [only] => only.trim().to_owned(),
        _ => texts.join("\n").trim().to_owned(),
    }
}

fn command_line(text: &str) -> String {
    let [name, arguments] = ["command-name", "command-args"].map(|tag| element(text, tag).unwrap_or_default());
    format!("/{} {arguments}", name.trim_start_matches('/')).trim_end().to_owned()
}

fn start_turn(record: &Object<'_>, text: String, blocks: &[Object<'_>], out: &mut Builder<'_>) {
    let is_command = text.starts_with("<command-message>") && text.contains("<command-name>");
    let text = if is_command { command_line(&text) } else { text };
    let written_in = record.get("sessionId").text();
    let is_copy = record.get("forkedFrom").is_present() || written_in != out.head.session_id;
    let keys = match out.record_id.clone() {
        Some(uuid) => vec![uuid],
        None => vec![out.head.session_id.clone(), out.prompt_count().to_string()],
    };
    let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
    if let Some(turn) = out.prompt(&keys, text, record.get("promptId").string()) {
        turn.is_copy = is_copy;
    }
    push_images(blocks, out);
}

fn push_images(blocks: &[Object<'_>], out: &mut Builder<'_>) {
    for image in blocks.iter().filter(|block| block.kind() == "image") {
        let source = image.get("source").object();
        out.image(&source.get("media_type").text(), source.get("data"));
    }
}

fn read_result(block: &Object<'_>, details: Json<'_>, out: &mut Builder<'_>) {
    let (call_id, content) = (block.get("tool_use_id").text(), block.get("content"));
    let keeps_bodies = out.keeps_bodies();
    if let Some(call) = out.call(&call_id) {
        if call.call.starts_subagent() && call.subagent.is_none() {
            call.subagent = details.get("agentId").string();
        }
        if keeps_bodies && let Some(edit) = applied_patch(details, call.edits.first()) {
            call.edits = vec![edit];
        }
    }
    let is_error = block.get("is_error").is_true();
    out.exit_status(&call_id, || if is_error { status_of_failure(content) } else { status_of_success(details) });
    if !out.needs_result(&call_id) {
        return out.result(&call_id, String::new(), is_error, None);
    }
    let body = content_text(content);
    let spill = spill_path(&body, details).map(|path| file_name(&path).to_owned());
    out.result(&call_id, body, is_error, spill);
    push_images(&content.objects(), out);
}

fn spill_path(body: &str, details: Json<'_>) -> Option<String> {
    let preview = body.strip_prefix("<persisted-output>")?;
    let named = || Some(preview.split_once("saved to: ")?.1.lines().next()?.trim().to_owned());
    details.get("persistedOutputPath").string().or_else(named)
}

/// The diff that the client worked out, which has the line numbers that the call lacks.
fn applied_patch(details: Json<'_>, asked: Option<&FileEdit>) -> Option<FileEdit> {
    let path = asked?.path.clone();
    let mut diff = String::new();
    for hunk in details.get("structuredPatch").objects() {
        let _ = writeln!(diff, "@@ -{} +{} @@", hunk.get("oldStart").count(), hunk.get("newStart").count());
        for line in hunk.get("lines").array() {
            diff.extend([line.text().as_ref(), "\n"]);
        }
    }
    (!diff.is_empty()).then_some(FileEdit { path, change: Change::Patch { diff } })
}
