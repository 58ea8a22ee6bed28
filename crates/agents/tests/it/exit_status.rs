//! Each agent records how a shell command ended in its own way.

use recall_model::{Action, Agent, SegmentKind};
use serde_json::{Value, json};

use crate::{claude, jsonl, read};

const TIME: &str = "2026-01-01T00:00:00.000Z";

#[track_caller]
fn assert_make_ended_with(agent: Agent, records: &[Value], exit_status: Option<i64>) {
    let (turns, _) = read(agent, "s1.jsonl", jsonl(records).as_bytes());
    let call = turns[0].segments.iter().find(|segment| segment.kind == SegmentKind::ToolUse).unwrap();
    assert_eq!(call.call.action, Action::Shell { command: "make".to_owned(), exit_status });
}

#[test]
fn claude_code_gives_it_only_for_a_failure() {
    let session = |output: &str, is_error: bool, details: Value| {
        let call = json!([{ "type": "tool_use", "id": "c", "name": "Bash", "input": { "command": "make" } }]);
        let result = json!([{ "type": "tool_result", "tool_use_id": "c", "content": output, "is_error": is_error }]);
        [
            claude::user("1", "build"),
            claude::record("assistant", "2", call, json!({})),
            claude::record("user", "3", result, json!({ "toolUseResult": details })),
        ]
    };

    assert_make_ended_with(Agent::Claude, &session("Exit code 2\nno rule", true, json!({})), Some(2));
    assert_make_ended_with(Agent::Claude, &session("Exit code 2 is only text", false, json!({})), Some(0));
    assert_make_ended_with(Agent::Claude, &session("started", false, json!({ "backgroundTaskId": "b1" })), None);
    assert_make_ended_with(Agent::Claude, &session("The user refused", true, json!({})), None);
}

#[test]
fn codex_gives_it_in_a_heading_or_in_json() {
    let session = |output: &str| {
        let arguments = json!({ "cmd": "make" }).to_string();
        let items = [
            json!({ "type": "message", "role": "user", "content": [{ "type": "input_text", "text": "build" }] }),
            json!({ "type": "function_call", "call_id": "c", "name": "exec_command", "arguments": arguments }),
            json!({ "type": "function_call_output", "call_id": "c", "output": output }),
        ];
        items.map(|item| json!({ "timestamp": TIME, "type": "response_item", "payload": item }))
    };
    let wrapped = json!({ "output": "no rule", "metadata": { "exit_code": 3 } }).to_string();

    assert_make_ended_with(Agent::Codex, &session("Exit code: 0\nOutput:\ndone"), Some(0));
    assert_make_ended_with(Agent::Codex, &session("Process exited with code 2\nOutput:\nno rule"), Some(2));
    assert_make_ended_with(Agent::Codex, &session(&wrapped), Some(3));
    assert_make_ended_with(Agent::Codex, &session("Process running with session ID 7\nOutput:\n"), None);
}

#[test]
fn pi_gives_it_in_the_last_line_of_a_failure() {
    let session = |output: &str, is_error: bool| {
        let call = json!({ "type": "toolCall", "id": "c", "name": "bash", "arguments": { "command": "make" } });
        let content = json!([{ "type": "text", "text": output }]);
        let entry = |id: &str, parent: &str, message: Value| json!({ "type": "message", "id": id, "parentId": parent, "timestamp": TIME, "message": message });
        [
            entry("1", "0", json!({ "role": "user", "content": "build" })),
            entry("2", "1", json!({ "role": "assistant", "content": [call] })),
            entry(
                "3",
                "2",
                json!({ "role": "toolResult", "toolCallId": "c", "content": content, "isError": is_error }),
            ),
        ]
    };

    assert_make_ended_with(Agent::Pi, &session("no rule\n\nCommand exited with code 2", true), Some(2));
    assert_make_ended_with(Agent::Pi, &session("done", false), Some(0));
}
