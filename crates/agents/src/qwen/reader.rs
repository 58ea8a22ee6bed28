//! Reads Qwen Code's records.

use recall_model::{SegmentKind, notice};

use crate::{
    Json, Object,
    builder::Builder,
    gemini::reader::{Counted, push_images, result_text},
    journal::{Line, Use},
    markup,
};

pub fn read(line: &Line<'_>, out: &mut Builder<'_>) -> Use {
    if line.is_repeat() {
        return Use::Bookkeeping;
    }
    let record = line.record.object();
    let parts = record.get("message").get("parts");
    match record.kind().as_ref() {
        "user" if line.opens => {
            line.prompt(&sent_text(&record), out);
            push_images(parts, out);
        }
        "user" => out.notice(notice::MESSAGE, &sent_text(&record)),
        "assistant" => read_answer(&record, parts, out),
        "tool_result" => read_results(&record, parts, out),
        "system" if record.get("subtype").text() == "chat_compression" => {
            let history = record.get("systemPayload").get("compressedHistory").array();
            let summary = history.first().map(|first| first_text(first.get("parts"))).unwrap_or_default();
            out.notice(notice::COMPACTION, markup::element(&summary, "state_snapshot").unwrap_or(&summary));
            return Use::Summary;
        }
        "system" => return Use::Bookkeeping,
        kind => return Use::Unknown(kind.to_owned()),
    }
    Use::Conversation
}

/// The parts after the first are files and hooks' output.
fn sent_text(record: &Object<'_>) -> String {
    let typed = record.get("systemPayload").get("displayText").string();
    typed.unwrap_or_else(|| first_text(record.get("message").get("parts")))
}

fn first_text(parts: Json<'_>) -> String {
    let mut texts = parts.array().into_iter().map(|part| part.get("text"));
    texts.find(|text| text.is_text()).unwrap_or_default().text().into_owned()
}

fn read_answer(record: &Object<'_>, parts: Json<'_>, out: &mut Builder<'_>) {
    for part in parts.objects() {
        let kind = if part.get("thought").is_true() { SegmentKind::Thinking } else { SegmentKind::Text };
        out.text(kind, "", &part.get("text").text());
        if part.has("functionCall") {
            read_call(part.get("functionCall"), out);
        }
    }

    let counts = record.get("usageMetadata").object();
    let counted = Counted {
        input: counts.get("promptTokenCount"),
        cached: counts.get("cachedContentTokenCount"),
        output: counts.get("candidatesTokenCount"),
        thoughts: counts.get("thoughtsTokenCount"),
        total: counts.get("totalTokenCount"),
    };
    out.use_model(record.get("model").string());
    out.spent(&record.get("uuid").text(), counted.tokens(), None);
}

fn read_call(call: Json<'_>, out: &mut Builder<'_>) {
    let id = call.get("id").text();
    let arguments = call.get("args");
    // A tool that had to be searched for is called through this one.
    if call.get("name").text() == "tool_call" {
        out.push_call(&arguments.get("name").text(), &id, arguments.get("arguments").source());
    } else {
        out.push_call(&call.get("name").text(), &id, arguments.source());
    }
}

fn read_results(record: &Object<'_>, parts: Json<'_>, out: &mut Builder<'_>) {
    let status = record.get("toolCallResult").get("status").text();
    for response in
        parts.array().into_iter().map(|part| part.get("functionResponse")).filter(|response| response.is_present())
    {
        let id = response.get("id").text();
        let is_error =
            matches!(status.as_ref(), "error" | "cancelled") || response.get("response").get("error").is_present();
        out.finish_call(&id, result_text(response), is_error);
        if status == "cancelled" {
            out.refusal(&id);
        }
    }
}
