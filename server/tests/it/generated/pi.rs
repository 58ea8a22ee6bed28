//! Writes an invented session as pi would: one file, in which each entry names the one before it.

use serde_json::{Value, json};

use super::{History, Session, Turn};

fn session_file(id: &str) -> String {
    format!(".pi/agent/sessions/--work--/2026-05-01T10-00-00-000Z_{id}.jsonl")
}

pub(super) fn write(session: &Session, history: &mut History) {
    let path = session_file(&session.id);
    let header = json!({
        "type": "session",
        "id": session.id,
        "timestamp": session.turns[session.copied].time(-1),
        "cwd": session.turns[0].cwd,
        "parentSession": session.parent.as_deref().map(session_file),
    });
    history.append(&path, header);

    let mut parent: Option<String> = None;
    for (position, turn) in session.turns.iter().enumerate() {
        let entries = entries(turn, &session.summary(position));
        for (second, mut entry) in entries.into_iter().enumerate() {
            let id = turn.id(&format!("entry{second}"));
            entry["parentId"] = json!(parent);
            entry["id"] = json!(id);
            entry["timestamp"] = json!(turn.time(second as i64));
            history.append(&path, entry);
            parent = Some(id);
        }
    }
}

/// A turn's entries, still without their ids and times.
fn entries(turn: &Turn, summary: &str) -> Vec<Value> {
    let marker = &turn.marker;
    let mut entries = vec![message(json!({ "role": "user", "content": turn.prompt() }))];

    if turn.plan.edits_file {
        let call = json!({
            "type": "toolCall",
            "id": turn.id("call"),
            "name": "write",
            "arguments": { "path": "a.rs", "content": marker },
        });
        entries.push(message(json!({ "role": "assistant", "content": [call] })));
        entries.push(message(json!({ "role": "toolResult", "toolCallId": turn.id("call"), "content": marker })));
    }
    entries.push(message(json!({ "role": "assistant", "content": format!("Done with {marker}.") })));

    if turn.plan.is_compacted {
        entries.push(json!({ "type": "compaction", "summary": summary }));
    }
    if turn.plan.is_titled {
        entries.push(json!({ "type": "session_info", "name": summary }));
    }
    entries
}

fn message(message: Value) -> Value {
    json!({ "type": "message", "message": message })
}
