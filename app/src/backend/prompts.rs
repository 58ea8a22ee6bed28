//! The prompt library, and saving one of its prompts for an agent.

use std::path::Path;

use recall_insight::{
    repeats::{Wording, repeats},
    reuse,
};
use recall_model::{Agent, Filter};
use recall_store::Result;

use super::Request;
use crate::{
    Language,
    page_data::{PromptLibrary, Reuse, WordingView},
};

const MAX_GROUPS: usize = 100;
/// Past this many in a group, only bookmarked wordings are shown.
const MAX_WORDINGS: usize = 12;

impl Request {
    pub async fn prompt_library(&self) -> Result<PromptLibrary> {
        let repeated = repeats(self.visit(), &Filter::default()).await?;
        let shown = repeated.into_iter().take(MAX_GROUPS);
        Ok(PromptLibrary {
            groups: shown.map(|repeat| wording_views(repeat.wordings, self.language)).collect(),
            agents_without_commands: Agent::ALL.into_iter().filter(|agent| !has_commands(*agent)).collect(),
        })
    }

    /// Returns what to tell the person.
    pub fn reuse(&self, asked: &Reuse) -> Result<String> {
        let saved = reuse::save(&self.visit().locations, asked.agent, asked.as_skill, asked.name.trim(), &asked.text)?;
        let path = saved.path.display().to_string();
        Ok(self.language.with("prompts.saved", &[("path", &path), ("command", &saved.invocation)]))
    }
}

fn wording_views(wordings: Vec<Wording>, language: Language) -> Vec<WordingView> {
    let mut views = Vec::new();
    for (position, wording) in wordings.into_iter().enumerate() {
        if position < MAX_WORDINGS || wording.bookmarked {
            views.push(WordingView {
                record: record(&wording, language),
                text: wording.text,
                bookmarked: wording.bookmarked,
                latest_turn: wording.latest_turn.to_string(),
            });
        }
    }
    views
}

/// How often it was used, and how that went.
fn record(wording: &Wording, language: Language) -> String {
    let outcomes = [
        ("prompts.finished", wording.finished),
        ("prompts.interrupted", wording.interrupted),
        ("prompts.failed", wording.failed),
    ];
    let mut parts = vec![language.count("prompts.uses", wording.uses)];
    for (key, count) in outcomes {
        if count > 0 {
            parts.push(language.with(key, &[("n", &count.to_string())]));
        }
    }
    parts.join(" · ")
}

/// It asks where a command would be saved. Any folder and name will do for that.
fn has_commands(agent: Agent) -> bool {
    let Some(wiring) = recall_agents::of(agent).wiring() else { return false };
    wiring.command(Path::new(""), "any").is_some()
}
