//! The JSON that the CLI prints and the HTTP API returns. Programs rely on it: add, but never rename.

use recall_config::dates::rfc3339;
use recall_history::Content;
use recall_model::{Hit, Part, SessionSummary, TurnSummary, text};
use serde_json::{Value, json};

pub fn turn(turn: &TurnSummary) -> Value {
    json!({
        "id": turn.id,
        "session_id": turn.session_id,
        "session_title": turn.session_title,
        "agent": turn.agent,
        "project": turn.project,
        "project_name": turn.project_name,
        "cwd": turn.cwd,
        "machine": turn.machine,
        "machine_name": turn.machine_name,
        "timestamp": rfc3339(turn.at),
        "ended_at": rfc3339(turn.ended_at),
        "prompt": turn.prompt,
        "has_prompt": turn.has_prompt,
        "edited": turn.edited,
        "branch": turn.branch,
        "model": turn.model,
        "tokens": turn.tokens,
        "files": turn.files,
        "commits": turn.commits,
        "pull_requests": turn.pull_requests,
        "outcome": turn.outcome,
        "has_transcript": turn.has_transcript,
        "rewound": turn.rewound,
        "bookmarked": turn.bookmarked,
        "deleted": turn.deleted,
        "tags": turn.tags,
        "note": turn.note,
    })
}

pub fn whole_turn(summary: &TurnSummary, content: &Content, outvoted_edits: &[String]) -> Value {
    let mut whole = turn(summary);
    if !summary.edited {
        // The index holds only the start of an enormous prompt.
        whole["prompt"] = json!(content.prompt);
    } else if content.prompt != summary.prompt {
        whole["original_prompt"] = json!(content.prompt);
    }
    whole["outvoted_edits"] = json!(outvoted_edits);
    whole["segments"] = json!(content.segments);
    whole
}

pub fn hit(hit: &Hit) -> Value {
    let mut found = turn(&hit.turn);
    found["role"] = json!(if hit.part == Part::Prompt { "user" } else { "assistant" });
    found["part"] = json!(hit.part);
    found["content"] = json!(if hit.message.is_empty() { &hit.excerpt.text } else { &hit.message });
    found["excerpt"] = json!(hit.excerpt.text);
    found["match"] = json!(hit.matched);
    found["via"] = json!(hit.via);
    found["place"] = json!(hit.place.as_ref().map(ToString::to_string));
    found
}

pub fn session(session: &SessionSummary) -> Value {
    json!({
        "session_id": session.session_id,
        "agent": session.agent,
        "project": session.project,
        "project_name": session.project_name,
        "title": session.title,
        "started_at": rfc3339(session.started_at),
        "ended_at": rfc3339(session.ended_at),
        "turn_count": session.turn_count,
        "message_count": session.message_count,
        "first_user_message": session.first_user_message,
        "forked_from": session.forked_from,
        "planned_in": session.planned_in,
        "carried_out_in": session.carried_out_in,
    })
}

/// Indented, and safe to send to a terminal.
pub fn printable(value: &impl serde::Serialize) -> serde_json::Result<String> {
    Ok(made_printable(serde_json::to_string_pretty(value)?))
}

/// The same, but sooner: a `Value` is displayed by code in `serde_json`, which unlike this crate is built for speed.
pub fn printable_value(value: &Value) -> String {
    made_printable(format!("{value:#}"))
}

fn made_printable(json: String) -> String {
    if text::printable(&json) == json {
        return json;
    }

    // JSON escapes only the first 32 control characters.
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if is_printable(character) {
            escaped.push(character);
        } else {
            escaped.push_str(&format!("\\u{:04x}", u32::from(character)));
        }
    }
    escaped
}

fn is_printable(character: char) -> bool {
    let mut buffer = [0; 4];
    text::printable(character.encode_utf8(&mut buffer)).starts_with(character)
}
