use serde_json::json;

use super::{History, Session};

pub(super) fn write(session: &Session, history: &mut History) {
    let name = |id: &str| format!(".pi/agent/sessions/--work--/2026-05-01T10-00-00-000Z_{id}.jsonl");
    let (path, began) = (name(&session.id), session.turns[session.copied].time(-1));
    let parent_file = session.parent.as_deref().map(name);
    history.append(&path, json!({ "type": "session", "id": session.id, "timestamp": began, "cwd": session.turns[0].cwd, "parentSession": parent_file }));
    let mut parent = None;
    for (position, turn) in session.turns.iter().enumerate() {
        let marker = &turn.marker;
        let mut entries = vec![json!({ "type": "message", "message": { "role": "user", "content": turn.prompt() } })];
        if turn.plan.edits_file {
            let call = json!({ "type": "toolCall", "id": turn.id("call"), "name": "write", "arguments": { "path": "a.rs", "content": marker } });
            entries.push(json!({ "type": "message", "message": { "role": "assistant", "content": [call] } }));
            entries.push(json!({ "type": "message", "message": { "role": "toolResult", "toolCallId": turn.id("call"), "content": marker } }));
        }
        entries.push(
            json!({ "type": "message", "message": { "role": "assistant", "content": format!("Done with {marker}.") } }),
        );
        entries.extend(
            turn.plan.is_compacted.then(|| json!({ "type": "compaction", "summary": session.summary(position) })),
        );
        entries
            .extend(turn.plan.is_titled.then(|| json!({ "type": "session_info", "name": session.summary(position) })));
        for (second, mut entry) in (0..).zip(entries) {
            let id = turn.id(&format!("entry{second}"));
            entry["parentId"] = json!(parent.replace(id.clone()));
            entry["id"] = json!(id);
            entry["timestamp"] = json!(turn.time(second));
            history.append(&path, entry);
        }
    }
}
