//! Reads pi's transcripts: a header, then entries that form a tree.

use recall_model::{Segment, SegmentKind, Tokens, Usage, notice, text::file_name};

use super::tools::status_of_failure;
use crate::{
    Head, Purpose,
    builder::{Builder, content_text},
    json::{Json, Object},
    parse::{RecordReader, Verdict, stem},
};

pub(super) fn new(path: &str, head: &mut Head) -> Box<dyn RecordReader> {
    head.session_id = session_in_name(path);
    Box::new(Reader)
}

fn session_in_name(path: &str) -> String {
    stem(path).rsplit('_').next().unwrap_or_default().to_owned()
}

struct Reader;

impl RecordReader for Reader {
    fn read(&mut self, entry: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
        out.record_id = entry.get("id").string();
        match entry.kind().as_ref() {
            "session" if out.prompt_count() == 0 => {
                out.head.session_id = out.record_id.clone().unwrap_or_else(|| out.head.session_id.clone());
                out.set_cwd(entry.get("cwd").string());
                let parent = entry.get("parentSession").string().or_else(|| entry.get("branchedFrom").string());
                out.head.forked_from = parent.as_deref().map(session_in_name);
            }
            "message" => return read_message(entry, out),
            "compaction" | "branch_summary" => {
                out.notice(notice::COMPACTION, &entry.get("summary").text());
                note_usage(entry, out.model.clone(), out);
            }
            "usage" => note_usage(entry, entry.get("model").string(), out),
            "session_info" => (out.head.title, out.head.title_is_custom) = (entry.get("name").string(), true),
            // An edit of the context changes what the model is told later, and not what happened.
            "session"
            | "context_edit"
            | "model_change"
            | "thinking_level_change"
            | "custom_message"
            | "custom"
            | "label" => {
                return Verdict::Ignored;
            }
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

fn read_message(entry: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
    let message = entry.get("message").object();
    let content = message.get("content");
    match message.get("role").text().as_ref() {
        "user"
            if !content_text(content).is_empty() || content.objects().iter().any(|block| block.kind() == "image") =>
        {
            // Entry ids are short, and the first format has none.
            let id = out.record_id.clone().unwrap_or_else(|| message.get("timestamp").count().to_string());
            out.prompt(&[&id, &out.time_key()], as_typed(content_text(content).trim()), None);
            if let Some(parent) = entry.get("parentId").string() {
                out.prompt_follows(parent);
            }
            push_images(content, out);
        }
        "assistant" => read_assistant(&message, out),
        "toolResult" => read_result(&message, out),
        "bashExecution" => {
            out.notice(notice::SHELL, &message.get("command").text());
            let output = message.get("output").text();
            if !output.trim().is_empty() {
                let spill = note_spill(message.get("fullOutputPath"), out);
                out.push(Segment { spill, ..Segment::new(SegmentKind::Notice, notice::OUTPUT, output.trim()) });
            }
        }
        "system" | "custom" | "hookMessage" => return Verdict::Ignored,
        role => return Verdict::Unknown(format!("message/{role}")),
    }
    Verdict::Used
}

fn read_result(message: &Object<'_>, out: &mut Builder<'_>) {
    let call_id = message.get("toolCallId").text();
    let content = message.get("content");
    let body = if out.needs_result(&call_id) { content_text(content) } else { String::new() };
    let spill = note_spill(message.get("details").get("fullOutputPath"), out);
    let is_error = message.get("isError").is_true();
    out.exit_status(&call_id, || if is_error { status_of_failure(content) } else { Some(0) });
    out.result(&call_id, body, is_error, spill);
    push_images(content, out);
    // A tool does not say which model it used.
    note_usage(message, None, out);

    out.inside_call = out.call_position(&call_id);
    for call in message.get("nestedCalls").get("calls").objects() {
        let id = call.get("id").text();
        let input = if call.has("arguments") { call.get("arguments").source() } else { "{}" };
        let is_error = call.get("status").text() != "ok";
        out.push(Segment { is_error, ..out.new_call(&call.get("name").text(), &id, input) });
        if let Some(error) = call.get("error").string() {
            out.result(&id, error, true, None);
        }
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
    const NAMES: [(&str, &str); 4] =
        [("pi-bash-", ".log"), ("pi-powershell-", ".log"), ("pi-mcp-", ".txt"), ("pi-codemode-", ".txt")];
    let id = NAMES.iter().find_map(|(start, end)| file_name(path).strip_prefix(start)?.strip_suffix(end));
    id.is_some_and(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// pi stores a skill expanded. People typed `/skill:name arguments`.
fn as_typed(text: &str) -> String {
    let skill = || {
        let (name, rest) = text.strip_prefix("<skill name=\"")?.split_once('"')?;
        Some(format!("/skill:{name} {}", rest.split_once("</skill>")?.1.trim()).trim_end().to_owned())
    };
    skill().unwrap_or_else(|| text.to_owned())
}

fn push_images(content: Json<'_>, out: &mut Builder<'_>) {
    for image in content.objects().iter().filter(|block| block.kind() == "image") {
        out.image(&image.get("mimeType").text(), image.get("data"));
    }
}

fn read_assistant(message: &Object<'_>, out: &mut Builder<'_>) {
    out.text(SegmentKind::Text, "", &message.get("content").text());
    for block in message.get("content").objects() {
        match block.kind().as_ref() {
            "text" => out.text(SegmentKind::Text, "", &block.get("text").text()),
            "thinking" => out.text(SegmentKind::Thinking, "", &block.get("thinking").text()),
            "toolCall" => {
                let (name, id) = (block.get("name").text(), block.get("id").text());
                out.push_call(&name, &id, block.get("arguments").source());
            }
            kind => out.unknown_block(kind),
        }
    }
    match message.get("stopReason").text().as_ref() {
        "aborted" => out.interrupt(),
        "error" => out.notice(notice::ERROR, &message.get("errorMessage").text()),
        _ => {}
    }
    let model = message.get("model").string();
    note_usage(message, model.clone(), out);
    out.model = model.clone().or(out.model.take());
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
    let recorded_cost = usage.get("cost").get("total").source().parse().ok();
    out.usage(Usage {
        response_id: id.unwrap_or_default(),
        model: model.unwrap_or_default(),
        tokens,
        is_fast: false,
        recorded_cost: recorded_cost.filter(|cost: &f64| cost.is_finite() && *cost > 0.0),
    });
}
