//! The charts by project, agent, model and tool.

use std::cmp::Reverse;

use recall_insight::usage::{Figures, Group, Tool};
use recall_model::text::{grouped, printable};

use super::{Charts, UnscaledBar, scaled};
use crate::{
    backend::display::short_line,
    page_data::usage::BarChart,
    route::{ListQuery, Measure, NO_PROJECT},
};

/// The others are folded into one.
const FIRST_BARS: usize = 10;
const LABEL_CHARS: usize = 80;

/// Narrows the list to the turns of the group with this key.
type Narrow = fn(&mut ListQuery, &str);

impl Charts<'_> {
    /// Those that have any bars.
    pub(super) fn rankings(&self) -> Vec<BarChart> {
        let to_project: Narrow = |list, path| list.project = if path.is_empty() { NO_PROJECT } else { path }.to_owned();
        let to_agent: Narrow = |list, agent| list.agent = agent.to_owned();
        let to_model: Narrow = |list, model| list.q = format!("model:\"{model}\"");
        let mut charts = vec![
            self.group_chart("usage.by_project", &self.usage.by_project, to_project),
            self.group_chart("usage.by_agent", &self.usage.by_agent, to_agent),
            self.group_chart("usage.by_model", &self.usage.by_model, to_model),
            self.tool_chart("usage.tools", self.call_bars()),
            self.tool_chart("usage.failing", self.failure_bars()),
        ];
        charts.retain(|chart| !chart.bars.is_empty());
        charts
    }

    fn group_chart(&self, heading_key: &str, groups: &[Group], narrow: Narrow) -> BarChart {
        let mut groups: Vec<&Group> = groups.iter().collect();
        groups.sort_by(|a, b| self.amount(&b.figures).total_cmp(&self.amount(&a.figures)));
        let bars: Vec<UnscaledBar> = groups.iter().map(|group| self.group_bar(group, narrow)).collect();
        let others = sum(groups.iter().skip(FIRST_BARS).map(|group| &group.figures));
        BarChart { remark: self.overlap(&bars), ..self.chart(heading_key, bars, self.written(&others, self.measure())) }
    }

    fn tool_chart(&self, heading_key: &str, bars: Vec<UnscaledBar>) -> BarChart {
        let others: f64 = bars.iter().skip(FIRST_BARS).map(|bar| bar.amount).sum();
        self.chart(heading_key, bars, grouped(others as i64))
    }

    /// `others_value` is the sum of the bars that are folded away.
    fn chart(&self, heading_key: &str, mut bars: Vec<UnscaledBar>, others_value: String) -> BarChart {
        let other_count = bars.len().saturating_sub(FIRST_BARS);
        let amount = bars.iter().skip(FIRST_BARS).map(|bar| bar.amount).sum();
        let label = self.language.count("usage.others", other_count);
        bars.push(UnscaledBar { amount, label, value: others_value, href: String::new() });

        let mut bars = scaled(bars);
        let all_others = bars.pop().filter(|_| other_count > 0);
        let others = all_others.map(|all_others| (all_others, bars.split_off(FIRST_BARS)));
        BarChart { heading: self.language.t(heading_key), bars, others, remark: String::new() }
    }

    fn group_bar(&self, group: &Group, narrow: Narrow) -> UnscaledBar {
        let figures = &group.figures;
        let label =
            if group.name.is_empty() { self.language.t("usage.unknown") } else { short_line(&group.name, LABEL_CHARS) };
        let mut bar = self.bar(figures, label, self.list_href(|list| narrow(list, &group.key)));

        let has_no_price = figures.cost.is_none() && figures.unpriced_tokens > 0;
        if self.measure() == Measure::Cost && has_no_price {
            let tokens = self.language.with("turn.tokens", &[("n", &grouped(figures.unpriced_tokens))]);
            bar.value = format!("{tokens} · {}", bar.value);
        }
        bar
    }

    fn call_bars(&self) -> Vec<UnscaledBar> {
        let bar = |tool: &Tool| UnscaledBar {
            amount: tool.calls as f64,
            label: printable(&tool.name).into_owned(),
            value: grouped(tool.calls),
            href: self.list_href(|list| list.q = format!("tool:\"{}\"", tool.name)),
        };
        self.usage.tools.iter().map(bar).collect()
    }

    fn failure_bars(&self) -> Vec<UnscaledBar> {
        let mut failing: Vec<&Tool> = self.usage.tools.iter().filter(|tool| tool.failed > 0).collect();
        failing.sort_by_key(|tool| Reverse(tool.failed));
        let bar = |tool: &Tool| {
            let counts = [("n", &*grouped(tool.failed)), ("calls", &*grouped(tool.calls))];
            UnscaledBar {
                amount: tool.failed as f64,
                label: printable(&tool.name).into_owned(),
                value: self.language.with("usage.failed_of", &counts),
                href: self.list_href(|list| list.q = format!("failed:\"{}\"", tool.name)),
            }
        };
        failing.into_iter().map(bar).collect()
    }
}

fn sum<'a>(all: impl Iterator<Item = &'a Figures>) -> Figures {
    let mut sum = Figures::default();
    for figures in all {
        sum.prompts += figures.prompts;
        sum.sessions += figures.sessions;
        sum.tokens += figures.tokens;
        sum.unpriced_tokens = sum.unpriced_tokens.saturating_add(figures.unpriced_tokens);
        if let Some(cost) = figures.cost {
            *sum.cost.get_or_insert(0.0) += cost;
        }
    }
    sum
}
