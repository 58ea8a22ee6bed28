//! Reads Crush's messages. It records the tokens of a session's last request alone, so none are counted.

use recall_model::{SegmentKind, notice};

use super::database::text_of;
use crate::{
    Object, ShellOutput,
    builder::Builder,
    journal::{Line, Use},
    toolbox::Toolbox,
};

pub const TOOLS: Toolbox = Toolbox {
    shells: &["bash"],
    reads: &["view"],
    writes: &["write"],
    replacements: &["edit", "multiedit"],
    subagents: &["agent"],
    ..Toolbox::EMPTY
};

pub fn read(line: &Line<'_>, out: &mut Builder<'_>) -> Use {
    let message = line.record.object();
    let parts = message.get("parts");
    if !parts.is_array() {
        return Use::Unknown("message/(no parts)".to_owned());
    }
    if message.get("is_summary_message").count() > 0 {
        out.notice(notice::COMPACTION, &text_of(parts));
        return Use::Summary;
    }

    match message.get("role").text().as_ref() {
        "user" if line.opens => line.prompt(&text_of(parts), out),
        // After a summary, Crush repeats the prompt.
        "user" if line.subagent.is_empty() => return Use::Bookkeeping,
        "user" => out.notice(notice::MESSAGE, &text_of(parts)),
        "assistant" | "tool" => {
            out.use_model(message.get("model").string());
            parts.objects().iter().for_each(|part| read_part(part, out));
        }
        role => return Use::Unknown(format!("message/{role}")),
    }
    Use::Conversation
}

fn read_part(part: &Object<'_>, out: &mut Builder<'_>) {
    let data = part.get("data").object();
    match part.kind().as_ref() {
        "text" => out.text(SegmentKind::Text, "", &data.get("text").text()),
        "reasoning" => out.text(SegmentKind::Thinking, "", &data.get("thinking").text()),
        "tool_call" => out.push_call(&data.get("name").text(), &data.get("id").text(), &data.get("input").text()),
        "tool_result" => {
            let body = data.get("content").text().into_owned();
            out.finish_call(&data.get("tool_call_id").text(), body, data.get("is_error").is_true());
        }
        "finish" => match data.get("reason").text().as_ref() {
            "canceled" => out.interrupt(),
            "error" => out.notice(notice::ERROR, &data.get("message").text()),
            _ => {}
        },
        kind => out.unknown_block(kind),
    }
}

/// A command's output is followed by `Exit code 1` if it failed, and then by `<cwd>…</cwd>`.
pub fn shell_output(result: &str) -> ShellOutput<'_> {
    let Some((output, _folder)) = result.rsplit_once("<cwd>") else {
        let exit_status = (result == "no output").then_some(0);
        return ShellOutput { text: result, exit_status, process: None };
    };
    let output = output.trim_end();
    let (before, last_line) = output.rsplit_once('\n').unwrap_or(("", output));
    match last_line.strip_prefix("Exit code ").and_then(|code| code.parse().ok()) {
        Some(status) => ShellOutput { text: before, exit_status: Some(status), process: None },
        None => ShellOutput { text: output, exit_status: Some(0), process: None },
    }
}
