//! Exports, for the command line and the app.

use std::{collections::HashMap, io::Write};

use clap::ValueEnum;
use recall_config::dates::{self, rfc3339};
use recall_history::{Content, Contents, History};
use recall_model::{Millis, SegmentKind, TurnId, TurnSummary};
use recall_render::export::{ExportedTurn, Exporter, Layout, SessionHeading};
use recall_store::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::json;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    #[value(alias = "md")]
    Markdown,
    Json,
    Text,
    Html,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Markdown => "md",
            Self::Json => "json",
            Self::Text => "txt",
            Self::Html => "html",
        }
    }

    /// `None` for JSON, which is data and not a document.
    fn layout(self) -> Option<Layout> {
        match self {
            Self::Markdown => Some(Layout::Markdown),
            Self::Text => Some(Layout::Text),
            Self::Html => Some(Layout::Html),
            Self::Json => None,
        }
    }
}

/// Reads the turns that are being exported, and remembers which of them are damaged.
struct TurnReader<'a> {
    contents: Contents<'a>,
    damaged: Vec<TurnId>,
}

impl TurnReader<'_> {
    /// A turn as it stands now.
    async fn read(&mut self, turn: &TurnSummary) -> Result<Content> {
        let mut content = self.contents.read(&turn.id).await?;
        content.drop_withdrawn();
        if content.is_damaged {
            self.damaged.push(turn.id.clone());
        }
        Ok(content)
    }
}

/// `turns` are newest first. As JSON, a set is a list of sessions, and anything else is one session.
/// Returns the turns of which a part is lost.
pub async fn write(
    history: &History,
    mut turns: Vec<TurnSummary>,
    is_set: bool,
    format: Format,
    out: impl Write,
) -> Result<Vec<TurnId>> {
    turns.reverse();
    group_by_session(&mut turns);
    let sessions: Vec<_> = turns.chunk_by(|a, b| a.session_handle == b.session_handle).collect();

    let contents = Contents::expecting(history, turns.iter().map(|turn| turn.id.clone()).collect());
    let mut reader = TurnReader { contents, damaged: Vec::new() };
    match format.layout() {
        Some(layout) => write_document(history, &sessions, is_set, layout, &mut reader, out).await?,
        None => write_json(history, &sessions, is_set, &mut reader, out).await?,
    }
    Ok(reader.damaged)
}

/// Moves each session's turns up to its first, and otherwise keeps the order.
fn group_by_session(turns: &mut [TurnSummary]) {
    let mut first_places = HashMap::new();
    for (place, turn) in turns.iter().enumerate() {
        first_places.entry(turn.session()).or_insert(place);
    }
    turns.sort_by_cached_key(|turn| first_places[&turn.session()]);
}

async fn write_document(
    history: &History,
    sessions: &[&[TurnSummary]],
    is_set: bool,
    layout: Layout,
    reader: &mut TurnReader<'_>,
    out: impl Write,
) -> Result<()> {
    let notice = if history.is_redacted() {
        "Exported by Recall. Likely secrets were redacted; images were not checked."
    } else {
        "Exported by Recall verbatim. It may hold secrets."
    };
    let document_title = match sessions.first() {
        Some(session) if !is_set => session[0].session_title.as_str(),
        _ => "Recall",
    };

    let mut exporter = Exporter::begin(out, layout, document_title)?;
    for &session in sessions {
        let TurnSummary { session_id: id, session_title: title, project, at, .. } = &session[0];
        exporter.session(&SessionHeading { id, title, project, started: &shown_time(*at, layout) }, notice)?;
        for turn in session {
            let content = reader.read(turn).await?;
            exporter.turn(&ExportedTurn {
                prompt: if turn.has_prompt { &content.prompt } else { turn.caption() },
                typed_at: &shown_time(turn.at, layout),
                ended_at: &shown_time(turn.ended_at, layout),
                note: turn.note.as_deref(),
                is_rewound: turn.rewound,
                segments: &content.segments,
                folder: &turn.project,
            })?;
        }
    }
    exporter.finish()?;
    Ok(())
}

fn shown_time(at: Millis, layout: Layout) -> String {
    match layout {
        Layout::Html => dates::timestamp(at).strftime("%Y-%m-%d %H:%M UTC").to_string(),
        Layout::Markdown | Layout::Text => rfc3339(at),
    }
}

/// A session at a time, so that the whole history is never in memory.
async fn write_json(
    history: &History,
    sessions: &[&[TurnSummary]],
    is_set: bool,
    reader: &mut TurnReader<'_>,
    mut out: impl Write,
) -> Result<()> {
    if is_set {
        out.write_all(b"[")?;
    }
    for (place, session) in sessions.iter().enumerate() {
        let value = session_json(history, session, reader).await?;
        let text = json::printable_value(&value);
        let separator = if place == 0 { "" } else { ",\n" };
        write!(out, "{separator}{text}")?;
    }

    let ending = if is_set { "]\n" } else { "\n" };
    out.write_all(ending.as_bytes())?;
    Ok(out.flush()?)
}

/// `messages` is the shape that older tools' scripts read, and `turns` has everything.
async fn session_json(history: &History, session: &[TurnSummary], reader: &mut TurnReader<'_>) -> Result<Value> {
    let mut messages = Vec::new();
    let mut turns = Vec::new();
    for turn in session {
        let content = reader.read(turn).await?;
        let whole = json::whole_turn(turn, &content, &[]);
        if turn.has_prompt {
            messages.push(json!({ "role": "user", "content": whole["prompt"], "timestamp": rfc3339(turn.at) }));
        }

        let response = response_text(&content);
        if !response.is_empty() {
            messages.push(json!({ "role": "assistant", "content": response, "timestamp": rfc3339(turn.ended_at) }));
        }
        turns.push(whole);
    }

    let first = &session[0];
    Ok(json!({
        "session_id": first.session_id,
        "title": first.session_title,
        "agent": first.agent,
        "project": first.project,
        "redacted": history.is_redacted(),
        "messages": messages,
        "turns": turns,
    }))
}

/// The agent's prose and tool calls, as one text.
fn response_text(content: &Content) -> String {
    let pieces = content.segments.iter().filter_map(|segment| match segment.kind {
        SegmentKind::Text => Some(segment.body.clone()),
        SegmentKind::ToolUse => Some(format!("[tool_use: {}] {}", segment.name, segment.body)),
        _ => None,
    });
    pieces.collect::<Vec<_>>().join("\n")
}
