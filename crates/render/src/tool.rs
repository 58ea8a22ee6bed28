//! A tool call as one line, and its input laid out for reading.

use std::fmt::Write;

use recall_model::{
    Action, Segment, SegmentKind, Task, TaskState,
    text::{one_line, relative_to},
};
use serde_json::Value;

use crate::{Renderer, page, without_escapes};

const LABEL_CHARS: usize = 160;
const MAX_DEPTH: usize = 6;
const MAX_ITEMS: usize = 200;

/// What a call did, in one line.
pub fn label(segment: &Segment, folder: &str) -> String {
    let mut subjects = Vec::new();
    // A script is known by the calls that it made.
    if segment.subagent.is_none() {
        let scripted = segment.segments.iter().filter(|inner| inner.kind == SegmentKind::ToolUse);
        subjects.extend(scripted.map(|inner| label(inner, folder)));
    }
    subjects.extend(segment.edits.iter().map(|edit| relative_to(&edit.path, folder).to_owned()));
    subjects.dedup();
    if subjects.is_empty() {
        subjects.push(relative_to(&segment.call.subject, folder).to_owned());
    }
    // Colour codes take up room, so more is kept until they are gone.
    let start = one_line(&subjects.join(", "), 2 * LABEL_CHARS);
    one_line(&without_escapes(&start), LABEL_CHARS)
}

impl Renderer<'_> {
    pub fn tool_input(&self, segment: &Segment) -> String {
        if !segment.edits.is_empty() {
            return self.diffs(segment);
        }
        let mut html = match &segment.call.action {
            Action::Script { language } => return self.code(&self.clipped(&segment.body), language),
            Action::Shell { command: text, .. } | Action::CommandLine { text } => self.code(&self.clipped(text), "sh"),
            Action::Subagent { task: text } | Action::Plan { text } | Action::Prose { text } => self.prose(text),
            Action::Checklist(tasks) => self.checklist(tasks),
            Action::Read { .. } | Action::Write | Action::Edit | Action::Skill | Action::Question | Action::Other => {
                String::new()
            }
        };
        self.rest_of_input(segment, &mut html);
        html
    }

    fn diffs(&self, segment: &Segment) -> String {
        let edits = &segment.edits;
        let names_files = edits.iter().any(|edit| edit.path != edits[0].path);
        let shown = edits.iter().take(self.limit(MAX_ITEMS));
        let diffs: String = shown.map(|edit| self.diff(edit, names_files)).collect();
        diffs + &self.omission(edits.len())
    }

    fn prose(&self, text: &str) -> String {
        if text.is_empty() {
            return String::new();
        }
        format!("<div class=\"prose\">{}</div>", self.markdown(&self.clipped(text)))
    }

    fn checklist(&self, tasks: &[Task]) -> String {
        let mut html = String::from("<ul class=\"checklist\">");
        for task in tasks.iter().take(self.limit(MAX_ITEMS)) {
            let class = match task.state {
                TaskState::Waiting => "waiting",
                TaskState::Doing => "doing",
                TaskState::Done => "done",
            };
            let _ = write!(html, "<li class=\"{class}\">{}</li>", self.text(&self.clipped(&task.text)));
        }
        html + "</ul>" + &self.omission(tasks.len())
    }

    /// Lists the fields that have not been shown, whatever they mean.
    fn rest_of_input(&self, segment: &Segment, html: &mut String) {
        let Ok(mut input) = serde_json::from_str::<Value>(&segment.body) else {
            html.push_str(&self.code(&self.clipped(&segment.body), ""));
            return;
        };
        if let Value::Object(fields) = &mut input {
            fields.retain(|name, value| !segment.call.used_fields.contains(&name.as_str()) && !value.is_null());
        }
        self.value(&input, MAX_DEPTH, html);
    }

    fn value(&self, value: &Value, depth: usize, html: &mut String) {
        match value {
            Value::Object(fields) if fields.is_empty() => {}
            Value::Object(fields) if depth > 0 => {
                html.push_str("<dl class=\"fields\">");
                for (name, field) in fields.iter().take(self.limit(MAX_ITEMS)) {
                    let _ = write!(html, "<dt>{}</dt><dd>", self.text(&one_line(name, self.limit(LABEL_CHARS))));
                    self.value(field, depth - 1, html);
                    html.push_str("</dd>");
                }
                html.extend(["</dl>", &self.omission(fields.len())]);
            }
            Value::Array(items) if depth > 0 => {
                for item in items.iter().take(self.limit(MAX_ITEMS)) {
                    html.push_str("<div>");
                    self.value(item, depth - 1, html);
                    html.push_str("</div>");
                }
                html.push_str(&self.omission(items.len()));
            }
            Value::String(text) => html.push_str(&self.text(&self.clipped(relative_to(text, self.folder)))),
            other => html.push_str(&self.text(&self.clipped(&other.to_string()))),
        }
    }

    /// The start of a text that is too long to show at once.
    fn clipped(&self, text: &str) -> String {
        let end = self.limit(page(text, 0).end).min(text.len());
        format!("{}{}", &text[..end], if end < text.len() { "…" } else { "" })
    }

    /// Says how many of `count` items were left out, if any were.
    fn omission(&self, count: usize) -> String {
        match count.saturating_sub(self.limit(MAX_ITEMS)) {
            0 => String::new(),
            hidden => format!("<div class=\"diff-file\">⋯ +{hidden}</div>"),
        }
    }
}

#[cfg(test)]
mod tests {
    use recall_model::ToolCall;

    use super::*;

    fn segment(input: &str, call: ToolCall) -> Segment {
        Segment { call, ..Segment::new(SegmentKind::ToolUse, "Tool", input) }
    }

    #[test]
    fn a_label_is_the_calls_subject_on_one_line() {
        for (subject, expected) in [("cargo test\n  --lib", "cargo test --lib"), ("/shop/src/a.rs", "src/a.rs")] {
            let call = ToolCall { subject: subject.to_owned(), ..ToolCall::default() };
            assert_eq!(label(&segment("{}", call), "/shop"), expected);
        }
    }

    #[test]
    fn input_is_shown_by_what_the_call_is_whatever_its_fields_are_called() {
        let action = Action::Subagent { task: "Find it".to_owned() };
        let call = ToolCall { action, used_fields: &["job"], ..ToolCall::default() };
        let html = crate::for_tests().tool_input(&segment(r#"{"job": "Find it", "command": "ls"}"#, call));
        assert!(html.starts_with(r#"<div class="prose"><p>Find it</p>"#), "{html}");
        assert!(html.ends_with(r#"<dl class="fields"><dt>command</dt><dd>ls</dd></dl>"#), "{html}");
    }

    #[test]
    fn unknown_input_is_a_list_of_escaped_fields() {
        let html = crate::for_tests().tool_input(&segment(r#"{"<k>": "<v>", "none": null}"#, ToolCall::default()));
        assert_eq!(html, r#"<dl class="fields"><dt>&lt;k&gt;</dt><dd>&lt;v&gt;</dd></dl>"#);
    }
}
