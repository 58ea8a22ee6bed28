//! Where an agent looks for hooks, MCP servers, skills and commands.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::Surroundings;

/// `home` is always one of the agent's own folders.
pub trait Wiring: Sync {
    fn hook_file(&self, home: &Path) -> HookFile;

    fn mcp_file(&self, home: &Path, around: &dyn Surroundings) -> McpFile;

    fn skill(&self, home: &Path, name: &str) -> SavedPrompt;

    /// `None` if the agent has no slash commands of a person's own.
    fn command(&self, home: &Path, name: &str) -> Option<SavedPrompt>;

    /// Whether the settings in its hook file turn every hook off.
    fn has_hooks_off(&self, _settings: &Map<String, Value>) -> bool {
        false
    }

    /// What the person must do before the agent will run Recall's prompt hook, which is at `position`.
    fn awaits(
        &self,
        _home: &Path,
        _position: Option<HookPosition>,
        _around: &dyn Surroundings,
    ) -> Option<&'static str> {
        None
    }

    /// Set if the agent deletes old transcripts.
    fn retention(&self) -> Option<Retention> {
        None
    }
}

pub enum HookFile {
    /// Lists commands by event, under `hooks`.
    Json {
        path: PathBuf,
        /// Settings in TOML that may list the hooks instead. The agent objects if both files do.
        or_toml: Option<PathBuf>,
        /// The most seconds that the agent allows at a session's end, if it sets a limit.
        max_seconds_at_end: Option<u32>,
    },
    /// A program of Recall's own that the agent loads. The installer fills in its `COMMAND`.
    Extension { path: PathBuf, source: &'static str },
}

pub enum McpFile {
    /// Lists servers under `mcpServers`.
    Json {
        path: PathBuf,
        /// The entry that a new server starts from.
        blank: Value,
        /// What the agent expands to the person's home folder.
        home_sign: &'static str,
    },
    /// Lists servers under `mcp_servers`.
    Toml { path: PathBuf },
}

/// Where a hook stands among those of its event.
#[derive(Clone, Copy, Debug)]
pub struct HookPosition {
    pub is_in_toml: bool,
    pub group: usize,
    pub hook: usize,
}

/// The setting, in the hook file, for how long an agent keeps its transcripts.
#[derive(Clone, Copy, Debug)]
pub struct Retention {
    pub key: &'static str,
    pub usual_days: u64,
}

/// A skill or a slash command.
pub struct SavedPrompt {
    pub path: PathBuf,
    /// What to type in the agent.
    pub invocation: String,
    /// Lines that its front matter needs, besides a name and a description.
    pub front_matter: &'static str,
}

impl HookFile {
    pub fn into_path(self) -> PathBuf {
        match self {
            Self::Json { path, .. } | Self::Extension { path, .. } => path,
        }
    }
}

impl SavedPrompt {
    /// At `skills/NAME/SKILL.md`, where most agents look.
    pub(crate) fn skill(home: &Path, name: &str, invocation: String) -> Self {
        Self { path: home.join("skills").join(name).join("SKILL.md"), invocation, front_matter: "" }
    }

    pub(crate) fn command(folder: &Path, name: &str) -> Self {
        Self { path: folder.join(format!("{name}.md")), invocation: format!("/{name}"), front_matter: "" }
    }
}
