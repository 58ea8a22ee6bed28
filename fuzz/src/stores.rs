//! Feeds the agents that are kept in journals: every file, and every value in a database, holds the same bytes.

use std::{
    collections::HashMap,
    io,
    path::{Path, PathBuf},
};

use recall_agents::{
    Surroundings,
    journal::{Database, Disk, Holds, Journal, Keeper, Row, Seekable, Session, Store},
    survey,
};
use recall_config::Locations;
use recall_model::Agent;

use crate::Outcome;

/// A store of each form.
type Form = (Agent, &'static str, Holds);

pub const FILES: [Form; 17] = [
    (Agent::OpenCode, "/h/storage/session/p", Holds::Many),
    (Agent::Gemini, "/h/tmp/p/chats/session-1.jsonl", Holds::One),
    (Agent::Gemini, "/h/tmp/p/chats/session-1.json", Holds::One),
    (Agent::Gemini, "/h/tmp/p/logs.json", Holds::Many),
    (Agent::Qwen, "/h/projects/p/chats/s.jsonl", Holds::One),
    (Agent::Copilot, "/h/session-state/s/events.jsonl", Holds::One),
    (Agent::Kimi, "/h/sessions/w/s/agents/main/wire.jsonl", Holds::One),
    (Agent::Cursor, "/h/projects/p/agent-transcripts/s.jsonl", Holds::One),
    (Agent::Cursor, "/h/projects/p/agent-transcripts/s.txt", Holds::One),
    (Agent::VsCode, "/h/w/chatSessions/s.jsonl", Holds::One),
    (Agent::VsCode, "/h/w/chatSessions/s.json", Holds::One),
    (Agent::Cline, "/h/sessions/s/s.messages.json", Holds::One),
    (Agent::Roo, "/h/tasks/t/ui_messages.json", Holds::One),
    (Agent::Cowork, "/h/t/.claude/projects/p/s.jsonl", Holds::One),
    (Agent::Aider, "/p/.aider.chat.history.md", Holds::Many),
    (Agent::ChatGpt, "/conversations.json", Holds::Export),
    (Agent::ClaudeAi, "/conversations.json", Holds::Export),
];

pub const DATABASES: [Form; 7] = [
    (Agent::OpenCode, "/h/opencode.db", Holds::Many),
    (Agent::Crush, "/p/.crush/crush.db", Holds::Many),
    (Agent::Cursor, "/h/globalStorage/state.vscdb", Holds::Many),
    (Agent::Cursor, "/h/workspaceStorage/w/state.vscdb", Holds::Many),
    (Agent::Cursor, "/h/chats/p/s/store.db", Holds::One),
    (Agent::VsCode, "/h/workspaceStorage/w/state.vscdb", Holds::Many),
    (Agent::Zed, "/h/threads/threads.db", Holds::Many),
];

pub fn run(forms: &[Form], bytes: &[u8]) -> Outcome {
    let disk = FuzzedDisk { bytes: bytes.to_vec(), locations: Locations::under(Path::new("/nonexistent")) };
    for (agent, path, holds) in forms {
        let journals = recall_agents::of(*agent).journals().ok_or("it has no journals")?;
        let companions = vec![PathBuf::from("/h/state.json"), PathBuf::from("/h/agent-1.jsonl")];
        let store = Store { holds: *holds, ..Store::of_one(path.into(), companions) };
        let mut sessions = Sessions::default();
        // To refuse the bytes is no finding.
        let _ = journals.gather(&store, &disk, &mut sessions);
        for session in sessions.0 {
            check_journal(*agent, &session)?;
        }
    }
    Ok(())
}

/// Its journal has no damaged line, can be read and judged, and needs nothing added.
fn check_journal(agent: Agent, session: &Session) -> Outcome {
    let draft = session.draft(&Journal::default(), 0);
    let written = Journal::default().additions(&draft, draft.text.as_bytes());
    for line in written.lines() {
        assert!(recall_agents::Json::parse(line).is_some(), "{line}");
    }
    crate::transcript(agent, written.as_bytes())?;
    survey(agent, "s.jsonl", written.as_bytes())?;

    let held = Journal::read(written.as_bytes());
    let again = session.draft(&held, 0);
    assert_eq!(held.additions(&again, again.text.as_bytes()), "");
    Ok(())
}

#[derive(Default)]
struct Sessions(Vec<Session>);

impl Keeper for Sessions {
    fn wants(&mut self, _session_id: &str, _stamp: &str) -> bool {
        true
    }

    fn has_from_elsewhere(&self, _session_id: &str) -> bool {
        false
    }

    fn each_kept_record(&self, _visit: &mut dyn FnMut(recall_agents::Json<'_>)) -> io::Result<()> {
        Ok(())
    }

    fn keep(&mut self, session: Session) -> io::Result<()> {
        self.0.push(session);
        Ok(())
    }

    fn pass_over(&mut self, _session_id: &str, _cause: io::Error) {}
}

struct FuzzedDisk {
    bytes: Vec<u8>,
    locations: Locations,
}

impl Disk for FuzzedDisk {
    fn around(&self) -> &dyn Surroundings {
        &self.locations
    }

    fn projects(&self) -> &[PathBuf] {
        &[]
    }

    fn exists(&self, _path: &Path) -> bool {
        false
    }

    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        if folder.starts_with("/h/storage") { vec![folder.join("one.json")] } else { Vec::new() }
    }

    /// An agent's records of its own state must be JSON before its logs are read.
    fn open(&self, file: &Path) -> io::Result<Box<dyn Seekable>> {
        let bytes = if file.ends_with("state.json") { b"{}".to_vec() } else { self.bytes.clone() };
        Ok(Box::new(io::Cursor::new(bytes)))
    }

    fn database(&self, _file: &Path) -> io::Result<Box<dyn Database>> {
        Ok(Box::new(FuzzedDatabase(self.bytes.clone())))
    }
}

/// Each query gives a row for each stretch of the bytes between two empty lines.
struct FuzzedDatabase(Vec<u8>);

impl Database for FuzzedDatabase {
    fn rows(&mut self, _query: &'static str, _arguments: &[&str]) -> io::Result<Vec<Row>> {
        const MAX_ROWS: usize = 3;
        let text = String::from_utf8_lossy(&self.0);
        let row = |(number, value): (usize, &str)| {
            let id = format!("b{number}");
            let role = if number == 0 { "user" } else { "assistant" };
            let columns = [
                ("id", id.as_str()),
                ("message_id", "b0"),
                ("role", role),
                ("data_type", "json"),
                ("value", value),
                ("data", value),
                ("parts", value),
            ];
            Row(HashMap::from(columns.map(|(name, value)| (name.to_owned(), value.into()))))
        };
        Ok(text.splitn(MAX_ROWS, "\n\n").enumerate().map(row).collect())
    }
}
