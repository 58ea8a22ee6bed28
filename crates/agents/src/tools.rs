//! Makes typed calls of tools' input. Each agent says which of its tools is which, and what they share is here.

use recall_model::{
    Action, Agent, Change, FileEdit, Segment, SegmentKind, Task, TaskState, ToolCall,
    text::{head, is_full_path, joined},
};

use crate::{Json, Object, shell};

/// Values nested deeper than this in a tool's input are shown, but not indexed.
const MAX_DEPTH: usize = 16;
/// More than any label shows, even after a long folder is cut from its start.
const MAX_SUBJECT_CHARS: usize = 4000;
const COMMAND_FIELDS: &[&str] = &["command", "cmd"];
const CHECKLIST_FIELDS: &[&str] = &["todos", "plan"];
/// The fields that may hold a passage. Each is in a list of its own, as a call's `used_fields` needs it.
const PROSE_FIELDS: [&[&str; 1]; 2] = [&["plan"], &["prompt"]];
const FOLDER_FIELDS: &[&str] = &["workdir", "cwd"];
const PATH_FIELDS: &[&str] =
    &["file_path", "filePath", "path", "notebook_path", "target_file", "absolute_path", "relativeWorkspacePath"];
const CONTENT_FIELDS: &[&str] = &["content", "contents", "file_text"];
const OLD_TEXT_FIELDS: &[&str] = &["old_string", "oldString", "old_str", "oldText", "old_text"];
const NEW_TEXT_FIELDS: &[&str] = &["new_string", "newString", "new_str", "newText", "new_text", "new_source"];
/// The fields that say most about a call, best first.
const TELLING_FIELDS: &[&str] = &[
    "command",
    "cmd",
    "pattern",
    "query",
    "url",
    "file_path",
    "filePath",
    "target_file",
    "relativeWorkspacePath",
    "path",
    "notebook_path",
    "description",
    "skill",
    "task_name",
    "plan",
];

/// Says what each of an agent's tools is.
pub trait Tools: Sync {
    /// What a call of the tool `name` is.
    fn call(&self, name: &str, input: &Input<'_>) -> ToolCall;

    /// The changes that such a call asks for.
    fn edits(&self, name: &str, input: &Input<'_>) -> Vec<FileEdit>;
}

/// What a tool was given: JSON, or free text for tools that take a script or a patch.
pub struct Input<'a> {
    pub text: &'a str,
    /// `None` for free text.
    pub json: Option<Json<'a>>,
    pub fields: Object<'a>,
}

/// A call as a segment. `cwd` is the folder that the agent was in.
pub fn call(agent: Agent, name: &str, call_id: &str, input: &str, cwd: &str) -> Segment {
    let parsed = Input::new(input);
    let mut call = describe(agent, name, &parsed);
    if matches!(call.action, Action::Shell { .. }) {
        call.folder = joined(cwd, &first_of(&parsed.fields, FOLDER_FIELDS));
    }
    Segment {
        call_id: call_id.to_owned(),
        call,
        edits: crate::of(agent).tools().edits(name, &parsed),
        ..Segment::new(SegmentKind::ToolUse, name, input)
    }
}

/// Says anew what each call is, from its input as that stands now. For after a redaction or an edit.
pub fn describe_calls(agent: Agent, segments: &mut [Segment]) {
    for segment in segments {
        if segment.kind == SegmentKind::ToolUse {
            let exit_status = segment.call.exit_status();
            let folder = std::mem::take(&mut segment.call.folder);
            segment.call = ToolCall { folder, ..describe(agent, &segment.name, &Input::new(&segment.body)) };
            segment.call.set_exit_status(exit_status);
        }
        describe_calls(agent, &mut segment.segments);
    }
}

fn describe(agent: Agent, name: &str, input: &Input<'_>) -> ToolCall {
    let call = crate::of(agent).tools().call(name, input);
    ToolCall { asks_recall: asks_recall(name, &call.action, input.text), ..call }
}

/// The values in a tool's input, one to a line, without JSON's escapes. A key stays only where
/// redaction needs it to know a secret.
pub fn input_text(input: &str) -> String {
    let Some(json) = Json::parse(input) else { return input.to_owned() };
    let mut text = String::new();
    collect_texts(json, MAX_DEPTH, &mut text);
    text
}

fn collect_texts(value: Json<'_>, depth: usize, text: &mut String) {
    if value.is_text() {
        text.push_str(&value.text());
        text.push('\n');
        return;
    }
    if depth == 0 {
        return;
    }

    for (key, field) in value.object().entries() {
        if field.is_text() && recall_secrets::names_a_secret(key) {
            text.extend([key, ": \"", &field.text(), "\"\n"]);
        } else {
            collect_texts(field, depth - 1, text);
        }
    }
    for item in value.array() {
        collect_texts(item, depth - 1, text);
    }
}

impl<'a> Input<'a> {
    fn new(text: &'a str) -> Self {
        let json = Json::parse(text);
        Self { text, json, fields: json.unwrap_or_default().object() }
    }

