//! Reads a request and its reply. The reply's parts are what was shown, and its rounds are what the model really did.

use recall_model::{SegmentKind, Tokens, notice, text::file_name};
use serde_json::json;

use super::sessions::typed_text;
use crate::{
    Json, Object,
    builder::Builder,
    editors::path_of,
    journal::{Line, Use},
    toolbox::Toolbox,
};

/// Stands for an edit that only the reply's parts tell of.
const SHOWN_EDIT: &str = "edit";
const TERMINAL: &str = "run_in_terminal";
/// The results of Copilot's tools are trees, which are far shallower than this.
const MAX_DEPTH: usize = 64;

pub const TOOLS: Toolbox = Toolbox {
    shells: &[TERMINAL],
    reads: &["read_file"],
    writes: &["create_file"],
    replacements: &["replace_string_in_file", SHOWN_EDIT],
    patches: &["apply_patch"],
    subagents: &["runSubagent"],
    ..Toolbox::EMPTY
};

pub fn read_request(line: &Line<'_>, out: &mut Builder<'_>) -> Use {
    let text = typed_text(line.record.get("message"));
    if line.opens {
        line.prompt(&text, out);
    } else {
        out.notice(notice::MESSAGE, &text);
    }
    // It is `<vendor>/<model>`.
    out.use_model(line.record.get("modelId").string().map(|model| file_name(&model).to_owned()));
    Use::Conversation
}

pub fn read_reply(reply: Json<'_>, out: &mut Builder<'_>) -> Use {
    let parts = reply.get("response").objects();
    let result = reply.get("result").object();
    let metadata = result.get("metadata").object();
    if metadata.get("toolCallRounds").array().is_empty() {
        read_parts(&parts, out);
    } else {
        read_rounds(&metadata, &parts, out);
    }

    if reply.get("isCanceled").is_true() {
        out.interrupt();
    }
    out.notice(notice::ERROR, &result.get("errorDetails").get("message").text());
    let counts = if result.has("usage") { result.get("usage").object() } else { metadata };
    let tokens = Tokens {
        input_tokens: counts.get("promptTokens").count(),
        output_tokens: counts.get("completionTokens").count().max(counts.get("outputTokens").count()),
        ..Tokens::default()
    };
    out.spent(&reply.get("responseId").text(), tokens, None);
    Use::Conversation
}

