//! pi's transcripts.

use recall_model::{Agent, TurnId};
use serde_json::{Value, json};

use crate::check;

const TIME: &str = "2026-01-01T00:00:00.000Z";

fn entry(id: &str, parent: &str, message: Value) -> Value {
    json!({ "type": "message", "id": id, "parentId": parent, "timestamp": TIME, "message": message })
}

#[test]
fn skills_edits_shell_lines_and_branches_are_read() {
    let edit = json!({
        "type": "toolCall",
        "id": "c",
        "name": "edit",
        "arguments": { "path": "a.md", "edits": [{ "oldText": "x", "newText": "y" }] },
    });
    let skill = "<skill name=\"proof\" location=\"x\">long</skill> the page";
    let records = [
        json!({ "type": "session", "id": "s", "cwd": "/docs", "parentSession": "/x/2026_parent.jsonl" }),
        entry("1", "0", json!({ "role": "user", "content": skill })),
        entry("2", "1", json!({ "role": "assistant", "content": [edit], "stopReason": "aborted" })),
        json!({ "type": "custom_message", "content": "injected" }),
        entry("3", "0", json!({ "role": "user", "content": "again" })),
        entry("4", "3", json!({ "role": "bashExecution", "command": "ls", "output": "a.md" })),
    ];

    let expected = "
        > /skill:proof the page (rewound)
        ToolUse edit a.md
        Interrupt
        > again
        Notice shell ls
        Notice output a.md";
    let (turns, parsed) = check(Agent::Pi, &records, expected);

    assert_eq!(parsed.head.forked_from.as_deref(), Some("parent"));
    assert_eq!(turns[0].prompt.id, TurnId::of_transcript(Agent::Pi, &["1", "1767225600000"]));
}

#[test]
fn only_pis_own_spill_files_are_followed() {
    let spill = |path| entry("1", "0", json!({ "role": "toolResult", "details": { "fullOutputPath": path } }));
    let own = ["/tmp/pi-bash-1f.log", r"C:\Temp\pi-powershell-2.log", "/tmp/pi-mcp-3.txt", "/tmp/pi-codemode-4.txt"];
    let foreign = ["/home/a/.ssh/id_rsa", "/tmp/pi-mcp-key.txt"];
    let records: Vec<_> = own.into_iter().chain(foreign).map(spill).collect();

    let (_, parsed) = crate::read(Agent::Pi, "s1.jsonl", crate::jsonl(&records).as_bytes());

    assert_eq!(parsed.outside_files, own);
}

#[test]
fn nested_calls_are_shown_and_every_kind_of_usage_counts() {
    let usage = |output: u64| json!({ "output": output, "cacheWrite": 5, "cacheWrite1h": 2 });
    let script = json!({ "type": "toolCall", "id": "c", "name": "codemode", "arguments": {} });
    let nested = json!({ "calls": [
        { "id": "c/1", "name": "write", "arguments": { "path": "a.md", "content": "x" }, "status": "ok" },
        { "id": "c/2", "name": "bash", "status": "error", "error": "no" },
    ] });
    let result = json!({
        "role": "toolResult",
        "toolCallId": "c",
        "content": "ran",
        "usage": usage(2),
        "nestedCalls": nested,
    });
    let records = [
        entry("1", "0", json!({ "role": "system", "content": "", "sections": { "cwd": "/docs" } })),
        entry("2", "1", json!({ "role": "user", "content": "go" })),
        entry("3", "2", json!({ "role": "assistant", "model": "big", "content": [script], "usage": usage(1) })),
        entry("4", "3", result),
        json!({ "type": "usage", "id": "5", "kind": "cache_warm", "model": "small", "usage": usage(3) }),
        json!({ "type": "context_edit", "id": "6", "targetId": "4", "replacement": null }),
        json!({ "type": "compaction", "id": "7", "summary": "so far", "usage": usage(4) }),
    ];

    let expected = "
        > go
        ToolUse codemode
        | ToolUse write a.md
        | ToolUse bash failed
        | ToolResult bash no failed
        ToolResult codemode ran
        Notice compaction so far";
    let (turns, parsed) = check(Agent::Pi, &records, expected);

    let spent: Vec<_> = turns[0].usage.iter().map(|usage| (usage.model.as_str(), usage.tokens.output_tokens)).collect();
    assert_eq!(spent, [("big", 1), ("", 2), ("small", 3), ("big", 4)]);
    assert_eq!(turns[0].usage[0].tokens.cache_write_1h_tokens, 2);
    assert_eq!(parsed.account.unknown, 0);
}

#[test]
fn another_spelling_of_a_time_or_a_number_changes_nothing() {
    let read = |time: &str, output: Value| {
        let mut prompt = entry("1", "0", json!({ "role": "user", "content": "hi" }));
        prompt["timestamp"] = json!(time);
        let reply = entry("2", "1", json!({ "role": "assistant", "usage": { "output": output } }));
        check(Agent::Pi, &[prompt, reply], "> hi")
    };

    let (usual_turns, usual) = read(TIME, json!(20));
    let (respelled_turns, respelled) = read("2026-01-01 05:30:00+05:30", json!("20"));
    assert_eq!(respelled_turns[0].prompt, usual_turns[0].prompt);
    assert_eq!(respelled_turns[0].usage[0].tokens.output_tokens, usual_turns[0].usage[0].tokens.output_tokens);
    assert_eq!(respelled.account.unknown, usual.account.unknown);

    let (unreadable_turns, unreadable) = read("New Year's Day", json!(20));
    assert!(!unreadable_turns[0].usage.is_empty());
    assert_eq!(unreadable.account.unknown, 1);
}

#[test]
fn a_session_in_another_sessions_folder_is_its_subagent() {
    let records = [
        json!({ "type": "session", "id": "child", "cwd": "/docs" }),
        entry("1", "0", json!({ "role": "user", "content": "Task: count the pages" })),
    ];
    let path = "sessions/--docs--/2026-01-01T00-00-00-000Z_parent/r1/run-0/session.jsonl";

    let (turns, parsed) = crate::read(Agent::Pi, path, crate::jsonl(&records).as_bytes());

    assert!(turns.is_empty());
    assert_eq!(parsed.head.session_id, "parent");
    assert!(parsed.rest.segments[0].is_notice("message"));
}
