//! pi's extensions, MCP servers, skills and prompt templates.

use std::path::Path;

use serde_json::json;

use super::Pi;
use crate::{HookFile, McpFile, SavedPrompt, Surroundings, Wiring};

impl Wiring for Pi {
    fn hook_file(&self, home: &Path) -> Option<HookFile> {
        Some(HookFile::Extension { path: home.join("extensions").join("recall.ts"), source: include_str!("recall.ts") })
    }

    fn mcp_file(&self, home: &Path, _around: &dyn Surroundings) -> McpFile {
        McpFile::Json {
            path: home.join("mcp.json"),
            servers: "mcpServers",
            // Otherwise the model could reach the tools only from a script.
            blank: json!({ "command": "", "args": [], "exposure": "direct" }),
            home_sign: "~",
        }
    }

    fn takes_comments(&self) -> bool {
        false
    }

    fn skill(&self, home: &Path, name: &str, _around: &dyn Surroundings) -> SavedPrompt {
        SavedPrompt::skill(home, name, format!("/skill:{name}"))
    }

    fn command(&self, home: &Path, name: &str) -> Option<SavedPrompt> {
        Some(SavedPrompt::command(&home.join("prompts"), name))
    }
}
