//! ChatGPT's export. Each conversation is a tree of messages, with no folder and no tokens.

use std::{
    io,
    path::{Path, PathBuf},
};

use recall_model::{SegmentKind, notice};
use serde_json::json;

use crate::{
    Description, Format, Json, Surroundings,
    builder::Builder,
    chat_export::{self, Node, add_tree},
    journal::{Disk, Entry, Journals, Keeper, Line, LineReader, Session, Store, Use, raw},
    toolbox::Toolbox,
    tools::Tools,
};

const MESSAGE: &str = "message";
/// A citation stands between these two private characters.
const CITATION: (char, char) = ('\u{e200}', '\u{e201}');
const OLD_CITATION: (char, char) = ('【', '】');
const LONE_MARKS: [char; 3] = ['\u{e203}', '\u{e204}', '\u{e206}'];

pub struct ChatGpt;

impl Description for ChatGpt {
    fn home(&self, _around: &dyn Surroundings) -> Option<PathBuf> {
        None
    }

    fn format(&self) -> Format<'_> {
        Format::Journals(self)
    }

    fn tools(&self) -> &dyn Tools {
        &Toolbox::EMPTY
    }
}

impl Journals for ChatGpt {
    fn stores(&self, home: &Path, disk: &dyn Disk) -> Vec<Store> {
        vec![chat_export::store(home, disk)]
    }

    fn recognises(&self, path: &Path, disk: &dyn Disk) -> Option<Store> {
        chat_export::recognises(path, "mapping", disk)
    }

    fn gather(&self, store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
        chat_export::gather(store, disk, keeper, session)
    }

    fn reader<'a>(&self, _turn: &'a [&'a Line<'a>]) -> LineReader<'a> {
        let mut last_call = String::new();
        Box::new(move |line, out| read(line, &mut last_call, out))
    }
}

fn session(conversation: Json<'_>) -> Option<Session> {
    let fields = conversation.object();
    let mut session = Session::new(fields.get("id").string().or_else(|| fields.get("conversation_id").string())?);
    session.started_at = time(fields.get("create_time"));
    session.updated_at = time(fields.get("update_time"));
    session.name(fields.get("title").string(), false);
    session.describe(&raw::without(&fields, &["mapping"]));

    let mapping = Some(fields.get("mapping")).filter(|mapping| mapping.is_object())?.object();
    let mut nodes: Vec<Node> = mapping.entries().map(|(id, node)| node_of(id, node)).collect();
    nodes.sort_by_key(|node| node.message.as_ref().and_then(|message| message.at));
    add_tree(nodes, &fields.get("current_node").text(), &mut session);
    Some(session)
}

fn node_of(id: &str, node: Json<'_>) -> Node {
    let message = node.get("message");
    let entry = || Entry {
        opens: is_prompt(message),
        ..Entry::new(MESSAGE, id, time(message.get("create_time")), message.source())
    };
    Node {
        id: id.to_owned(),
        parent: node.get("parent").text().into_owned(),
        message: message.is_present().then(entry),
    }
}

/// Seconds, with a fraction.
fn time(seconds: Json<'_>) -> Option<recall_model::Millis> {
    let fraction = seconds.float().map_or(0.0, f64::fract);
    Some(seconds.time()? + (fraction * 1000.0) as i64)
}

fn is_hidden(message: Json<'_>) -> bool {
    message.get("metadata").get("is_visually_hidden_from_conversation").is_true()
}

fn is_prompt(message: Json<'_>) -> bool {
    let is_typed = matches!(message.get("content").get("content_type").text().as_ref(), "text" | "multimodal_text");
    message.get("author").get("role").text() == "user" && is_typed && !is_hidden(message)
}

/// `last_call` is the id of the latest call, which the next output answers.
fn read(line: &Line<'_>, last_call: &mut String, out: &mut Builder<'_>) -> Use {
    let message = line.record;
    let content = message.get("content");
    let text = text_of(content);
    let recipient = message.get("recipient").text();
    match message.get("author").get("role").text().as_ref() {
        _ if line.opens => line.prompt(&text, out),
        _ if is_hidden(message) => return Use::Bookkeeping,
        "user" | "system" => return Use::Bookkeeping,
        "assistant" if !matches!(recipient.as_ref(), "" | "all") => {
            *last_call = line.key.to_string();
            let input = if raw::lenient(&text).is_object() { text } else { json!({ "input": text }).to_string() };
            out.push_call(&recipient, last_call, &input);
        }
        "assistant" => match content.get("content_type").text().as_ref() {
            "thoughts" => out.text(SegmentKind::Thinking, "", &text),
            "reasoning_recap" | "model_editable_context" => return Use::Bookkeeping,
            _ => out.text(SegmentKind::Text, "", &without_citations(&text)),
        },
        "tool" if last_call.is_empty() => out.notice(notice::OUTPUT, &text),
        "tool" => out.result(last_call, text, content.get("content_type").text() == "system_error", None),
        role => return Use::Unknown(format!("message/{role}")),
    }
    out.use_model(message.get("metadata").get("model_slug").string());
    Use::Conversation
}

/// `parts` mixes texts with images and with what was spoken.
fn text_of(content: Json<'_>) -> String {
    let parts =
        content.get("parts").array().into_iter().filter_map(|part| part.string().or_else(|| part.get("text").string()));
    let thoughts = content.get("thoughts").array().into_iter().filter_map(|thought| thought.get("content").string());
    let whole = ["text", "result"].into_iter().filter_map(|name| content.get(name).string());
    parts.chain(thoughts).chain(whole).collect::<Vec<_>>().join("\n")
}

fn without_citations(text: &str) -> String {
    let text = without_spans(text, CITATION, |_| true);
    // These brackets are ordinary punctuation too.
    without_spans(&text, OLD_CITATION, |inside| inside.contains('†')).replace(LONE_MARKS, "")
}

fn without_spans(text: &str, (open, close): (char, char), is_unwanted: fn(&str) -> bool) -> String {
    let mut pieces = text.split(open);
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once(close) {
            Some((inside, after)) if is_unwanted(inside) => kept.push_str(after),
            _ => kept.extend([open].into_iter().chain(piece.chars())),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn citations_go_and_brackets_stay() {
        let text = "\u{e203}Use it\u{e204}\u{e200}cite\u{e202}turn0\u{e201}. 【注意】So【12†source】.";
        assert_eq!(without_citations(text), "Use it. 【注意】So.");
    }
}
