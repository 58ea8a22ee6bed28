//! Where a command began, and what it published.

use recall_model::{Agent, SegmentKind};
use serde_json::json;

use crate::{claude, jsonl, read};

#[test]
fn a_command_begins_where_the_shell_was_before_its_own_cd() {
    let call = json!([{ "type": "tool_use", "id": "c", "name": "Bash", "input": { "command": "cd web && make" } }]);
    let records = [
        claude::record("user", "1", json!("build"), json!({ "cwd": "/shop" })),
        claude::record("assistant", "2", call, json!({ "cwd": "/shop/web" })),
    ];

    let (turns, _) = read(Agent::Claude, "s1.jsonl", jsonl(&records).as_bytes());

    let call = turns[0].segments.iter().find(|segment| segment.kind == SegmentKind::ToolUse).unwrap();
    assert_eq!(call.call.folder, "/shop");
}

#[test]
fn a_slow_commit_is_announced_to_the_call_that_asks_after_it() {
    let call = |id: &str, name: &str, arguments: &str| json!({ "type": "function_call", "call_id": id, "name": name, "arguments": arguments });
    let output = |id: &str, text: &str| json!({ "type": "function_call_output", "call_id": id, "output": text });
    let items = [
        json!({ "type": "message", "role": "user", "content": [{ "type": "input_text", "text": "commit" }] }),
        call("a", "exec_command", r#"{"cmd":"git commit -m Tax"}"#),
        output("a", "Process running with session ID 7\nOutput:\n"),
        call("b", "exec_command", r#"{"cmd":"tail -f old.log"}"#),
        output("b", "Process running with session ID 8\nOutput:\n"),
        call("c", "write_stdin", r#"{"session_id":7}"#),
        output("c", "Process exited with code 0\nOutput:\n[main 1a2b3c4] Tax"),
        call("d", "write_stdin", r#"{"session_id":8}"#),
        output("d", "Process exited with code 0\nOutput:\n[main 9f8e7d6] Old"),
    ];
    let records =
        items.map(|item| json!({ "timestamp": "2026-01-01T00:00:00Z", "type": "response_item", "payload": item }));

    let (turns, _) = read(Agent::Codex, "s1.jsonl", jsonl(&records).as_bytes());

    assert_eq!(Vec::from_iter(turns[0].commits.iter().map(|commit| &commit.id)), ["1a2b3c4"]);
}

#[test]
fn a_tool_can_open_a_pull_request() {
    let address = "https://example.com/team/shop/pull/7";
    let call = json!([{ "type": "tool_use", "id": "c", "name": "mcp__github__create_pull_request", "input": {} }]);
    let result =
        json!([{ "type": "tool_result", "tool_use_id": "c", "content": json!({ "url": address }).to_string() }]);
    let records = [
        claude::user("1", "open it"),
        claude::record("assistant", "2", call, json!({})),
        claude::record("user", "3", result, json!({})),
    ];

    let (turns, _) = read(Agent::Claude, "s1.jsonl", jsonl(&records).as_bytes());

    assert_eq!(turns[0].pull_requests, [address]);
}
