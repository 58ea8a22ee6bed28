//! Codex's transcripts, from the oldest format on.

use recall_model::{Agent, Tokens, TurnId};
use serde_json::{Value, json};

use crate::check;

pub fn line(kind: &str, payload: Value) -> Value {
    json!({ "timestamp": "2026-01-01T00:00:00Z", "type": kind, "payload": payload })
}

fn bare(role: &str, text: &str) -> Value {
    json!({ "type": "message", "role": role, "content": [{ "type": "input_text", "text": text }] })
}

pub fn message(role: &str, text: &str) -> Value {
    line("response_item", bare(role, text))
}

pub fn event(payload: Value) -> Value {
    line("event_msg", payload)
}

#[test]
fn the_oldest_files_have_bare_items_and_name_their_folder_in_a_message() {
    let output = json!({ "output": "no", "metadata": { "exit_code": 1 } }).to_string();
    let patch =
        json!({ "command": ["apply_patch", "*** Begin Patch\n*** Add File: a.txt\n+hi\n*** End Patch"] }).to_string();
    let records = [
        json!({ "id": "old", "timestamp": "2025-08-01T00:00:00Z" }),
        json!({ "record_type": "state" }),
        bare("user", "<environment_context><cwd>/shop</cwd></environment_context>"),
        bare("user", "add it"),
        json!({ "type": "function_call", "name": "shell", "call_id": "c", "arguments": patch }),
        json!({ "type": "function_call_output", "call_id": "c", "output": output }),
    ];

    let expected = "
        > add it
        ToolUse shell a.txt failed
        ToolResult shell no failed";
    let (turns, parsed) = check(Agent::Codex, &records, expected);

    assert_eq!(parsed.head.session_id, "old");
    assert_eq!(parsed.head.cwd, "/shop");
    assert_eq!(turns[0].prompt.id, TurnId::of_transcript(Agent::Codex, &["old", "0"]));
}

#[test]
fn events_repeat_nothing_and_a_mid_turn_prompt_has_its_own_id() {
    let mut summary = message("assistant", "summary");
    summary["metadata"] = json!({ "compaction_output": true });
    let records = [
        event(json!({ "type": "task_started", "turn_id": "t1" })),
        message("developer", "injected"),
        message("user", "go"),
        event(json!({ "type": "user_message", "message": "go" })),
        message("user", "and more"),
        summary,
        line("compacted", json!({ "message": "summary", "replacement_history": [bare("user", "go")] })),
        event(json!({ "type": "turn_aborted" })),
        event(json!({ "type": "thread_rolled_back", "num_turns": 1 })),
    ];

    let expected = "
        > go
        > and more (rewound)
        Notice compaction summary
        Interrupt";
    let (turns, _) = check(Agent::Codex, &records, expected);

    assert_eq!(turns[1].prompt.id, TurnId::of_transcript(Agent::Codex, &["t1", "1"]));
}

#[test]
fn the_tools_that_a_script_ran_nest_in_it() {
    let completed = |item| event(json!({ "type": "item_completed", "item": item }));
    let command = json!({
        "type": "CommandExecution",
        "id": "e1",
        "command": ["sh", "-c", "ls"],
        "aggregated_output": "no",
        "exit_code": 2,
    });
    let change =
        json!({ "type": "FileChange", "id": "e2", "changes": { "/a.txt": { "type": "add", "content": "x" } } });
    let records = [
        message("user", "go"),
        line("response_item", json!({ "type": "custom_tool_call", "name": "exec", "call_id": "c", "input": "script" })),
        completed(command),
        completed(change),
        line("response_item", json!({ "type": "custom_tool_call_output", "call_id": "c", "output": "ok" })),
    ];

    let expected = "
        > go
        ToolUse exec
        | ToolUse exec_command failed
        | ToolResult exec_command no failed
        | ToolUse apply_patch /a.txt
        | ToolResult apply_patch
        ToolResult exec ok";
    check(Agent::Codex, &records, expected);
}

#[test]
fn a_repeated_count_is_one_response_and_cached_tokens_are_apart() {
    let usage = json!({ "input_tokens": 100, "cached_input_tokens": 40, "output_tokens": 20 });
    let count =
        event(json!({ "type": "token_count", "info": { "total_token_usage": usage, "last_token_usage": usage } }));

    let (turns, _) = check(Agent::Codex, &[message("user", "go"), count.clone(), count], "> go");

    let tokens: Vec<_> = turns[0].usage.iter().map(|usage| usage.tokens).collect();
    assert_eq!(tokens, [Tokens { input_tokens: 60, output_tokens: 20, cache_read_tokens: 40, ..Tokens::default() }]);
}

#[test]
fn a_subagents_file_has_no_prompts_and_names_its_parent() {
    let header =
        line("session_meta", json!({ "id": "child", "parent_thread_id": "parent", "source": { "subagent": {} } }));

    let (_, parsed) = check(Agent::Codex, &[header, message("user", "review")], "");

    assert_eq!(parsed.head.session_id, "parent");
    assert_eq!(parsed.head.subagent_id.as_deref(), Some("child"));
}

#[test]
fn images_compactions_and_other_agents_messages_are_shown() {
    let image = json!({ "type": "image_generation_call", "id": "i", "revised_prompt": "a logo", "result": "AAAA" });
    let from_agent = json!({ "author": "/root/a", "recipient": "/root", "content": "It builds." });
    let records = [
        message("user", "go"),
        line("response_item", image),
        line("inter_agent_communication", from_agent),
        line("response_item", json!({ "type": "context_compaction", "encrypted_content": "x" })),
    ];

    let expected = "
        > go
        ToolUse image_generation
        Image image/png AAAA
        Notice task It builds.
        Notice compaction (the summary was not stored)";
    let (_, parsed) = check(Agent::Codex, &records, expected);

    assert_eq!(parsed.account.unknown, 0);
}
