//! Reads Gemini CLI's messages.

use std::collections::HashMap;

use recall_model::{SegmentKind, Tokens, notice};

use super::{
    chats::{COPY, HEADER, MESSAGE, OPERATION},
    logs::TYPED_LINE,
    messages::{SHELL_LINE, SUMMARY, is_answer, text_of, typed_text, words_of},
};
use crate::{
    Json, Object,
    builder::Builder,
    journal::{Line, LineReader, Use},
    markup,
};

pub fn reader<'a>(turn: &'a [&'a Line<'a>]) -> LineReader<'a> {
    // A message is written again whenever it changes. It is read where it first stood, as it last was.
    let kept = turn.iter().filter(|line| !line.is_blanked());
    let last_copies: HashMap<&str, Json<'a>> = kept.map(|line| (line.own_key(), line.record)).collect();
    let mut uses: HashMap<String, Use> = HashMap::new();

    Box::new(move |line, out| match line.kind.as_ref() {
        HEADER if line.record.get("summary").is_present() => Use::Bookkeeping,
        HEADER => Use::Header,
        COPY | OPERATION => Use::Bookkeeping,
        MESSAGE => {
            let message = last_copies.get(line.own_key()).copied().unwrap_or(line.record).object();
            uses.entry(line.own_key().to_owned()).or_insert_with(|| read_message(line, &message, out)).clone()
        }
        TYPED_LINE if line.opens => {
            line.prompt(&line.record.get("message").text(), out);
            Use::Conversation
        }
        TYPED_LINE => Use::Bookkeeping,
        kind => Use::Unknown(kind.to_owned()),
    })
}

fn read_message(line: &Line<'_>, message: &Object<'_>, out: &mut Builder<'_>) -> Use {
    match message.kind().as_ref() {
        "user" => return read_sent(line, message, out),
        _ if is_answer(message) => read_answer(message, out),
        "error" => out.notice(notice::ERROR, &text_of(message.get("content"))),
        "info" if text_of(message.get("content")).starts_with("Request cancelled") => out.interrupt(),
        "info" | "warning" => return Use::Bookkeeping,
        kind => return Use::Unknown(kind.to_owned()),
    }
    Use::Conversation
}

fn read_sent(line: &Line<'_>, message: &Object<'_>, out: &mut Builder<'_>) -> Use {
    let words = words_of(message);
    if line.opens {
        line.prompt(&words, out);
        push_images(message.get("content"), out);
    } else if typed_text(message).is_some() {
        out.notice(notice::MESSAGE, &words);
    } else if let Some(report) = words.strip_prefix(SHELL_LINE) {
        // The command, and then its output, each stand in a fence.
        let mut fenced = report.split("```").skip(1).step_by(2);
        out.notice(notice::SHELL, fenced.next().unwrap_or_default().trim_start_matches("sh\n"));
        out.notice(notice::OUTPUT, fenced.next().unwrap_or_default());
    } else if words.contains(SUMMARY) {
        out.notice(notice::COMPACTION, markup::element(&words, "state_snapshot").unwrap_or_default());
        return Use::Summary;
    } else {
        return Use::Bookkeeping;
    }
    Use::Conversation
}

pub fn push_images(parts: Json<'_>, out: &mut Builder<'_>) {
    for inline in parts.array().into_iter().map(|part| part.get("inlineData")) {
        let media_type = inline.get("mimeType").text();
        if media_type.starts_with("image/") {
            out.image(&media_type, inline.get("data"));
        }
    }
}

fn read_answer(message: &Object<'_>, out: &mut Builder<'_>) {
    for thought in message.get("thoughts").objects() {
        let text = format!("{}\n{}", thought.get("subject").text(), thought.get("description").text());
        out.text(SegmentKind::Thinking, "", text.trim());
    }
    out.text(SegmentKind::Text, "", &text_of(message.get("content")));
    for call in message.get("toolCalls").objects() {
        read_call(&call, out);
    }

    let counts = message.get("tokens").object();
    let counted = Counted {
        input: counts.get("input"),
        cached: counts.get("cached"),
        output: counts.get("output"),
        thoughts: counts.get("thoughts"),
        total: counts.get("total"),
    };
    out.use_model(message.get("model").string());
    out.spent(&message.get("id").text(), counted.tokens(), None);
}

fn read_call(call: &Object<'_>, out: &mut Builder<'_>) {
    let id = call.get("id").text();
    let status = call.get("status").text();
    out.push_call(&call.get("name").text(), &id, call.get("args").source());
    out.started_subagent(&id, call.get("agentId").string());
    if !matches!(status.as_ref(), "success" | "error" | "cancelled") {
        return;
    }

    let results = call.get("result").array();
    let texts: Vec<String> = results.iter().map(|part| result_text(part.get("functionResponse"))).collect();
    out.finish_call(&id, texts.concat(), status != "success");
    if status == "cancelled" {
        out.refusal(&id);
    }
}

pub fn result_text(function_response: Json<'_>) -> String {
    let response = function_response.get("response");
    let text = response.get("output").string().or_else(|| response.get("error").string()).unwrap_or_default();
    match markup::Element::leading(&text) {
        Some(wrapper) if wrapper.tag == "untrusted_context" && wrapper.after.is_empty() => wrapper.inside.to_owned(),
        _ => text,
    }
}

/// Tokens as the Gemini API counts them. `input` includes `cached`.
pub struct Counted<'a> {
    pub input: Json<'a>,
    pub cached: Json<'a>,
    pub output: Json<'a>,
    pub thoughts: Json<'a>,
    pub total: Json<'a>,
}

impl Counted<'_> {
    pub fn tokens(&self) -> Tokens {
        // Some services count thoughts apart from the output, which only the total shows.
        let uncounted = self.total.count().saturating_sub(self.input.count()).saturating_sub(self.output.count());
        let tokens = Tokens {
            input_tokens: self.input.count(),
            output_tokens: self.output.count() + uncounted.clamp(0, self.thoughts.count()),
            cache_read_tokens: self.cached.count(),
            ..Tokens::default()
        };
        tokens.without_cached_input()
    }
}
