//! OpenCode's plugins, MCP servers, skills and commands. Its settings are apart from its history.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::OpenCode;
use crate::{HookFile, McpFile, SavedPrompt, Surroundings, Wiring, homes::in_xdg_settings};

impl Wiring for OpenCode {
    fn settings_folder(&self, _history: &Path, around: &dyn Surroundings) -> PathBuf {
        in_xdg_settings("opencode", around)
    }

    fn hook_file(&self, home: &Path) -> Option<HookFile> {
        Some(HookFile::Extension { path: home.join("plugin").join("recall.ts"), source: include_str!("recall.ts") })
    }

    fn mcp_file(&self, home: &Path, around: &dyn Surroundings) -> McpFile {
        mcp_file(home, "opencode", around)
    }

    fn skill(&self, home: &Path, name: &str, _around: &dyn Surroundings) -> SavedPrompt {
        SavedPrompt::skill(home, name, format!("use the {name} skill"))
    }

    fn command(&self, home: &Path, name: &str) -> Option<SavedPrompt> {
        Some(SavedPrompt::command(&home.join("command"), name))
    }
}

pub fn mcp_file(home: &Path, program: &str, around: &dyn Surroundings) -> McpFile {
    // It makes the one with comments itself, so the plain one comes first: the choice must not change.
    let plain = home.join(format!("{program}.json"));
    let with_comments = plain.with_extension("jsonc");
    let path = if !around.exists(&plain) && around.exists(&with_comments) { with_comments } else { plain };
    McpFile::under(path, "mcp", json!({ "type": "local", "command": [] }))
}
