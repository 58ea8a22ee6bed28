//! `recall doctor`: what is wrong, how to fix it, and an account of the history.

use std::{collections::BTreeMap, process::ExitCode};

use anyhow::Result;
use recall_config::Config;
use recall_model::text::grouped;
use recall_service::{Checkup, Inventory, checkup};
use recall_setup::health::{self, Problem};
use serde_json::{Value, json};

use crate::cli::{
    Context,
    ui::{self, BAD, Out, PLAIN},
};

pub async fn run(context: &Context) -> Result<ExitCode> {
    let mut found = checkup(&context.locations).await;
    let language = health::language(&Config::load_leniently(&context.locations));
    if let Some(inventory) = &found.inventory {
        found.to_do.extend(super::exclude::reminder(inventory.excluded_turns));
    }

    if context.json {
        let problems: Vec<_> = found.problems.iter().map(|problem| problem_json(problem, language)).collect();
        let days: BTreeMap<_, _> = found.short_retentions.iter().map(|short| (short.agent, short.days)).collect();
        ui::json(
            &json!({ "problems": problems, "to_do": found.to_do, "agents_keep_days": days, "history": found.inventory }),
        )?;
    } else {
        print(&found, language)?;
    }
    Ok(ui::exit_code(found.problems.is_empty()))
}

fn problem_json(problem: &Problem, language: &str) -> Value {
    json!({ "code": problem.code, "message": problem.message(language), "fix": problem.fix(language) })
}

fn print(Checkup { problems, to_do, short_retentions, inventory }: &Checkup, language: &str) -> Result<ExitCode> {
    let mut out = Out::new();
    for problem in problems {
        out.line(&[(BAD, &problem.message(language)), (PLAIN, &format!("\n  {}", problem.fix(language)))])?;
    }
    if problems.is_empty() {
        out.text("No problems found.")?;
    }
    for short in short_retentions {
        let (agent, days) = (short.agent.title(), short.days);
        out.text(&format!(
            "{agent} deletes its sessions after {days} days. Recall keeps those that it has swept by then."
        ))?;
    }
    for item in to_do {
        out.text(item)?;
    }
    if let Some(inventory) = inventory {
        print_inventory(inventory, &mut out)?;
    }
    out.finish()
}

fn print_inventory(inventory: &Inventory, out: &mut Out) -> Result<()> {
    let stats = &inventory.stats;
    let found = grouped(inventory.transcripts_found as i64);
    let archived = grouped(inventory.transcripts_archived as i64);
    let kept = grouped(inventory.transcripts_kept as i64);
    let turns = grouped((stats.turns + stats.deleted_turns) as i64);
    let prompt_only = grouped(stats.turns_without_transcript);

    let mut rows = vec![
        ("Transcripts", format!("{kept} archived, including {archived} of the {found} that the agents still have")),
        ("Turns", format!("{turns}, of which {prompt_only} have no transcript")),
        ("Hook prompts", share_joined(stats.hook_prompts, stats.hook_prompts_joined)),
        ("History lines", share_joined(stats.history_prompts, stats.history_prompts_joined)),
        ("Lines", super::stats::lines(stats)),
    ];
    let kinds: Vec<_> = stats.lines.unknown_types.iter().map(|(kind, count)| format!("{kind} ({count})")).collect();
    if !kinds.is_empty() {
        rows.push(("Unknown kinds", kinds.join(", ")));
    }

    out.text("")?;
    out.table(&rows)
}

fn share_joined(seen: i64, joined: i64) -> String {
    format!("{}, of which {} are in a transcript", grouped(seen), grouped(joined))
}
