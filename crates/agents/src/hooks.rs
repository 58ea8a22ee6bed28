//! What differs between agents in the events that they send to `recall-hook`.

use std::path::Path;

use serde_json::{Value, json};

use crate::{Object, Surroundings};

/// Enough of a transcript to hold its first record.
pub(crate) const MAX_HEADER_BYTES: u64 = 256_000;

/// The name of a prompt's event in the form that most agents share.
pub const PROMPT_EVENT: &str = "UserPromptSubmit";

pub trait Hooks: Sync {
    /// A payload in the form that most agents share, if this agent's own is another.
    fn translate(&self, _payload: &Object<'_>) -> Option<Value> {
        None
    }

    /// What to print so that `context` reaches the model. `None` if nothing can.
    fn context_answer(&self, event: &str, context: &str) -> Option<Value> {
        Some(usual_answer(event, context))
    }

    /// Whether its event has a prompt as its history will. Otherwise the two could count as two turns.
    fn tells_prompt_as_typed(&self) -> bool {
        true
    }

    /// Whether this agent sent a payload to a hook that it found in another agent's settings.
    fn sent_as_guest(&self, _payload: &Object<'_>) -> bool {
        false
    }

    /// The event by which a command that may have failed is told of, if there is one.
    fn failure_event(&self) -> Option<FailureEvent> {
        None
    }

    /// Whether a payload could only be this agent's. It is asked when the command line names no agent.
    fn sent(&self, _payload: &Object<'_>) -> bool {
        false
    }

    /// Whether the agent raised a prompt's event of its own accord, as on a timer.
    fn is_automatic(&self, _payload: &Object<'_>) -> bool {
        false
    }

    /// Whether the person asked the agent to keep no record.
    fn is_unrecorded(&self, _around: &dyn Surroundings) -> bool {
        false
    }

    /// Whether the agent may name a transcript, and then never write it.
    fn may_skip_transcript(&self, _around: &dyn Surroundings) -> bool {
        false
    }

    /// Whether another program ran this agent's hook, for a session of its own.
    fn is_foreign(&self, _transcript: &Path, _around: &dyn Surroundings) -> bool {
        false
    }

    /// Whether the agent is running with no one there to read a warning.
    fn is_headless(&self, _transcript: Option<&Path>, _around: &dyn Surroundings) -> bool {
        false
    }

    /// Whether a session's end allows enough time for a call over the network.
    fn waits_at_end(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub struct FailureEvent {
    pub name: &'static str,
    /// Picks the tools that run commands.
    pub matcher: &'static str,
}

pub fn usual_answer(event: &str, context: &str) -> Value {
    json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": context } })
}

/// A prompt's event in the form that most agents share.
pub(crate) fn prompt_payload(session_id: &str, cwd: &str, prompt: &str) -> Value {
    json!({ "hook_event_name": PROMPT_EVENT, "session_id": session_id, "cwd": cwd, "prompt": prompt })
}
