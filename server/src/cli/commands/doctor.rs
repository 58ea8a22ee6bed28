use std::{collections::HashSet, process::ExitCode};

use anyhow::Result;
use recall_archive::FileKey;
use recall_config::Config;
use recall_history::roots::roots;
use recall_ingest::{SourceFile, damage};
use recall_model::text::grouped;
use recall_setup::{
    health::{self, Problem},
    install::Installed,
};
use recall_store::{Stats, Store};
use serde::Serialize;
use serde_json::json;

use crate::cli::{
    Context,
    ui::{self, BAD, Out, PLAIN},
};

#[derive(Serialize)]
struct History {
    transcripts_found: usize,
    /// Of those found.
    transcripts_archived: usize,
    /// Including those that the agents have deleted.
    transcripts_kept: usize,
    /// Kept from before their project was excluded.
    excluded_turns: usize,
    #[serde(skip)]
    damaged_files: Vec<String>,
    #[serde(skip)]
    has_old_index: bool,
    #[serde(flatten)]
    stats: Stats,
}

pub async fn run(context: &Context) -> Result<ExitCode> {
    let mut problems = health::problems(&context.locations);
    let history = history(context).await.inspect_err(|error| problems.insert(0, Problem::of_error(error))).ok();
    let (language, installed) =
        (health::language(&Config::load_leniently(&context.locations)), Installed::find(&context.locations));
    if problems.is_empty() {
        // Otherwise the hook may be another folder's, or fail for a cause that is already named.
        problems.extend(installed.as_ref().and_then(|installed| installed.failure(&context.locations)));
    }
    let mut to_do = installed.map_or_else(
        || vec!["Run `recall install` to capture prompts while Recall is closed.".to_owned()],
        |installed| installed.to_do(&context.locations),
    );
    if let Some(history) = &history {
        // Every byte has just been read, which outranks what a sweep once found.
        problems.retain(|problem| problem.code != health::ARCHIVE_DAMAGED);
        problems.extend(health::damaged_archive(&context.locations.data, &history.damaged_files));
        if history.has_old_index {
            to_do.push(
                "Run `recall import` to finish the upgrade. Until then, the counts below are too low.".to_owned(),
            );
        }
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

async fn history(context: &Context) -> recall_store::Result<History> {
    let store = Store::open(context.locations.clone()).await?;
    store.library.verify().await?;
    let roots = roots(&context.locations, &Config::load_leniently(&context.locations));
    let found = SourceFile::discover(&roots, &store.archive, &mut Vec::new()).into_iter().map(|file| file.key);
    let found: HashSet<_> = found.filter(recall_agents::is_transcript).collect();
    let kept: HashSet<_> =
        store.archive.files()?.into_iter().map(|(key, _)| key).filter(recall_agents::is_transcript).collect();
    let is_kept =
        |key: &&FileKey| kept.contains(*key) || store.archive.earlier_keys(key).any(|key| kept.contains(&key));
    let transcripts_archived = found.iter().filter(is_kept).count();
    let redacted = store.redacted();
    let damaged = damage::find(&store, damage::Scope::All).await?;
    Ok(History {
        excluded_turns: super::exclude::count_kept(&store).await?,
        damaged_files: damaged.iter().map(|file| file.key.as_str().to_owned()).collect(),
        has_old_index: store.index.has_predecessor(),
        transcripts_found: found.len(),
        transcripts_archived,
        transcripts_kept: kept.len(),
        stats: redacted.stats().await?,
    })
}

fn account(history: &History, out: &mut Out) -> Result<()> {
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
