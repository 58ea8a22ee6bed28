//! What differs between agents in the events that they send to `recall-hook`.

use std::path::Path;

use crate::{Object, Surroundings};

/// Enough of a transcript to hold its first record.
pub(crate) const MAX_HEADER_BYTES: u64 = 256_000;

pub trait Hooks: Sync {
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
