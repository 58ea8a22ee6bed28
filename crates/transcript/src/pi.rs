//! pi: `sessions/<folder>/<time>_<session>.jsonl`. A header, then entries that form a tree.

use recall_model::{SegmentKind, Tokens, Usage, notice, text::file_name};

use crate::{
    Format, Head, Purpose, RecordReader, Role, Verdict,
    builder::{Builder, content_text},
    json::{Json, Object},
    stem, tool_input,
};

pub struct Pi;

impl Format for Pi {
    fn entries(&self) -> &'static [&'static str] {
        &["sessions"]
    }

    fn role(&self, path: &str) -> Option<Role> {
        match path.starts_with("spilled/") {
            true => Some(Role::Side),
            false => path.ends_with(".jsonl").then_some(Role::Transcript),
        }
    }

    fn reader(&self, path: &str, head: &mut Head) -> Box<dyn RecordReader> {
        head.session_id = session_in_name(path);
        Box::new(Self)
    }
}

fn session_in_name(path: &str) -> String {
    stem(path).rsplit('_').next().unwrap_or_default().to_owned()
}

impl RecordReader for Pi {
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
            "compaction" | "branch_summary" => out.notice(notice::COMPACTION, &entry.get("summary").text()),
            "session_info" => (out.head.title, out.head.title_is_custom) = (entry.get("name").string(), true),
            "session" | "model_change" | "thinking_level_change" | "custom_message" | "custom" | "label" => {
                return Verdict::Ignored;
            }
            kind => return Verdict::Unknown(kind.to_owned()),
        }
        Verdict::Used
    }

    fn purpose(&self, entry: &Object<'_>) -> Purpose {
        match entry.kind().as_ref() {
            "session" => Purpose::Header,
            "compaction" | "branch_summary" => Purpose::Summary { after: None },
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
        "toolResult" => {
            let spill = message.get("details").get("fullOutputPath").string().filter(|path| is_spill(path));
            let call_id = message.get("toolCallId").text();
            let body = if out.needs_result(&call_id) { content_text(content) } else { String::new() };
            let name = spill.as_deref().map(|path| file_name(path).to_owned());
            out.result(&call_id, body, message.get("isError").is_true(), name);
            out.outside_files.extend(spill);
            push_images(content, out);
        }
        "bashExecution" => {
            out.notice(notice::SHELL, &message.get("command").text());
            out.notice(notice::OUTPUT, &message.get("output").text());
        }
        "custom" | "hookMessage" => return Verdict::Ignored,
        role => return Verdict::Unknown(format!("message/{role}")),
    }
    Verdict::Used
}

/// A transcript could name any file, so only pi's own kind of name is believed.
fn is_spill(path: &str) -> bool {
    let id = file_name(path).strip_prefix("pi-bash-").and_then(|name| name.strip_suffix(".log"));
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
                out.push(tool_input::call(&name, &id, block.get("arguments").source()));
            }
            kind => out.unknown_block(kind),
        }
    }
    match message.get("stopReason").text().as_ref() {
        "aborted" => out.interrupt(),
        "error" => out.notice(notice::ERROR, &message.get("errorMessage").text()),
        _ => {}
    }
    let (usage, model) = (message.get("usage").object(), message.get("model").string());
    let tokens = Tokens {
        input_tokens: usage.get("input").count(),
        output_tokens: usage.get("output").count(),
        cache_read_tokens: usage.get("cacheRead").count(),
        cache_write_tokens: usage.get("cacheWrite").count(),
        cache_write_1h_tokens: 0,
    };
    // Entry ids are too short to be unique alone.
    let id = out.record_id.as_ref().map(|id| format!("{id}:{}", out.time_key()));
    // pi writes 0 for a model whose price it does not know.
    let recorded_cost = usage.get("cost").get("total").source().parse().ok();
    out.usage(Usage {
        response_id: id.unwrap_or_default(),
        model: model.clone().unwrap_or_default(),
        tokens,
        is_fast: false,
        recorded_cost: recorded_cost.filter(|cost: &f64| cost.is_finite() && *cost > 0.0),
    });
    out.set_model(model);
}
