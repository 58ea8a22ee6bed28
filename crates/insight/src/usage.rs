//! Prompts, sessions, tokens and estimated cost, by day, project, agent and model.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use recall_config::dates;
use recall_history::History;
use recall_model::{Filter, MINUTE, Millis, Tokens, text::file_name};
use recall_store::Result;
use serde::Serialize;

pub use crate::prices::Prices;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Usage {
    pub totals: Figures,
    /// Oldest first. The other lists have the most tokens first.
    pub by_day: Vec<Group>,
    pub by_project: Vec<Group>,
    pub by_agent: Vec<Group>,
    pub by_model: Vec<Group>,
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

    fn spend(&mut self, tokens: Tokens, cost: Option<f64>) {
        self.figures.tokens += tokens;
        match cost {
            Some(cost) => *self.figures.cost.get_or_insert(0.0) += cost,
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

/// Tokens count on the day of their turn's prompt, so that every figure leads to its turns.
pub async fn usage(store: &History, filter: &Filter) -> Result<Usage> {
    let prices = Prices::load(store.folder())?;
    let rows = store.usage_rows(filter, &prices.context_steps()).await?;
    let sessions: HashMap<_, _> = rows.sessions.iter().map(|session| (session.number, session)).collect();
    let (mut total, mut tallies, mut dates) =
        (Tally::default(), <[BTreeMap<String, Tally>; 3]>::default(), HashMap::new());
    let mut count = |session: i64, at: Millis, add: &dyn Fn(&mut Tally)| {
        // Every zone's midnight falls on a quarter of an hour.
        let day = dates.entry(at.div_euclid(15 * MINUTE)).or_insert_with(|| dates::local(at).date().to_string());
        let (project, agent) =
            sessions.get(&session).map_or(("", ""), |session| (&session.project, session.agent.key()));
        for (groups, key) in tallies.iter_mut().zip([day, project, agent]) {
            add(groups.entry(key.to_owned()).or_default());
        }
        add(&mut total);
    };
    let session_of = |place: i64| sessions.get(&place).map_or(place, |facts| facts.session);
    rows.turns.iter().for_each(|(place, at)| count(*place, *at, &|tally| tally.prompt(session_of(*place))));
    let (mut models, mut counted, mut unpriced_models) =
        (BTreeMap::<String, Tally>::new(), HashSet::new(), BTreeSet::new());
    for spent in rows.spent.iter().filter(|spent| filter.model.as_ref().is_none_or(|model| *model == spent.model)) {
        let listed = prices.of(&spent.model).and_then(|price| price.cost(spent.tokens, spent.billing));
        let cost = listed.or(spent.billing.recorded_cost);
        count(spent.session, spent.at, &|tally| tally.spend(spent.tokens, cost));
        let model = models.entry(spent.model.clone()).or_default();
        model.spend(spent.tokens, cost);
        if spent.turn.is_some() && counted.insert((spent.turn, &spent.model)) {
            model.prompt(session_of(spent.session));
        }
        unpriced_models.extend(cost.is_none().then(|| spent.model.clone()));
    }
    let aliases: HashMap<_, _> = rows
        .sessions
        .iter()
        .filter_map(|session| Some((session.project.as_str(), session.alias.as_deref()?)))
        .collect();
    let [days, projects, agents] = tallies;
    Ok(Usage {
        totals: total.figures(),
        by_day: groups(days, str::to_owned).collect(),
        by_project: largest_first(groups(projects, |path| {
            aliases.get(path).copied().unwrap_or(file_name(path)).to_owned()
        })),
        by_agent: largest_first(groups(agents, |key| {
            key.parse().map_or(key, |agent: recall_model::Agent| agent.title()).to_owned()
        })),
        by_model: largest_first(groups(models, str::to_owned)),
        tools: rows.tools.into_iter().map(|(name, calls, failed)| Tool { name, calls, failed }).collect(),
        unpriced_models,
        prices,
    })
}

fn groups(tallies: BTreeMap<String, Tally>, name: impl Fn(&str) -> String) -> impl Iterator<Item = Group> {
    tallies.into_iter().map(move |(key, tally)| Group { name: name(&key), key, figures: tally.figures() })
}

fn largest_first(groups: impl Iterator<Item = Group>) -> Vec<Group> {
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|group| std::cmp::Reverse((group.figures.tokens.total(), group.figures.prompts)));
    groups
}

impl Figures {
    /// Such as `$12.40`, or `$12.40+` if some tokens have no price. `None` if none has.
    pub fn dollars(&self) -> Option<String> {
        let (cents, more) = ((self.cost? * 100.0).round() as i64, if self.unpriced_tokens > 0 { "+" } else { "" });
        let less = if cents == 0 && self.cost > Some(0.0) { "<" } else { "" };
        let cents = cents.max(i64::from(!less.is_empty()));
        Some(format!("{less}${}.{:02}{more}", recall_model::text::grouped(cents / 100), cents % 100))
    }
}
