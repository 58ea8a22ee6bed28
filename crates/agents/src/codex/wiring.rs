//! Codex's settings and skills.

use std::path::Path;

use super::Codex;
use crate::{HookEvent, HookFile, HookPosition, McpFile, SavedPrompt, Surroundings, Wiring};

const SETTINGS: &str = "config.toml";
const HOOKS: &str = "hooks.json";
/// It allows a session's end three seconds at most.
const EVENTS: [HookEvent; 4] = HookEvent::usual(3);
const ASK_FOR_TRUST: &str =
    "Start Codex and trust Recall's hooks when it asks, or in /hooks. Until then it skips them without a word.";

impl Wiring for Codex {
    fn hook_file(&self, home: &Path) -> Option<HookFile> {
        Some(HookFile::Json { path: home.join(HOOKS), or_toml: Some(home.join(SETTINGS)), events: &EVENTS })
    }

    fn mcp_file(&self, home: &Path, _around: &dyn Surroundings) -> McpFile {
        McpFile::Toml { path: home.join(SETTINGS) }
    }

    fn takes_comments(&self) -> bool {
        false
    }

    fn skill(&self, home: &Path, name: &str, _around: &dyn Surroundings) -> SavedPrompt {
        SavedPrompt::skill(home, name, format!("${name}"))
    }

    fn awaits(&self, home: &Path, position: Option<HookPosition>, around: &dyn Surroundings) -> Option<&'static str> {
        let hash = position.and_then(|position| trusted_hash(home, position, around));
        hash.is_none().then_some(ASK_FOR_TRUST)
    }
}

/// Codex records its trust by a hook's place in its file, and forgets it if the hook changes or moves.
fn trusted_hash(home: &Path, position: HookPosition, around: &dyn Surroundings) -> Option<toml::Value> {
    let bytes = around.read(&home.join(SETTINGS), u64::MAX)?;
    let settings: toml::Table = str::from_utf8(&bytes).ok()?.parse().ok()?;
    let states = settings.get("hooks")?.get("state")?.as_table()?;
    let file = if position.is_in_toml { SETTINGS } else { HOOKS };
    let place = format!("{file}:user_prompt_submit:{}:{}", position.group, position.hook);
    let (_, state) = states.iter().find(|(key, _)| key.ends_with(&place))?;
    state.get("trusted_hash").cloned()
}
