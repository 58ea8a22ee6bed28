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
        for (second, kind, payload) in records(turn, &session.summary(position)) {
            history.append(&path, record(turn, second, kind, payload));
        }
        history.append(
            ".codex/history.jsonl",
            json!({ "text": turn.prompt(), "session_id": session.id, "ts": turn.at / 1000 }),
        );
        if turn.plan.is_titled {
            let title = json!({ "thread_name": turn.prompt(), "id": session.id, "updated_at": turn.time(45) });
            history.append(".codex/session_index.jsonl", title);
        }
        if turn.plan.has_subagent {
            let source = json!({ "subagent": { "thread_spawn": { "parent_thread_id": session.id } } });
            let path = rollout(&turn.id("sub"));
            history.append(
                &path,
                record(turn, 11, "session_meta", json!({ "id": turn.id("sub"), "cwd": turn.cwd, "source": source })),
            );
            for role in ["user", "assistant"] {
                history
                    .append(&path, record(turn, 12, "response_item", message(role, &format!("Study {}", turn.marker))));
            }
        }
    }
}

fn records(turn: &Turn, summary: &str) -> Vec<(i64, &'static str, Value)> {
    let marker = &turn.marker;
    let mut records = vec![
        (0, "event_msg", json!({ "type": "task_started", "turn_id": turn.id("turn") })),
        (0, "response_item", message("user", &format!("# AGENTS.md instructions\nMind {marker}"))),
        (0, "turn_context", json!({ "turn_id": turn.id("turn"), "cwd": turn.cwd })),
        (0, "response_item", message("user", &turn.prompt())),
        (0, "event_msg", json!({ "type": "user_message", "message": turn.prompt() })),
    ];
    let mut call = |second, name: &str, input: String, output: String| {
        records.push((
            second,
            "response_item",
            json!({ "type": "function_call", "name": name, "call_id": turn.id(name), "arguments": input }),
        ));
        records.push((
            second + 4,
            "response_item",
            json!({ "type": "function_call_output", "call_id": turn.id(name), "output": output }),
        ));
    };
    if turn.plan.has_subagent {
        call(
            10,
            "spawn_agent",
            json!({ "message": marker }).to_string(),
            json!({ "agent_id": turn.id("sub") }).to_string(),
        );
    }
    if turn.plan.edits_file {
        call(
            30,
            "apply_patch",
            format!("*** Begin Patch\n*** Add File: a.rs\n+{marker}\n*** End Patch"),
            "ok".to_owned(),
        );
    }
    records.push((40, "response_item", message("assistant", &format!("Done with {marker}."))));
    records.push((40, "event_msg", json!({ "type": "task_complete", "last_agent_message": marker })));
    if turn.plan.is_compacted {
        records.push((
            50,
            "compacted",
            json!({ "message": summary, "replacement_history": [message("user", summary)] }),
        ));
    }
    records
}
