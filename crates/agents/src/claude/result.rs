//! A tool's result: its output, and what the client's details beside it add to the call.

use std::fmt::Write;

use recall_model::{Change, FileEdit, Segment, text::file_name};

use super::{
    answers, file_history,
    tools::{status_of_failure, status_of_success},
    user::push_images,
};
use crate::{
    builder::{Builder, content_text},
    json::{Json, Object},
};

/// `block` is a `tool_result`, and `details` is its record's `toolUseResult`.
pub fn read(block: &Object<'_>, details: Json<'_>, out: &mut Builder<'_>) {
    let call_id = block.get("tool_use_id").text();
    let content = block.get("content");
    let is_error = block.get("is_error").is_true();

    let keeps_bodies = out.keeps_bodies();
    if let Some(call) = out.call(&call_id) {
        if call.call.starts_subagent() && call.subagent.is_none() {
            call.subagent = details.get("agentId").string();
        }
        if keeps_bodies {
            call.file_record = file_history::record_of(call, details).map(Box::new);
        }
        if keeps_bodies && let Some(edit) = applied_patch(call, details) {
            call.edits = vec![edit];
        }
    }
    out.exit_status(&call_id, || if is_error { status_of_failure(content) } else { status_of_success(details) });

    let body = content_text(content);
    let spill = spill_name(&body, details);
    out.result(&call_id, body, is_error, spill);
    read_answer(&call_id, block, details, out);
    push_images(&content.objects(), out);
}

/// A result may be the person's answer, and not a tool's.
fn read_answer(call_id: &str, block: &Object<'_>, details: Json<'_>, out: &mut Builder<'_>) {
    if block.get("is_error").is_true() {
        let output = content_text(block.get("content"));
        if answers::is_refusal(&output) {
            out.refusal(call_id);
            out.answer(answers::reason(&output));
        }
    } else {
        out.answers(call_id, |question| answers::to_question(details, question));
    }
}

/// The name of the file that holds the whole output, if `body` is only a preview.
fn spill_name(body: &str, details: Json<'_>) -> Option<String> {
    let preview = body.strip_prefix("<persisted-output>")?;
    if let Some(path) = details.get("persistedOutputPath").string() {
        return Some(file_name(&path).to_owned());
    }
    let (_, from_path) = preview.split_once("saved to: ")?;
    let path = from_path.lines().next()?.trim();
    Some(file_name(path).to_owned())
}

/// The diff that the client worked out, which has the line numbers that the call lacks.
fn applied_patch(call: &Segment, details: Json<'_>) -> Option<FileEdit> {
    let asked = call.edits.first()?;
    let mut diff = String::new();
    for hunk in details.get("structuredPatch").objects() {
        let old_start = hunk.get("oldStart").count();
        let new_start = hunk.get("newStart").count();
        // Writing to a string cannot fail.
        let _ = writeln!(diff, "@@ -{old_start} +{new_start} @@");
        for line in hunk.get("lines").array() {
            diff.push_str(&line.text());
            diff.push('\n');
        }
    }

    if diff.is_empty() {
        return None;
    }
    Some(FileEdit { path: asked.path.clone(), change: Change::Patch { diff } })
}
