//! Writes an invented session as Gemini CLI would. A fork names no parent, and copies its turns under new ids.

use std::path::Path;

use serde_json::{Value, json};

use super::{History, Session, Turn};

pub(super) fn write(session: &Session, history: &mut History) {
    let cwd = &session.turns[0].cwd;
    let project = format!(".gemini/tmp/{}", Path::new(cwd).file_name().unwrap().display());
    history.whole_files.insert(format!("{project}/.project_root"), cwd.clone());

    let path = format!("{project}/chats/session-{}.jsonl", session.id);
    let started = session.turns[session.copied].time(-1);
    history.append(&path, json!({ "sessionId": session.id, "projectHash": "0", "startTime": started }));
    history.append(&path, message("context", &started, "user", "<session_context>"));

    for (position, turn) in session.turns.iter().enumerate() {
        if position < session.copied {
            history.append(&path, message(&turn.id("copied-prompt"), &started, "user", &turn.prompt()));
            history.append(&path, message(&turn.id("copied-answer"), &started, "gemini", &turn.marker));
            continue;
        }
        for record in records(turn, &session.summary(position)) {
            history.append(&path, record);
        }
    }
}

fn records(turn: &Turn, summary: &str) -> Vec<Value> {
    let mut answer = message(&turn.id("answer"), &turn.time(1), "gemini", "");
    answer["model"] = json!("gemini-2.5-pro");
    let mut records = vec![message(&turn.id("prompt"), &turn.time(0), "user", &turn.prompt()), answer.clone()];
    // It is written again once it is whole.
    answer["content"] = json!(format!("Done with {}.", turn.marker));
    records.push(answer);

    if turn.plan.is_compacted {
        let snapshot = format!("<state_snapshot>{summary}</state_snapshot>");
        records.push(message(&turn.id("summary"), &turn.time(2), "user", &snapshot));
        records.push(json!({ "$patch": { "updates": [{ "content": summary }] } }));
    }
    if turn.plan.is_titled {
        records.push(json!({ "$set": { "summary": summary } }));
    }
    records
}

fn message(id: &str, time: &str, kind: &str, text: &str) -> Value {
    json!({ "id": id, "timestamp": time, "type": kind, "content": text })
}
