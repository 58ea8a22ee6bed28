//! Copilot CLI's hooks, MCP servers and skills.

use std::path::Path;

use serde_json::{Value, json};

use super::Copilot;
use crate::{HookFile, Hooks, McpFile, Object, SavedPrompt, Surroundings, Wiring, hooks::prompt_payload};

impl Wiring for Copilot {
    fn hook_file(&self, home: &Path) -> Option<HookFile> {
        Some(HookFile::Own { path: home.join("hooks").join("recall.json"), content: hooks })
    }

    fn mcp_file(&self, home: &Path, _around: &dyn Surroundings) -> McpFile {
        let blank = json!({ "type": "local", "command": "", "args": [], "tools": ["*"] });
        McpFile::under(home.join("mcp-config.json"), "mcpServers", blank)
    }

    fn skill(&self, home: &Path, name: &str, _around: &dyn Surroundings) -> SavedPrompt {
        SavedPrompt::skill(home, name, format!("/{name}"))
    }
}

fn hooks(command_line: &str) -> Value {
    let hook = json!({ "type": "command", "bash": command_line, "powershell": command_line, "timeoutSec": 10 });
    json!({ "version": 1, "hooks": { "userPromptSubmitted": [hook] } })
}

impl Hooks for Copilot {
    /// Its payloads name no event, and only a prompt's is registered.
    fn translate(&self, payload: &Object<'_>) -> Option<Value> {
        let session_id = payload.get("sessionId").string()?;
        let mut translated = prompt_payload(&session_id, &payload.get("cwd").text(), &payload.get("prompt").text());
        // It would show nobody a warning.
        translated["headless"] = true.into();
        Some(translated)
    }

    fn context_answer(&self, _event: &str, context: &str) -> Option<Value> {
        Some(json!({ "additionalContext": context }))
    }

    /// It tells a subagent's task as if the person had typed it.
    fn tells_prompt_as_typed(&self) -> bool {
        false
    }
}
