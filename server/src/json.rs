//! The JSON that the CLI prints and the HTTP API returns. Programs rely on it: add, but never rename.

use recall_ingest::read::Content;
use recall_model::{Hit, Part, SessionSummary, TurnSummary};
use recall_store::dates::rfc3339;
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
        "timestamp": rfc3339(turn.at),
        "ended_at": rfc3339(turn.ended_at),
        "prompt": turn.prompt,
        "edited": turn.edited,
        "branch": turn.branch,
        "model": turn.model,
        "tokens": turn.tokens,
        "files": turn.files,
        "has_transcript": turn.has_transcript,
        "rewound": turn.rewound,
        "bookmarked": turn.bookmarked,
        "deleted": turn.deleted,
        "tags": turn.tags,
        "note": turn.note,
    })
}

pub fn whole_turn(summary: &TurnSummary, content: &Content) -> Value {
    let mut whole = turn(summary);
    // The index holds only the start of an enormous prompt.
    whole[if summary.edited { "original_prompt" } else { "prompt" }] = json!(content.prompt);
    whole["segments"] = json!(content.segments);
    whole
}

pub fn hit(hit: &Hit) -> Value {
    let mut found = turn(&hit.turn);
    found["role"] = json!(if hit.part == Part::Prompt { "user" } else { "assistant" });
    found["part"] = json!(hit.part);
    found["content"] = json!(hit.excerpt.text);
    found["match"] = json!(hit.matched);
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
    })
}
