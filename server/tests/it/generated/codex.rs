//! Writes an invented session as Codex would: its rollout, its subagents' rollouts, and the shared lists.

use serde_json::{Value, json};

use super::{History, Session, Turn};

fn rollout(id: &str) -> String {
    format!(".codex/sessions/2026/05/01/rollout-2026-05-01T10-00-00-{id}.jsonl")
}

fn message(role: &str, text: &str) -> Value {
    json!({ "type": "message", "role": role, "content": [{ "type": "input_text", "text": text }] })
}

fn record(turn: &Turn, second: i64, kind: &str, payload: Value) -> Value {
    json!({ "timestamp": turn.time(second), "type": kind, "payload": payload })
}

pub(super) fn write(session: &Session, history: &mut History) {
    let path = rollout(&session.id);
    let header = json!({ "id": session.id, "cwd": session.turns[0].cwd, "forked_from_id": session.parent });
    history.append(&path, record(&session.turns[session.copied], -1, "session_meta", header));

    // A fork holds no copy of its past, and its summaries retell it all the same.
    for (position, turn) in session.turns.iter().enumerate().skip(session.copied) {
        for record in records(turn, &session.summary(position)) {
            history.append(&path, record);
        }

        let typed = json!({ "text": turn.prompt(), "session_id": session.id, "ts": turn.at / 1000 });
        history.append(".codex/history.jsonl", typed);

        if turn.plan.is_titled {
            let title = json!({ "thread_name": turn.prompt(), "id": session.id, "updated_at": turn.time(45) });
            history.append(".codex/session_index.jsonl", title);
        }
        if turn.plan.has_subagent {
            write_subagent(session, turn, history);
        }
    }
}

fn write_subagent(session: &Session, turn: &Turn, history: &mut History) {
    let path = rollout(&turn.id("sub"));
    let source = json!({ "subagent": { "thread_spawn": { "parent_thread_id": session.id } } });
    let header = json!({ "id": turn.id("sub"), "cwd": turn.cwd, "source": source });
    history.append(&path, record(turn, 11, "session_meta", header));

    let words = format!("Study {}", turn.marker);
    for role in ["user", "assistant"] {
        history.append(&path, record(turn, 12, "response_item", message(role, &words)));
    }
}

fn records(turn: &Turn, summary: &str) -> Vec<Value> {
    let marker = &turn.marker;
    let mut records = vec![
        record(turn, 0, "event_msg", json!({ "type": "task_started", "turn_id": turn.id("turn") })),
        record(turn, 0, "response_item", message("user", &format!("# AGENTS.md instructions\nMind {marker}"))),
        record(turn, 0, "turn_context", json!({ "turn_id": turn.id("turn"), "cwd": turn.cwd })),
        record(turn, 0, "response_item", message("user", &turn.prompt())),
        record(turn, 0, "event_msg", json!({ "type": "user_message", "message": turn.prompt() })),
    ];

    if turn.plan.has_subagent {
        let input = json!({ "message": marker }).to_string();
        let output = json!({ "agent_id": turn.id("sub") }).to_string();
        records.extend(call(turn, 10, "spawn_agent", &input, &output));
    }
    if turn.plan.edits_file {
        let patch = format!("*** Begin Patch\n*** Add File: a.rs\n+{marker}\n*** End Patch");
        records.extend(call(turn, 30, "apply_patch", &patch, "ok"));
    }

    records.push(record(turn, 40, "response_item", message("assistant", &format!("Done with {marker}."))));
    records.push(record(turn, 40, "event_msg", json!({ "type": "task_complete", "last_agent_message": marker })));

    if turn.plan.is_compacted {
        let compaction = json!({ "message": summary, "replacement_history": [message("user", summary)] });
        records.push(record(turn, 50, "compacted", compaction));
    }
    records
}

/// The records of a tool call and its result.
fn call(turn: &Turn, second: i64, name: &str, input: &str, output: &str) -> [Value; 2] {
    let request = json!({ "type": "function_call", "name": name, "call_id": turn.id(name), "arguments": input });
    let result = json!({ "type": "function_call_output", "call_id": turn.id(name), "output": output });
    [record(turn, second, "response_item", request), record(turn, second + 4, "response_item", result)]
}