    /// A call whose input is shown whole.
    pub fn doing(&self, action: Action) -> ToolCall {
        self.using(&[], action)
    }

    pub fn shell(&self) -> ToolCall {
        match self.command() {
            Some(command) => self.using(COMMAND_FIELDS, Action::Shell { command, exit_status: None }),
            None => self.other(),
        }
    }

    pub fn read(&self, path_field: &str) -> ToolCall {
        self.doing(Action::Read { path: self.fields.get(path_field).text().into_owned() })
    }

    /// The task is in the one field that `task_field` names.
    pub fn subagent(&self, task_field: &'static [&'static str; 1]) -> ToolCall {
        self.using(task_field, Action::Subagent { task: first_of(&self.fields, task_field) })
    }

    pub fn plan(&self) -> ToolCall {
        self.using(&["plan"], Action::Plan { text: self.fields.get("plan").text().into_owned() })
    }

    /// For any other tool. People add their own, so only the names of its fields can tell how to show it.
    pub fn other(&self) -> ToolCall {
        if let Some(tasks) = self.checklist() {
            let subject = progress(&tasks);
            return ToolCall {
                subject,
                used_fields: CHECKLIST_FIELDS,
                action: Action::Checklist(tasks),
                ..ToolCall::default()
            };
        }
        if let Some(text) = self.command() {
            return self.using(COMMAND_FIELDS, Action::CommandLine { text });
        }
        for prose_field in PROSE_FIELDS {
            let prose = self.fields.get(prose_field[0]);
            if prose.is_text() {
                return self.using(prose_field, Action::Prose { text: prose.text().into_owned() });
            }
        }
        self.doing(Action::Other)
    }

    /// The whole of one file, for a tool that takes `content`.
    pub fn written_file(&self) -> Vec<FileEdit> {
        let content = first_of(&self.fields, CONTENT_FIELDS);
        self.in_named_file(vec![Change::Write { content }])
    }

    /// The replacements in one file: a list of them under `edits`, or else the input itself.
    pub fn replacements(&self) -> Vec<FileEdit> {
        let listed = self.fields.get("edits").objects();
        if listed.is_empty() {
            self.in_named_file(vec![replacement(&self.fields)])
        } else {
            self.in_named_file(listed.iter().map(replacement).collect())
        }
    }

    /// The one file that it names. Empty if it names none.
    pub fn path(&self) -> String {
        first_of(&self.fields, PATH_FIELDS)
    }

    pub fn in_named_file(&self, changes: Vec<Change>) -> Vec<FileEdit> {
        let path = self.path();
        if path.is_empty() {
            return Vec::new();
        }
        changes.into_iter().map(|change| FileEdit { path: path.clone(), change }).collect()
    }

    /// A call whose `action` holds what `used_fields` say.
    fn using(&self, used_fields: &'static [&'static str], action: Action) -> ToolCall {
        let subject = match &action {
            Action::Shell { command: text, .. } | Action::CommandLine { text } => cut(text),
            _ => self.subject(),
        };
        ToolCall { action, subject, used_fields, ..ToolCall::default() }
    }

    fn subject(&self) -> String {
        let Some(json) = self.json else { return cut(self.text) };
        let telling = TELLING_FIELDS.iter().map(|field| self.fields.get(field)).find(|value| value.is_text());
        let value = telling.or_else(|| first_text(json, MAX_DEPTH));
        cut(&value.unwrap_or_default().text())
    }

    /// It is a line, or a list of words. Of a shell that is given a script, only the script counts.
    fn command(&self) -> Option<String> {
        let field = COMMAND_FIELDS.iter().find(|field| self.fields.has(field))?;
        let value = self.fields.get(field);
        if value.is_text() {
            return Some(value.text().into_owned());
        }
        if !value.is_array() {
            return None;
        }

        let words: Vec<_> = value.array().into_iter().filter(|word| word.is_text()).map(Json::text).collect();
        match &words[..] {
            [_shell, flag, script] if flag == "-c" || flag == "-lc" => Some(script.to_string()),
            _ => Some(words.join(" ")),
        }
    }

    /// A to-do list, or a plan in steps.
    fn checklist(&self) -> Option<Vec<Task>> {
        let list = CHECKLIST_FIELDS.iter().map(|field| self.fields.get(field)).find(|value| value.is_array())?;
        Some(list.objects().iter().map(task).collect())
    }
}

/// The full paths among the fields of a tool's input.
pub fn full_paths_in(input: Json<'_>) -> Vec<String> {
    let fields = input.object();
    let named = PATH_FIELDS.iter().chain(FOLDER_FIELDS).filter_map(|field| fields.get(field).string());
    named.filter(|path| is_full_path(path)).collect()
}

/// Each folder that holds `path`, from the outermost, and last `path` itself.
pub fn folders_down_to(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices(['/', '\\']).map(|(end, _)| &path[..end]).chain([path])
}

