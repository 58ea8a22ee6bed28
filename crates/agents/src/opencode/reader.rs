//! Reads OpenCode's messages.

use std::collections::HashSet;

use recall_model::{SegmentKind, Tokens, notice};

use super::conversation::typed_text;
use crate::{
    Object,
    builder::Builder,
    journal::{Line, LineReader, Use},
    toolbox::Toolbox,
};

pub const TOOLS: Toolbox = Toolbox {
    shells: &["bash"],
    reads: &["read"],
    writes: &["write"],
    replacements: &["edit", "multiedit"],
    patches: &["apply_patch", "patch"],
    subagents: &["task"],
    ..Toolbox::EMPTY
};

/// Stands for a `!` line, whose command follows as an answer.
const SHELL_LINE: &str = "The following tool was executed by the user";
const SILENT_PARTS: [&str; 7] = ["step-start", "step-finish", "patch", "snapshot", "retry", "agent", "compaction"];

pub fn reader<'a>() -> LineReader<'a> {
    let mut shell_lines: HashSet<String> = HashSet::new();
    Box::new(move |line, out| {
        let info = line.record.get("info").object();
        let parts = line.record.get("parts").objects();
        match info.get("role").text().as_ref() {
            "user" if parts.iter().any(|part| part.get("text").text() == SHELL_LINE) => {
                shell_lines.insert(info.get("id").text().into_owned());
            }
            "user" => read_message(line, &parts, out),
            "assistant" if shell_lines.contains(info.get("parentID").text().as_ref()) => read_shell_line(&parts, out),
            "assistant" => return read_answer(&info, &parts, out),
            role => return Use::Unknown(format!("message/{role}")),
        }
        Use::Conversation
    })
}

fn read_message(line: &Line<'_>, parts: &[Object<'_>], out: &mut Builder<'_>) {
    let text = typed_text(line.record).unwrap_or_default();
    if line.opens {
        line.prompt(&text, out);
    } else {
        out.notice(notice::MESSAGE, &text);
    }
    for file in parts.iter().filter(|part| part.kind() == "file") {
        out.image_at(&file.get("url").text());
    }
}

fn read_shell_line(parts: &[Object<'_>], out: &mut Builder<'_>) {
    for state in parts.iter().map(|part| part.get("state")) {
        out.notice(notice::SHELL, &state.get("input").get("command").text());
        out.notice(notice::OUTPUT, &state.get("output").text());
    }
}

fn read_answer(info: &Object<'_>, parts: &[Object<'_>], out: &mut Builder<'_>) -> Use {
    let is_summary = info.get("summary").is_true();
    for part in parts {
        let text = part.get("text").text();
        match part.kind().as_ref() {
            "text" if is_summary => out.notice(notice::COMPACTION, &text),
            "text" => out.text(SegmentKind::Text, "", &text),
            "reasoning" => out.text(SegmentKind::Thinking, "", &text),
            "tool" => read_tool(part, out),
            "file" => out.image_at(&part.get("url").text()),
            kind if SILENT_PARTS.contains(&kind) => {}
            kind => out.unknown_block(kind),
        }
    }

    let error = info.get("error");
    if error.get("name").text() == "MessageAbortedError" {
        out.interrupt();
    } else {
        out.notice(notice::ERROR, &error.get("data").get("message").text());
    }
    out.use_model(info.get("modelID").string());
    // A fork's copy has another id, so the response is known by its turn.
    out.spent("", tokens(&info.get("tokens").object()), info.get("cost").float());
    if is_summary { Use::Summary } else { Use::Conversation }
}

fn read_tool(part: &Object<'_>, out: &mut Builder<'_>) {
    let call_id = part.get("callID").text();
    let state = part.get("state").object();
    let metadata = state.get("metadata");
    out.push_call(&part.get("tool").text(), &call_id, state.get("input").source());
    out.started_subagent(&call_id, metadata.get("sessionId").string());
    match state.get("status").text().as_ref() {
        "completed" => {
            out.finish_with_status(
                &call_id,
                state.get("output").text().into_owned(),
                false,
                metadata.get("exit").int(),
            );
        }
        "error" => {
            let error = state.get("error").text();
            out.result(&call_id, error.to_string(), true, None);
            if error.starts_with("The user rejected permission") {
                out.refusal(&call_id);
            }
        }
        _ => {}
    }
}

fn tokens(counts: &Object<'_>) -> Tokens {
    let mut tokens = Tokens {
        input_tokens: counts.get("input").count(),
        output_tokens: counts.get("output").count(),
        cache_read_tokens: counts.get("cache").get("read").count(),
        cache_write_tokens: counts.get("cache").get("write").count(),
        ..Tokens::default()
    };
    // Some releases count reasoning apart from the output, which only the total shows.
    let uncounted = counts.get("total").count().saturating_sub(tokens.total());
    tokens.output_tokens += uncounted.clamp(0, counts.get("reasoning").count());
    tokens
}
