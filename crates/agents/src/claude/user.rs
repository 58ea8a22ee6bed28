//! Records on the user's side. Few of them are a person's words: most are tool results, or text
//! that the client wrote.

use recall_model::notice;

use super::{
    prompt::{self, command_line},
    queue::Queue,
    result,
    wrappers::{INTERRUPT, is_from_client, news, typed_part},
};
use crate::{
    builder::{Builder, content_text},
    json::{Json, Object},
    markup::element,
    parse::Verdict,
};

/// The elements that the client or the editor adds to a prompt.
const CONTEXT_TAGS: &[&str] = &["system-reminder", "ide_opened_file", "ide_selection"];
const OUTPUT_TAGS: [&str; 4] = ["local-command-stdout", "local-command-stderr", "bash-stdout", "bash-stderr"];

pub fn read(record: &Object<'_>, queue: &mut Queue, out: &mut Builder<'_>) -> Verdict {
    let content = record.get("message").get("content");
    if !content.is_present() {
        return Verdict::Unknown("user/(no content)".to_owned());
    }

    let blocks = content.objects();
    if blocks.iter().any(|block| block.kind() == "tool_result") {
        read_results(record, &blocks, queue, out);
        return Verdict::Used;
    }
    if record.get("isCompactSummary").is_true() {
        out.notice(notice::COMPACTION, &content_text(content));
        return Verdict::Used;
    }
    let text = typed_text(content, &blocks, out);
    read_message(record, text, &blocks, out)
}

fn read_results(record: &Object<'_>, blocks: &[Object<'_>], queue: &mut Queue, out: &mut Builder<'_>) {
    let is_persons = can_prompt(out) && !record.get("isMeta").is_true();
    for (position, block) in blocks.iter().enumerate() {
        let text = block.get("text").text();
        if block.kind() == "tool_result" {
            result::read(block, record.get("toolUseResult"), out);
        } else if text.starts_with(INTERRUPT) {
            out.interrupt();
        } else if is_persons && let Some(typed) = typed_part(text.trim()) {
            queue.drop_shown(typed);
            out.notice_with_key(notice::TYPED, typed, out.key(format_args!("beside-{position}")));
        }
    }
}

/// A person's message starts a turn, and any other joins the current one.
fn read_message(record: &Object<'_>, text: String, blocks: &[Object<'_>], out: &mut Builder<'_>) -> Verdict {
    let is_empty = text.is_empty() && !blocks.iter().any(|block| block.kind() == "image");
    if is_empty {
        return Verdict::Ignored;
    }
    if record.get("isMeta").is_true() {
        let Some(news) = news(&text) else { return Verdict::Ignored };
        out.notice(news.name, &news.body);
        return Verdict::Used;
    }
    // The client starts subagents of its own, only to fill its cache.
    if text == "Warmup" && !can_prompt(out) {
        return Verdict::Ignored;
    }

    let is_human = match record.get("origin").get("kind").string() {
        Some(origin) => origin == "human",
        None => !is_from_client(&text),
    };
    let prompts_before = out.prompt_count();
    if !can_prompt(out) {
        fold_in(&text, notice::MESSAGE, out);
    } else if is_human {
        prompt::read_sent(record, &text, blocks, out);
    } else if prompt::is_working_command(&text) {
        prompt::read_working_command(record, &text, out);
    } else {
        fold_in(&text, notice::MESSAGE, out);
    }

    let parent = record.get("parentUuid");
    if out.prompt_count() > prompts_before && parent.is_present() {
        out.prompt_follows(parent.text().into_owned());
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
        prompt::read_sent(record, &text, &blocks, out);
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
    if !is_sent || !is_typed || !can_prompt(out) {
        return Verdict::Ignored;
    }

    let keys = ["queue", &out.time_key()];
    match news(&text) {
        Some(news) => {
            out.demoted_prompt(&keys, &text, None);
            out.opening_notice(news.name, &news.body);
        }
        None => drop(out.prompt(&keys, text, None)),
    }
    Verdict::Used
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
    } else if let Some(news) = news(text) {
        out.notice(news.name, &news.body);
    } else {
        out.notice(otherwise, text);
    }
}

/// The text of an element that may be missing.
pub fn inside<'a>(text: &'a str, tag: &str) -> &'a str {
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

pub fn push_images(blocks: &[Object<'_>], out: &mut Builder<'_>) {
    for image in blocks.iter().filter(|block| block.kind() == "image") {
        let source = image.get("source").object();
        out.image(&source.get("media_type").text(), source.get("data"));
    }
}
