//! The usage page's charts.

use std::{cmp::Reverse, collections::HashMap};

use jiff::{ToSpan, civil::Date};
use recall_config::dates;
use recall_insight::usage::{Figures, Group, Tool, Usage, usage};
use recall_model::text::{grouped, printable};
use recall_store::Result;

use super::{
    Request,
    display::{figure, rounded, short_line, token_count},
    listing::filter,
};
use crate::{
    Language,
    data::Figure,
    page_data::{Axis, Bar, BarChart, UsageView, Week},
    route::{ListQuery, Measure, NO_PROJECT, Route, Viewing},
};

const MOST_CHARTED_DAYS: i32 = 90;
const FEWEST_CHARTED_DAYS: i32 = 7;
/// 52 whole weeks, which come before the latest one.
const CALENDAR_DAYS: i32 = 364;
const MAX_BARS: usize = 10;
const LABEL_CHARS: usize = 80;
const UNPRICED_MODELS_CHARS: usize = 300;

impl Request {
    pub async fn usage_view(&self, viewing: &Viewing) -> Result<UsageView> {
        let period = ListQuery { since: viewing.period.clone(), ..ListQuery::default() };
        let usage = usage(self.visit(), &filter(&period)?).await?;

        let charts = Charts { language: self.language, measure: viewing.measure, period };
        let Timeline { days, axis, weeks } = charts.timeline(&usage.by_day).unwrap_or_default();
        Ok(UsageView {
            totals: totals(&usage.totals, self.language),
            days,
            axis,
            weeks,
            charts: charts.bar_charts(&usage),
            footnote: footnote(&usage, self.language),
        })
    }
}

struct Charts {
    language: Language,
    measure: Measure,
    /// What every link filters by.
    period: ListQuery,
}

/// The latest days as bars, and the latest year as a calendar.
#[derive(Default)]
struct Timeline {
    days: Vec<Bar>,
    axis: Axis,
    weeks: Vec<Week>,
}

/// A bar whose length is not known until it is set beside the others.
struct UnscaledBar {
    amount: f64,
    label: String,
    value: String,
    href: String,
}

/// Narrows the list to the turns of the group with this key.
type Narrow = fn(&mut ListQuery, &str);

impl Charts {
    /// Those that have any bars.
    fn bar_charts(&self, usage: &Usage) -> Vec<BarChart> {
        let to_project: Narrow = |list, path| list.project = if path.is_empty() { NO_PROJECT } else { path }.to_owned();
        let to_agent: Narrow = |list, agent| list.agent = agent.to_owned();
        let to_model: Narrow = |list, model| list.q = format!("model:\"{model}\"");
        let mut charts = vec![
            self.chart("usage.by_project", self.group_bars(&usage.by_project, to_project)),
            self.chart("usage.by_agent", self.group_bars(&usage.by_agent, to_agent)),
            self.chart("usage.by_model", self.group_bars(&usage.by_model, to_model)),
            self.chart("usage.tools", self.call_bars(&usage.tools)),
            self.chart("usage.failing", self.failure_bars(&usage.tools)),
        ];
        charts.retain(|chart| !chart.bars.is_empty());
        charts
    }

    fn chart(&self, heading_key: &str, mut bars: Vec<UnscaledBar>) -> BarChart {
        bars.truncate(MAX_BARS);
        BarChart { heading: self.language.t(heading_key), bars: scaled(bars) }
    }

    /// Largest first.
    fn group_bars(&self, groups: &[Group], narrow: Narrow) -> Vec<UnscaledBar> {
        let mut bars: Vec<UnscaledBar> = groups.iter().map(|group| self.group_bar(group, narrow)).collect();
        bars.sort_by(|a, b| b.amount.total_cmp(&a.amount));
        bars
    }

    fn group_bar(&self, group: &Group, narrow: Narrow) -> UnscaledBar {
        let figures = &group.figures;
        let mut value = written_amount(figures, self.measure, self.language);
        let has_no_price = figures.cost.is_none() && figures.unpriced_tokens > 0;
        if self.measure == Measure::Cost && has_no_price {
            value = format!("{} · {value}", token_count(figures.unpriced_tokens, self.language));
        }

        let label =
            if group.name.is_empty() { self.language.t("usage.unknown") } else { short_line(&group.name, LABEL_CHARS) };
        let href = self.href(|list| narrow(list, &group.key));
        UnscaledBar { amount: amount(figures, self.measure), label, value, href }
    }

    fn call_bars(&self, tools: &[Tool]) -> Vec<UnscaledBar> {
        let bar = |tool: &Tool| UnscaledBar {
            amount: tool.calls as f64,
            label: printable(&tool.name).into_owned(),
            value: grouped(tool.calls),
            href: self.href(|list| list.q = format!("tool:\"{}\"", tool.name)),
        };
        tools.iter().map(bar).collect()
    }

    fn failure_bars(&self, tools: &[Tool]) -> Vec<UnscaledBar> {
        let mut failing: Vec<&Tool> = tools.iter().filter(|tool| tool.failed > 0).collect();
        failing.sort_by_key(|tool| Reverse(tool.failed));
        let bar = |tool: &Tool| UnscaledBar {
            amount: tool.failed as f64,
            label: printable(&tool.name).into_owned(),
            value: self
                .language
                .with("usage.failed_of", &[("n", &grouped(tool.failed)), ("calls", &grouped(tool.calls))]),
            href: self.href(|list| list.q = format!("failed:\"{}\"", tool.name)),
        };
        failing.into_iter().map(bar).collect()
    }

