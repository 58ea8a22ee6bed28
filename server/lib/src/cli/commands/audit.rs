//! `recall audit`: what memory has injected, and muting a source of it.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use recall_config::dates;
use recall_memory::audit::{Audit, DominantSource, Injected, audit};
use recall_model::text::grouped;
use recall_service::Freshness;
use recall_store::library::Recall;
use serde_json::{Value, json};

use super::list::Limit;
use crate::cli::{
    Context,
    ui::{self, BAD, ID, Out, PLAIN, QUIET, count},
};

#[derive(Args)]
pub struct AuditArgs {
    /// How far back to look
    #[arg(long, default_value_t = 30, value_name = "N")]
    days: u32,
    #[command(flatten)]
    limit: Limit,
    /// Never inject this turn, session or document; searches still find it
    #[arg(long, value_name = "ID")]
    mute: Option<String>,
    /// Let it be injected again
    #[arg(long, value_name = "ID", conflicts_with = "mute")]
    unmute: Option<String>,
}

impl AuditArgs {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.visit(Freshness::Recent).await?;
        if let Some(named) = self.mute.as_ref().or(self.unmute.as_ref()) {
            let is_muted = self.mute.is_some();
            let id = visit.curator().mute(named, is_muted).await?;
            if context.json {
                return ui::json(&json!({ "id": id, "muted": is_muted }));
            }
            let verb = if is_muted { "will not" } else { "may" };
            return ui::say(&format!("{id} {verb} be injected."));
        }

        let since = dates::last_days(self.days);
        let audit = audit(&visit, since, self.limit.page().limit).await?;
        if context.json { ui::json(&as_json(&audit)) } else { self.print(&audit) }
    }

    fn print(&self, audit: &Audit) -> Result<ExitCode> {
        let mut out = Out::paged();
        self.print_totals(audit, &mut out)?;
        for DominantSource { source, injections } in audit.dominating.iter().filter(|dominant| !dominant.source.muted) {
            out.line(&[
                (BAD, &format!("\n“{}” was in {injections} injections.", source.title)),
                (QUIET, &format!("\n  To mute it: recall audit --mute {}", source.id)),
            ])?;
        }
        for injected in &audit.latest {
            print_injection(injected, &mut out)?;
        }

        let code = out.finish();
        ui::note_cut(audit.latest.len(), audit.injections);
        code
    }

    fn print_totals(&self, audit: &Audit, out: &mut Out) -> Result<()> {
        let times = count(audit.injections, "time");
        let chars = grouped(audit.chars as i64);
        let callers: Vec<_> =
            audit.searches_by_caller.iter().map(|(caller, searches)| format!("{caller} {searches}")).collect();
        let searched = if callers.is_empty() { "never".to_owned() } else { callers.join(", ") };

        out.table(&[
            ("Period", format!("the last {}", count(self.days, "day"))),
            ("Injected", format!("{times}, {chars} characters; {} followed up", audit.opened)),
            ("Searched", searched),
            ("Muted", count(audit.muted.len(), "source")),
        ])
    }
}

fn print_injection(Injected { recall, chars, sources }: &Injected, out: &mut Out) -> Result<()> {
    let facts = format!("\n{} · {} · {}", ui::time(recall.at), recall.caller, count(*chars, "character"));
    let prompt = if recall.asked.is_empty() { "(session start)" } else { recall.asked.as_str() };
    out.line(&[(QUIET, &facts), (PLAIN, "\n"), (PLAIN, prompt)])?;

    for source in sources {
        let opened = if source.opened { "  opened" } else { "" };
        out.line(&[(ID, &format!("  {}  ", source.id)), (PLAIN, &source.title), (QUIET, opened)])?;
    }
    Ok(())
}

fn as_json(audit: &Audit) -> Value {
    let search_count: usize = audit.searches_by_caller.values().sum();
    let injections: Vec<_> = audit.latest.iter().map(injection_json).collect();
    let searches: Vec<_> = audit.searches.iter().map(search_json).collect();
    let dominating: Vec<_> = audit.dominating.iter().map(dominant_json).collect();

    json!({
        "totals": {
            "injections": audit.injections,
            "opened": audit.opened,
            "chars": audit.chars,
            "searches": search_count,
        },
        "injections": injections,
        "searches": searches,
        "dominating": dominating,
        "muted": audit.muted,
    })
}

fn dominant_json(dominant: &DominantSource) -> Value {
    json!({ "source": dominant.source, "injections": dominant.injections })
}

fn injection_json(Injected { recall, chars, sources }: &Injected) -> Value {
    json!({
        "timestamp": dates::rfc3339(recall.at),
        "kind": recall.kind,
        "agent": recall.caller,
        "session_id": recall.session_id,
        "project": recall.project,
        "prompt": recall.asked,
        "chars": chars,
        "text": recall.text,
        "sources": sources,
    })
}

fn search_json(recall: &Recall) -> Value {
    json!({
        "timestamp": dates::rfc3339(recall.at),
        "caller": recall.caller,
        "query": recall.asked,
        "found": recall.sources,
    })
}
