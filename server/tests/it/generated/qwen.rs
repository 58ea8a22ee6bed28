//! Writes an invented session as Qwen Code would. A fork copies its parent's records, and not its subagents.

use serde_json::{Value, json};

use super::{History, Session, Turn};

pub(super) fn write(session: &Session, history: &mut History) {
    let path = format!(".qwen/projects/-work/chats/{}.jsonl", session.id);
    for (position, turn) in session.turns.iter().enumerate() {
        let is_copy = position < session.copied;
        for (second, mut record) in records(turn, &session.summary(position)).into_iter().enumerate() {
            stamp(&mut record, turn, &format!("record{second}"), second as i64);
            if is_copy {
                record["forkedFrom"] = json!({ "sessionId": session.parent });
            }
            history.append(&path, record);
        }

        if turn.plan.has_subagent && !is_copy {
            let path = format!(".qwen/projects/-work/subagents/{}/agent-general-{}.jsonl", session.id, turn.id("call"));
            let mut answer = message("assistant", json!({ "text": format!("Found {}.", turn.marker) }));
            stamp(&mut answer, turn, "delegated", 3);
            history.append(&path, answer);
        }
    }
}

fn stamp(record: &mut Value, turn: &Turn, name: &str, second: i64) {
    record["uuid"] = json!(turn.id(name));
    record["timestamp"] = json!(turn.time(second));
    record["cwd"] = json!(turn.cwd);
}

fn records(turn: &Turn, summary: &str) -> Vec<Value> {
    let marker = &turn.marker;
    let mut records = vec![
        system("at_command", json!({ "userText": turn.prompt() })),
        message("user", json!({ "text": turn.prompt() })),
    ];
    if turn.plan.has_subagent {
        let call = json!({ "id": turn.id("call"), "name": "agent", "args": { "prompt": marker } });
        records.push(message("assistant", json!({ "functionCall": call })));
    }
    if turn.plan.edits_file {
        let call =
            json!({ "id": turn.id("edit"), "name": "write_file", "args": { "file_path": "a.rs", "content": marker } });
        records.push(message("assistant", json!({ "functionCall": call })));
    }
    records.push(message("assistant", json!({ "text": format!("Done with {marker}.") })));

    if turn.plan.is_compacted {
        records.push(system("chat_compression", json!({ "compressedHistory": [{ "parts": [{ "text": summary }] }] })));
    }
    if turn.plan.is_titled {
        records.push(system("custom_title", json!({ "customTitle": summary })));
    }
    records
}

fn message(kind: &str, part: Value) -> Value {
    json!({ "type": kind, "message": { "parts": [part] } })
}

fn system(subtype: &str, payload: Value) -> Value {
    json!({ "type": "system", "subtype": subtype, "systemPayload": payload })
}
