//! Claude Code's transcripts.

use recall_model::{Agent, Change};
use serde_json::{Value, json};

use crate::{jsonl, read};

/// The fields of `more` are added to the record, or replace its own.
pub fn record(kind: &str, uuid: &str, content: Value, more: Value) -> Value {
    let mut record = json!({
        "type": kind,
        "uuid": uuid,
        "sessionId": "s1",
        "timestamp": "2026-01-01T00:00:00Z",
        "message": { "content": content },
    });
    record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    record
}

pub fn user(uuid: &str, content: impl Into<Value>) -> Value {
    record("user", uuid, content.into(), json!({}))
}

pub fn reply(uuid: &str, text: &str) -> Value {
    record("assistant", uuid, json!([{ "type": "text", "text": text }]), json!({}))
}

pub fn call(id: &str, name: &str, input: Value) -> Value {
    record("assistant", id, json!([{ "type": "tool_use", "id": id, "name": name, "input": input }]), json!({}))
}

fn result(id: &str, failed: bool, details: Value) -> Value {
    let content = json!([{ "type": "tool_result", "tool_use_id": id, "content": "out", "is_error": failed }]);
    record("user", &format!("{id}-result"), content, json!({ "toolUseResult": details }))
}

#[track_caller]
pub fn check(records: &[Value], expected: &str) -> (Vec<recall_model::Turn>, recall_agents::Parsed) {
    crate::check(Agent::Claude, records, expected)
}

#[test]
fn what_the_client_wrote_folds_into_the_turn() {
    let with_reminder = json!([
        { "type": "text", "text": "<system-reminder>x</system-reminder>" },
        { "type": "text", "text": "run it" },
    ]);
    let records = [
        user("0", "<command-name>/clear</command-name>"),
        user("1", with_reminder),
        user("2", "<task-notification><summary>done</summary></task-notification>"),
        user("3", "<bash-input>ls</bash-input>"),
        record("user", "4", json!("a skill's text"), json!({ "isMeta": true })),
        record("user", "5", json!("so far"), json!({ "isCompactSummary": true })),
        record("assistant", "6", json!("overloaded"), json!({ "isApiErrorMessage": true })),
        json!({ "type": "attachment", "attachment": { "type": "hook_additional_context", "content": ["injected"] } }),
        json!({ "type": "api-request-blob", "message": { "role": "user", "content": "run it" } }),
        user("7", "[Request interrupted by user]"),
    ];

    let expected = "
        > run it
        Notice task done
        Notice shell ls
        Notice compaction so far
        Notice error overloaded
        Interrupt";
    check(&records, expected);
}

#[test]
fn commands_mid_turn_prompts_and_tag_lookalikes_are_prompts() {
    let queued = json!({ "type": "queued_command", "commandMode": "prompt", "prompt": "and lint" });
    let records = [
        user(
            "1",
            "<command-message>x</command-message><command-name>/triage</command-name><command-args>PAY-1</command-args>",
        ),
        json!({ "type": "attachment", "uuid": "2", "attachment": queued }),
        record("user", "3", json!("<bash-input> means what?"), json!({ "origin": { "kind": "human" } })),
        record("user", "4", json!("from a teammate"), json!({ "origin": { "kind": "peer" } })),
    ];

    let expected = "
        > /triage PAY-1
        > and lint
        > <bash-input> means what?
        Notice message from a teammate";
    check(&records, expected);
}

#[test]
fn only_version_two_point_zero_keeps_prompts_in_its_queue() {
    let removal = json!({
        "type": "queue-operation",
        "operation": "remove",
        "content": "also this",
        "timestamp": "2026-01-01T00:00:05Z",
    });
    let first = |version: &str| record("user", "1", json!("go"), json!({ "version": version }));

    check(&[first("2.0.42"), removal.clone()], "> go \n > also this");
    check(&[first("2.1.119"), removal], "> go");
}

#[test]
fn prompts_that_share_a_parent_mark_a_rewind_and_order_survives_the_clock() {
    let at = |uuid: &str, parent: &str, time: &str| {
        record("user", uuid, json!(uuid), json!({ "parentUuid": parent, "timestamp": time }))
    };
    let late = "2026-01-01T10:00:00Z";
    let early = "2026-01-01T09:00:00Z";
    let records = [at("a", "0", late), at("b", "1", early), at("c", "2", early), at("d", "1", early)];

    let expected = "
        > a
        > b (rewound)
        > c (rewound)
        > d";
    let (turns, _) = check(&records, expected);

    assert!(turns.is_sorted_by(|a, b| a.sort_at < b.sort_at));
}

