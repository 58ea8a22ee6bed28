//! Tells a person's words from what Codex, its app or an editor sends in their name.

use crate::markup::after_elements;

/// How the texts start that every release has written itself.
const CLIENT_OPENINGS: &[&str] = &[
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<user_shell_command>",
    "<turn_aborted>",
    "<skill>",
    "<subagent_notification>",
    "<hook_prompt",
];
/// How the tags end that Codex wraps its other messages in, such as `<goal_context>`.
const TAG_ENDINGS: [&str; 6] = ["_context", "-context", "_instructions", "_notification", "_plugins", "user_action"];
/// The heading under which an editor puts the request, after its own headings about files and tabs.
const REQUEST_HEADINGS: [&str; 2] = ["\n## My request for Codex:", "\n## My request:"];
/// Codex's own warnings to the model.
const WARNING_OPENINGS: [&str; 2] =
    ["Warning: apply_patch was requested via", "Warning: The maximum number of unified exec"];

pub fn is_from_client(text: &str) -> bool {
    CLIENT_OPENINGS.iter().any(|opening| text.starts_with(opening))
}

pub fn typed_part(message: &str) -> Option<&str> {
    let words = after_elements(message, |tag| TAG_ENDINGS.iter().any(|ending| tag.ends_with(ending)));
    let is_only_context = words.is_empty() && !message.is_empty();
    let is_warning = WARNING_OPENINGS.iter().any(|opening| words.starts_with(opening));
    if is_only_context || is_warning || is_from_client(words) {
        return None;
    }

    let wrapped = REQUEST_HEADINGS.iter().find_map(|heading| words.split_once(heading));
    match wrapped {
        Some((_, request)) if words.starts_with("# ") => Some(request.trim()),
        _ => Some(words),
    }
}
