//! A tool call's input: the call as a segment, the files that it changes, and its words.

use recall_model::{Change, FileEdit, Segment, SegmentKind};

use crate::{json::Json, patch};

/// Values nested deeper than this in a tool's input are shown, but not indexed.
const MAX_DEPTH: usize = 16;

/// `input` is JSON, or free text for tools that take a script or a patch.
pub fn call(name: &str, call_id: &str, input: &str) -> Segment {
    let call = Segment::new(SegmentKind::ToolUse, name, input);
    Segment { call_id: call_id.to_owned(), edits: edits(name, input), ..call }
}

/// The values in a tool's input, one to a line, without JSON's escapes. A key stays only where
/// redaction needs it to know a secret.
pub fn input_text(input: &str) -> String {
    let Some(json) = Json::parse(input) else { return input.to_owned() };
    let mut text = String::new();
    collect(json, MAX_DEPTH, &mut text);
    text
}

fn collect(value: Json<'_>, depth: usize, text: &mut String) {
    if value.is_text() {
        text.push_str(&value.text());
        text.push('\n');
    } else if depth > 0 {
        for (key, field) in value.object().entries() {
            if field.is_text() && recall_secrets::names_a_secret(key) {
                text.extend([key, ": \"", &field.text(), "\"\n"]);
            } else {
                collect(field, depth - 1, text);
            }
        }
        value.array().into_iter().for_each(|item| collect(item, depth - 1, text));
    }
}

fn edits(tool: &str, input: &str) -> Vec<FileEdit> {
    if matches!(tool, "apply_patch" | "shell" | "shell_command" | "exec_command" | "local_shell") {
        return if input.contains(patch::BEGIN) { patch::edits(&input_text(input)) } else { Vec::new() };
    }
    if !matches!(tool, "Write" | "write" | "Edit" | "edit" | "MultiEdit" | "NotebookEdit") {
        return Vec::new();
    }
    let input = Json::parse(input).unwrap_or_default();
    let first_of = |value: Json<'_>, keys: &[&str]| {
        let object = value.object();
        keys.iter().find_map(|key| object.get(key).string()).unwrap_or_default()
    };
    let replace = |pair: Json<'_>| Change::Replace {
        old: first_of(pair, &["old_string", "oldText"]),
        new: first_of(pair, &["new_string", "newText", "new_source"]),
    };
    let changes = match (tool, input.get("edits").array()) {
        ("Write" | "write", _) => vec![Change::Write { content: first_of(input, &["content"]) }],
        (_, pairs) if pairs.is_empty() => vec![replace(input)],
        (_, pairs) => pairs.into_iter().map(replace).collect(),
    };
    let path = first_of(input, &["file_path", "path", "notebook_path"]);
    changes.into_iter().filter(|_| !path.is_empty()).map(|change| FileEdit { path: path.clone(), change }).collect()
}
