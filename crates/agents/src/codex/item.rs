//! Response items: what was sent to the model and what it answered.

use recall_model::{Segment, SegmentKind, notice};
use serde_json::json;

use super::{
    prompt::goal_news,
    reader::{NO_SUMMARY, Reader},
    reports,
    tools::{exit_status, reports_failure},
    wrappers::is_from_client,
};
use crate::{
    builder::{Builder, content_text},
    deeds::NOTE_SIGN,
    json::{Json, Object},
    markup::{Element, element},
    parse::Verdict,
};

/// How the texts start that the client writes ahead of a prompt.
const SETUP_OPENINGS: [&str; 3] = ["<environment_context>", "<user_instructions>", "# AGENTS.md instructions"];

impl Reader {
    pub(super) fn read_item(&mut self, item: &Object<'_>, ordinal: Option<i64>, out: &mut Builder<'_>) -> Verdict {
        match item.kind().as_ref() {
            "message" => return self.read_message(item, ordinal, out),
            "reasoning" => read_reasoning(item, out),
            "function_call" | "custom_tool_call" => self.read_call(item, out),
            "local_shell_call" => read_built_in_call("local_shell", item, out),
            "web_search_call" => read_built_in_call("web_search", item, out),
            "tool_search_call" => read_built_in_call("tool_search", item, out),
            "function_call_output" | "custom_tool_call_output" => self.end_call(item, out),
            "agent_message" => out.notice(notice::TASK, &content_text(item.get("content"))),
            "image_generation_call" => read_generated_image(item, out),
            "context_compaction" => out.notice(notice::COMPACTION, NO_SUMMARY),
            "additional_tools" | "ghost_snapshot" | "compaction" | "tool_search_output" => return Verdict::Ignored,
            kind => return Verdict::Unknown(kind.to_owned()),
        }
        Verdict::Used
    }

    fn read_message(&mut self, item: &Object<'_>, ordinal: Option<i64>, out: &mut Builder<'_>) -> Verdict {
        match item.get("role").text().as_ref() {
            "user" => self.read_user(item, ordinal, out),
            "assistant" => {
                let text = content_text(item.get("content"));
                let review = if out.head.subagent_id.is_some() { reports::review(&text) } else { None };
                out.text(SegmentKind::Text, "", &review.unwrap_or(text));
                Verdict::Used
            }
            "developer" | "system" => Verdict::Ignored,
            role => Verdict::Unknown(format!("message/{role}")),
        }
    }

    fn read_user(&mut self, item: &Object<'_>, ordinal: Option<i64>, out: &mut Builder<'_>) -> Verdict {
        let content = item.get("content");
        let blocks = content.objects();
        // Where a message lists the kinds of its blocks, they tell which of them a person typed.
        let kinds = item.get("internal_chat_message_metadata_passthrough").get("content_item_kinds");
        let is_typed: Vec<bool> = kinds.array().iter().map(|kind| kind.text().starts_with("user.")).collect();
        let text = user_text(content, &blocks, &is_typed);
        let text = text.trim();

        let is_human = if kinds.is_present() { is_typed.contains(&true) } else { !is_from_client(text) };
        if !is_human {
            return fold_in(text, out);
        }
        if text.is_empty() && !blocks.iter().any(|block| block.has("image_url")) {
            return Verdict::Unknown("message/(no content)".to_owned());
        }

        if out.head.subagent_id.is_some() {
            out.notice(notice::MESSAGE, text);
        } else {
            self.read_sent(text, ordinal, out);
            push_images(&blocks, out);
        }
        Verdict::Used
    }

    fn read_call(&mut self, item: &Object<'_>, out: &mut Builder<'_>) {
        let call_id = item.get("call_id").text();
        let name = tool_name(item);
        let input = if item.has("arguments") { item.get("arguments") } else { item.get("input") };
        if input.is_text() {
            out.push_call(&name, &call_id, &input.text());
        } else {
            out.push_call(&name, &call_id, input.source());
        }

        if name == "exec" {
            self.open_script = Some(call_id.into_owned());
        }
    }

    fn end_call(&mut self, item: &Object<'_>, out: &mut Builder<'_>) {
        let call_id = item.get("call_id").text();
        if self.open_script.as_ref().is_some_and(|script| *script == call_id) {
            self.open_script = None;
        }
        read_output(&call_id, item.get("output"), out);
    }
}

fn read_reasoning(item: &Object<'_>, out: &mut Builder<'_>) {
    let summary = content_text(item.get("summary"));
    let content = content_text(item.get("content"));
    let text = [summary, content].join("\n");
    out.text(SegmentKind::Thinking, "", text.trim());
}

/// An MCP server's tool is named `mcp__<server>__<tool>`.
fn tool_name(call: &Object<'_>) -> String {
    let namespace = call.get("namespace").text();
    let name = call.get("name").text();
    if !namespace.starts_with("mcp__") {
        return name.into_owned();
    }
    let server = namespace.trim_end_matches('_');
    format!("{server}__{name}")
}