#[test]
fn an_inline_subagent_nests_in_its_call() {
    let inline = |kind, uuid, parent: Value, text| {
        record(kind, uuid, json!(text), json!({ "isSidechain": true, "parentUuid": parent }))
    };
    let records = [
        user("1", "count"),
        call("a", "Task", json!({ "prompt": "left" })),
        call("b", "Task", json!({ "prompt": "right" })),
        inline("user", "2", Value::Null, "left"),
        inline("user", "3", Value::Null, "right"),
        inline("assistant", "4", json!("2"), "seven"),
    ];

    let expected = "
        > count
        ToolUse Task
        | Notice message left
        | Text seven
        ToolUse Task
        | Notice message right";
    check(&records, expected);
}

#[test]
fn edits_carry_their_outcome_and_line_numbers() {
    let edit = json!({ "file_path": "/a.rs", "old_string": "x", "new_string": "y" });
    let patch = json!({ "structuredPatch": [{ "oldStart": 4, "newStart": 4, "lines": ["-x", "+y"] }] });
    let records = [
        user("1", "fix"),
        call("a", "Edit", edit.clone()),
        result("a", true, json!("no")),
        call("b", "Edit", edit),
        result("b", false, patch),
    ];

    let expected = "
        > fix
        ToolUse Edit /a.rs failed
        ToolResult Edit out failed
        ToolUse Edit /a.rs
        ToolResult Edit out";
    let (turns, _) = check(&records, expected);

    assert_eq!(turns[0].segments[2].edits[0].change, Change::Patch { diff: "@@ -4 +4 @@\n-x\n+y\n".into() });
}

#[test]
fn a_split_response_counts_its_last_usage_once() {
    let block = |uuid, output| {
        let message = json!({ "id": "m", "model": "opus", "content": "x", "usage": { "output_tokens": output } });
        record("assistant", uuid, json!(null), json!({ "message": message }))
    };

    let (turns, _) = check(&[user("1", "hi"), block("2", 3), block("3", 20)], "> hi \n Text x \n Text x");

    let output_tokens: Vec<_> = turns[0].usage.iter().map(|usage| usage.tokens.output_tokens).collect();
    assert_eq!(output_tokens, [20]);
    assert_eq!(turns[0].model.as_deref(), Some("opus"));
}

#[test]
fn a_custom_title_beats_later_ones_and_a_foreign_summary_is_none() {
    let title = |records: &[Value]| {
        let (_, parsed) = read(Agent::Claude, "s1.jsonl", jsonl(records).as_bytes());
        parsed.head.title
    };

    let custom = json!({ "type": "custom-title", "customTitle": "mine" });
    let generated = json!({ "type": "ai-title", "aiTitle": "its" });
    assert_eq!(title(&[custom, generated]).unwrap(), "mine");

    let summary = |leaf| json!({ "type": "summary", "summary": "old", "leafUuid": leaf });
    assert_eq!(title(&[summary("1"), user("1", "hi")]).unwrap(), "old");
    assert_eq!(title(&[summary("elsewhere"), user("1", "hi")]), None);
}

#[test]
fn a_prompts_id_is_frozen() {
    let (turns, _) = check(&[user("0b7e", "hi")], "> hi");

    assert_eq!(turns[0].prompt.id.as_str(), "96ecddfb6172776a");
}

#[test]
fn a_replayed_prompt_starts_no_turn_and_hides_nothing_after_it() {
    check(&[user("1", "a"), user("2", "b"), user("1", "a"), reply("3", "new")], "> a \n > b \n Text new");
}

#[test]
fn links_to_other_services_and_a_change_of_model_are_known() {
    let records = [
        json!({ "type": "user", "uuid": "1", "message": { "content": "go" } }),
        json!({ "type": "bridge-session", "bridgeSessionId": "b" }),
        json!({ "type": "frame-link", "frameUrl": "https://frames.test/1" }),
        json!({
            "type": "assistant",
            "uuid": "2",
            "message": { "model": "second", "content": [{ "type": "fallback" }] },
        }),
    ];

    let (turns, parsed) = check(&records, "> go");

    assert_eq!(turns[0].model.as_deref(), Some("second"));
    assert_eq!(parsed.account.unknown, 0);
}
