//! `assistant` records: one per content block, each repeating its response's usage.

use recall_model::{SegmentKind, Tokens, Usage, notice};

use crate::{
    builder::{Builder, content_text},
    json::Object,
    parse::Verdict,
};

/// A shorter id cannot be unique by chance.
const RANDOM_ID_BYTES: usize = 16;

pub fn read(record: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
    let message = record.get("message").object();
    let content = message.get("content");
    if !content.is_present() {
        return Verdict::Unknown("assistant/(no content)".to_owned());
    }
    if record.get("isApiErrorMessage").is_true() {
        out.notice(notice::ERROR, &content_text(content));
        return Verdict::Used;
    }

    let model = message.get("model").string();
    // The client also marks real, interrupted prose as synthetic.
    let is_synthetic = model.as_deref() == Some("<synthetic>");
    if is_synthetic {
        if content_text(content).trim() == "No response requested." {
            return Verdict::Ignored;
        }
    } else {
        out.set_model(model);
    }

    out.text(SegmentKind::Text, "", &content.text());
    for block in content.objects() {
        read_block(&block, out);
    }
    if !is_synthetic {
        note_usage(record, &message, out);
    }
    Verdict::Used
}

fn read_block(block: &Object<'_>, out: &mut Builder<'_>) {
    match block.kind().as_ref() {
        "text" => out.text(SegmentKind::Text, "", &block.get("text").text()),
        "thinking" => out.text(SegmentKind::Thinking, "", &block.get("thinking").text()),
        "tool_use" | "server_tool_use" => {
            let name = block.get("name").text();
            let call_id = block.get("id").text();
            out.push_call(&name, &call_id, block.get("input").source());
        }
        // A fallback only says that another model took over, which the message names.
        "redacted_thinking" | "fallback" => {}
        kind if kind.ends_with("_tool_result") => {
            let call_id = block.get("tool_use_id").text();
            let body = block.get("content").source().to_owned();
            out.result(&call_id, body, false, None);
        }
        kind => out.unknown_block(kind),
    }
}

fn note_usage(record: &Object<'_>, message: &Object<'_>, out: &mut Builder<'_>) {
    if !message.get("usage").is_present() {
        return;
    }
    let usage = message.get("usage").object();
    let own_tokens = tokens(&usage);
    let response_id = response_id(record, message, own_tokens, out);

    // The response's own figures leave out what a model that it consulted used.
    let iterations = usage.get("iterations").objects();
    for (position, advice) in iterations.iter().enumerate().filter(|(_, step)| step.kind() == "advisor_message") {
        out.usage(Usage {
            response_id: format!("{response_id} advice {position}"),
            model: advice.get("model").text().into_owned(),
            tokens: tokens(advice),
            ..Usage::default()
        });
    }
    out.usage(Usage {
        response_id,
        model: message.get("model").text().into_owned(),
        tokens: own_tokens,
        is_fast: usage.get("speed").text() == "fast",
        ..Usage::default()
    });
}

/// A gateway may give every response the same id. Each is then known by its turn and by how much it was sent.
fn response_id(record: &Object<'_>, message: &Object<'_>, tokens: Tokens, out: &Builder<'_>) -> String {
    let id = message.get("id").text();
    let looks_random = id.len() >= RANDOM_ID_BYTES && id.contains(|c: char| c.is_ascii_digit());
    if id.is_empty() || looks_random || record.get("requestId").is_present() {
        return id.into_owned();
    }
    let sent = tokens.total() - tokens.output_tokens;
    format!("{id} {} {sent}", out.turn_id())
}

fn tokens(usage: &Object<'_>) -> Tokens {
    Tokens {
        input_tokens: usage.get("input_tokens").count(),
        output_tokens: usage.get("output_tokens").count(),
        cache_read_tokens: usage.get("cache_read_input_tokens").count(),
        cache_write_tokens: usage.get("cache_creation_input_tokens").count(),
        cache_write_1h_tokens: usage.get("cache_creation").get("ephemeral_1h_input_tokens").count(),
    }
}
