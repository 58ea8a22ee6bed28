//! `recall show`: a whole turn, a session's prompts, or a note.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use recall_history::OpenTurn;
use recall_model::{
    Document, Filter, Segment, SegmentKind, SessionKey, TurnId, TurnSummary, notice,
    text::{one_line, relative_to, size},
};
use recall_render::{label, plain_input, without_escapes};
use recall_service::{Freshness, Visit};
use recall_store::{Error, Page, Resolved};

use crate::{
    cli::{
        Context,
        choice::{IdOrLast, session_meant},
        ui::{self, BAD, ID, Out, PLAIN, QUIET, STRONG},
    },
    json,
};

const FACTS_CHARS: usize = 200;
const SEGMENT_HEADING_CHARS: usize = 240;
const MIN_HEADING_CHARS: usize = 20;
/// What shows of an output that is folded.
const LINES_AT_EACH_END: usize = 5;
const OUTLINE_PROMPT_CHARS: usize = 100;

#[derive(Args, Default)]
pub struct Show {
    #[command(flatten)]
    choice: IdOrLast,

    /// Leave out thinking, tool input and tool output
    #[arg(long)]
    brief: bool,
    /// On a terminal, do not fold long output
    #[arg(long, conflicts_with = "brief")]
    full: bool,
    /// Only the places that hold this text, with a few lines around each
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with_all = ["brief", "at"])]
    grep: Option<String>,
    /// Only the step at this place, as `search` gives it
    #[arg(long, value_name = "PLACE", conflicts_with_all = ["brief", "last"])]
    at: Option<String>,
}

impl Show {
    pub fn of(id: &TurnId) -> Self {
        Self { choice: IdOrLast::of(id), ..Self::default() }
    }

    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.visit(Freshness::Recent).await?;
        let resolved = match &self.choice.id {
            Some(id) if id.starts_with(Document::NOTE) => return note(context, &visit, id).await,
            Some(id) => visit.resolve(id).await?,
            None => Resolved::Session(session_meant(None, &visit).await?),
        };
        match (resolved, &self.grep) {
            (resolved, Some(sought)) => super::grep::run(context, &visit, resolved, sought).await,
            (Resolved::Turn(id), None) => self.turn(context, &visit, &id).await,
            (Resolved::Session(_), None) if self.at.is_some() => {
                Err(Error::refused("a place is inside a turn, and that is a session", "Give the turn's id.").into())
            }
            (Resolved::Session(id), None) => session(context, &visit, &id).await,
        }
    }

    async fn turn(&self, context: &Context, visit: &Visit, id: &TurnId) -> Result<ExitCode> {
        let OpenTurn { summary: turn, mut content, outvoted_edits } = visit.open_turn(id).await?;
        if let Some(place) = &self.at {
            content.segments = content.step_at(place)?.into_iter().cloned().collect();
        }
        if context.json {
            return ui::json(&json::whole_turn(&turn, &content, &outvoted_edits));
        }

        let mut out = Out::paged();
        if self.at.is_some() {
            out.turn(&turn)?;
            self.print_segments(&content.segments, &turn.project, "", &mut out)?;
            return out.finish();
        }
        print_facts(&turn, &mut out)?;
        let prompt = if turn.edited || !turn.has_prompt { turn.caption() } else { &content.prompt };
        out.wrapped((ID, "> "), STRONG, prompt)?;
        if let Some(note) = &turn.note {
            out.line(&[(QUIET, "Note: "), (PLAIN, note)])?;
        }

        if content.segments.is_empty() {
            out.line(&[(QUIET, "\nNo response was recorded.")])?;
        }
        self.print_segments(&content.segments, &turn.project, "", &mut out)?;
        print_work(&turn, &outvoted_edits, &mut out)?;
        out.finish()
    }

    fn print_segments(&self, segments: &[Segment], folder: &str, indent: &str, out: &mut Out) -> Result<()> {
        for segment in segments {
            match segment.kind {
                SegmentKind::Text => print_prose(&segment.body, indent, out)?,
                SegmentKind::Notice if segment.name == notice::TYPED => print_typed(&segment.body, indent, out)?,
                SegmentKind::ToolResult if self.brief => {}
                _ => self.print_step(segment, folder, indent, out)?,
            }
            self.print_segments(&segment.segments, folder, &format!("{indent}  │ "), out)?;
        }
        Ok(())
    }

    /// Anything but prose: a heading, and below it the body unless the heading has said it all.
    fn print_step(&self, segment: &Segment, folder: &str, indent: &str, out: &mut Out) -> Result<()> {
        let heading = heading(segment, folder);
        let failed = if segment.is_refused {
            "  refused"
        } else if segment.is_error {
            "  failed"
        } else {
            ""
        };
        let room = out.width().map_or(SEGMENT_HEADING_CHARS, |width| width.saturating_sub(indent.len() + failed.len()));
        let heading = one_line(&heading, room.max(MIN_HEADING_CHARS));
        out.fitted(&[(PLAIN, indent), (QUIET, &heading), (BAD, failed)])?;
        if self.brief {
            return Ok(());
        }

        let body = body(segment, folder);
        if heading.ends_with(body.trim()) {
            return Ok(());
        }
        let indent = format!("{indent}    ");
        let lines: Vec<&str> = body.lines().collect();
        let may_fold = out.width().is_some() && !self.full && self.at.is_none();
        if !may_fold || lines.len() <= 3 * LINES_AT_EACH_END {
            return out.wrapped((PLAIN, &indent), QUIET, &body);
        }

        let folded = lines.len() - 2 * LINES_AT_EACH_END;
        for line in &lines[..LINES_AT_EACH_END] {
            out.fitted(&[(PLAIN, &indent), (QUIET, line)])?;
        }
        out.fitted(&[(PLAIN, &indent), (ID, &format!("… {} more; --full shows them", ui::count(folded, "line")))])?;
        for line in &lines[LINES_AT_EACH_END + folded..] {
            out.fitted(&[(PLAIN, &indent), (QUIET, line)])?;
        }
        Ok(())
    }
}

