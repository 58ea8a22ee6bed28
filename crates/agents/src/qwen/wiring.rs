//! Qwen Code's settings, hooks, skills and commands.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::Qwen;
use crate::{
    HookEvent, HookFile, Hooks, McpFile, Object, PROMPT_EVENT, SavedPrompt, Surroundings, Wiring, hooks::prompt_payload,
};

const SETTINGS: &str = "settings.json";
/// Every release reads so large a timeout as milliseconds.
const EVENTS: [HookEvent; 1] = [HookEvent::new(PROMPT_EVENT, 10_000)];

impl Wiring for Qwen {
    /// Its history can be moved without its settings.
    fn settings_folder(&self, _history: &Path, around: &dyn Surroundings) -> PathBuf {
        around.folder_variable("QWEN_HOME").unwrap_or_else(|| around.home().join(".qwen"))
    }

    fn hook_file(&self, home: &Path) -> Option<HookFile> {
        Some(HookFile::Json { path: home.join(SETTINGS), or_toml: None, events: &EVENTS })
    }

    fn mcp_file(&self, home: &Path, _around: &dyn Surroundings) -> McpFile {
        McpFile::usual(home.join(SETTINGS))
    }

    fn skill(&self, home: &Path, name: &str, _around: &dyn Surroundings) -> SavedPrompt {
        SavedPrompt::skill(home, name, format!("/{name}"))
    }

    fn command(&self, home: &Path, name: &str) -> Option<SavedPrompt> {
        Some(SavedPrompt::command(&home.join("commands"), name))
    }

    fn has_hooks_off(&self, settings: &Map<String, Value>) -> bool {
        settings.get("disableAllHooks") == Some(&Value::Bool(true))
    }
}

impl Hooks for Qwen {
    /// It raises the event after each tool call too. Only a typed prompt has `submitted_prompt`.
    fn translate(&self, payload: &Object<'_>) -> Option<Value> {
        let is_prompt = payload.get("hook_event_name").text() == PROMPT_EVENT;
        let typed = payload.get("submitted_prompt").text();
        is_prompt.then(|| prompt_payload(&payload.get("session_id").text(), &payload.get("cwd").text(), &typed))
    }
}
