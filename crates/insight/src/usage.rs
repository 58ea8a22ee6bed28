//! Prompts, sessions, tokens and estimated cost, by day, month, project, agent, model, session and branch.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use recall_config::dates;
use recall_history::History;
use recall_model::{Agent, Filter, Millis, SessionKey, Tokens};
use recall_store::{QUARTER_HOUR, Result, SessionFacts, Spent, ToolCalls};
use serde::Serialize;

pub use crate::prices::{Costs, Prices};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Usage {
    pub totals: Figures,
    /// Days and months are oldest first. Sessions and branches have the dearest first, and the other lists the most tokens.
    pub by_day: Vec<Group>,
    /// A key is such as `2026-03`.
    pub by_month: Vec<Group>,
    pub by_project: Vec<Group>,
    pub by_agent: Vec<Group>,
    pub by_model: Vec<Group>,
    /// Each is named by its id, unless it comes from [`usage_with_titles`].
    pub by_session: Vec<Group>,
    /// Branches of one name in different projects are apart. A key is the project's path, a colon and the name.
    pub by_branch: Vec<Group>,
    /// Most used first.
    pub tools: Vec<Tool>,
    pub unpriced_models: BTreeSet<String>,
    pub prices: Prices,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Figures {
    pub prompts: usize,
    pub sessions: usize,
    #[serde(flatten)]
    pub tokens: Tokens,
    /// In US dollars, for the tokens that have a price. `None` if none has.
    #[serde(rename = "cost_usd")]
    pub cost: Option<f64>,
    #[serde(rename = "cost_usd_by_kind")]
    pub costs: Costs,
    /// Tokens that `cost` leaves out.
    pub unpriced_tokens: i64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Group {
    /// What a filter takes: a date, a path, an agent or a model.
    pub key: String,
    pub name: String,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Clone, Debug, Serialize)]
pub struct Tool {
    pub name: String,
    pub calls: i64,
    pub failed: i64,
}

#[derive(Default)]
struct Tally {
    figures: Figures,
    sessions: HashSet<i64>,
}

impl Tally {
    fn prompt(&mut self, session: i64) {
        self.figures.prompts += 1;
        self.sessions.insert(session);
    }

    fn spend(&mut self, tokens: Tokens, cost: Option<Costs>) {
        self.figures.tokens += tokens;
        match cost {
            Some(cost) => {
                *self.figures.cost.get_or_insert(0.0) += cost.total();
                self.figures.costs += cost;
            }
            None => self.figures.unpriced_tokens = self.figures.unpriced_tokens.saturating_add(tokens.total()),
        }
    }

    fn figures(self) -> Figures {
        Figures {
            sessions: self.sessions.len(),
            cost: self.figures.cost.map(|cost| (cost * 1e6).round() / 1e6),
            ..self.figures
        }
    }
}

/// The tallies of one report, as they are added up.
#[derive(Default)]
struct Ledger<'a> {
    /// By [`SessionFacts::number`].
    places: HashMap<i64, &'a SessionFacts>,
    /// By quarter of an hour, since working out a local date is slow.
    dates: HashMap<i64, String>,
    /// Each turn and model for which a prompt has been counted.
    counted: HashSet<(i64, &'a str)>,

    total: Tally,
    days: BTreeMap<String, Tally>,
    months: BTreeMap<String, Tally>,
    projects: BTreeMap<String, Tally>,
    agents: BTreeMap<String, Tally>,
    models: BTreeMap<String, Tally>,
    sessions: BTreeMap<String, Tally>,
    branches: BTreeMap<String, Tally>,
    unpriced_models: BTreeSet<String>,
}

impl<'a> Ledger<'a> {
    fn new(sessions: &'a [SessionFacts]) -> Self {
        let places = sessions.iter().map(|facts| (facts.number, facts)).collect();
        Self { places, ..Self::default() }
    }

    fn add_prompt(&mut self, place: i64, at: Millis, branch: Option<&str>) {
        let session = self.session_of(place);
        for tally in self.tallies(place, at, branch) {
            tally.prompt(session);
        }
    }

    fn add_spent(&mut self, spent: &'a Spent, cost: Option<Costs>) {
        let session = self.session_of(spent.session);
        for tally in self.tallies(spent.session, spent.at, spent.branch.as_deref()) {
            tally.spend(spent.tokens, cost);
            if spent.is_of_listed_turn {
                tally.sessions.insert(session);
            }
        }
        if cost.is_none() {
            self.unpriced_models.insert(spent.model.clone());
        }

        let model = self.models.entry(spent.model.clone()).or_default();
        model.spend(spent.tokens, cost);
        if spent.is_of_listed_turn {
            model.sessions.insert(session);
        }
        if let Some(turn) = spent.turn {
            let is_first_in_turn = self.counted.insert((turn, spent.model.as_str()));
            if is_first_in_turn {
                model.prompt(session);
            }
        }
    }

    /// Those that something counts towards: one of each kind but the model's, and the total.
    fn tallies(&mut self, place: i64, at: Millis, branch: Option<&str>) -> [&mut Tally; 7] {
        let quarter = at.div_euclid(QUARTER_HOUR);
        let day = self.dates.entry(quarter).or_insert_with(|| dates::local(at).date().to_string());
        let (month, _) = day.rsplit_once('-').unwrap_or_default();
        let facts = self.places.get(&place);
        let project = facts.map_or("", |facts| facts.project.as_str());
        let agent = facts.map_or("", |facts| facts.agent.key());
        let session =
            facts.map(|facts| SessionKey::new(facts.agent, &facts.session_id).to_string()).unwrap_or_default();
        [
            self.days.entry(day.clone()).or_default(),
            self.months.entry(month.to_owned()).or_default(),
            self.projects.entry(project.to_owned()).or_default(),
            self.agents.entry(agent.to_owned()).or_default(),
            self.sessions.entry(session).or_default(),
            self.branches.entry(format!("{project}:{}", branch.unwrap_or_default())).or_default(),
            &mut self.total,
        ]
    }

    /// A session that was in several projects has several places.
    fn session_of(&self, place: i64) -> i64 {
        self.places.get(&place).map_or(place, |facts| facts.session)
    }
}

/// A prompt counts on the day that it was typed, and tokens on the day that they were spent.
pub async fn usage(history: &History, filter: &Filter) -> Result<Usage> {
    let prices = Prices::load(history.folder())?;
    let rows = history.usage_rows(filter, &prices.context_steps()).await?;

    let mut ledger = Ledger::new(&rows.sessions);
    for turn in &rows.turns {
        ledger.add_prompt(turn.session, turn.at, turn.branch.as_deref());
    }
    for spent in &rows.spent {
        if filter.model.as_ref().is_none_or(|model| *model == spent.model) {
            let listed = prices.of(&spent.model).and_then(|price| price.cost(spent.tokens, spent.billing));
            let recorded = spent.billing.recorded_cost.map(|unsplit| Costs { unsplit, ..Costs::default() });
            ledger.add_spent(spent, listed.or(recorded));
        }
    }

    let names: HashMap<&str, &str> =
        rows.sessions.iter().map(|facts| (facts.project.as_str(), facts.project_name.as_str())).collect();
    let project_name = |path: &str| names.get(path).copied().unwrap_or(path).to_owned();
    let branch_name = |key: &str| match key.rsplit_once(':').unwrap_or_default() {
        (project, "") => format!("(no branch) · {}", project_name(project)),
        (project, branch) => format!("{branch} · {}", project_name(project)),
    };
    let without_secrets =
        |group: Group| Group { key: history.shown(group.key), name: history.shown(group.name), ..group };
    Ok(Usage {
        totals: ledger.total.figures(),
        by_day: groups(ledger.days, str::to_owned).collect(),
        by_month: groups(ledger.months, str::to_owned).collect(),
        by_project: largest_first(groups(ledger.projects, project_name)),
        by_agent: largest_first(groups(ledger.agents, agent_name)),
        by_model: largest_first(groups(ledger.models, str::to_owned)),
        by_session: dearest_first(groups(ledger.sessions, str::to_owned)),
        by_branch: dearest_first(groups(ledger.branches, branch_name).map(without_secrets)),
        tools: rows.tools.into_iter().map(|ToolCalls { name, calls, failed }| Tool { name, calls, failed }).collect(),
        unpriced_models: ledger.unpriced_models,
        prices,
    })
}

fn agent_name(key: &str) -> String {
    match key.parse::<Agent>() {
        Ok(agent) => agent.title().to_owned(),
        Err(_) => key.to_owned(),
    }
}

fn groups(tallies: BTreeMap<String, Tally>, name: impl Fn(&str) -> String) -> impl Iterator<Item = Group> {
    tallies.into_iter().map(move |(key, tally)| Group { name: name(&key), key, figures: tally.figures() })
}

fn largest_first(groups: impl Iterator<Item = Group>) -> Vec<Group> {
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|group| std::cmp::Reverse((group.figures.tokens.total(), group.figures.prompts)));
    groups
}

