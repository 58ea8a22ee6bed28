//! A tool's input as plain text: a command as it was run, an edit as a diff, and any other field on a line.

use recall_model::{Action, Segment, Task, TaskState};
use serde_json::Value;

use crate::diff::plain_diff;

const INDENT: &str = "  ";

pub struct PlainBlock {
    /// For a Markdown fence. It may be empty.
    pub language: &'static str,
    pub text: String,
}

/// Paths inside `folder` are shown without it.
pub fn plain_input(call: &Segment, folder: &str) -> Vec<PlainBlock> {
    let block = |language: &'static str, text: String| PlainBlock { language, text };
    if !call.edits.is_empty() {
        return call.edits.iter().map(|edit| block("diff", plain_diff(edit, folder))).collect();
    }

    let mut blocks = match &call.call.action {
        Action::Script { language } => return vec![block(language, call.body.clone())],
        Action::Shell { command: text, .. } | Action::CommandLine { text } => vec![block("sh", text.clone())],
        Action::Subagent { task: text } | Action::Plan { text } | Action::Prose { text } => {
            vec![block("", text.clone())]
        }
        Action::Checklist(tasks) => vec![block("", tasks.iter().map(task_line).collect())],
        Action::Read { .. } | Action::Write | Action::Edit | Action::Skill | Action::Question | Action::Other => {
            Vec::new()
        }
    };
    blocks.push(block("", other_fields(call)));
    blocks.retain(|block| !block.text.trim().is_empty());
    blocks
}

fn task_line(task: &Task) -> String {
    let mark = match task.state {
        TaskState::Waiting => ' ',
        TaskState::Doing => '~',
        TaskState::Done => 'x',
    };
    format!("[{mark}] {}\n", task.text)
}

fn other_fields(call: &Segment) -> String {
    let Ok(mut input) = serde_json::from_str::<Value>(&call.body) else { return call.body.clone() };
    if let Value::Object(fields) = &mut input {
        fields.retain(|name, value| !call.call.used_fields.contains(&name.as_str()) && !value.is_null());
    }
    lines_of(&input).join("\n")
}

/// The parser's own limit on nesting bounds the recursion.
fn lines_of(value: &Value) -> Vec<String> {
    match value {
        Value::Object(fields) => fields.iter().flat_map(|(name, field)| labelled(&format!("{name}:"), field)).collect(),
        Value::Array(items) => items.iter().flat_map(|item| labelled("-", item)).collect(),
        Value::String(text) => text.lines().map(str::to_owned).collect(),
        other => vec![other.to_string()],
    }
}

fn labelled(label: &str, value: &Value) -> Vec<String> {
    let inside = lines_of(value);
    if let [only] = &inside[..] {
        return vec![format!("{label} {only}")];
    }
    let indented = inside.iter().map(|line| format!("{INDENT}{line}"));
    [label.to_owned()].into_iter().chain(indented).collect()
}

#[cfg(test)]
mod tests {
    use recall_model::{Change, FileEdit, SegmentKind, ToolCall};

    use super::*;

    fn shown(call: &Segment) -> Vec<String> {
        plain_input(call, "/shop").into_iter().map(|block| format!("{}|{}", block.language, block.text)).collect()
    }

    #[test]
    fn a_command_is_shown_as_it_was_run_and_no_field_is_lost() {
        let action = Action::Shell { command: "echo \"a\"\nls".to_owned(), exit_status: None };
        let call = ToolCall { action, used_fields: &["command"], ..ToolCall::default() };
        let input = r#"{"command": "echo \"a\"\nls", "env": {"A": 1, "B": ["x\ny"]}}"#;

        let blocks = shown(&Segment { call, ..Segment::new(SegmentKind::ToolUse, "Shell", input) });

        assert_eq!(blocks, ["sh|echo \"a\"\nls", "|env:\n  A: 1\n  B:\n    -\n      x\n      y"]);
    }

    #[test]
    fn an_edit_is_shown_as_a_diff() {
        let change = Change::Replace { old: "a\nb\n".to_owned(), new: "a\nc\n".to_owned() };
        let edits = vec![FileEdit { path: "/shop/x.txt".to_owned(), change }];

        assert_eq!(shown(&Segment { edits, ..Segment::default() }), ["diff|+++ x.txt\n a\n-b\n+c"]);
    }
}
