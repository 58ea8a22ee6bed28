use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use recall_history::OpenTurn;
use recall_model::{
    Segment, SegmentKind, SessionKey, TurnId,
    text::{one_line, size},
};
use recall_render::{label, without_escapes};
use recall_service::{Freshness, Visit};
use recall_store::{Page, Resolved};

use crate::{
    cli::{
        Context,
        ui::{self, BAD, ID, Out, PLAIN, QUIET, STRONG},
    },
    json,
};

#[derive(Args)]
pub struct Show {
    /// A turn's or a session's id, or its start
    id: String,

    /// Leave out thinking, tool input and tool output
    #[arg(long)]
    brief: bool,
}

impl Show {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let store = context.visit(Freshness::Recent).await?;
        if self.id.starts_with(recall_model::Document::NOTE) {
            let note = store.document(&self.id).await?;
            store.log_reading(&note.id, &note.id).await;
            return if context.json {
                ui::json(&serde_json::json!({ "id": note.id, "text": note.text }))
            } else {
                ui::say(&note.text)
            };
        }
        match store.resolve(&self.id).await? {
            Resolved::Turn(id) => self.turn(context, &store, &id).await,
            Resolved::Session(id) => session(context, &store, &id).await,
        }
    }

    async fn turn(&self, context: &Context, store: &Visit, id: &TurnId) -> Result<ExitCode> {
        let OpenTurn { summary: turn, content, outvoted_edits } = store.open_turn(id).await?;
        if context.json {
            return ui::json(&json::whole_turn(&turn, &content, &outvoted_edits));
        }
        let mut out = Out::new();
        out.heading(&turn)?;
        let facts = [Some(format!("session {}", turn.session_handle)), turn.model.clone(), turn.branch.clone()];
        out.line(&[(QUIET, &one_line(&facts.into_iter().flatten().collect::<Vec<_>>().join(" · "), 200))])?;
        out.text("")?;
        for line in if turn.edited { &turn.prompt } else { &content.prompt }.lines() {
            out.line(&[(ID, "> "), (STRONG, line)])?;
        }
        turn.note.iter().try_for_each(|note| out.line(&[(QUIET, "Note: "), (PLAIN, note)]))?;
        if content.segments.is_empty() {
            out.line(&[(QUIET, "\nNo response was recorded.")])?;
        }
        self.segments(&content.segments, &turn.project, "", &mut out)?;
        let files =
            turn.files.iter().map(|path| ("Changed", recall_model::text::relative_to(path, &turn.project).to_owned()));
        let commits = turn.commits.iter().map(|commit| ("Committed", format!("{} {}", commit.id, commit.subject)));
        let work: Vec<_> =
            files.chain(commits).chain(outvoted_edits.iter().map(|text| ("Outvoted edit", text.clone()))).collect();
        (!work.is_empty()).then(|| out.text("")).transpose()?;
        out.table(&work)?;
        out.finish()
    }

    fn segments(&self, segments: &[Segment], folder: &str, indent: &str, out: &mut Out) -> Result<()> {
        for segment in segments {
            let (heading, body) = match segment.kind {
                SegmentKind::Text => (String::new(), segment.body.clone()),
                SegmentKind::ToolUse => (
                    format!("▸ {}  {}", segment.name, label(segment, folder)),
                    recall_agents::input_text(&segment.body),
                ),
                SegmentKind::ToolResult => {
                    (format!("◂ {}", size(segment.body.len() as u64)), without_escapes(&segment.body))
                }
                SegmentKind::Thinking => ("· thinking".to_owned(), segment.body.clone()),
                SegmentKind::Notice => (format!("· {}", segment.name), without_escapes(&segment.body)),
                SegmentKind::Image => (format!("· image, {}", segment.name), String::new()),
                SegmentKind::Interrupt => ("· interrupted".to_owned(), String::new()),
            };
            if segment.kind == SegmentKind::Text {
                out.text("")?;
                body.lines().try_for_each(|line| out.line(&[(PLAIN, indent), (PLAIN, line)]))?;
            } else if !self.brief || segment.kind != SegmentKind::ToolResult {
                out.line(&[
                    (PLAIN, indent),
                    (QUIET, &one_line(&heading, 240)),
                    (BAD, if segment.is_error { "  failed" } else { "" }),
                ])?;
                if !self.brief && !heading.ends_with(body.trim()) {
                    body.lines().try_for_each(|line| out.line(&[(PLAIN, indent), (PLAIN, "    "), (QUIET, line)]))?;
                }
            }
            self.segments(&segment.segments, folder, &format!("{indent}  │ "), out)?;
        }
        Ok(())
    }
}

async fn session(context: &Context, store: &Visit, id: &SessionKey) -> Result<ExitCode> {
    let (session, turns) = (store.session(id).await?, store.session_turns(id, Page::ALL).await?);
    store.log_reading(&session.handle, &session.handle).await;
    if context.json {
        let mut whole = json::session(&session);
        whole["turns"] = turns.iter().map(json::turn).collect();
        return ui::json(&whole);
    }
    let mut out = Out::new();
    out.line(&[
        (STRONG, &session.title),
        (QUIET, &format!("  {} · {}", one_line(&session.project, 200), session.agent)),
    ])?;
    for turn in &turns {
        out.line(&[
            (ID, turn.id.as_str()),
            (QUIET, &format!("  {}  ", ui::time(turn.at))),
            (PLAIN, &one_line(&turn.prompt, 100)),
        ])?;
    }
    out.finish()
}
