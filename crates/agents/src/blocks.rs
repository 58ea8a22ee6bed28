//! The blocks of a message in the form of Anthropic's API, which several agents and exports share.

use recall_model::SegmentKind;

use crate::{
    Object,
    builder::{Builder, content_text},
};

/// Adds one block to the current turn.
pub fn read(block: &Object<'_>, out: &mut Builder<'_>) {
    match block.kind().as_ref() {
        "text" => out.text(SegmentKind::Text, "", &block.get("text").text()),
        "thinking" => out.text(SegmentKind::Thinking, "", &block.get("thinking").text()),
        "tool_use" => out.push_call(&block.get("name").text(), &block.get("id").text(), block.get("input").source()),
        "tool_result" => {
            let body = content_text(block.get("content"));
            out.finish_call(&block.get("tool_use_id").text(), body, block.get("is_error").is_true());
        }
        "image" => {
            let source = block.get("source");
            out.image(&source.get("media_type").text(), source.get("data"));
        }
        "redacted_thinking" | "token_budget" => {}
        kind => out.unknown_block(kind),
    }
}
