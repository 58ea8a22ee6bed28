//! Tells what a person typed from what Gemini CLI sends in their name.

use crate::{Json, Object};

const REFERENCED_FILES: &str = "--- Content from referenced files ---";
const HOOK_OPENING: &str = "<hook_context>";
const HOOK_CLOSING: &str = "</hook_context>";
pub const SUMMARY: &str = "<state_snapshot>";
pub const SHELL_LINE: &str = "I ran the following shell command:";
const CONTEXT: &str = "<session_context>";
const NUDGES: [&str; 2] = ["Please continue.", "System: Please continue."];

pub fn is_answer(message: &Object<'_>) -> bool {
    // The second is what early releases of Qwen Code wrote.
    matches!(message.kind().as_ref(), "gemini" | "qwen")
}

/// The text of a `content`, which is a string or a list of parts.
pub fn text_of(content: Json<'_>) -> String {
    if content.is_text() {
        return content.text().into_owned();
    }
    let parts = if content.is_array() { content.array() } else { vec![content] };
    let spoken = parts.into_iter().filter(|part| !part.get("thought").is_true());
    spoken.map(|part| if part.is_text() { part.text() } else { part.get("text").text() }).collect()
}

/// The words of a message in a person's name, without the files and the hooks' output that came with them.
pub fn words_of(message: &Object<'_>) -> String {
    let shown = message.get("displayContent");
    let text = text_of(if shown.is_present() { shown } else { message.get("content") });

    let mut words = String::new();
    let mut rest = before_files(&text);
    while let Some((before, inside)) = rest.split_once(HOOK_OPENING) {
        let Some((_, after)) = inside.split_once(HOOK_CLOSING) else { break };
        words.push_str(before);
        rest = after;
    }
    words.push_str(rest);
    words.trim().to_owned()
}

fn before_files(text: &str) -> &str {
    text.split_once(REFERENCED_FILES).map_or(text, |(before, _)| before)
}

/// `None` unless it is a message that a person may have typed.
pub fn typed_text(message: &Object<'_>) -> Option<String> {
    if message.kind() != "user" {
        return None;
    }
    let words = words_of(message);
    // Only what a person typed has a form for display.
    let is_typed_nudge = message.get("displayContent").is_present() && NUDGES.contains(&words.as_str());
    if is_typed_nudge { Some(words) } else { typed_part(&words).map(str::to_owned) }
}

pub fn typed_part(message: &str) -> Option<&str> {
    let words = before_files(message).trim();
    let is_clients =
        words.is_empty() || restates_context(words) || words.starts_with(SHELL_LINE) || NUDGES.contains(&words);
    (!is_clients).then_some(words)
}

/// Whether it opens a context that is written anew, as after a compaction.
pub fn restates_context(words: &str) -> bool {
    words.starts_with(CONTEXT) || words.starts_with(SUMMARY)
}