fn heading(segment: &Segment, folder: &str) -> String {
    match segment.kind {
        SegmentKind::Text => String::new(),
        SegmentKind::ToolUse => format!("▸ {}  {}", segment.name, label(segment, folder)),
        SegmentKind::ToolResult => format!("◂ {}", size(segment.body.len() as u64)),
        SegmentKind::Thinking => "· thinking".to_owned(),
        SegmentKind::Notice => format!("· {}", segment.name),
        SegmentKind::Image => format!("· image, {}", segment.name),
        SegmentKind::Interrupt => "· interrupted".to_owned(),
    }
}

fn body(segment: &Segment, folder: &str) -> String {
    match segment.kind {
        SegmentKind::Text | SegmentKind::Thinking => segment.body.clone(),
        SegmentKind::ToolUse if segment.edits.is_empty() => recall_agents::input_text(&segment.body),
        SegmentKind::ToolUse => {
            let diffs: Vec<String> = plain_input(segment, folder).into_iter().map(|block| block.text).collect();
            diffs.join("\n")
        }
        SegmentKind::ToolResult | SegmentKind::Notice => without_escapes(&segment.body),
        SegmentKind::Image | SegmentKind::Interrupt => String::new(),
    }
}

fn print_facts(turn: &TurnSummary, out: &mut Out) -> Result<()> {
    let mut facts = vec![format!("session {}", turn.session_handle)];
    facts.extend(turn.model.clone());
    facts.extend(turn.branch.clone());

    out.heading(turn)?;
    out.fitted(&[(QUIET, &one_line(&facts.join(" · "), FACTS_CHARS))])?;
    out.text("")
}

fn print_typed(words: &str, indent: &str, out: &mut Out) -> Result<()> {
    out.text("")?;
    out.wrapped((ID, &format!("{indent}> ")), STRONG, words)
}

fn print_prose(text: &str, indent: &str, out: &mut Out) -> Result<()> {
    out.text("")?;
    out.wrapped((PLAIN, indent), PLAIN, text)
}

fn print_work(turn: &TurnSummary, outvoted_edits: &[String], out: &mut Out) -> Result<()> {
    let mut rows = Vec::new();
    for path in &turn.files {
        rows.push(("Changed", relative_to(path, &turn.project).to_owned()));
    }
    for commit in &turn.commits {
        rows.push(("Committed", format!("{} {}", commit.id, commit.subject)));
    }
    rows.extend(turn.pull_requests.iter().map(|address| ("Pull request", address.clone())));
    for text in outvoted_edits {
        rows.push(("Outvoted edit", text.clone()));
    }

    if !rows.is_empty() {
        out.text("")?;
    }
    out.table(&rows)
}

async fn note(context: &Context, visit: &Visit, id: &str) -> Result<ExitCode> {
    let note = visit.document(id).await?;
    visit.log_reading(&note.id, &note.id).await;
    if context.json {
        return ui::json(&serde_json::json!({ "id": note.id, "text": note.text }));
    }
    ui::say(&note.text)
}

/// An agent gets those of its own project, and is told of the rest.
pub async fn turns_of(visit: &Visit, part: &Filter) -> Result<Vec<TurnSummary>> {
    let listed = visit.list_session_turns(part).await?;
    if listed.elsewhere > 0 {
        let others = ui::count(listed.elsewhere, "turn");
        ui::note(&format!("This session also has {others} in other projects. `recall prompts -p all` lists those."));
    }
    Ok(listed.items)
}

async fn session(context: &Context, visit: &Visit, id: &SessionKey) -> Result<ExitCode> {
    let part = visit.part_of_session(id).await?;
    let session =
        visit.sessions(&part, Page::ALL).await?.pop().ok_or_else(|| Error::NotFound(id.session_id.clone()))?;
    let turns = turns_of(visit, &part).await?;
    visit.log_reading(&session.handle, &session.handle).await;
    if context.json {
        let mut whole = json::session(&session);
        whole["turns"] = turns.iter().map(json::turn).collect();
        return ui::json(&whole);
    }

    let mut out = Out::paged();
    out.line(&[
        (STRONG, &session.title),
        (QUIET, &format!("  {} · {}", one_line(&session.project, FACTS_CHARS), session.agent)),
    ])?;
    for turn in &turns {
        out.fitted(&[
            (ID, turn.id.as_str()),
            (QUIET, &format!("  {}  ", ui::time(turn.at))),
            (QUIET, if turn.rewound { "(rewound) " } else { "" }),
            (PLAIN, &one_line(turn.caption(), OUTLINE_PROMPT_CHARS)),
        ])?;
    }
    let links =
        [("Its plan was made in", &session.planned_in), ("Its plan was carried out in", &session.carried_out_in)];
    for (label, other) in links {
        if let Some(other) = other {
            out.line(&[(QUIET, &format!("{label} ")), (ID, &one_line(other, FACTS_CHARS))])?;
        }
    }
    out.finish()
}
