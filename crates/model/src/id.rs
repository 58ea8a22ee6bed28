//! Ids are permanent: links and bookmarks hold them. Each is hashed from its source's own keys,
//! never from text, a path, a machine or a row number.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Agent, Millis};

/// How many hexadecimal digits of the hash an id keeps.
const ID_DIGITS: usize = 16;

/// The id of one sighting of a prompt. A turn answers to the ids of all its sightings.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TurnId(String);

impl TurnId {
    /// `keys` are the agent's own keys for the prompt's record.
    pub fn of_transcript(agent: Agent, keys: &[&str]) -> Self {
        let source = ["transcript", agent.key()];
        Self::hash(&[source.as_slice(), keys].concat())
    }

    /// `position` tells apart different lines with the same session and time.
    pub fn of_history(agent: Agent, session_id: &str, at: Millis, position: u32) -> Self {
        Self::hash(&["history", agent.key(), session_id, &at.to_string(), &position.to_string()])
    }

    pub fn of_hook(spool_name: &str) -> Self {
        Self::hash(&["hook", spool_name])
    }

    /// `keys` are the older tool's own keys for its row.
    pub fn of_older_tool(tool: &str, keys: &[&str]) -> Self {
        let source = ["older", tool];
        Self::hash(&[source.as_slice(), keys].concat())
    }

    /// An id that was made earlier and kept as text.
    pub fn stored(id: impl Into<String>) -> Self {
        Self(id.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn hash(keys: &[&str]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for key in keys {
            // Its length goes first, so that keys do not run together.
            let length = key.len() as u64;
            hasher.update(&length.to_le_bytes());
            hasher.update(key.as_bytes());
        }
        let digits = hasher.finalize().to_hex();
        Self(digits[..ID_DIGITS].to_owned())
    }
}

impl fmt::Display for TurnId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_recipes_never_change() {
        let ids = [
            TurnId::of_transcript(Agent::Claude, &["0b7e"]),
            TurnId::of_history(Agent::Codex, "s1", 1_700_000_000_000, 0),
            TurnId::of_hook("1700000000000-ab"),
        ];
        assert_eq!(ids.map(|id| id.0), ["96ecddfb6172776a", "30b43777bb25939d", "5aef3f79979656e4"]);
    }

    #[test]
    fn keys_do_not_run_together() {
        assert_ne!(TurnId::of_transcript(Agent::Pi, &["ab", "c"]), TurnId::of_transcript(Agent::Pi, &["a", "bc"]));
    }
}
