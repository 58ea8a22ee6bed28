//! The agents whose transcripts Recall reads, and their names.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// The default is the one meant where none is named, as by a hook that was registered by hand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    #[default]
    Claude,
    Codex,
    Pi,
}

impl Agent {
    pub const ALL: [Self; 3] = [Self::Claude, Self::Codex, Self::Pi];

    /// Every agent by `name`, as in "a, b or c".
    pub fn choices(name: fn(Self) -> &'static str, conjunction: &str) -> String {
        let [others @ .., last] = Self::ALL.map(name);
        format!("{} {conjunction} {last}", others.join(", "))
    }

    /// The name in ids, folders, JSON and flags.
    pub fn key(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Pi => "pi",
        }
    }

    /// The name that people know.
    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Pi => "pi",
        }
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.key())
    }
}

impl FromStr for Agent {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL
            .into_iter()
            .find(|agent| agent.key().eq_ignore_ascii_case(name))
            .ok_or_else(|| format!("{name:?} is not an agent: use {}", Self::choices(Self::key, "or")))
    }
}
