//! What the person chose when asked, and the plans that they turned down.

use recall_history::History;
use recall_model::{Decision, Filter, Millis, TurnId};
use recall_store::{
    DeedsWanted, Result, TurnDeeds,
    search::{plain_words, stem},
};

pub struct Decided {
    pub decision: Decision,
    pub turn_id: TurnId,
    pub project: String,
    pub at: Millis,
}

/// Those that hold every one of `words`, newest first.
pub async fn decisions(history: &History, words: &str, filter: &Filter) -> Result<Vec<Decided>> {
    let sought = plain_words(words);
    let turns = history.deeds(filter, DeedsWanted::WithDecision).await?;
    let mut found = made_in(&turns);
    found.retain(|decided| holds(&decided.decision, &sought));
    found.reverse();
    Ok(found)
}

/// Oldest first. What was decided in a turn that was rewound no longer stands.
pub(crate) fn made_in(turns: &[TurnDeeds]) -> Vec<Decided> {
    let mut found = Vec::new();
    for turn in turns.iter().filter(|turn| !turn.rewound) {
        let shown = |text: &String| turn.veil.shown(text.clone());
        for Decision { question, chosen, rejected } in &turn.deeds.decisions {
            let decision = Decision {
                question: shown(question),
                chosen: shown(chosen),
                rejected: rejected.iter().map(shown).collect(),
            };
            found.push(Decided { decision, turn_id: turn.id.clone(), project: turn.project.clone(), at: turn.at });
        }
    }
    found
}

fn holds(decision: &Decision, sought: &[String]) -> bool {
    let Decision { question, chosen, rejected } = decision;
    let words = plain_words(&format!("{question}\n{chosen}\n{}", rejected.join("\n")));
    sought.iter().all(|wanted| words.iter().any(|word| word.starts_with(wanted) || stem(word) == stem(wanted)))
}
