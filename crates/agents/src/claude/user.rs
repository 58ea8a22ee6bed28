//! Records on the user's side. Few of them are a person's words: most are tool results, or text
//! that the client wrote.

use recall_model::notice;

use super::result;
use crate::{
    builder::{Builder, content_text},
    json::{Json, Object},
    parse::{Verdict, element},
};

/// How the texts start that the client writes in the user's name.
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
/// The elements that the client or the editor adds to a prompt.
const CONTEXT_TAGS: &[&str] = &["system-reminder", "ide_opened_file", "ide_selection"];
const OUTPUT_TAGS: [&str; 4] = ["local-command-stdout", "local-command-stderr", "bash-stdout", "bash-stderr"];

pub fn read(record: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
    let content = record.get("message").get("content");
    if !content.is_present() {
        return Verdict::Unknown("user/(no content)".to_owned());
    }

    let blocks = content.objects();
    if blocks.iter().any(|block| block.kind() == "tool_result") {
        read_results(record, &blocks, out);
        return Verdict::Used;
    }
    if record.get("isCompactSummary").is_true() {
        out.notice(notice::COMPACTION, &content_text(content));
        return Verdict::Used;
    }
    let text = typed_text(content, &blocks, out);
    read_message(record, text, &blocks, out)
}

fn read_results(record: &Object<'_>, blocks: &[Object<'_>], out: &mut Builder<'_>) {
    for block in blocks {
        if block.kind() == "tool_result" {
            result::read(block, record.get("toolUseResult"), out);
        } else if block.get("text").text().starts_with(INTERRUPT) {
            out.interrupt();
        }
    }
}

/// A person's message starts a turn, and any other joins the current one.
fn read_message(record: &Object<'_>, text: String, blocks: &[Object<'_>], out: &mut Builder<'_>) -> Verdict {
    let is_empty = text.is_empty() && !blocks.iter().any(|block| block.kind() == "image");
    if is_empty || record.get("isMeta").is_true() {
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
        start_turn(record, text, blocks, out);
        let parent = record.get("parentUuid");
        if parent.is_present() {
            out.prompt_follows(parent.text().into_owned());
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

    let content = attachment.get("prompt");
    let blocks = content.objects();
    let text = typed_text(content, &blocks, out);
    let is_human = matches!(attachment.get("origin").get("kind").text().as_ref(), "" | "human");
    if attachment.get("commandMode").text() == "prompt" && is_human && can_prompt(out) {
        start_turn(record, text, &blocks, out);
    } else {
        fold_in(&text, notice::MESSAGE, out);
    }
    Verdict::Used
}

/// A prompt that was typed during a turn is sent when it is removed from the queue.
pub fn read_queue(record: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
    let content = record.get("content");
    let text = typed_text(content, &content.objects(), out);
    let is_sent = record.get("operation").text() == "remove";
    let is_typed = !text.is_empty() && !is_from_client(&text);
    if is_sent && is_typed && can_prompt(out) {
        out.prompt(&["queue", &out.time_key()], text, None);
        Verdict::Used
    } else {
        Verdict::Ignored
    }
}

/// Adds text that starts no turn to the current one. `otherwise` names it if no tag does.
pub fn fold_in(text: &str, otherwise: &str, out: &mut Builder<'_>) {
    let text = text.trim_start();
    if text.starts_with("<local-command-caveat>") {
        return;
    }

    if text.starts_with(INTERRUPT) {
        out.interrupt();
    } else if text.starts_with("<command-") {
        out.notice(notice::COMMAND, &command_line(text));
    } else if text.starts_with("<bash-input>") {
        out.notice(notice::SHELL, inside(text, "bash-input"));
    } else if text.starts_with("<local-command-") || text.starts_with("<bash-std") {
        let streams = OUTPUT_TAGS.map(|tag| inside(text, tag));
        out.notice(notice::OUTPUT, &streams.join("\n"));
    } else if text.starts_with("<task-notification>") {
        out.notice(notice::TASK, &task_report(text));
    } else {
        out.notice(otherwise, text);
    }
}

/// The text of an element that may be missing.
fn inside<'a>(text: &'a str, tag: &str) -> &'a str {
    element(text, tag).unwrap_or_default()
}

/// A notification's summary and result, or all of it if it has neither.
fn task_report(notification: &str) -> String {
    let summary = inside(notification, "summary");
    let result = inside(notification, "result");
    if summary.is_empty() && result.is_empty() {
        return inside(notification, "task-notification").to_owned();
    }
    format!("{summary}\n\n{result}")
}

/// What a subagent is told never starts a turn.
fn can_prompt(out: &Builder<'_>) -> bool {
    out.head.subagent_id.is_none() && out.inside_call.is_none()
}

fn is_from_client(text: &str) -> bool {
    CLIENT_OPENINGS.iter().any(|opening| text.starts_with(opening))
}

/// The text blocks, less those that the client or the editor added.
fn typed_text(content: Json<'_>, blocks: &[Object<'_>], out: &mut Builder<'_>) -> String {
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

fn is_context(text: &str) -> bool {
    CONTEXT_TAGS.iter().any(|tag| is_one_element(text.trim(), tag))
}

/// Whether `text` is a `<tag>` element and nothing else. A blanked one has lost its closing tag.
fn is_one_element(text: &str, tag: &str) -> bool {
    let Some(rest) = text.strip_prefix(&format!("<{tag}>")) else { return false };
    let closes_at_end = rest.split_once(&format!("</{tag}>")).is_some_and(|(_, after)| after.is_empty());
    closes_at_end || crate::is_blanked(rest)
}

/// A slash command as it was typed.
fn command_line(text: &str) -> String {
    let name = inside(text, "command-name").trim_start_matches('/');
    let arguments = inside(text, "command-args");
    format!("/{name} {arguments}").trim_end().to_owned()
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

pub fn push_images(blocks: &[Object<'_>], out: &mut Builder<'_>) {
    for image in blocks.iter().filter(|block| block.kind() == "image") {
        let source = image.get("source").object();
        out.image(&source.get("media_type").text(), source.get("data"));
    }
}
