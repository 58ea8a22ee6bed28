use std::process::ExitCode;

use anyhow::Result;
use recall_config::Config;
use recall_model::text::grouped;
use recall_service::{Checkup, Inventory, checkup};
use recall_setup::health::{self, Problem};
use serde_json::json;

use crate::cli::{
    Context,
    ui::{self, BAD, Out, PLAIN},
};

pub async fn run(context: &Context) -> Result<ExitCode> {
    let Checkup { problems, mut to_do, inventory: history } = checkup(&context.locations).await;
    let language = health::language(&Config::load_leniently(&context.locations));
    if let Some(history) = &history {
        to_do.extend(super::exclude::reminder(history.excluded_turns));
    }
    if context.json {
        let problem = |problem: &Problem| json!({ "code": problem.code, "message": problem.message(language), "fix": problem.fix(language) });
        ui::json(
            &json!({ "problems": problems.iter().map(problem).collect::<Vec<_>>(), "to_do": to_do, "history": history }),
        )?;
    } else {
        let mut out = Out::new();
        for problem in &problems {
            out.line(&[(BAD, &problem.message(language)), (PLAIN, &format!("\n  {}", problem.fix(language)))])?;
        }
        problems.is_empty().then(|| out.text("No problems found.")).transpose()?;
        to_do.iter().try_for_each(|item| out.text(item))?;
        history.iter().try_for_each(|history| account(history, &mut out))?;
        out.finish()?;
    }
    Ok(if problems.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn account(history: &Inventory, out: &mut Out) -> Result<()> {
    let stats = &history.stats;
    let [found, archived, kept] = [history.transcripts_found, history.transcripts_archived, history.transcripts_kept]
        .map(|count| grouped(count as i64));
    let joined = |seen, joined| format!("{}, of which {} are in a transcript", grouped(seen), grouped(joined));
    let mut rows = vec![
        ("Transcripts", format!("{kept} archived, including {archived} of the {found} that the agents still have")),
        (
            "Turns",
            format!(
                "{}, of which {} have no transcript",
                grouped((stats.turns + stats.deleted_turns) as i64),
                grouped(stats.turns_without_transcript)
            ),
        ),
        ("Hook prompts", joined(stats.hook_prompts, stats.hook_prompts_joined)),
        ("History lines", joined(stats.history_prompts, stats.history_prompts_joined)),
        ("Lines", super::stats::lines(stats)),
    ];
    let kinds: Vec<_> = stats.lines.unknown_types.iter().map(|(kind, count)| format!("{kind} ({count})")).collect();
    rows.extend((!kinds.is_empty()).then(|| ("Unknown kinds", kinds.join(", "))));
    out.text("")?;
    out.table(&rows)
}
