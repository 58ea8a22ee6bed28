//! Reads pi's transcripts: a header, then entries that form a tree.

use recall_model::{Segment, SegmentKind, Tokens, Usage, notice, text::file_name};
use serde::{Deserialize, Serialize};

use super::{subagents::Subagent, tools::status_of_failure};
use crate::{
    Head, Purpose,
    builder::{Builder, content_text},
    json::{Json, Object},
    parse::{RecordReader, Verdict, stem},
};

/// The kinds of entry that add nothing to a turn. An edit of the context changes what the model is told later, and not
/// what happened.
const BOOKKEEPING: &[&str] =
    &["session", "context_edit", "model_change", "thinking_level_change", "custom_message", "custom", "label"];

/// How the name of one of pi's temporary files starts and ends. Hexadecimal digits stand between.
struct SpillName {
    start: &'static str,
    end: &'static str,
}

const SPILL_NAMES: [SpillName; 4] = [
    SpillName { start: "pi-bash-", end: ".log" },
    SpillName { start: "pi-powershell-", end: ".log" },
    SpillName { start: "pi-mcp-", end: ".txt" },
    SpillName { start: "pi-codemode-", end: ".txt" },
];

pub(super) fn new(path: &str, head: &mut Head) -> Box<dyn RecordReader> {
    match Subagent::at(path) {
        Some(Subagent { parent, id }) => {
            head.session_id = parent;
            head.subagent_id = Some(id);
        }
        None => head.session_id = session_in_name(path),
    }
    Box::new(Reader)
}

fn session_in_name(path: &str) -> String {
    stem(path).rsplit('_').next().unwrap_or_default().to_owned()
}

#[derive(Serialize, Deserialize)]
struct Reader;

impl RecordReader for Reader {
    fn read(&mut self, entry: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
        out.record_id = entry.get("id").string();
        match entry.kind().as_ref() {
            "session" if out.prompt_count() == 0 => read_header(entry, out),
            "message" => return read_message(entry, out),
            "compaction" | "branch_summary" => {
                out.notice(notice::COMPACTION, &entry.get("summary").text());
                note_usage(entry, out.model.clone(), out);
            }
            "usage" => note_usage(entry, entry.get("model").string(), out),
            "session_info" => {
                out.head.title = entry.get("name").string();
                out.head.title_is_custom = true;
            }
            "" if entry.has("recordType") => return read_copied_step(entry, out),
            kind if BOOKKEEPING.contains(&kind) => return Verdict::Ignored,
            kind => return Verdict::Unknown(kind.to_owned()),
        }
        Verdict::Used
    }

    fn purpose(&self, entry: &Object<'_>) -> Purpose {
        match entry.kind().as_ref() {
            "session" => Purpose::Header,
            "message" if entry.get("message").get("role").text() == "system" => Purpose::Preamble,
            "compaction" | "branch_summary" | "context_edit" => Purpose::Summary { after: None },
            "session_info" => Purpose::Title { text: entry.get("name").text().into_owned(), is_chosen: true, of: None },
            _ => Purpose::Conversation,
        }
    }
}

fn read_header(header: &Object<'_>, out: &mut Builder<'_>) {
    out.set_cwd(header.get("cwd").string());
    if out.head.subagent_id.is_some() {
        out.head.former_session_id = header.get("id").string();
        return;
    }
    if let Some(id) = header.get("id").string() {
        out.head.session_id = id;
    }
    let parent_path = header.get("parentSession").string().or_else(|| header.get("branchedFrom").string());
    out.head.forked_from = parent_path.as_deref().map(session_in_name);
}

/// A record of the extension's own copy of a subagent's session.
fn read_copied_step(record: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
    if record.get("recordType").text() != "message" {
        return Verdict::Ignored;
    }
    out.set_cwd(record.get("cwd").string());
    let message = record.get("message").object();
    match message.get("role").text().as_ref() {
        "user" => out.notice(notice::MESSAGE, &content_text(message.get("content"))),
        // Its tokens are counted from the session itself.
        "assistant" => read_reply(&message, out),
        _ => return read_message(record, out),
    }
    Verdict::Used
}

fn read_message(entry: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
    let message = entry.get("message").object();
    match message.get("role").text().as_ref() {
        "user" if has_text_or_image(message.get("content")) => read_prompt(entry, &message, out),
        "assistant" => read_assistant(&message, out),
        "toolResult" => read_result(&message, out),
        "bashExecution" => read_shell_line(&message, out),
        "system" | "custom" | "hookMessage" => return Verdict::Ignored,
        role => return Verdict::Unknown(format!("message/{role}")),
    }
    Verdict::Used
}

fn has_text_or_image(content: Json<'_>) -> bool {
    !content_text(content).is_empty() || content.objects().iter().any(|block| block.kind() == "image")
}

fn read_prompt(entry: &Object<'_>, message: &Object<'_>, out: &mut Builder<'_>) {
    let content = message.get("content");
    let text = as_typed(content_text(content).trim());
    // Entry ids are short, and the first format has none, so the time is a key too.
    let id = match &out.record_id {
        Some(id) => id.clone(),
        None => message.get("timestamp").count().to_string(),
    };
    let keys = [id.as_str(), &out.time_key()];
    if out.head.subagent_id.is_some() {
        out.demoted_prompt(&keys, &text, None);
        out.opening_notice(notice::MESSAGE, &text);
    } else {
        out.prompt(&keys, text, None);
        if let Some(parent) = entry.get("parentId").string() {
            out.prompt_follows(parent);
        }
    }
    push_images(content, out);
}

