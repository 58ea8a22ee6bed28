use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use recall_config::dates;
use recall_memory::audit::{Audit, Injected, audit};
use recall_model::{DAY, text::grouped};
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
        let store = context.visit(Freshness::Recent).await?;
        if let Some(named) = self.mute.as_ref().or(self.unmute.as_ref()) {
            let is_muted = self.mute.is_some();
            let id = store.curator().mute(named, is_muted).await?;
            let message = format!("{id} {} be injected.", if is_muted { "will not" } else { "may" });
            return if context.json { ui::json(&json!({ "id": id, "muted": is_muted })) } else { ui::say(&message) };
        }
        let audit = audit(&store, dates::now() - i64::from(self.days) * DAY, self.limit.page().limit).await?;
        if context.json { ui::json(&as_json(&audit)) } else { self.print(&audit) }
    }

    fn print(&self, audit: &Audit) -> Result<ExitCode> {
        let mut out = Out::new();
        let callers: Vec<_> =
            audit.searches_by_caller.iter().map(|(caller, searches)| format!("{caller} {searches}")).collect();
        out.table(&[
            ("Period", format!("the last {}", count(self.days, "day"))),
            (
                "Injected",
                format!(
                    "{}, {} characters; {} followed up",
                    count(audit.injections, "time"),
                    grouped(audit.chars as i64),
                    audit.opened
                ),
            ),
            ("Searched", if callers.is_empty() { "never".to_owned() } else { callers.join(", ") }),
            ("Muted", count(audit.muted.len(), "source")),
        ])?;
        for (source, times) in audit.dominating.iter().filter(|(source, _)| !source.muted) {
            out.line(&[
                (BAD, &format!("\n“{}” was in {times} injections.", source.title)),
                (QUIET, &format!("\n  To mute it: recall audit --mute {}", source.id)),
            ])?;
        }
        for Injected { recall: injection, chars, sources } in &audit.latest {
            let facts = format!("\n{} · {} · {}", ui::time(injection.at), injection.caller, count(*chars, "character"));
            out.line(&[
                (QUIET, &facts),
                (PLAIN, "\n"),
                (PLAIN, if injection.asked.is_empty() { "(session start)" } else { &injection.asked }),
            ])?;
            for source in sources {
                out.line(&[
                    (ID, &format!("  {}  ", source.id)),
                    (PLAIN, &source.title),
                    (QUIET, if source.opened { "  opened" } else { "" }),
                ])?;
            }
        }
        let code = out.finish();
        ui::note_cut(audit.latest.len(), audit.injections);
        code
    }
}

fn as_json(audit: &Audit) -> Value {
    let injection = |Injected { recall, chars, sources }: &Injected| {
        json!({
            "timestamp": dates::rfc3339(recall.at), "kind": recall.kind, "agent": recall.caller, "session_id": recall.session_id,
            "project": recall.project, "prompt": recall.asked, "chars": chars, "text": recall.text, "sources": sources,
        })
    };
    let search = |recall: &Recall| json!({ "timestamp": dates::rfc3339(recall.at), "caller": recall.caller, "query": recall.asked, "found": recall.sources });
    json!({
        "totals": { "injections": audit.injections, "opened": audit.opened, "chars": audit.chars, "searches": audit.searches_by_caller.values().sum::<usize>() },
        "injections": audit.latest.iter().map(injection).collect::<Vec<_>>(),
        "searches": audit.searches.iter().map(search).collect::<Vec<_>>(),
        "dominating": audit.dominating.iter().map(|(source, count)| json!({ "source": source, "injections": count })).collect::<Vec<_>>(),
        "muted": audit.muted,
    })
}