fn cut(subject: &str) -> String {
    head(subject, MAX_SUBJECT_CHARS).to_owned()
}

/// The text of the first of `keys` that has any.
pub fn first_of(object: &Object<'_>, keys: &[&str]) -> String {
    keys.iter().find_map(|key| object.get(key).string()).unwrap_or_default()
}

/// The first string in `value`, at most `depth` levels down.
fn first_text(value: Json<'_>, depth: usize) -> Option<Json<'_>> {
    if value.is_text() {
        return Some(value);
    }
    let depth = depth.checked_sub(1)?;
    let object = value.object();
    let mut inside = object.entries().map(|(_, field)| field).chain(value.array());
    inside.find_map(|inner| first_text(inner, depth))
}

fn replacement(pair: &Object<'_>) -> Change {
    Change::Replace { old: first_of(pair, OLD_TEXT_FIELDS), new: first_of(pair, NEW_TEXT_FIELDS) }
}

fn task(item: &Object<'_>) -> Task {
    let state = match item.get("status").text().as_ref() {
        "completed" => TaskState::Done,
        "in_progress" => TaskState::Doing,
        _ => TaskState::Waiting,
    };
    Task { text: first_of(item, &["content", "step"]), state }
}

/// Such as `1/3 Write the test`.
fn progress(tasks: &[Task]) -> String {
    let done = tasks.iter().filter(|task| task.state == TaskState::Done).count();
    let current = tasks.iter().find(|task| task.state == TaskState::Doing);
    let current_text = current.map_or("", |task| &task.text);
    format!("{done}/{} {current_text}", tasks.len())
}

/// Through MCP, from a script, or on a command line.
fn asks_recall(tool: &str, action: &Action, input: &str) -> bool {
    match action {
        Action::Shell { command, .. } | Action::CommandLine { text: command } => runs_recall(command),
        Action::Script { .. } => input.contains("tools.mcp__recall") || input.split(['"', '`']).any(runs_recall),
        _ => is_recalls_tool(tool),
    }
}

/// Each agent has its own way to put a server's name before that of its tool.
fn is_recalls_tool(tool: &str) -> bool {
    const TOOLS: [&str; 7] = ["blame", "fix", "lookup", "read", "recent", "remember", "search"];
    let mut own_names = ["mcp_recall_", "recall_", "recall-"].iter().filter_map(|start| tool.strip_prefix(start));
    tool == "mcp__recall" || tool.starts_with("mcp__recall__") || own_names.any(|name| TOOLS.contains(&name))
}

fn runs_recall(command_line: &str) -> bool {
    command_line.contains("recall") && shell::steps(command_line).iter().any(|step| step.program() == "recall")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_servers_tool_is_not_taken_for_recalls() {
        assert!(
            ["mcp__recall__read", "mcp_recall_fix", "recall_search", "recall-lookup"].into_iter().all(is_recalls_tool)
        );
        assert!(!["recall_memory", "mcp__recall_ai__search", "recall-ai-search"].into_iter().any(is_recalls_tool));
    }

    #[test]
    fn a_subject_is_what_says_most_about_a_call() {
        for (input, expected) in [
            (r#"{"description": "Test", "command": "cargo test"}"#, "cargo test"),
            (r#"{"command": ["bash", "-lc", "ls"]}"#, "ls"),
            (r#"{"file_path": "/shop/src/a.rs", "limit": 9}"#, "/shop/src/a.rs"),
            (
                r#"{"todos": [{"content": "a", "status": "completed"}, {"content": "b", "status": "in_progress"}]}"#,
                "1/2 b",
            ),
            (r#"{"questions": [{"question": "Which?"}]}"#, "Which?"),
            ("not json", "not json"),
        ] {
            assert_eq!(call(Agent::default(), "Tool", "", input, "").call.subject, expected);
        }
    }

    #[test]
    fn recall_is_known_by_the_program_that_ran() {
        let asks = |command: &str| {
            let input = serde_json::json!({ "command": command }).to_string();
            call(Agent::Claude, "Bash", "", &input, "").asks_recall()
        };

        for command in ["recall prompts", "cd shop && A=1 ~/.cargo/bin/recall --json list | head", "timeout 9 recall x"]
        {
            assert!(asks(command), "{command}");
        }
        for command in ["cargo test -p recall", "git commit -m 'x; recall search y'", "cat src/recall"] {
            assert!(!asks(command), "{command}");
        }
    }

    #[test]
    fn a_call_follows_its_redacted_input_and_keeps_its_exit_status() {
        let mut segments = [call(Agent::Claude, "Bash", "", r#"{"command": "login hunter2"}"#, "")];
        segments[0].call.set_exit_status(Some(3));
        segments[0].body = r#"{"command": "login ***"}"#.to_owned();
        describe_calls(Agent::Claude, &mut segments);
        assert_eq!(segments[0].call.action, Action::Shell { command: "login ***".to_owned(), exit_status: Some(3) });
        assert_eq!(segments[0].call.subject, "login ***");
    }
}
