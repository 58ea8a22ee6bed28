//! `recall commands` and `recall decisions`.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use recall_answers::{Command, Decided};
use recall_config::dates::rfc3339;
use recall_model::{Decision, text::file_name};
use recall_service::{Freshness, Listed};
use serde_json::{Value, json};

use super::list::{Limit, note_elsewhere};
use crate::{
    cli::{
        Context,
        filter::FilterArgs,
        ui::{self, GOOD, ID, Out, PLAIN, QUIET, STRONG},
    },
    wording,
};

#[derive(Args)]
pub struct Lookup {
    /// Only those that hold all of these words
    words: Vec<String>,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Lookup {
    pub async fn commands(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.visit(Freshness::Recent).await?;
        let listed = visit.commands(&self.words.join(" "), self.filter.filter()?, self.limit.page()).await?;
        let print_one = |command: &Command, out: &mut Out| {
            let facts = format!("  {} · {}", ui::time(command.at), wording::runs(command));
            out.fitted(&[(ID, command.turn_id.as_str()), (QUIET, &facts)])?;
            // They are neither cut nor wrapped, so that they can be copied.
            if !command.cwd.is_empty() {
                out.line(&[(QUIET, &wording::cd_line(command, context.locations.platform))])?;
            }
            out.line(&[(STRONG, &command.command)])
        };
        print(context, &listed, command_json, print_one)
    }

    pub async fn decisions(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.visit(Freshness::Recent).await?;
        let listed = visit.decisions(&self.words.join(" "), self.filter.filter()?, self.limit.page()).await?;
        print(context, &listed, decision_json, print_decision)
    }
}

fn print<T>(
    context: &Context,
    listed: &Listed<T>,
    as_json: impl Fn(&T) -> Value,
    print_one: impl Fn(&T, &mut Out) -> Result<()>,
) -> Result<ExitCode> {
    note_elsewhere(listed.elsewhere, "hit");
    if context.json {
        ui::note_cut(listed.items.len(), listed.total);
        return ui::json_list(&listed.items, as_json);
    }
    if listed.items.is_empty() {
        ui::note("Nothing found.");
    }
    let mut out = Out::paged();
    for item in &listed.items {
        print_one(item, &mut out)?;
        out.text("")?;
    }
    let code = out.finish();
    ui::note_cut(listed.items.len(), listed.total);
    code
}

fn print_decision(decided: &Decided, out: &mut Out) -> Result<()> {
    let Decision { question, chosen, rejected } = &decided.decision;
    let facts = format!("  {} · {}", ui::time(decided.at), file_name(&decided.project));
    out.fitted(&[(ID, decided.turn_id.as_str()), (QUIET, &facts)])?;
    out.wrapped((PLAIN, "  "), PLAIN, question)?;
    out.wrapped((PLAIN, "    "), GOOD, &format!("✓ {chosen}"))?;
    for option in rejected {
        out.wrapped((PLAIN, "    "), QUIET, &format!("✗ {option}"))?;
    }
    Ok(())
}

fn command_json(command: &Command) -> Value {
    json!({
        "command": command.command,
        "cwd": command.cwd,
        "count": command.count,
        "failed": command.failed,
        "turn_id": command.turn_id,
        "timestamp": rfc3339(command.at),
    })
}

pub fn decision_json(decided: &Decided) -> Value {
    json!({
        "question": decided.decision.question,
        "chosen": decided.decision.chosen,
        "rejected": decided.decision.rejected,
        "project": decided.project,
        "turn_id": decided.turn_id,
        "timestamp": rfc3339(decided.at),
    })
}
