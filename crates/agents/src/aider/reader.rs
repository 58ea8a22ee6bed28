//! Reads Aider's passages. Its edits stand in a reply, and count once Aider says that it applied them.

use recall_model::{Commit, SegmentKind, Tokens, notice};
use serde_json::json;

use super::{
    history::{PRINTED, REPEAT, REPLY, TYPED, prompt_of},
    log::TOKENS,
};
use crate::{
    builder::Builder,
    journal::{LineReader, Use},
    search_replace,
    toolbox::Toolbox,
};

/// Aider has no tools. These stand for its formats of edit.
pub const TOOLS: Toolbox =
    Toolbox { writes: &["write"], replacements: &["edit"], patches: &["patch"], ..Toolbox::EMPTY };

const THINKING_TAG: &str = "thinking-content-";

pub fn reader<'a>() -> LineReader<'a> {
    let mut last_reply = String::new();
    Box::new(move |line, out| {
        let text = line.record.get("text").text();
        match line.kind.as_ref() {
            TYPED if line.opens => line.prompt(prompt_of(&text).unwrap_or(&text), out),
            TYPED => out.notice(notice::COMMAND, &text),
            REPEAT => {}
            REPLY => {
                read_reply(&text, out);
                last_reply = text.into_owned();
            }
            // What is printed at the start repeats the command line, which may hold a prompt.
            PRINTED if line.turn.is_empty() => {
                text.lines().for_each(|printed| note_model(printed, out));
                return Use::Bookkeeping;
            }
            PRINTED => read_printed(&text, &last_reply, out),
            kind => return Use::Unknown(kind.to_owned()),
        }
        Use::Conversation
    })
}

fn read_reply(reply: &str, out: &mut Builder<'_>) {
    match crate::markup::Element::leading(reply).filter(|element| element.tag.starts_with(THINKING_TAG)) {
        Some(thinking) => {
            out.text(SegmentKind::Thinking, "", thinking.inside);
            out.text(SegmentKind::Text, "", thinking.after);
        }
        None => out.text(SegmentKind::Text, "", reply),
    }
}

fn read_printed(printed: &str, reply: &str, out: &mut Builder<'_>) {
    let mut others = Vec::new();
    let mut lines = printed.lines().peekable();
    while let Some(line) = lines.next() {
        note_model(line, out);
        if let Some(counts) = line.strip_prefix(TOKENS) {
            // A long report puts its cost on the next line.
            let cost = lines.next_if(|next| next.starts_with("Cost: ")).unwrap_or(counts);
            out.spent("", tokens_in(counts), cost_in(cost));
        } else if let Some(path) = line.strip_prefix("Applied edit to ") {
            push_edit(path, reply, out);
        } else {
            others.push(line);
            if let Some(commit) = commit_in(line) {
                out.commit(commit);
            }
        }
    }
    out.notice(notice::OUTPUT, &others.join("\n"));
}

/// From `Main model: openai/gpt-4o with diff edit format`.
fn note_model(line: &str, out: &mut Builder<'_>) {
    let described = ["Main model: ", "Model: ", "Models: "].iter().find_map(|label| line.strip_prefix(label));
    let name = described.and_then(|described| described.split(' ').next());
    out.use_model(name.map(|name| recall_model::text::file_name(name).to_owned()));
}

/// From `Commit dd7e2b6 fix: round the total`.
fn commit_in(line: &str) -> Option<Commit> {
    let (id, subject) = line.strip_prefix("Commit ")?.split_once(' ')?;
    let is_id = id.len() >= 7 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_id.then(|| Commit { id: id.to_owned(), subject: subject.to_owned() })
}

/// From `2.5k sent, 1k cache hit, 36 received.` The counts are rounded.
fn tokens_in(report: &str) -> Tokens {
    let count_of = |label: &str| -> Option<i64> {
        let (before, _) = report.split_once(label)?;
        let count = before.trim_end().rsplit(' ').next()?.replace(',', "");
        match count.strip_suffix('k') {
            Some(thousands) => Some((thousands.parse::<f64>().ok()? * 1000.0).round() as i64),
            None => count.parse().ok(),
        }
    };
    let count_of = |label: &str| count_of(label).unwrap_or(0).max(0);
    let tokens = Tokens {
        input_tokens: count_of("sent"),
        output_tokens: count_of("received"),
        cache_read_tokens: count_of("cache hit"),
        cache_write_tokens: count_of("cache write"),
        ..Tokens::default()
    };
    tokens.without_cached_input()
}

/// From `Cost: $0.0065 message, $0.0082 session.`
fn cost_in(report: &str) -> Option<f64> {
    report.split_once("Cost: $")?.1.split(' ').next()?.parse().ok()
}

fn push_edit(path: &str, reply: &str, out: &mut Builder<'_>) {
    let blocks = search_replace::blocks(reply).into_iter().filter(|block| block.heading == path);
    let edits: Vec<_> = blocks.map(|block| json!({ "old_string": block.old, "new_string": block.new })).collect();
    let (name, input) = if !edits.is_empty() {
        ("edit", json!({ "path": path, "edits": edits }))
    } else if let Some(content) = fenced_after(reply, &format!("{path}\n```")) {
        ("write", json!({ "path": path, "content": content }))
    } else {
        ("patch", json!({ "path": path, "diff": fenced_after(reply, &format!("+++ {path}")) }))
    };
    out.push_call(name, "", &input.to_string());
}

/// The lines after the one on which `opening` ends, up to the end of their fence.
fn fenced_after<'a>(reply: &'a str, opening: &str) -> Option<&'a str> {
    let (_, rest_of_line) = reply.split_once(opening)?;
    let (_, inside) = rest_of_line.split_once('\n')?;
    inside.find("\n```").map(|end| &inside[..=end])
}