fn read_parts(parts: &[Object<'_>], out: &mut Builder<'_>) {
    let mut prose = String::new();
    for part in parts {
        let kind = part.get("kind").text();
        if matches!(kind.as_ref(), "thinking" | "textEditGroup" | "toolInvocationSerialized") {
            out.text(SegmentKind::Text, "", std::mem::take(&mut prose).trim());
        }
        match kind.as_ref() {
            "" if is_empty_fence(&part.get("value").text()) => {}
            "" => prose.push_str(&part.get("value").text()),
            "markdownContent" => prose.push_str(&part.get("content").get("value").text()),
            "inlineReference" => prose.push_str(&format!("`{}`", referred_name(part))),
            "thinking" => out.text(SegmentKind::Thinking, "", &part.get("value").text()),
            "textEditGroup" => read_shown_edit(part, out),
            "toolInvocationSerialized" => read_shown_call(part, out),
            // There are dozens of kinds that only dress the reply.
            _ => {}
        }
    }
    out.text(SegmentKind::Text, "", prose.trim());
}

/// One stands on each side of an edit.
fn is_empty_fence(text: &str) -> bool {
    text.contains("```") && text.trim().bytes().all(|byte| byte == b'`')
}

fn referred_name(part: &Object<'_>) -> String {
    let reference = part.get("inlineReference");
    let address = if reference.get("uri").is_present() { reference.get("uri") } else { reference };
    let name = part.get("name").string().or_else(|| reference.get("name").string());
    name.unwrap_or_else(|| file_name(&path_of(address)).to_owned())
}

/// It has the new text, and not the old.
fn read_shown_edit(group: &Object<'_>, out: &mut Builder<'_>) {
    let edits = group.get("edits").array().into_iter().flat_map(Json::array);
    let new_texts: Vec<String> = edits.filter_map(|edit| edit.get("text").string()).collect();
    let input = json!({ "filePath": path_of(group.get("uri")), "newString": new_texts.join("\n") });
    out.push_call(SHOWN_EDIT, "", &input.to_string());
}

fn read_shown_call(part: &Object<'_>, out: &mut Builder<'_>) {
    let id = part.get("toolCallId").text();
    if let Some(command) = command_in(part) {
        out.push_call(TERMINAL, &id, &json!({ "command": command }).to_string());
        let output = part.get("toolSpecificData").get("terminalCommandOutput").get("text").text();
        out.finish_with_status(&id, output.into_owned(), false, exit_status_in(part));
    } else if part.get("presentation").text() != "hidden" {
        let message = part.get("invocationMessage");
        let description = message.string().or_else(|| message.get("value").string());
        out.push_call(&part.get("toolId").text(), &id, &json!({ "description": description }).to_string());
    }
}

fn command_in(part: &Object<'_>) -> Option<String> {
    let terminal = part.get("toolSpecificData");
    terminal.get("commandLine").get("original").string().or_else(|| terminal.get("command").string())
}

fn exit_status_in(part: &Object<'_>) -> Option<i64> {
    part.get("toolSpecificData").get("terminalCommandState").get("exitCode").int()
}

fn read_rounds(metadata: &Object<'_>, parts: &[Object<'_>], out: &mut Builder<'_>) {
    let of_kind = |kind: &'static str| parts.iter().filter(move |part| part.get("kind").text() == kind);
    for thought in of_kind("thinking") {
        out.text(SegmentKind::Thinking, "", &thought.get("value").text());
    }

    let mut shown_commands: Vec<&Object<'_>> = of_kind("toolInvocationSerialized").collect();
    let changed_files: Vec<String> = of_kind("textEditGroup").map(|group| path_of(group.get("uri"))).collect();
    let results = metadata.get("toolCallResults").object();
    let mut told_files: Vec<String> = Vec::new();
    for round in metadata.get("toolCallRounds").objects() {
        out.text(SegmentKind::Text, "", round.get("response").text().trim());
        for call in round.get("toolCalls").objects() {
            let id = call.get("id").text();
            let segment = out.new_call(&call.get("name").text(), &id, &call.get("arguments").text());
            let mut body = String::new();
            collect_text(results.get(&id).get("content"), MAX_DEPTH, &mut body);

            // A result does not say whether it failed, but an edit that was made is also shown.
            let is_shown = |path: &str| changed_files.iter().any(|changed| file_name(changed) == file_name(path));
            let has_failed = segment.edits.iter().any(|edit| !is_shown(&edit.path)) && !body.contains("success");
            let shown = shown_commands.iter().position(|part| command_in(part).as_ref() == Some(&segment.call.subject));
            let exit_status = shown.and_then(|position| exit_status_in(shown_commands.remove(position)));
            told_files.extend(segment.edits.iter().map(|edit| file_name(&edit.path).to_owned()));
            out.push(segment);
            out.finish_with_status(&id, body, has_failed, exit_status);
        }
    }

    let rounds = metadata.get("toolCallRounds").array();
    if rounds.iter().all(|round| round.get("response").text().trim().is_empty()) {
        let prose: String =
            of_kind("").map(|part| part.get("value").text()).filter(|text| !is_empty_fence(text)).collect();
        out.text(SegmentKind::Text, "", prose.trim());
    }
    for (group, path) in of_kind("textEditGroup").zip(&changed_files) {
        if !told_files.iter().any(|told| told == file_name(path)) {
            read_shown_edit(group, out);
        }
    }
}

/// A result is a list of texts, or of trees with text in their leaves.
fn collect_text(node: Json<'_>, depth: usize, text: &mut String) {
    let Some(depth) = depth.checked_sub(1) else { return };
    let fields = node.object();
    if fields.get("lineBreakBefore").is_true() && !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text.push_str(&node.text());
    let inside = ["value", "node", "children", "text"].map(|name| fields.get(name));
    for inner in node.array().into_iter().chain(inside).filter(|inner| inner.is_present()) {
        collect_text(inner, depth, text);
    }
}
