//! The prompt library, and saving one of its prompts for an agent.

use std::path::Path;

use recall_config::Locations;
use recall_insight::{
    repeats::{LATEST_TURNS, Repeat, Wording, repeats},
    reuse,
};
use recall_model::Agent;
use recall_store::Result;

use super::{
    Request,
    filters::filter,
    paging::{page_asked, page_of},
};
use crate::{
    Language,
    page_data::prompts::{PromptGroup, PromptLibrary, Reuse, ReuseTarget, WordingView},
    route::PageQuery,
};

const GROUPS_PER_PAGE: usize = 50;

impl Request {
    pub async fn prompt_library(&self, asked: &PageQuery) -> Result<PromptLibrary> {
        let visit = self.visit();
        let filter = filter(visit, &asked.filters).await?;
        let mut repeated = repeats(visit, &filter).await?;
        repeated.retain(|repeat| holds(repeat, &asked.viewing.words));

        let is_cut = visit.count_turns(&filter).await? > LATEST_TURNS;
        let page = page_asked(&asked.viewing, GROUPS_PER_PAGE);
        Ok(PromptLibrary {
            groups: page_of(repeated, page, |repeat| group(repeat, self.language)),
            remark: if is_cut { self.language.count("prompts.latest_only", LATEST_TURNS) } else { String::new() },
            targets: reuse_targets(&visit.locations),
        })
    }

    /// Returns what to tell the person.
    pub fn reuse(&self, asked: &Reuse) -> Result<String> {
        let saved = reuse::save(&self.visit().locations, asked.agent, asked.as_skill, asked.name.trim(), &asked.text)?;
        let path = saved.path.display().to_string();
        Ok(self.language.with("prompts.saved", &[("path", &path), ("command", &saved.invocation)]))
    }
}

/// Whether one of its wordings holds every one of `words`.
fn holds(repeat: &Repeat, words: &str) -> bool {
    let words = words.to_lowercase();
    let mut texts = repeat.wordings.iter().map(|wording| wording.text.to_lowercase());
    texts.any(|text| words.split_whitespace().all(|word| text.contains(word)))
}

fn group(repeat: Repeat, language: Language) -> PromptGroup {
    let view = |wording: Wording| WordingView {
        record: record(&wording, language),
        text: wording.text,
        bookmarked: wording.bookmarked,
        latest_turn: wording.latest_turn.to_string(),
    };
    PromptGroup { uses: repeat.uses, wordings: repeat.wordings.into_iter().map(view).collect() }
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

/// With no agent at all, the usual one stands in, and saving says that it is not set up.
fn reuse_targets(locations: &Locations) -> Vec<ReuseTarget> {
    let mut agents = Agent::ALL.to_vec();
    agents.retain(|agent| reuse::settings_folder(locations, *agent).is_some());
    if agents.is_empty() {
        agents.push(Agent::default());
    }
    agents.into_iter().map(|agent| ReuseTarget { agent, has_commands: has_commands(agent) }).collect()
}

/// It asks where a command would be saved. Any folder and name will do for that.
fn has_commands(agent: Agent) -> bool {
    let Some(wiring) = recall_agents::of(agent).wiring() else { return false };
    wiring.command(Path::new(""), "any").is_some()
}
