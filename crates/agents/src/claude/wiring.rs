//! Claude Code's settings, skills and commands.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::Claude;
use crate::{Description, HookFile, McpFile, Retention, SavedPrompt, Surroundings, Wiring};

impl Wiring for Claude {
    fn hook_file(&self, home: &Path) -> HookFile {
        HookFile::Json { path: home.join("settings.json"), or_toml: None, max_seconds_at_end: None }
    }

    /// It lies beside the usual folder, and inside one that the variable names.
    fn mcp_file(&self, home: &Path, around: &dyn Surroundings) -> McpFile {
        let is_usual = home == around.home().join(self.home().folder);
        let is_named = around.folder_variable(self.home().variable).as_deref() == Some(home);
        let folder = if is_usual && !is_named { around.home() } else { home };
        McpFile::Json {
            path: folder.join(".claude.json"),
            blank: json!({ "type": "stdio", "command": "", "args": [], "env": {} }),
            home_sign: "${HOME}",
        }
    }

    fn skill(&self, home: &Path, name: &str) -> SavedPrompt {
        SavedPrompt::skill(home, name, format!("/{name}"))
    }

    fn command(&self, home: &Path, name: &str) -> Option<SavedPrompt> {
        // Otherwise the model may run a command such as "deploy" unasked.
        let front_matter = "disable-model-invocation: true\n";
        Some(SavedPrompt { front_matter, ..SavedPrompt::command(&home.join("commands"), name) })
    }

    fn has_hooks_off(&self, settings: &Map<String, Value>) -> bool {
        settings.get("disableAllHooks") == Some(&Value::Bool(true))
    }

    fn retention(&self) -> Option<Retention> {
        Some(Retention { key: "cleanupPeriodDays", usual_days: 30 })
    }
}