fn dearest_first(groups: impl Iterator<Item = Group>) -> Vec<Group> {
    let mut groups = largest_first(groups);
    groups.sort_by(|one, other| other.figures.costs.total().total_cmp(&one.figures.costs.total()));
    groups
}

/// The same, with each session named by its title. That takes another look at the index, which most reports can spare.
pub async fn usage_with_titles(history: &History, filter: &Filter) -> Result<Usage> {
    let (mut usage, titles) = futures::try_join!(usage(history, filter), history.session_titles(filter))?;
    let mut titles: HashMap<String, String> = titles.into_iter().map(|(key, title)| (key.to_string(), title)).collect();
    for group in &mut usage.by_session {
        if let Some(title) = titles.remove(&group.key) {
            group.name = title;
        }
    }
    Ok(usage)
}

impl Figures {
    /// Such as `$12.40`, or `$12.40+` if some tokens have no price. `None` if none has.
    pub fn dollars(&self) -> Option<String> {
        let cost = self.cost?;
        let cents = ((cost * 100.0).round() as i64).max(0);
        let more = if self.unpriced_tokens > 0 { "+" } else { "" };
        if cents == 0 && cost > 0.0 {
            return Some(format!("<$0.01{more}"));
        }
        Some(format!("${}.{:02}{more}", recall_model::text::grouped(cents / 100), cents % 100))
    }
}
