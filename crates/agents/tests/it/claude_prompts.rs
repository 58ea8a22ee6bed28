//! What a person typed in Claude Code, and what only arrives in their name.

use recall_model::{Agent, TurnId};
use serde_json::{Value, json};

use crate::claude::{call, check, record, reply, user};

fn answer(call_id: &str, output: &str, is_error: bool, details: Value) -> Value {
    let content = json!([{ "type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": is_error }]);
    record("user", &format!("{call_id}-result"), content, json!({ "toolUseResult": details }))
}

fn queue(operation: &str, text: &str) -> Value {
    json!({ "type": "queue-operation", "operation": operation, "content": text, "timestamp": "2026-01-01T00:00:05Z" })
}

fn later(mut record: Value) -> Value {
    record["timestamp"] = json!("2026-01-01T00:00:09Z");
    record
}

fn command(uuid: &str, name: &str, arguments: &str) -> Value {
    user(uuid, format!("<command-name>/{name}</command-name><command-args>{arguments}</command-args>"))
}

#[test]
fn teammates_events_and_hooks_are_prose_inside_the_turn() {
    let records = [
        user("1", "split the work"),
        user("2", r#"<teammate-message teammate_id="ana" summary="Done">The cart is fixed.</teammate-message>"#),
        user("3", r#"<teammate-message teammate_id="bo">{"type":"idle_notification"}</teammate-message>"#),
        user("4", "<deploy-event><state>green</state></deploy-event>"),
        user("5", "Stop hook feedback: run the tests"),
    ];

    let expected = "
        > split the work
        Notice teammate ana: Done The cart is fixed.
        Notice teammate bo: idle
        Notice event state: green
        Notice hook Stop hook feedback: run the tests";
    let (turns, _) = check(&records, expected);

    let former_ids: Vec<_> = turns[0].lineage.demoted.iter().map(|demoted| demoted.prompt.id.clone()).collect();
    assert_eq!(former_ids, ["2", "3", "4", "5"].map(|uuid| TurnId::of_transcript(Agent::Claude, &[uuid])));
}

#[test]
fn a_person_may_quote_such_a_message() {
    let quoted = "<teammate-message teammate_id=\"ana\">hi</teammate-message> why is this shown?";

    check(&[user("1", quoted)], &format!("> {quoted}"));
}

#[test]
fn an_editors_wrapper_is_no_part_of_a_prompt() {
    check(&[user("1", "<ide_diagnostics>3 problems</ide_diagnostics>\nfix these")], "> fix these");
}

#[test]
fn a_goal_or_a_plan_starts_a_turn_and_its_subcommands_do_not() {
    let records = [
        user("1", "hi"),
        command("2", "goal", "all tests pass"),
        command("3", "goal", "clear"),
        command("4", "plan", "a new cart"),
    ];

    let expected = "
        > hi
        > /goal all tests pass
        Notice command /goal clear
        > /plan a new cart";
    check(&records, expected);
}

#[test]
fn words_typed_into_a_dialog_or_beside_a_result_are_shown() {
    let refusal = "The user doesn't want to proceed. To tell you how to proceed, the user said:\nuse pnpm";
    let beside = json!([
        { "type": "tool_result", "tool_use_id": "c", "content": "ok" },
        { "type": "text", "text": "and the docs" },
        { "type": "text", "text": "<system-reminder>x</system-reminder>" },
    ]);
    let records = [
        user("1", "set it up"),
        call("a", "AskUserQuestion", json!({ "questions": [{ "question": "Which port?" }] })),
        answer("a", "answered", false, json!({ "answers": { "Which port?": "8123" } })),
        call("b", "Bash", json!({ "command": "npm i" })),
        answer("b", refusal, true, json!({})),
        call("c", "Read", json!({})),
        user("2", beside),
    ];

    let expected = "
        > set it up
        ToolUse AskUserQuestion
        ToolResult AskUserQuestion answered
        Notice typed 8123
        ToolUse Bash failed
        ToolResult Bash The user doesn't want to proceed. To tell you how to proceed, the user said: use pnpm failed
        Notice typed use pnpm
        ToolUse Read
        ToolResult Read ok
        Notice typed and the docs";
    let (turns, _) = check(&records, expected);

    assert!(turns[0].segments.iter().all(|segment| !segment.has_failed()), "a refusal is no failure");
}

#[test]
fn words_that_only_the_queue_holds_are_shown_once() {
    let attached = json!({ "type": "queued_command", "commandMode": "prompt", "prompt": "and lint" });
    let records = [
        user("1", "go"),
        queue("enqueue", "use tabs"),
        queue("remove", ""),
        queue("enqueue", "never mind"),
        queue("popAll", "never mind"),
        later(reply("2", "Tabs it is.")),
        queue("enqueue", "and lint"),
        queue("remove", ""),
        reply("late", "Written late."),
        json!({ "type": "attachment", "uuid": "3", "attachment": attached }),
        later(reply("4", "Linted.")),
    ];

    let expected = "
        > go
        Notice typed use tabs
        Text Tabs it is.
        Text Written late.
        > and lint
        Text Linted.";
    check(&records, expected);
}

#[test]
fn work_before_any_prompt_is_a_turn_without_one() {
    let (turns, _) = check(&[reply("1", "Picking up."), user("2", "go")], "> \n Text Picking up. \n > go");

    assert_eq!([turns[0].has_prompt, turns[1].has_prompt], [false, true]);
}

#[test]
fn a_subagents_steps_in_progress_records_nest_in_its_call_once() {
    let progress = |step: Value| {
        let data = json!({ "type": "agent_progress", "agentId": "a1", "message": step });
        json!({ "type": "progress", "parentToolUseID": "a", "data": data })
    };
    let records = [
        user("1", "count"),
        call("a", "Task", json!({ "prompt": "left" })),
        progress(call("b", "Grep", json!({}))),
        progress(call("b", "Grep", json!({}))),
        progress(answer("b", "seven", false, json!({}))),
    ];

    let expected = "
        > count
        ToolUse Task
        | ToolUse Grep
        | ToolResult Grep seven";
    check(&records, expected);
}
