//! Codex's files.

use super::Codex;
use crate::{Files, Role};

impl Files for Codex {
    fn entries(&self) -> &'static [&'static str] {
        &["sessions", "archived_sessions", "history.jsonl", "session_index.jsonl"]
    }

    fn role(&self, path: &str) -> Option<Role> {
        match path {
            "history.jsonl" => Some(Role::History),
            "session_index.jsonl" => Some(Role::Titles),
            _ => path.ends_with(".jsonl").then_some(Role::Transcript),
        }
    }
}
