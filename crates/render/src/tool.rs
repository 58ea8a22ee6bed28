//! A tool call as one line, and its input laid out for reading.

use std::fmt::Write;

use recall_model::{
    Segment, SegmentKind,
    text::{one_line, relative_to},
};
use serde_json::Value;

use crate::{Renderer, page, without_escapes};

const LABEL_CHARS: usize = 160;
const MAX_DEPTH: usize = 6;
const MAX_ITEMS: usize = 200;

/// The fields that say most about a call, best first.
const TELLING_FIELDS: &[&str] = &[
    "command",
    "cmd",
    "pattern",
    "query",
    "url",
    "file_path",
    "path",
    "notebook_path",
    "description",
    "skill",
    "task_name",
    "plan",
];

/// What a call did, in one line.
pub fn label(call: &Segment, folder: &str) -> String {
    let scripted = call.segments.iter().filter(|inner| inner.kind == SegmentKind::ToolUse && call.subagent.is_none());
    let mut subjects: Vec<String> = scripted.map(|inner| label(inner, folder)).collect();
    subjects.extend(call.edits.iter().map(|edit| relative_to(&edit.path, folder).to_owned()));
    subjects.dedup();
    if subjects.is_empty() {
        let subject = serde_json::from_str(&call.body).map_or_else(|_| call.body.clone(), |input| subject(&input));
        subjects.push(relative_to(&subject, folder).to_owned());
    }
    one_line(&without_escapes(&one_line(&subjects.join(", "), 2 * LABEL_CHARS)), LABEL_CHARS)
}

fn subject(input: &Value) -> String {
    if let Some(items) = checklist(input) {
        let done = items.iter().filter(|(status, _)| *status == "done").count();
        let current = items.iter().find(|(status, _)| *status == "doing").map_or("", |(_, text)| text);
        return format!("{done}/{} {current}", items.len());
    }
    let telling = || TELLING_FIELDS.iter().find_map(|field| input[field].as_str().map(str::to_owned));
    command(input).or_else(telling).or_else(|| first_text(input).map(str::to_owned)).unwrap_or_default()
}

fn first_text(value: &Value) -> Option<&str> {
    match value {
        Value::Object(fields) => fields.values().find_map(first_text),
        Value::Array(items) => items.iter().find_map(first_text),
        other => other.as_str(),
    }
}

fn command(input: &Value) -> Option<String> {
    match input.get("command").or_else(|| input.get("cmd"))? {
        Value::Array(words) => match &words.iter().filter_map(Value::as_str).collect::<Vec<_>>()[..] {
            [_shell, "-c" | "-lc", script] => Some((*script).to_owned()),
            words => Some(words.join(" ")),
        },
        other => other.as_str().map(str::to_owned),
    }
}

/// A to-do list or a plan: each item's state and text.
fn checklist(input: &Value) -> Option<Vec<(&'static str, &str)>> {
    let items = input["todos"].as_array().or_else(|| input["plan"].as_array())?.iter().map(|item| {
        let status = match item["status"].as_str() {
            Some("completed") => "done",
            Some("in_progress") => "doing",
            _ => "waiting",
        };
        (status, item["content"].as_str().or_else(|| item["step"].as_str()).unwrap_or_default())
    });
    Some(items.collect())
}

impl Renderer<'_> {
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

    pub fn tool_input(&self, call: &Segment) -> String {
        if let Some(first) = call.edits.first() {
            let names_files = call.edits.iter().any(|edit| edit.path != first.path);
            let diffs: String =
                call.edits.iter().take(self.limit(MAX_ITEMS)).map(|edit| self.diff(edit, names_files)).collect();
            return diffs + &self.omission(call.edits.len());
        }
        let Ok(mut input) = serde_json::from_str::<Value>(&call.body) else {
            return self.code(&self.clipped(&call.body), if call.name == "exec" { "js" } else { "" });
        };
        let mut html = String::new();
        let shown: &[&str] = if let Some(items) = checklist(&input) {
            html.push_str("<ul class=\"checklist\">");
            for (status, text) in items.iter().take(self.limit(MAX_ITEMS)) {
                let _ = write!(html, "<li class=\"{status}\">{}</li>", self.text(&self.clipped(text)));
            }
            html.extend(["</ul>", &self.omission(items.len())]);
            &["todos", "plan"]
        } else if let Some(command) = command(&input) {
            html = self.code(&self.clipped(&command), "sh");
            &["command", "cmd"]
        } else if let Some(prose) = input["plan"].as_str().or_else(|| input["prompt"].as_str()) {
            html = format!("<div class=\"prose\">{}</div>", self.markdown(&self.clipped(prose)));
            if input["plan"].is_string() { &["plan"] } else { &["prompt"] }
        } else {
            &[]
        };
        if let Value::Object(fields) = &mut input {
            fields.retain(|name, value| !shown.contains(&name.as_str()) && !value.is_null());
        }
        self.value(&input, MAX_DEPTH, &mut html);
        html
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
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(input: &str) -> Segment {
        Segment::new(SegmentKind::ToolUse, "Tool", input)
    }

    #[test]
    fn a_label_is_the_calls_subject() {
        for (input, expected) in [
            (r#"{"description": "Test", "command": "cargo test\n  --lib"}"#, "cargo test --lib"),
            (r#"{"command": ["bash", "-lc", "ls"]}"#, "ls"),
            (r#"{"file_path": "/shop/src/a.rs", "limit": 9}"#, "src/a.rs"),
            (
                r#"{"todos": [{"content": "a", "status": "completed"}, {"content": "b", "status": "in_progress"}]}"#,
                "1/2 b",
            ),
            (r#"{"questions": [{"question": "Which?"}]}"#, "Which?"),
            ("not json", "not json"),
        ] {
            assert_eq!(label(&call(input), "/shop"), expected);
        }
    }

    #[test]
    fn unknown_input_is_a_list_of_escaped_fields() {
        let html = crate::for_tests().tool_input(&call(r#"{"<k>": "<v>", "none": null}"#));
        assert_eq!(html, r#"<dl class="fields"><dt>&lt;k&gt;</dt><dd>&lt;v&gt;</dd></dl>"#);
    }
}
