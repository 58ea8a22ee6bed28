use serde_json::{Value, json};

use super::{History, Session, Turn};

struct Writer<'a> {
    history: &'a mut History,
    session: &'a Session,
    folder: String,
    parent: Option<String>,
}

pub(super) fn write(session: &Session, history: &mut History) {
    let folder = format!(".claude/projects/{}", recall_model::text::dashed(&session.turns[0].cwd));
    let mut writer = Writer { history, session, folder, parent: None };
    for (position, turn) in session.turns.iter().enumerate() {
        writer.turn(position, turn);
        if position >= session.copied {
            writer.beside(turn);
        }
    }
}

impl Writer<'_> {
    fn bookkeeping(&mut self, record: Value) {
        self.history.append(&format!("{}/{}.jsonl", self.folder, self.session.id), record);
    }

    /// The folder comes after the words, so that a cut can fall between them.
    fn record(&mut self, turn: &Turn, second: i64, role: &str, content: Value, more: Value) {
        let uuid = turn.id(&format!("record{second}"));
        let mut record = json!({
            "parentUuid": self.parent.replace(uuid.clone()), "type": role, "message": { "role": role, "content": content },
            "uuid": uuid, "timestamp": turn.time(second), "cwd": turn.cwd, "sessionId": self.session.id,
        });
        record.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        if self.session.turns[..self.session.copied].iter().any(|copied| copied.number == turn.number) {
            record["forkedFrom"] = json!({ "sessionId": self.session.parent });
        }
        self.bookkeeping(record);
    }

    fn call(&mut self, turn: &Turn, second: i64, (name, input): (&str, Value), (output, details): (&str, Value)) {
        let id = turn.id(&format!("toolu{second}"));
        self.record(
            turn,
            second,
            "assistant",
            json!([{ "type": "tool_use", "id": id, "name": name, "input": input }]),
            json!({}),
        );
        let result = json!([{ "type": "tool_result", "tool_use_id": id, "content": output }]);
        self.record(turn, second + 4, "user", result, json!({ "toolUseResult": details }));
    }

    fn turn(&mut self, position: usize, turn: &Turn) {
        let marker = &turn.marker;
        self.bookkeeping(json!({ "type": "queue-operation", "operation": "enqueue", "content": turn.prompt(), "timestamp": turn.time(0) }));
        self.bookkeeping(json!({ "type": "queue-operation", "operation": "dequeue", "timestamp": turn.time(0) }));
        self.record(turn, 0, "user", json!(turn.prompt()), json!({}));
        if turn.plan.has_subagent {
            self.call(
                turn,
                10,
                ("Agent", json!({ "prompt": format!("Study {marker}") })),
                (marker, json!({ "agentId": turn.id("sub") })),
            );
        }
        if turn.plan.has_side_file {
            let saved = format!("<persisted-output>\nFull output saved to: /x/tool-results/{}.txt\n", turn.id("out"));
            self.call(turn, 20, ("Bash", json!({ "command": format!("cat {marker}") })), (&saved, json!({})));
        }
        if turn.plan.edits_file {
            let edit = json!({ "file_path": format!("{}/a.rs", turn.cwd), "old_string": "a", "new_string": marker });
            let patch =
                json!({ "structuredPatch": [{ "oldStart": 1, "newStart": 1, "lines": ["-a", format!("+{marker}")] }] });
            self.call(turn, 30, ("Edit", edit), ("ok", patch));
        }
        self.record(
            turn,
            40,
            "assistant",
            json!([{ "type": "text", "text": format!("Done with {marker}.") }]),
            json!({}),
        );
        let summary = self.session.summary(position);
        if turn.plan.is_compacted {
            self.record(turn, 50, "user", json!(summary), json!({ "isCompactSummary": true }));
        }
        if turn.plan.is_titled {
            self.bookkeeping(json!({ "type": "ai-title", "aiTitle": summary, "sessionId": self.session.id }));
        }
        self.bookkeeping(json!({ "type": "last-prompt", "lastPrompt": turn.prompt(), "sessionId": self.session.id }));
    }

    fn beside(&mut self, turn: &Turn) {
        let (own, marker) = (format!("{}/{}", self.folder, self.session.id), &turn.marker);
        // A history line names the folder that the session began in.
        let line = |text: String, at| json!({ "display": text, "timestamp": at, "project": self.session.turns[0].cwd, "sessionId": self.session.id });
        self.history.append(".claude/history.jsonl", line(turn.prompt(), turn.at));
        if turn.plan.has_side_file {
            self.history.append(".claude/history.jsonl", line(format!("!grep {marker}"), turn.at + 25_000));
            self.history.files.insert(format!("{own}/tool-results/{}.txt", turn.id("out")), format!("All of {marker}"));
        }
        if turn.plan.has_subagent {
            let path = format!("{own}/subagents/agent-{}", turn.id("sub"));
            self.history.append(&format!("{path}.meta.json"), json!({ "description": marker }));
            for (second, role) in [(11, "user"), (12, "assistant")] {
                let message = json!({ "role": role, "content": format!("Study {marker}") });
                let record = json!({ "type": role, "message": message, "isSidechain": true, "uuid": turn.id(role), "timestamp": turn.time(second), "cwd": turn.cwd });
                self.history.append(&format!("{path}.jsonl"), record);
            }
        }
    }
}
