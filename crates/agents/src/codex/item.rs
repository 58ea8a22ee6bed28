//! Response items: what was sent to the model and what it answered.

use recall_model::{Segment, SegmentKind, notice};
use serde_json::json;

use super::{
    reader::{NO_SUMMARY, Reader},
    tools::{exit_status, reports_failure},
};
use crate::{
    builder::{Builder, content_text},
    json::{Json, Object},
    parse::{Verdict, element},
};

const CLIENT_OPENINGS: &[&str] = &[
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<user_shell_command>",
    "<turn_aborted>",
    "<skill>",
    "<subagent_notification>",
    "<hook_prompt",
];

impl Reader {
    pub(super) fn read_item(&mut self, item: &Object<'_>, ordinal: Option<i64>, out: &mut Builder<'_>) -> Verdict {
        let call_id = item.get("call_id").text();
        match item.kind().as_ref() {
            "message" => match item.get("role").text().as_ref() {
                "user" => return self.read_user(item, ordinal, out),
                "assistant" => out.text(SegmentKind::Text, "", &content_text(item.get("content"))),
                "developer" | "system" => return Verdict::Ignored,
                role => return Verdict::Unknown(format!("message/{role}")),
            },
            "reasoning" => {
                let parts = [item.get("summary"), item.get("content")].map(content_text);
                out.text(SegmentKind::Thinking, "", parts.join("\n").trim());
            }
            "function_call" | "custom_tool_call" => {
                let name = match (item.get("namespace").text(), item.get("name").text()) {
                    (server, tool) if server.starts_with("mcp__") => {
                        format!("{}__{tool}", server.trim_end_matches('_'))
                    }
                    (_, name) => name.into_owned(),
                };
                let input = if item.has("arguments") { item.get("arguments") } else { item.get("input") };
                let input = if input.is_text() { input.text() } else { input.source().into() };
                out.push_call(&name, &call_id, &input);
                if name == "exec" {
                    self.open_script = Some(call_id.into_owned());
                }
            }
            kind @ ("local_shell_call" | "web_search_call" | "tool_search_call") => {
                let input = if item.has("action") { item.get("action") } else { item.get("arguments") };
                out.push_call(kind.trim_end_matches("_call"), &call_id, input.source());
            }
            "function_call_output" | "custom_tool_call_output" => {
                self.open_script.take_if(|script| *script == call_id);
                read_output(&call_id, item.get("output"), out);
            }
            "agent_message" => out.notice(notice::TASK, &content_text(item.get("content"))),
            "image_generation_call" => {
                let input = json!({ "prompt": item.get("revised_prompt").text() }).to_string();
                out.push_call("image_generation", &item.get("id").text(), &input);
                if item.get("result").is_text() {
                    out.image("image/png", item.get("result"));
                }
            }
            "context_compaction" => out.notice(notice::COMPACTION, NO_SUMMARY),
            "additional_tools" | "ghost_snapshot" | "compaction" | "tool_search_output" => return Verdict::Ignored,
            kind => return Verdict::Unknown(kind.to_owned()),
        }
        Verdict::Used
    }

    fn read_user(&mut self, item: &Object<'_>, ordinal: Option<i64>, out: &mut Builder<'_>) -> Verdict {
        let blocks = item.get("content").objects();
        let kinds = item.get("internal_chat_message_metadata_passthrough").get("content_item_kinds");
        let typed: Vec<bool> = kinds.array().iter().map(|kind| kind.text().starts_with("user.")).collect();
        let has_kind_per_block = typed.len() == blocks.len() && typed.contains(&true);
        let texts = blocks.iter().enumerate().filter(|(position, _)| !has_kind_per_block || typed[*position]);
        let texts = texts.map(|(_, block)| block.get("text").text()).chain([item.get("content").text()]);
        let text = texts.filter(|text| !text.is_empty() && !is_image_wrapper(text)).collect::<Vec<_>>().join("\n");
        let text = text.trim();
        let is_human = match kinds.is_present() {
            true => typed.contains(&true),
            false => !CLIENT_OPENINGS.iter().any(|opening| text.starts_with(opening)),
        };
        if !is_human {
            return fold_in(text, out);
        }
        if text.is_empty() && !blocks.iter().any(|block| block.has("image_url")) {
            return Verdict::Unknown("message/(no content)".to_owned());
        }
        if out.head.subagent_id.is_some() {
            out.notice(notice::MESSAGE, text);
            return Verdict::Used;
        }
        let scope = self.turn_id.clone().unwrap_or_else(|| out.head.session_id.clone());
        let position = self.prompts_in_turn.to_string();
        if let Some(turn) = out.prompt(&[&scope, &position], text.to_owned(), self.turn_id.clone()) {
            turn.ordinal = ordinal;
        }
        self.prompts_in_turn += 1;
        push_images(&blocks, out);
        Verdict::Used
    }
}

/// Whether a message tells the model of its surroundings, ahead of a prompt.
pub(super) fn is_setup(message: &Object<'_>) -> bool {
    const SETUP_OPENINGS: [&str; 3] = ["<environment_context>", "<user_instructions>", "# AGENTS.md instructions"];
    match message.get("role").text().as_ref() {
        "developer" | "system" => true,
        "user" => {
            let text = content_text(message.get("content"));
            SETUP_OPENINGS.iter().any(|opening| text.trim_start().starts_with(opening))
        }
        _ => false,
    }
}

fn is_image_wrapper(text: &str) -> bool {
    text == "</image>" || (text.starts_with("<image") && text.ends_with('>') && !text.contains('\n'))
}

fn fold_in(text: &str, out: &mut Builder<'_>) -> Verdict {
    if text.starts_with("<user_shell_command>") {
        out.notice(notice::SHELL, element(text, "command").unwrap_or(text));
        out.notice(notice::OUTPUT, element(text, "result").unwrap_or_default());
    } else if text.starts_with("<subagent_notification>") {
        out.notice(notice::TASK, element(text, "subagent_notification").unwrap_or(text));
    } else if text.starts_with("<environment_context>") {
        // Older files name their folder nowhere else, or only after the prompt.
        let labelled = || text.lines().find_map(|line| line.trim().strip_prefix("Current working directory: "));
        out.set_cwd(element(text, "cwd").or_else(labelled).map(str::to_owned));
    } else {
        return Verdict::Ignored;
    }
    Verdict::Used
}

fn push_images(blocks: &[Object<'_>], out: &mut Builder<'_>) {
    for block in blocks {
        let url = block.get("image_url").text();
        if let Some((media_type, base64)) = url.strip_prefix("data:").and_then(|data| data.split_once(";base64,")) {
            out.push(Segment::new(SegmentKind::Image, media_type, base64));
        }
    }
}

/// Output is text, blocks, or JSON in a string, and has its exit code in any of three places.
fn read_output(call_id: &str, output: Json<'_>, out: &mut Builder<'_>) {
    let text = output.get("content").string().unwrap_or_else(|| content_text(output));
    let wrapped = Json::parse(&text).unwrap_or_default().object();
    if let Some(subagent) = wrapped.get("agent_id").string()
        && let Some(call) = out.call(call_id).filter(|call| call.call.starts_subagent())
    {
        call.subagent = Some(subagent);
    }
    let wrapped_status = wrapped.get("metadata").get("exit_code").int();
    out.exit_status(call_id, || wrapped_status.or_else(|| exit_status(&text)));
    let (body, failed) = match wrapped_status {
        Some(code) => (wrapped.get("output").text().into_owned(), code != 0),
        None => (text.clone(), reports_failure(&text)),
    };
    out.result(call_id, body, failed, None);
    push_images(&output.objects(), out);
}
