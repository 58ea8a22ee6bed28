use recall_model::{Agent, TurnId};
use serde_json::{Value, json};

use crate::check;

const TIME: &str = "2026-01-01T00:00:00.000Z";

fn entry(id: &str, parent: &str, message: Value) -> Value {
    json!({ "type": "message", "id": id, "parentId": parent, "timestamp": TIME, "message": message })
}

#[test]
fn skills_edits_shell_lines_and_branches_are_read() {
    let edit = json!({ "type": "toolCall", "id": "c", "name": "edit", "arguments": { "path": "a.md", "edits": [{ "oldText": "x", "newText": "y" }] } });
    let records = [
        json!({ "type": "session", "id": "s", "cwd": "/docs", "parentSession": "/x/2026_parent.jsonl" }),
        entry(
            "1",
            "0",
            json!({ "role": "user", "content": "<skill name=\"proof\" location=\"x\">long</skill> the page" }),
        ),
        entry("2", "1", json!({ "role": "assistant", "content": [edit], "stopReason": "aborted" })),
        json!({ "type": "custom_message", "content": "injected" }),
        entry("3", "0", json!({ "role": "user", "content": "again" })),
        entry("4", "3", json!({ "role": "bashExecution", "command": "ls", "output": "a.md" })),
    ];
    let expected = "> /skill:proof the page (rewound) \n ToolUse edit a.md \n Interrupt \n > again \n Notice shell ls \n Notice output a.md";
    let (turns, parsed) = check(Agent::Pi, &records, expected);
    assert_eq!(parsed.head.forked_from.as_deref(), Some("parent"));
    assert_eq!(turns[0].prompt.id, TurnId::of_transcript(Agent::Pi, &["1", "1767225600000"]));
}

#[test]
fn only_pis_own_spill_files_are_followed() {
    let spill = |path| entry("1", "0", json!({ "role": "toolResult", "details": { "fullOutputPath": path } }));
    let (_, parsed) = check(Agent::Pi, &[spill("/home/a/.ssh/id_rsa"), spill("/tmp/pi-bash-1f.log")], "");
    assert_eq!(parsed.outside_files, ["/tmp/pi-bash-1f.log"]);
}

#[test]
fn another_spelling_of_a_time_or_a_number_changes_nothing() {
    let read = |time: &str, output: Value| {
        let mut prompt = entry("1", "0", json!({ "role": "user", "content": "hi" }));
        prompt["timestamp"] = json!(time);
        let (turns, parsed) = check(
            Agent::Pi,
            &[prompt, entry("2", "1", json!({ "role": "assistant", "usage": { "output": output } }))],
            "> hi",
        );
        (turns[0].prompt.clone(), turns[0].usage[0].tokens.output_tokens, parsed.account.unknown)
    };
    assert_eq!(read("2026-01-01 05:30:00+05:30", json!("20")), read(TIME, json!(20)));
    assert_eq!(read("New Year's Day", json!(20)).2, 1);
}
