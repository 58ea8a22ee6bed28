//! `recall prompts` and `recall list`, and the `--limit` that other lists share.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use recall_model::{Filter, text::one_line};
use recall_service::{Freshness, Listed, Visit};
use recall_store::Page;

use crate::{
    cli::{
        Context,
        filter::FilterArgs,
        ui::{self, ID, Out, PLAIN, QUIET},
    },
    json,
};

const HANDLE_CHARS: usize = 80;

/// For an agent, which is answered from its own project.
pub const WIDER: &str = "If the user wants those, add `-p NAME` or `-p all`.";

#[derive(Args)]
pub struct Limit {
    /// How many to show; 0 means all
    #[arg(short = 'n', long, short_alias = 'l', default_value_t = 20, value_name = "N")]
    limit: usize,
}

impl Limit {
    pub fn page(&self) -> Page {
        Page::new(0, self.limit)
    }
}

#[derive(Args)]
pub struct Layout {
    /// Print each on one line, with its id first
    #[arg(long)]
    pub oneline: bool,
}

#[derive(Args)]
pub struct Prompts {
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    layout: Layout,
    #[command(flatten)]
    filter: FilterArgs,
}

#[derive(Args)]
pub struct Sessions {
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    layout: Layout,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Prompts {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let history = context.visit(Freshness::Recent).await?;
        let Listed { items: turns, total, elsewhere } =
            history.list_turns(self.filter.filter()?, self.limit.page()).await?;
        note_elsewhere(elsewhere, "turn");
        if context.json {
            ui::note_cut(turns.len(), total);
            return ui::json_list(&turns, json::turn);
        }

        if turns.is_empty() {
            ui::note("No turns.");
        }
        let mut out = Out::paged();
        for turn in &turns {
            if self.layout.oneline {
                out.turn_on_one_line(turn, turn.caption())?;
            } else {
                out.turn(turn)?;
            }
        }
        let code = out.finish();
        ui::note_cut(turns.len(), total);
        code
    }
}

impl Sessions {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let history = context.visit(Freshness::Recent).await?;
        let Listed { items: sessions, total, elsewhere } =
            history.list_sessions(self.filter.filter()?, self.limit.page()).await?;
        note_elsewhere(elsewhere, "session");
        if context.json {
            ui::note_cut(sessions.len(), total);
            return ui::json_list(&sessions, json::session);
        }

        if sessions.is_empty() {
            ui::note("No sessions.");
        }
        let mut out = Out::paged();
        for session in &sessions {
            if self.layout.oneline {
                out.one_line(&session.handle, session.ended_at, &session.project_name, &session.title)?;
                continue;
            }
            let project = one_line(&session.project_name, ui::NAME_CHARS);
            let turns = ui::count(session.turn_count, "turn");
            let facts = format!("  {} · {project} · {} · {turns}", ui::time(session.ended_at), session.agent);
            out.fitted(&[(ID, &one_line(&session.handle, HANDLE_CHARS)), (QUIET, &facts)])?;
            out.fitted(&[(PLAIN, "  "), (PLAIN, &session.title)])?;
        }
        let code = out.finish();
        ui::note_cut(sessions.len(), total);
        code
    }
}

pub fn note_elsewhere(count: usize, noun: &str) {
    if count > 0 {
        ui::note(&format!("Other projects have {}. {WIDER}", ui::count(count, noun)));
    }
}

/// For a total, which has no hits to count elsewhere: holds `filter` to an agent's project, and says so.
pub fn held_to_project(filter: Filter, visit: &Visit) -> Filter {
    let held = filter.scoped(visit.own_project());
    if held.exact_project.is_some() {
        ui::note(&format!("This leaves out other projects. {WIDER}"));
    }
    held
}
