//! `assistant` records: one per content block, each repeating its response's usage.

use recall_model::{SegmentKind, Tokens, Usage, notice};

use crate::{
    builder::{Builder, content_text},
    json::Object,
    parse::Verdict,
};

pub fn read(record: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
    let message = record.get("message").object();
    let (content, model) = (message.get("content"), message.get("model").string());
    if !content.is_present() {
        return Verdict::Unknown("assistant/(no content)".to_owned());
    }
    if record.get("isApiErrorMessage").is_true() {
        out.notice(notice::ERROR, &content_text(content));
        return Verdict::Used;
    }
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
        match block.kind().as_ref() {
            "text" => out.text(SegmentKind::Text, "", &block.get("text").text()),
            "thinking" => out.text(SegmentKind::Thinking, "", &block.get("thinking").text()),
            "tool_use" | "server_tool_use" => {
                let (name, id) = (block.get("name").text(), block.get("id").text());
                out.push_call(&name, &id, block.get("input").source());
            }
            // A fallback only says that another model took over, which the message names.
            "redacted_thinking" | "fallback" => {}
            kind if kind.ends_with("_tool_result") => {
                out.result(&block.get("tool_use_id").text(), block.get("content").source().to_owned(), false, None);
            }
            kind => out.unknown_block(kind),
        }
    }
    Verdict::Used
}

fn note_usage(message: &Object<'_>, model: Option<String>, out: &mut Builder<'_>) {
    if message.get("usage").is_present() {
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
}
