//! The editor's messages, which it calls bubbles.

use recall_model::{Change, FileEdit, SegmentKind, Tokens, notice};

use super::TOOLS;
use crate::{
    Json, Object,
    builder::Builder,
    input_text,
    journal::{Disk, Entry, Line, Session, Use, raw},
    tools::{folders_down_to, full_paths_in},
};

pub const BUBBLE: &str = "bubble";

pub fn entry(bubble: Json<'_>) -> Entry {
    let fields = bubble.object();
    let id = fields.get("bubbleId").string().or_else(|| fields.get("id").string()).unwrap_or_default();
    Entry {
        opens: is_sent(&fields) && !fields.get("isSimulatedMsg").is_true(),
        is_streaming: fields.get("toolFormerData").get("status").text() == "loading",
        ..Entry::new(BUBBLE, &id, fields.get("createdAt").time(), bubble.source())
    }
}

pub fn add_all(bubbles: Vec<Entry>, session: &mut Session) {
    for entry in bubbles {
        if entry.opens {
            session.open_turn_by_text(&text_of(&raw::lenient(&entry.record).object()), entry);
        } else {
            session.push(entry);
        }
    }
}

/// For a chat that no workspace lists: the known project that its tools worked in, or else the folder that holds all
/// of their paths.
pub fn place_by_tools(session: &mut Session, disk: &dyn Disk) {
    let tools = session.records().map(|bubble| bubble.get("toolFormerData").object());
    let paths: Vec<String> = tools.flat_map(|tool| full_paths_in(raw::lenient(&input_of(&tool)))).collect();
    let Some(first) = paths.first() else { return };

    let is_known = |folder: &&str| disk.projects().iter().any(|project| project.as_os_str() == *folder);
    let holds_all = |folder: &&str| {
        *folder != first && paths.iter().all(|path| folders_down_to(path).any(|above| above == *folder))
    };
    let folder =
        folders_down_to(first).filter(is_known).last().or_else(|| folders_down_to(first).filter(holds_all).last());
    session.folder = folder.unwrap_or_default().to_owned();
    session.other_folders = paths;
}

fn is_sent(bubble: &Object<'_>) -> bool {
    bubble.get("type").int() == Some(1) || bubble.kind() == "user"
}

fn text_of(bubble: &Object<'_>) -> String {
    bubble.get("text").string().or_else(|| bubble.get("rawText").string()).unwrap_or_default()
}

pub fn read(line: &Line<'_>, out: &mut Builder<'_>) -> Use {
    let bubble = line.record.object();
    let text = text_of(&bubble);
    if line.opens {
        line.prompt(&text, out);
    } else if is_sent(&bubble) {
        out.notice(notice::MESSAGE, &text);
    } else {
        out.text(SegmentKind::Thinking, "", &bubble.get("thinking").get("text").text());
        out.text(SegmentKind::Text, "", &text);
        read_tool(&bubble.get("toolFormerData").object(), out);
    }

    out.use_model(bubble.get("modelInfo").get("modelName").string().or_else(|| bubble.get("modelType").string()));
    let counts = bubble.get("tokenCount");
    let tokens = Tokens {
        input_tokens: counts.get("inputTokens").count(),
        output_tokens: counts.get("outputTokens").count(),
        ..Tokens::default()
    };
    out.spent(&bubble.get("bubbleId").text(), tokens, None);
    if bubble.get("conversationSummary").is_present() && !line.opens { Use::Summary } else { Use::Conversation }
}

/// Cursor 3 leaves the model's own arguments empty.
fn input_of(tool: &Object<'_>) -> String {
    let arguments = tool.get("rawArgs").string().filter(|arguments| arguments != "{}");
    arguments.unwrap_or_else(|| json_in(tool.get("params")))
}

/// It is JSON inside a string, or lately JSON itself.
fn json_in(value: Json<'_>) -> String {
    value.string().unwrap_or_else(|| if value.is_object() { value.source().to_owned() } else { String::new() })
}

fn read_tool(tool: &Object<'_>, out: &mut Builder<'_>) {
    let Some(name) = tool.get("name").string() else { return };
    let id = tool.get("toolCallId").text();
    let stored_result = json_in(tool.get("result"));
    let result = raw::lenient(&stored_result);

    let mut call = out.new_call(&name, &id, &input_of(tool));
    if TOOLS.changes_files(&name) && call.edits.iter().all(is_untold) {
        call.edits = edits_in_result(tool, result).unwrap_or(call.edits);
    }
    out.push(call);

    let status = tool.get("status").text();
    let is_refused = tool.get("userDecision").text() == "rejected" || result.get("rejected").is_true();
    let is_error = is_refused || matches!(status.as_ref(), "error" | "cancelled");
    if status == "loading" {
        return;
    }
    let body = result.get("output").string().unwrap_or_else(|| input_text(&stored_result));
    let exit_status = result.get("exitCodeV2").int().or(result.get("exitCode").int());
    out.finish_with_status(&id, body + &json_in(tool.get("error")), is_error, exit_status);
    if is_refused {
        out.refusal(&id);
    }
}

/// Cursor 3 gives a call the path alone.
fn is_untold(edit: &FileEdit) -> bool {
    match &edit.change {
        Change::Write { content: text } | Change::Patch { diff: text } => text.is_empty(),
        Change::Replace { old, new } => old.is_empty() && new.is_empty(),
        Change::Delete => false,
    }
}

fn edits_in_result(tool: &Object<'_>, result: Json<'_>) -> Option<Vec<FileEdit>> {
    let path = raw::lenient(&json_in(tool.get("params"))).get("relativeWorkspacePath").string()?;
    let mut diff = String::new();
    for chunk in result.get("diff").get("chunks").array() {
        diff.push_str("@@\n");
        for line in chunk.get("diffString").text().lines() {
            // Each line has a space between its sign and its text.
            let (sign, text) = line.split_at_checked(1).unwrap_or((" ", line));
            diff.extend([sign, text.strip_prefix(' ').unwrap_or(text), "\n"]);
        }
    }
    Some(vec![FileEdit { path, change: Change::Patch { diff } }])
}
