//! `assistant` records: one per content block, each repeating its response's usage.

use recall_model::{SegmentKind, Tokens, Usage, notice};

use crate::{
    builder::{Builder, content_text},
    json::Object,
    parse::Verdict,
};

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
    if model.as_deref() == Some("<synthetic>") {
        if content_text(content).trim() == "No response requested." {
            return Verdict::Ignored;
        }
    } else {
        note_usage(&message, model.clone(), out);
        out.set_model(model);
    }

    out.text(SegmentKind::Text, "", &content.text());
    for block in content.objects() {
        read_block(&block, out);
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

fn note_usage(message: &Object<'_>, model: Option<String>, out: &mut Builder<'_>) {
    if !message.get("usage").is_present() {
        return;
    }
    let usage = message.get("usage").object();
    let tokens = Tokens {
        input_tokens: usage.get("input_tokens").count(),
        output_tokens: usage.get("output_tokens").count(),
        cache_read_tokens: usage.get("cache_read_input_tokens").count(),
        cache_write_tokens: usage.get("cache_creation_input_tokens").count(),
        cache_write_1h_tokens: usage.get("cache_creation").get("ephemeral_1h_input_tokens").count(),
    };
    out.usage(Usage {
        response_id: message.get("id").text().into_owned(),
        model: model.unwrap_or_default(),
        tokens,
        is_fast: usage.get("speed").text() == "fast",
        recorded_cost: None,
    });
}
