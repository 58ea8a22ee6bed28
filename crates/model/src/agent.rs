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
    OpenCode,
    Kilo,
    Gemini,
    Qwen,
    Copilot,
    Kimi,
    Crush,
    Cursor,
    VsCode,
    Cline,
    Roo,
    Aider,
    Zed,
    Cowork,
    ChatGpt,
    ClaudeAi,
}

impl Agent {
    pub const ALL: [Self; 19] = [
        Self::Claude,
        Self::Codex,
        Self::Pi,
        Self::OpenCode,
        Self::Kilo,
        Self::Gemini,
        Self::Qwen,
        Self::Copilot,
        Self::Kimi,
        Self::Crush,
        Self::Cursor,
        Self::VsCode,
        Self::Cline,
        Self::Roo,
        Self::Aider,
        Self::Zed,
        Self::Cowork,
        Self::ChatGpt,
        Self::ClaudeAi,
    ];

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
            Self::OpenCode => "opencode",
            Self::Kilo => "kilo",
            Self::Gemini => "gemini",
            Self::Qwen => "qwen",
            Self::Copilot => "copilot",
            Self::Kimi => "kimi",
            Self::Crush => "crush",
            Self::Cursor => "cursor",
            Self::VsCode => "vscode",
            Self::Cline => "cline",
            Self::Roo => "roo",
            Self::Aider => "aider",
            Self::Zed => "zed",
            Self::Cowork => "cowork",
            Self::ChatGpt => "chatgpt",
            Self::ClaudeAi => "claudeai",
        }
    }

    /// The name that people know.
    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Pi => "pi",
            Self::OpenCode => "OpenCode",
            Self::Kilo => "Kilo Code",
            Self::Gemini => "Gemini CLI",
            Self::Qwen => "Qwen Code",
            Self::Copilot => "Copilot CLI",
            Self::Kimi => "Kimi Code",
            Self::Crush => "Crush",
            Self::Cursor => "Cursor",
            Self::VsCode => "VS Code",
            Self::Cline => "Cline",
            Self::Roo => "Roo Code",
            Self::Aider => "Aider",
            Self::Zed => "Zed",
            Self::Cowork => "Cowork",
            Self::ChatGpt => "ChatGPT",
            Self::ClaudeAi => "claude.ai",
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