/// A command that the person ran, and its output.
fn read_shell_line(message: &Object<'_>, out: &mut Builder<'_>) {
    out.notice(notice::SHELL, &message.get("command").text());
    let output = message.get("output").text();
    if !output.trim().is_empty() {
        let spill = note_spill(message.get("fullOutputPath"), out);
        out.push(Segment { spill, ..Segment::new(SegmentKind::Notice, notice::OUTPUT, output.trim()) });
    }
}

fn read_result(message: &Object<'_>, out: &mut Builder<'_>) {
    let call_id = message.get("toolCallId").text();
    let content = message.get("content");
    let body = content_text(content);
    let spill = note_spill(message.get("details").get("fullOutputPath"), out);
    let is_error = message.get("isError").is_true();

    out.exit_status(&call_id, || if is_error { status_of_failure(content) } else { Some(0) });
    out.result(&call_id, body, is_error, spill);
    push_images(content, out);
    // A tool does not say which model it used.
    note_usage(message, None, out);

    out.inside_call = out.call_position(&call_id);
    for call in message.get("nestedCalls").get("calls").objects() {
        read_nested_call(&call, out);
    }
}

/// A call that a tool made. Of its result, only an error is recorded.
fn read_nested_call(call: &Object<'_>, out: &mut Builder<'_>) {
    let call_id = call.get("id").text();
    let input = if call.has("arguments") { call.get("arguments").source() } else { "{}" };
    let mut segment = out.new_call(&call.get("name").text(), &call_id, input);
    segment.is_error = call.get("status").text() != "ok";
    out.push(segment);

    if let Some(error) = call.get("error").string() {
        out.result(&call_id, error, true, None);
    }
}

/// Returns the name of the temporary file that holds an output in full.
fn note_spill(path: Json<'_>, out: &mut Builder<'_>) -> Option<String> {
    let path = path.string().filter(|path| is_spill(path))?;
    let name = file_name(&path).to_owned();
    out.outside_files.push(path);
    Some(name)
}

/// A transcript could name any file, so only pi's own kind of name is believed.
fn is_spill(path: &str) -> bool {
    let name = file_name(path);
    let id = SPILL_NAMES.iter().find_map(|form| name.strip_prefix(form.start)?.strip_suffix(form.end));
    id.is_some_and(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// pi stores a skill expanded. People typed `/skill:name arguments`.
fn as_typed(text: &str) -> String {
    skill_command(text).unwrap_or_else(|| text.to_owned())
}

/// From `<skill name="NAME" …>…</skill> ARGUMENTS`.
fn skill_command(text: &str) -> Option<String> {
    let from_name = text.strip_prefix("<skill name=\"")?;
    let (name, rest) = from_name.split_once('"')?;
    let (_, arguments) = rest.split_once("</skill>")?;
    let command = format!("/skill:{name} {}", arguments.trim());
    Some(command.trim_end().to_owned())
}

fn push_images(content: Json<'_>, out: &mut Builder<'_>) {
    for image in content.objects().iter().filter(|block| block.kind() == "image") {
        out.image(&image.get("mimeType").text(), image.get("data"));
    }
}

fn read_reply(message: &Object<'_>, out: &mut Builder<'_>) {
    out.text(SegmentKind::Text, "", &message.get("content").text());
    for block in message.get("content").objects() {
        match block.kind().as_ref() {
            "text" => out.text(SegmentKind::Text, "", &block.get("text").text()),
            "thinking" => out.text(SegmentKind::Thinking, "", &block.get("thinking").text()),
            "toolCall" => {
                let name = block.get("name").text();
                let call_id = block.get("id").text();
                out.push_call(&name, &call_id, block.get("arguments").source());
            }
            kind => out.unknown_block(kind),
        }
    }

    match message.get("stopReason").text().as_ref() {
        "aborted" => out.interrupt(),
        "error" => out.notice(notice::ERROR, &message.get("errorMessage").text()),
        _ => {}
    }
}

fn read_assistant(message: &Object<'_>, out: &mut Builder<'_>) {
    read_reply(message, out);
    let model = message.get("model").string();
    note_usage(message, model.clone(), out);
    if model.is_some() {
        out.model.clone_from(&model);
    }
    out.set_model(model);
}

/// `holder` is a message or an entry.
fn note_usage(holder: &Object<'_>, model: Option<String>, out: &mut Builder<'_>) {
    if !holder.get("usage").is_present() {
        return;
    }
    let usage = holder.get("usage").object();
    let tokens = Tokens {
        input_tokens: usage.get("input").count(),
        output_tokens: usage.get("output").count(),
        cache_read_tokens: usage.get("cacheRead").count(),
        cache_write_tokens: usage.get("cacheWrite").count(),
        cache_write_1h_tokens: usage.get("cacheWrite1h").count(),
    };

    // Entry ids are too short to be unique alone.
    let id = out.record_id.as_ref().map(|id| format!("{id}:{}", out.time_key()));
    // pi writes 0 for a model whose price it does not know.
    let recorded_cost: Option<f64> = usage.get("cost").get("total").source().parse().ok();
    out.usage(Usage {
        response_id: id.unwrap_or_default(),
        model: model.unwrap_or_default(),
        tokens,
        recorded_cost: recorded_cost.filter(|cost| cost.is_finite() && *cost > 0.0),
        ..Usage::default()
    });
}
