//! Claude Code's settings, skills and commands.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::Claude;
use crate::{Description, HookEvent, HookFile, McpFile, Retention, SavedPrompt, Surroundings, Wiring};

const EVENTS: [HookEvent; 4] = HookEvent::usual(30);
const RETENTION_KEY: &str = "cleanupPeriodDays";
const USUAL_DAYS: u64 = 30;

impl Wiring for Claude {
    fn hook_file(&self, home: &Path) -> Option<HookFile> {
        Some(HookFile::Json { path: home.join("settings.json"), or_toml: None, events: &EVENTS })
    }

    /// It lies beside the usual folder, and inside one that the variable names.
    fn mcp_file(&self, home: &Path, around: &dyn Surroundings) -> McpFile {
        let is_usual = self.home(around).as_deref() == Some(home);
        let is_named = self.moved_home(around).as_deref() == Some(home);
        let folder = if is_usual && !is_named { around.home() } else { home };
        let blank = json!({ "type": "stdio", "command": "", "args": [], "env": {} });
        McpFile::under(folder.join(".claude.json"), "mcpServers", blank)
    }

    fn takes_comments(&self) -> bool {
        false
    }

    fn skill(&self, home: &Path, name: &str, _around: &dyn Surroundings) -> SavedPrompt {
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
        let days_in =
            |settings: &Map<String, Value>| settings.get(RETENTION_KEY).map_or(Some(USUAL_DAYS), Value::as_u64);
        Some(Retention { key: RETENTION_KEY, days_in, value_for: Value::from })
    }
}
