//! Writes an invented session as Claude Code would: its transcript, and the files beside it.

use serde_json::{Value, json};

use super::{History, Session, Turn};

struct Writer<'a> {
    history: &'a mut History,
    session: &'a Session,
    folder: String,
    /// The id of the last record.
    parent: Option<String>,
}

struct Call {
    name: &'static str,
    input: Value,
    output: String,
    details: Value,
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
            "parentUuid": self.parent,
            "type": role,
            "message": { "role": role, "content": content },
            "uuid": uuid,
            "timestamp": turn.time(second),
            "cwd": turn.cwd,
            "sessionId": self.session.id,
        });
        record.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());

        let copied_turns = &self.session.turns[..self.session.copied];
        if copied_turns.iter().any(|copied| copied.number == turn.number) {
            record["forkedFrom"] = json!({ "sessionId": self.session.parent });
        }

        self.parent = Some(uuid);
        self.bookkeeping(record);
    }

    fn call(&mut self, turn: &Turn, second: i64, call: Call) {
        let id = turn.id(&format!("toolu{second}"));
        let request = json!([{ "type": "tool_use", "id": id, "name": call.name, "input": call.input }]);
        self.record(turn, second, "assistant", request, json!({}));

        let result = json!([{ "type": "tool_result", "tool_use_id": id, "content": call.output }]);
        self.record(turn, second + 4, "user", result, json!({ "toolUseResult": call.details }));
    }

    fn calls(&mut self, turn: &Turn) {
        let marker = &turn.marker;

        if turn.plan.has_subagent {
            let call = Call {
                name: "Agent",
                input: json!({ "prompt": format!("Study {marker}") }),
                output: marker.clone(),
                details: json!({ "agentId": turn.id("sub") }),
            };
            self.call(turn, 10, call);
        }

        if turn.plan.has_side_file {
            let call = Call {
                name: "Bash",
                input: json!({ "command": format!("cat {marker}") }),
                output: format!("<persisted-output>\nFull output saved to: /x/tool-results/{}.txt\n", turn.id("out")),
                details: json!({}),
            };
            self.call(turn, 20, call);
        }

        if turn.plan.edits_file {
            let hunk = json!({ "oldStart": 1, "newStart": 1, "lines": ["-a", format!("+{marker}")] });
            let call = Call {
                name: "Edit",
                input: json!({ "file_path": format!("{}/a.rs", turn.cwd), "old_string": "a", "new_string": marker }),
                output: "ok".to_owned(),
                details: json!({ "structuredPatch": [hunk] }),
            };
            self.call(turn, 30, call);
        }
    }

    fn turn(&mut self, position: usize, turn: &Turn) {
        self.bookkeeping(json!({
            "type": "queue-operation",
            "operation": "enqueue",
            "content": turn.prompt(),
            "timestamp": turn.time(0),
        }));
        self.bookkeeping(json!({ "type": "queue-operation", "operation": "dequeue", "timestamp": turn.time(0) }));
        self.record(turn, 0, "user", json!(turn.prompt()), json!({}));

        self.calls(turn);
        let reply = json!([{ "type": "text", "text": format!("Done with {}.", turn.marker) }]);
        self.record(turn, 40, "assistant", reply, json!({}));

        let summary = self.session.summary(position);
        if turn.plan.is_compacted {
            self.record(turn, 50, "user", json!(summary), json!({ "isCompactSummary": true }));
        }
        if turn.plan.is_titled {
            self.bookkeeping(json!({ "type": "ai-title", "aiTitle": summary, "sessionId": self.session.id }));
        }
        self.bookkeeping(json!({ "type": "last-prompt", "lastPrompt": turn.prompt(), "sessionId": self.session.id }));
    }

    /// Writes what a turn leaves outside its transcript.
    fn beside(&mut self, turn: &Turn) {
        let own = format!("{}/{}", self.folder, self.session.id);
        let marker = &turn.marker;

        // A history line names the folder that the session began in.
        let line = |text: String, at: i64| {
            json!({
                "display": text,
                "timestamp": at,
                "project": self.session.turns[0].cwd,
                "sessionId": self.session.id,
            })
        };
        self.history.append(".claude/history.jsonl", line(turn.prompt(), turn.at));

        if turn.plan.has_side_file {
            self.history.append(".claude/history.jsonl", line(format!("!grep {marker}"), turn.at + 25_000));
            self.history.files.insert(format!("{own}/tool-results/{}.txt", turn.id("out")), format!("All of {marker}"));
        }

        if turn.plan.has_subagent {
            let path = format!("{own}/subagents/agent-{}", turn.id("sub"));
            self.history.append(&format!("{path}.meta.json"), json!({ "description": marker }));
            for (second, role) in [(11, "user"), (12, "assistant")] {
                let record = json!({
                    "type": role,
                    "message": { "role": role, "content": format!("Study {marker}") },
                    "isSidechain": true,
                    "uuid": turn.id(role),
                    "timestamp": turn.time(second),
                    "cwd": turn.cwd,
                });
                self.history.append(&format!("{path}.jsonl"), record);
            }
        }
    }
}
