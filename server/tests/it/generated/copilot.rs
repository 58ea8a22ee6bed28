//! Writes an invented session as Copilot CLI would: one file of events, with its title in another.

use serde_json::{Value, json};

use super::{History, Session, Turn};

pub(super) fn write(session: &Session, history: &mut History) {
    let folder = format!(".copilot/session-state/{}", session.id);
    let path = format!("{folder}/events.jsonl");
    let first = &session.turns[0];
    let start = json!({ "sessionId": session.id, "startTime": session.turns[session.copied].time(-1), "context": { "cwd": first.cwd } });
    history.append(
        &path,
        json!({ "type": "session.start", "id": first.id("start"), "timestamp": first.time(-1), "data": start }),
    );

    for (position, turn) in session.turns.iter().enumerate() {
        let summary = session.summary(position);
        for (second, mut event) in events(turn, &summary).into_iter().enumerate() {
            event["id"] = json!(turn.id(&format!("event{second}")));
            event["timestamp"] = json!(turn.time(second as i64));
            history.append(&path, event);
        }
        if turn.plan.is_titled {
            history.whole_files.insert(format!("{folder}/workspace.yaml"), format!("name: {}\n", json!(summary)));
        }
    }
}

fn events(turn: &Turn, summary: &str) -> Vec<Value> {
    let marker = &turn.marker;
    let mut events = vec![
        event("session.context_changed", json!({ "cwd": turn.cwd })),
        event("hook.start", json!({ "input": { "prompt": turn.prompt() } })),
        event("user.message", json!({ "content": turn.prompt() })),
    ];
    if turn.plan.has_subagent {
        let call = json!({ "toolCallId": turn.id("call"), "name": "task", "arguments": { "prompt": marker } });
        events.push(event("assistant.message", json!({ "toolRequests": [call] })));
        let mut answer = event("assistant.message", json!({ "content": format!("Found {marker}.") }));
        answer["agentId"] = json!(turn.id("agent"));
        events.push(answer);
    }
    events.push(event("assistant.message", json!({ "content": format!("Done with {marker}.") })));

    if turn.plan.is_compacted {
        events.push(event("model.messages_snapshot", json!({ "messages": [summary] })));
        events.push(event("session.compaction_complete", json!({ "summaryContent": summary })));
    }
    events
}

fn event(kind: &str, data: Value) -> Value {
    json!({ "type": kind, "data": data })
}
