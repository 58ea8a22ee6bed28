//! What sets Codex's hook events apart.

use std::path::Path;

use super::Codex;
use crate::{FailureEvent, Hooks, Json, Object, Surroundings, hooks::MAX_HEADER_BYTES};

impl Hooks for Codex {
    fn failure_event(&self) -> Option<FailureEvent> {
        Some(FailureEvent { name: "PostToolUse", matcher: "Bash" })
    }

    fn sent(&self, payload: &Object<'_>) -> bool {
        payload.has("turn_id")
    }

    /// Only the transcript's header tells of `codex exec`.
    fn is_headless(&self, transcript: Option<&Path>, around: &dyn Surroundings) -> bool {
        let Some(start) = transcript.and_then(|path| around.read(path, MAX_HEADER_BYTES)) else { return false };
        let first_line = start.split(|byte| *byte == b'\n').next().unwrap_or_default();
        let first_line = String::from_utf8_lossy(first_line);
        let header = Json::parse(first_line.trim()).unwrap_or_default();
        header.get("payload").get("source").text() == "exec"
    }
}
