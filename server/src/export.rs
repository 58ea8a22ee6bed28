//! Exports, for the command line and the app.

use std::io::{self, Write};

use clap::ValueEnum;
use recall_config::dates::{self, rfc3339};
use recall_history::{Content, Contents, History};
use recall_model::{SegmentKind, TurnId, TurnSummary};
use recall_render::export::{ExportedTurn, Exporter, Layout, SessionHeading};
use recall_store::{Error, Result};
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
}

/// One turn, or a session's, newest first.
pub async fn named(store: &History, id: &str) -> Result<Vec<TurnSummary>> {
    let turns = store.named_turns(id).await?;
    if turns.iter().any(|turn| turn.deleted) {
        return Err(Error::refused(format!("{id} is in the trash"), "`recall undelete` brings it back."));
    }
    Ok(turns)
}

/// Reads the turns that are being exported.
struct Standing<'a> {
    contents: Contents<'a>,
    damaged: Vec<TurnId>,
}

impl Standing<'_> {
    /// A turn as it stands now.
    async fn read(&mut self, turn: &TurnSummary) -> Result<Content> {
        let mut content = self.contents.read(&turn.id).await?;
        content.drop_withdrawn();
        self.damaged.extend(content.is_damaged.then(|| turn.id.clone()));
        Ok(content)
    }
}

/// `turns` are newest first. As JSON, a set is a list of sessions, and anything else is one session.
/// Returns the turns of which a part is lost.
pub async fn write(
    store: &History,
    mut turns: Vec<TurnSummary>,
    is_set: bool,
    format: Format,
    mut out: impl Write,
) -> Result<Vec<TurnId>> {
    turns.reverse();
    let mut order = std::collections::HashMap::new();
    turns.iter().enumerate().for_each(|(place, turn)| _ = order.entry(turn.session()).or_insert(place));
    turns.sort_by_cached_key(|turn| order[&turn.session()]);
    let contents = Contents::expecting(store, turns.iter().map(|turn| turn.id.clone()).collect());
    let mut standing = Standing { contents, damaged: Vec::new() };
    let sessions: Vec<_> = turns.chunk_by(|a, b| a.session_handle == b.session_handle).collect();
    let layout = match format {
        Format::Markdown => Layout::Markdown,
        Format::Text => Layout::Text,
        Format::Html => Layout::Html,
        Format::Json => {
            out.write_all(if is_set { b"[" } else { b"" })?;
            for (place, session) in sessions.iter().enumerate() {
                let text = json::printable(&as_json(store, session, &mut standing).await?).map_err(io::Error::from)?;
                write!(out, "{}{text}", if place == 0 { "" } else { ",\n" })?;
            }
            out.write_all(if is_set { b"]\n" } else { b"\n" })?;
            out.flush()?;
            return Ok(standing.damaged);
        }
    };
    let notice = match store.is_redacted() {
        true => "Exported by Recall. Likely secrets were redacted; images were not checked.",
        false => "Exported by Recall verbatim. It may hold secrets.",
    };
    let time = |at| match layout {
        Layout::Html => dates::timestamp(at).strftime("%Y-%m-%d %H:%M UTC").to_string(),
        _ => rfc3339(at),
    };
    let mut exporter =
        Exporter::begin(out, layout, turns.first().filter(|_| !is_set).map_or("Recall", |turn| &turn.session_title))?;
    for session in sessions {
        let TurnSummary { session_id: id, session_title: title, project, at, .. } = &session[0];
        exporter.session(&SessionHeading { id, title, project, started: &time(*at) }, notice)?;
        for turn in session {
            let content = standing.read(turn).await?;
            exporter.turn(&ExportedTurn {
                prompt: &content.prompt,
                typed_at: &time(turn.at),
                ended_at: &time(turn.ended_at),
                note: turn.note.as_deref(),
                is_rewound: turn.rewound,
                segments: &content.segments,
                folder: &turn.project,
            })?;
        }
    }
    exporter.finish()?;
    Ok(standing.damaged)
}

/// `messages` is the shape that older tools' scripts read, and `turns` has everything.
async fn as_json(store: &History, session: &[TurnSummary], standing: &mut Standing<'_>) -> Result<Value> {
    let (mut messages, mut turns) = (Vec::new(), Vec::new());
    for turn in session {
        let content = standing.read(turn).await?;
        let whole = json::whole_turn(turn, &content, &[]);
        messages.push(json!({ "role": "user", "content": whole["prompt"], "timestamp": rfc3339(turn.at) }));
        let said = content.segments.iter().filter_map(|segment| match segment.kind {
            SegmentKind::Text => Some(segment.body.clone()),
            SegmentKind::ToolUse => Some(format!("[tool_use: {}] {}", segment.name, segment.body)),
            _ => None,
        });
        let said = Some(said.collect::<Vec<_>>().join("\n")).filter(|said| !said.is_empty());
        messages.extend(
            said.map(|said| json!({ "role": "assistant", "content": said, "timestamp": rfc3339(turn.ended_at) })),
        );
        turns.push(whole);
    }
    let TurnSummary { session_id, session_title, agent, project, .. } = &session[0];
    Ok(json!({
        "session_id": session_id, "title": session_title, "agent": agent, "project": project,
        "redacted": store.is_redacted(), "messages": messages, "turns": turns,
    }))
}
