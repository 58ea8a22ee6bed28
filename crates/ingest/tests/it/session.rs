//! A Claude Code session that a test writes record by record.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use recall_config::dates;
use serde_json::{Value, json};

pub struct Session {
    pub id: String,
    pub file: PathBuf,
    pub cwd: PathBuf,
    /// The time of the next record.
    pub at: i64,
    records: usize,
}

impl Session {
    /// Its first record is `days_ago` old.
    pub fn new(home: &Path, id: &str, days_ago: i64) -> Self {
        let file = home.join(format!(".claude/projects/shop/{id}.jsonl"));
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        Self {
            id: id.to_owned(),
            file,
            cwd: home.join("shop"),
            at: dates::now() - days_ago * recall_model::DAY,
            records: 0,
        }
    }

    /// The fields of `more` are added to the record, or replace its own.
    pub fn write(&mut self, kind: &str, content: Value, more: Value) -> &mut Self {
        let mut record = json!({
            "type": kind,
            "uuid": format!("{}-{}", self.id, self.records),
            "sessionId": self.id,
            "cwd": self.cwd,
            "timestamp": dates::rfc3339(self.at),
            "message": { "content": content },
        });
        record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        append(&self.file, format!("{record}\n").as_bytes());

        self.at += 10;
        self.records += 1;
        self
    }

    pub fn prompt(&mut self, text: &str) -> &mut Self {
        self.write("user", json!(text), json!({}))
    }

    pub fn turn(&mut self, prompt: &str, reply: &str) -> &mut Self {
        self.prompt(prompt).write("assistant", json!([{ "type": "text", "text": reply }]), json!({}))
    }

    pub fn tool(&mut self, name: &str, input: Value, output: &str) -> &mut Self {
        self.tool_with(name, input, output, json!({}))
    }

    /// `more` goes into the result's record. An output that starts with an exit code is an error.
    pub fn tool_with(&mut self, name: &str, input: Value, output: &str, more: Value) -> &mut Self {
        let id = format!("call-{}", self.records);
        let is_error = output.starts_with("Exit code");
        let result = json!({ "type": "tool_result", "tool_use_id": id, "content": output, "is_error": is_error });
        self.write("assistant", json!([{ "type": "tool_use", "id": id, "name": name, "input": input }]), json!({}));
        self.write("user", json!([result]), more)
    }
}

pub fn append(file: &Path, bytes: &[u8]) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    let mut opened = fs::OpenOptions::new().append(true).create(true).open(file).unwrap();
    opened.write_all(bytes).unwrap();
}