    /// `None` if there is no history.
    fn timeline(&self, by_day: &[Group]) -> Option<Timeline> {
        let mut figures: HashMap<Date, &Figures> = HashMap::new();
        for group in by_day {
            if let Ok(day) = group.key.parse::<Date>() {
                figures.insert(day, &group.figures);
            }
        }
        let today = dates::local(dates::now()).date();
        let last = figures.keys().copied().filter(|day| *day <= today).max()?;
        let oldest = figures.keys().copied().min()?;

        let earliest_start = days_before(last, MOST_CHARTED_DAYS - 1)?;
        let latest_start = days_before(last, FEWEST_CHARTED_DAYS - 1)?;
        let first = oldest.clamp(earliest_start, latest_start);
        let days = self.day_bars(&figures, first, last);
        let tallest = days.iter().max_by_key(|bar| bar.percent)?;
        let axis = Axis {
            first_day: self.day_name(first),
            tallest: self.language.with("usage.most", &[("n", &tallest.value)]),
            last_day: self.day_name(last),
        };

        let weeks = self.calendar(&figures, last)?;
        Some(Timeline { days, axis, weeks })
    }

    fn calendar(&self, figures: &HashMap<Date, &Figures>, last: Date) -> Option<Vec<Week>> {
        let days_since_monday = i32::from(last.weekday().to_monday_zero_offset());
        let first_monday = days_before(last, CALENDAR_DAYS + days_since_monday)?;
        let bars = self.day_bars(figures, first_monday, last);

        let mut weeks = Vec::new();
        for (days, monday) in bars.chunks(7).zip(first_monday.series(7.days())) {
            weeks.push(self.week(monday, days));
        }
        Some(weeks)
    }

    fn week(&self, monday: Date, days: &[Bar]) -> Week {
        let is_first_of_month = monday.day() <= 7;
        let month_format = self.language.t("time.month");
        let month = if is_first_of_month { monday.strftime(&month_format).to_string() } else { String::new() };
        let if_it_has_turns = |day: &Bar| if day.href.is_empty() { None } else { Some(day.clone()) };
        Week { month, days: days.iter().map(if_it_has_turns).collect() }
    }

    fn day_bars(&self, figures: &HashMap<Date, &Figures>, first: Date, last: Date) -> Vec<Bar> {
        let days = first.series(1.day()).take_while(|day| *day <= last);
        scaled(days.map(|day| self.day_bar(day, figures.get(&day).copied())).collect())
    }

    /// A day with no turns has no `figures`, and gets no link.
    fn day_bar(&self, day: Date, figures: Option<&Figures>) -> UnscaledBar {
        let to_day = |list: &mut ListQuery| {
            list.since = day.to_string();
            list.until = day.to_string();
        };
        let href = if figures.is_some() { self.href(to_day) } else { String::new() };
        let figures = figures.cloned().unwrap_or_default();
        UnscaledBar {
            amount: amount(&figures, self.measure),
            label: self.day_name(day),
            value: written_amount(&figures, self.measure, self.language),
            href,
        }
    }

    fn day_name(&self, day: Date) -> String {
        day.strftime(&self.language.t("time.date_with_year")).to_string()
    }

    fn href(&self, narrow: impl FnOnce(&mut ListQuery)) -> String {
        let mut route = Route { list: self.period.clone(), ..Route::default() };
        narrow(&mut route.list);
        route.href()
    }
}

fn totals(figures: &Figures, language: Language) -> Vec<Figure> {
    let total = |key: &str, measure: Measure| figure(key, written_amount(figures, measure, language), language);
    vec![
        total("usage.prompts", Measure::Prompts),
        total("usage.sessions", Measure::Sessions),
        total("usage.tokens", Measure::Tokens),
        total("usage.cost", Measure::Cost),
    ]
}

/// Where the prices come from, and which models have none.
fn footnote(usage: &Usage, language: Language) -> String {
    let prices = language.with("usage.footnote", &[("source", &usage.prices.source), ("date", &usage.prices.date)]);
    if usage.unpriced_models.is_empty() {
        return prices;
    }
    let names: Vec<&str> = usage.unpriced_models.iter().map(String::as_str).collect();
    let models = short_line(&names.join(", "), UNPRICED_MODELS_CHARS);
    let unpriced = language.with("usage.unpriced", &[("models", &models)]);
    format!("{prices} {unpriced}")
}

fn amount(figures: &Figures, measure: Measure) -> f64 {
    match measure {
        Measure::Prompts => figures.prompts as f64,
        Measure::Sessions => figures.sessions as f64,
        Measure::Tokens => figures.tokens.total() as f64,
        Measure::Cost => figures.cost.unwrap_or(0.0),
    }
}

fn written_amount(figures: &Figures, measure: Measure, language: Language) -> String {
    match measure {
        Measure::Prompts => grouped(figures.prompts as i64),
        Measure::Sessions => grouped(figures.sessions as i64),
        Measure::Tokens => rounded(figures.tokens.total()),
        Measure::Cost => match figures.dollars() {
            Some(dollars) => dollars,
            None if figures.unpriced_tokens > 0 => language.t("usage.no_price"),
            None => "–".to_owned(),
        },
    }
}

fn days_before(day: Date, count: i32) -> Option<Date> {
    day.checked_sub(count.days()).ok()
}

/// Gives each bar its length, as a share of the largest.
fn scaled(bars: Vec<UnscaledBar>) -> Vec<Bar> {
    // It starts above zero, so that bars which are all empty are not divided by zero.
    let largest = bars.iter().map(|bar| bar.amount).fold(f64::MIN_POSITIVE, f64::max);
    let scale = |UnscaledBar { amount, label, value, href }: UnscaledBar| {
        let percent = (100.0 * amount / largest).ceil() as u8;
        Bar { label, value, percent, href }
    };
    bars.into_iter().map(scale).collect()
}
