//! What a person typed in Codex, and what Codex wrote or copied in their name.

use recall_model::Agent;
use serde_json::{Value, json};

use crate::{
    check,
    codex::{event, line, message},
    jsonl, read,
};

fn task(turn_id: &str) -> Value {
    event(json!({ "type": "task_started", "turn_id": turn_id }))
}

fn tokens(total: i64, last: i64) -> Value {
    let info =
        json!({ "total_token_usage": { "output_tokens": total }, "last_token_usage": { "output_tokens": last } });
    event(json!({ "type": "token_count", "info": info }))
}

#[test]
fn an_editors_headings_are_no_part_of_a_prompt() {
    let wrapped = "# Context from my IDE setup:\n\n## Open tabs:\n- a.rs\n\n## My request for Codex:\nrename it";

    check(Agent::Codex, &[message("user", wrapped)], "> rename it");
}

#[test]
fn a_goal_starts_one_turn_however_often_it_is_continued() {
    let goal = json!({ "threadId": "s", "objective": "no warnings", "createdAt": 1, "updatedAt": 1 });
    let continuation = "<goal_context>\nKeep going.\n<objective>no warnings</objective>\n</goal_context>";
    let records = [
        event(json!({ "type": "thread_goal_updated", "goal": goal })),
        task("t1"),
        message("user", continuation),
        message("assistant", "One left."),
        task("t2"),
        message("user", continuation),
    ];

    let expected = "
        > /goal no warnings
        Notice goal Keep going.
        Text One left.
        Notice goal Keep going.";
    check(Agent::Codex, &records, expected);
}

#[test]
fn a_review_starts_one_turn() {
    let records = [
        message("user", "go"),
        event(json!({ "type": "entered_review_mode", "user_facing_hint": "current changes" })),
        message("user", "<user_action><action>review</action></user_action>"),
        message("assistant", "Nothing found."),
    ];

    check(Agent::Codex, &records, "> go \n > /review current changes \n Text Nothing found.");
}

#[test]
fn a_subagents_report_is_prose() {
    let report = r#"<subagent_notification>{"status":{"completed":"Two files."}}</subagent_notification>"#;

    check(Agent::Codex, &[message("user", "go"), message("user", report)], "> go \n Notice task Two files.");
}

#[test]
fn imported_sessions_do_not_share_their_ids() {
    let imported = |session: &str| {
        let header = line("session_meta", json!({ "id": session }));
        let (turns, _) = check(Agent::Codex, &[header, task("external-import-turn-1"), message("user", "hi")], "> hi");
        turns[0].clone()
    };

    assert!(imported("one").is_imported);
    assert_ne!(imported("one").prompt.id, imported("other").prompt.id);
}

#[test]
fn what_a_forked_subagent_replays_is_not_its_own() {
    // These ids start with the time at which they were made.
    let source = json!({ "subagent": { "thread_spawn": { "parent_thread_id": "parent" } } });
    let header = json!({ "id": "01900000-0002-7000-8000-000000000000", "forked_from_id": "parent", "source": source });
    let records = [
        line("session_meta", header),
        task("01900000-0001-7000-8000-000000000000"),
        message("assistant", "the parent's"),
        tokens(100, 100),
        task("01900000-0003-7000-8000-000000000000"),
        message("assistant", "its own"),
        tokens(107, 7),
    ];

    let (_, parsed) = read(Agent::Codex, "s1.jsonl", jsonl(&records).as_bytes());

    let bodies: Vec<_> = parsed.rest.segments.iter().map(|segment| segment.body.as_str()).collect();
    let spent: Vec<_> = parsed.rest.usage.iter().map(|usage| usage.tokens.output_tokens).collect();
    assert_eq!(bodies, ["its own"]);
    assert_eq!(spent, [7]);
}