/// For a tool whose calls are a kind of item of their own.
fn read_built_in_call(name: &str, item: &Object<'_>, out: &mut Builder<'_>) {
    let input = if item.has("action") { item.get("action") } else { item.get("arguments") };
    out.push_call(name, &item.get("call_id").text(), input.source());
}

fn read_generated_image(item: &Object<'_>, out: &mut Builder<'_>) {
    let input = json!({ "prompt": item.get("revised_prompt").text() }).to_string();
    out.push_call("image_generation", &item.get("id").text(), &input);
    let image = item.get("result");
    if image.is_text() {
        out.image("image/png", image);
    }
}

/// The text of the blocks that a person typed. If `is_typed` singles out none, that of them all.
fn user_text(content: Json<'_>, blocks: &[Object<'_>], is_typed: &[bool]) -> String {
    let singles_out_blocks = is_typed.len() == blocks.len() && is_typed.contains(&true);
    let mut texts = Vec::new();
    for (position, block) in blocks.iter().enumerate() {
        if !singles_out_blocks || is_typed[position] {
            texts.push(block.get("text").text());
        }
    }
    // The content may also be one string.
    texts.push(content.text());

    texts.retain(|text| !text.is_empty() && !is_image_wrapper(text));
    texts.join("\n")
}

/// Whether an item is a message that tells the model of its surroundings, ahead of a prompt.
pub(super) fn is_setup(item: &Object<'_>) -> bool {
    if item.kind() != "message" {
        return false;
    }
    match item.get("role").text().as_ref() {
        "developer" | "system" => true,
        "user" => {
            let text = content_text(item.get("content"));
            SETUP_OPENINGS.iter().any(|opening| text.trim_start().starts_with(opening))
        }
        _ => false,
    }
}

fn is_image_wrapper(text: &str) -> bool {
    text == "</image>" || (text.starts_with("<image") && text.ends_with('>') && !text.contains('\n'))
}

/// Takes what is of use from a text that the client wrote.
fn fold_in(text: &str, out: &mut Builder<'_>) -> Verdict {
    if text.starts_with("<user_shell_command>") {
        out.notice(notice::SHELL, element(text, "command").unwrap_or(text));
        out.notice(notice::OUTPUT, element(text, "result").unwrap_or_default());
    } else if text.starts_with("<subagent_notification>") {
        let inside = element(text, "subagent_notification").unwrap_or(text);
        out.notice(notice::TASK, reports::notification(inside).as_deref().unwrap_or(inside));
    } else if let Some(news) = goal_news(text) {
        out.notice(notice::GOAL, news);
    } else if let Some(hook) = Element::leading(text).filter(|element| element.tag == "hook_prompt") {
        out.notice(notice::HOOK, hook.inside);
    } else if text.starts_with("<environment_context>") {
        // Older files name their folder nowhere else, or only after the prompt.
        out.set_cwd(folder_in_context(text).map(str::to_owned));
    } else {
        return Verdict::Ignored;
    }
    Verdict::Used
}

fn folder_in_context(context: &str) -> Option<&str> {
    if let Some(folder) = element(context, "cwd") {
        return Some(folder);
    }
    context.lines().find_map(|line| line.trim().strip_prefix("Current working directory: "))
}

fn push_images(blocks: &[Object<'_>], out: &mut Builder<'_>) {
    for block in blocks {
        let url = block.get("image_url").text();
        if let Some(data) = url.strip_prefix("data:")
            && let Some((media_type, base64)) = data.split_once(";base64,")
        {
            out.push(Segment::new(SegmentKind::Image, media_type, base64));
        }
    }
}

/// Output is text, blocks, or JSON in a string, and has its exit code in any of three places.
fn read_output(call_id: &str, output: Json<'_>, out: &mut Builder<'_>) {
    let text = output.get("content").string().unwrap_or_else(|| content_text(output));
    // It has no fields unless the text is JSON.
    let wrapped = Json::parse(&text).unwrap_or_default().object();
    if let Some(subagent) = wrapped.get("agent_id").string()
        && let Some(call) = out.call(call_id)
        && call.call.starts_subagent()
    {
        call.subagent = Some(subagent);
    }

    if let Some(status) = wrapped.get("metadata").get("exit_code").int() {
        let body = wrapped.get("output").text().into_owned();
        let failed = status != 0;
        out.exit_status(call_id, || Some(status));
        out.result(call_id, body, failed, None);
    } else {
        let failed = reports_failure(&text);
        out.exit_status(call_id, || exit_status(&text));
        out.result(call_id, reports::awaited(&wrapped).unwrap_or_else(|| text.clone()), failed, None);
    }
    out.answers(call_id, |question| answer_to(&wrapped, question));
    push_images(&output.objects(), out);
}

/// What the person chose, and any note on it.
fn answer_to(output: &Object<'_>, question: &str) -> String {
    let given = output.get("answers").get(question).get("answers").array();
    let parts: Vec<String> =
        given.iter().map(|part| part.text().trim_start_matches("user_note: ").to_owned()).collect();
    parts.join(NOTE_SIGN)
}
