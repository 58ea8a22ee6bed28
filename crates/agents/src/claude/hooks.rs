//! What Claude Code's hook events leave unsaid, and its environment tells.

use std::path::Path;

use super::Claude;
use crate::{FailureEvent, Hooks, Object, Surroundings, hooks::MAX_HEADER_BYTES, sniff};

/// How it was started.
const ENTRY: &str = "CLAUDE_CODE_ENTRYPOINT";
/// It runs the prompt hook for these too.
const AUTOMATIC_SOURCES: [&str; 4] = ["system", "loop_wakeup", "schedule_wakeup", "poll_event"];

impl Hooks for Claude {
    fn failure_event(&self) -> Option<FailureEvent> {
        Some(FailureEvent { name: "PostToolUseFailure", matcher: "Bash|PowerShell" })
    }

    fn is_automatic(&self, payload: &Object<'_>) -> bool {
        AUTOMATIC_SOURCES.contains(&payload.get("source").text().as_ref())
    }

    fn is_unrecorded(&self, around: &dyn Surroundings) -> bool {
        let setting = around.variable("CLAUDE_CODE_SKIP_PROMPT_HISTORY").unwrap_or_default();
        !matches!(setting.as_str(), "" | "0" | "false")
    }

    /// It names one even under `--no-session-persistence`, which only a script can give.
    fn may_skip_transcript(&self, around: &dyn Surroundings) -> bool {
        around.variable(ENTRY).is_some_and(|entry| entry.starts_with("sdk-"))
    }

    /// Other programs run the hooks in Claude Code's settings, and Recall does not know them all.
    fn is_foreign(&self, transcript: &Path, around: &dyn Surroundings) -> bool {
        let is_in_own_place = transcript.ancestors().nth(2).is_some_and(|folder| folder.ends_with("projects"));
        if is_in_own_place {
            return false;
        }
        let start = around.read(transcript, MAX_HEADER_BYTES).unwrap_or_default();
        !start.is_empty() && sniff(&start).is_none()
    }

    fn is_headless(&self, _transcript: Option<&Path>, around: &dyn Surroundings) -> bool {
        around.variable(ENTRY).is_some_and(|entry| entry == "sdk-cli")
    }

    fn waits_at_end(&self) -> bool {
        true
    }
}
