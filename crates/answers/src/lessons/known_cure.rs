//! For a command that has just failed: the way of running it that worked before.

use recall_history::History;
use recall_model::{Filter, Run, TurnId};
use recall_store::{DeedsWanted, Result, TurnDeeds};

use super::mistakes::Cured;
use crate::{cure::threads, signature::Signature, work::Work};

pub struct KnownCure {
    pub rule: String,
    pub turn_id: TurnId,
}

/// The best first. The caller may not be allowed to tell of every turn, so there are several.
pub async fn known_cures(history: &History, failed: &Run, filter: &Filter) -> Result<Vec<KnownCure>> {
    let error = Signature::of(failed.error());
    let has_tasks = !Work::of(&failed.command, "").tasks.is_empty();
    if !error.says_enough() || !has_tasks {
        return Ok(Vec::new());
    }
    let turns = history.deeds(filter, DeedsWanted::WithFailureSaying(&[error.rare_words()])).await?;
    Ok(best_first(&turns, failed, &error))
}

fn best_first(turns: &[TurnDeeds], failed: &Run, error: &Signature) -> Vec<KnownCure> {
    let threads = threads(turns);
    let mut cured = Vec::new();
    for thread in &threads {
        let same = thread.failures().filter(|(_, earlier)| Signature::of(earlier.run.error()) == *error);
        cured.extend(same.filter_map(|(position, _)| Cured::at(thread, position)));
    }
    // Two programs may fail in the same words, and a path that was wrong then is not the one that is wrong now.
    let is_typed_again = |word: &str| failed.command.contains(word.trim_matches('\''));
    cured.retain(|cured| cured.remedy.wrong.split(' ').all(is_typed_again));

    let Some((best, sessions)) = Cured::commonest(&cured) else { return Vec::new() };
    if !best.is_proven_by(sessions) {
        return Vec::new();
    }
    let mut same: Vec<&Cured<'_>> = cured.iter().filter(|other| other.remedy == best.remedy).collect();
    same.sort_by_key(|cured| std::cmp::Reverse(cured.failure.turn.at));
    let describe = |cured: &Cured<'_>| {
        let (remedy, line) = cured.shown();
        KnownCure { rule: remedy.rule(&line), turn_id: cured.failure.turn.id.clone() }
    };
    same.into_iter().map(describe).collect()
}
