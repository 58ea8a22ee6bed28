//! Gemini CLI's settings, hooks and skills.

use std::path::Path;

use serde_json::{Map, Value};

use super::Gemini;
use crate::{
    HookEvent, HookFile, Hooks, McpFile, Object, Retention, SavedPrompt, Surroundings, Wiring, hooks::prompt_payload,
    usual_answer,
};

const SETTINGS: &str = "settings.json";
/// What a `SessionStart` hook adds can cost a headless run its prompt, so only this event is used.
const PROMPT_EVENT: &str = "BeforeAgent";
/// Its timeouts are in milliseconds.
const EVENTS: [HookEvent; 1] = [HookEvent::new(PROMPT_EVENT, 10_000)];
const USUAL_DAYS: u64 = 30;

impl Wiring for Gemini {
    fn hook_file(&self, home: &Path) -> Option<HookFile> {
        Some(HookFile::Json { path: home.join(SETTINGS), or_toml: None, events: &EVENTS })
    }

    fn mcp_file(&self, home: &Path, _around: &dyn Surroundings) -> McpFile {
        McpFile::usual(home.join(SETTINGS))
    }

    fn skill(&self, home: &Path, name: &str, _around: &dyn Surroundings) -> SavedPrompt {
        SavedPrompt::skill(home, name, format!("/{name}"))
    }

    fn has_hooks_off(&self, settings: &Map<String, Value>) -> bool {
        settings.get("hooksConfig").is_some_and(|hooks| hooks["enabled"] == false)
    }

    fn retention(&self) -> Option<Retention> {
        let value_for = |days: u64| Value::from(format!("{days}d"));
        Some(Retention { key: "general.sessionRetention.maxAge", days_in, value_for })
    }
}

fn days_in(settings: &Map<String, Value>) -> Option<u64> {
    let retention = &settings.get("general").unwrap_or(&Value::Null)["sessionRetention"];
    if retention["enabled"] == false {
        return None;
    }
    let Some(age) = retention["maxAge"].as_str() else { return Some(USUAL_DAYS) };
    let (count, unit) = age.split_at_checked(age.len().checked_sub(1)?)?;
    let count: u64 = count.parse().ok()?;
    match unit {
        "h" => Some(count / 24),
        "d" => Some(count),
        "w" => count.checked_mul(7),
        "m" => count.checked_mul(30),
        _ => None,
    }
}

impl Hooks for Gemini {
    fn translate(&self, payload: &Object<'_>) -> Option<Value> {
        let is_prompt = payload.get("hook_event_name").text() == PROMPT_EVENT;
        is_prompt.then(|| {
            prompt_payload(&payload.get("session_id").text(), &payload.get("cwd").text(), &payload.get("prompt").text())
        })
    }

    fn context_answer(&self, _event: &str, context: &str) -> Option<Value> {
        Some(usual_answer(PROMPT_EVENT, context))
    }

    /// It tells a command's expansion, and the files that a prompt names.
    fn tells_prompt_as_typed(&self) -> bool {
        false
    }
}
