//! Where an agent looks for hooks, MCP servers, skills and commands.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::Surroundings;

/// `home` is always the folder that [`Wiring::settings_folder`] gave.
pub trait Wiring: Sync {
    /// Where its settings are, given where its history is.
    fn settings_folder(&self, history: &Path, _around: &dyn Surroundings) -> PathBuf {
        history.to_owned()
    }

    /// `None` if it has no hook that is safe to use.
    fn hook_file(&self, _home: &Path) -> Option<HookFile> {
        None
    }

    fn mcp_file(&self, home: &Path, around: &dyn Surroundings) -> McpFile;

    fn skill(&self, home: &Path, name: &str, around: &dyn Surroundings) -> SavedPrompt;

    /// `None` if the agent has no slash commands of a person's own that are written in Markdown.
    fn command(&self, _home: &Path, _name: &str) -> Option<SavedPrompt> {
        None
    }

    /// Whether its JSON may have comments, and commas after the last of a list.
    fn takes_comments(&self) -> bool {
        true
    }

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
        events: &'static [HookEvent],
    },
    /// A file of hooks that is Recall's alone. `content` makes it from the hook's command line.
    Own { path: PathBuf, content: fn(&str) -> Value },
    /// A program of Recall's own that the agent loads. The installer fills in its `COMMAND`.
    Extension { path: PathBuf, source: &'static str },
}

#[derive(Clone, Copy)]
pub struct HookEvent {
    pub name: &'static str,
    /// In the agent's own unit.
    pub timeout: u32,
    /// Picks the tools that it is for.
    pub matcher: Option<&'static str>,
}

impl HookEvent {
    pub const fn new(name: &'static str, timeout: u32) -> Self {
        Self { name, timeout, matcher: None }
    }

    /// An agent may forget that it trusts an entry if it changes or moves, so these stay as they are.
    pub(crate) const fn usual(seconds_at_end: u32) -> [Self; 4] {
        [
            Self::new(crate::PROMPT_EVENT, 10),
            Self::new("SessionStart", 35),
            Self::new("PreCompact", 60),
            Self::new("SessionEnd", seconds_at_end),
        ]
    }
}

pub enum McpFile {
    Json {
        path: PathBuf,
        /// The key under which it lists servers.
        servers: &'static str,
        /// The entry that a new server starts from. If its `command` is a list, that takes the arguments too.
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
    /// With a dot between the keys that lead to it.
    pub key: &'static str,
    /// Reads the settings. `None` if they keep transcripts for good, or cannot be understood.
    pub days_in: fn(&Map<String, Value>) -> Option<u64>,
    /// The setting's value for a number of days.
    pub value_for: fn(u64) -> Value,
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
            Self::Json { path, .. } | Self::Own { path, .. } | Self::Extension { path, .. } => path,
        }
    }
}

impl McpFile {
    /// In the form that most agents share.
    pub(crate) fn usual(path: PathBuf) -> Self {
        Self::under(path, "mcpServers", json!({ "command": "", "args": [] }))
    }

    pub(crate) fn under(path: PathBuf, servers: &'static str, blank: Value) -> Self {
        Self::Json { path, servers, blank, home_sign: "${HOME}" }
    }
}

impl SavedPrompt {
    /// In `~/.agents`, for an agent that is not known to have a folder of skills to itself.
    pub(crate) fn shared_skill(name: &str, invocation: String, around: &dyn Surroundings) -> Self {
        Self::skill(&around.home().join(".agents"), name, invocation)
    }

    /// At `skills/NAME/SKILL.md`, where most agents look.
    pub(crate) fn skill(home: &Path, name: &str, invocation: String) -> Self {
        Self { path: home.join("skills").join(name).join("SKILL.md"), invocation, front_matter: "" }
    }

    pub(crate) fn command(folder: &Path, name: &str) -> Self {
        Self { path: folder.join(format!("{name}.md")), invocation: format!("/{name}"), front_matter: "" }
    }
}
