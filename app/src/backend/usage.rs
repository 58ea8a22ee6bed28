//! The usage page's charts.

use std::collections::HashMap;

use jiff::{ToSpan, civil::Date};
use recall_config::dates;
use recall_insight::usage::{Figures, Group, Tool, Usage, usage};
use recall_model::text::{grouped, one_line, printable};
use recall_store::Result;

use super::{Request, listing::filter, reading::rounded};
use crate::{
    page_data::{Bar, UsageView},
    route::{ListQuery, Route, Viewing},
};

const CHARTED_DAYS: i32 = 90;
const CALENDAR_DAYS: i32 = 364;
const BARS: usize = 10;

impl Request {
    pub async fn usage_view(&self, viewing: &Viewing) -> Result<UsageView> {
        let base = ListQuery { since: viewing.period.clone(), ..ListQuery::default() };
        let (usage, language) = (usage(self.store(), &filter(&base)?).await?, self.language);
        let chart = Chart { request: self, measure: &viewing.measure, base };
        let total = |measure| {
            (
                language.t(&format!("usage.{measure}")),
                Chart { measure, base: ListQuery::default(), ..chart }.measured(&usage.totals).1,
            )
        };
        let mut failing: Vec<_> = usage.tools.iter().filter(|tool| tool.failed > 0).collect();
        failing.sort_by_key(|tool| -tool.failed);
        let of = |tool: &Tool| {
            language.with("usage.failed_of", &[("n", &grouped(tool.failed)), ("calls", &grouped(tool.calls))])
        };
        let charts = [
            (
                "usage.by_project",
                chart.groups(&usage.by_project, |list, path| {
                    list.project = if path.is_empty() { "-" } else { path }.to_owned()
                }),
            ),
            ("usage.by_agent", chart.groups(&usage.by_agent, |list, agent| list.agent = agent.to_owned())),
            ("usage.by_model", chart.groups(&usage.by_model, |list, model| list.q = format!("model:\"{model}\""))),
            ("usage.tools", chart.tools(usage.tools.iter(), "tool", |tool| (tool.calls, grouped(tool.calls)))),
            ("usage.failing", chart.tools(failing.into_iter(), "failed", |tool| (tool.failed, of(tool)))),
        ];
        let mut footnote =
            language.with("usage.footnote", &[("source", &usage.prices.source), ("date", &usage.prices.date)]);
        if !usage.unpriced_models.is_empty() {
            let models = one_line(&Vec::from_iter(usage.unpriced_models.iter().cloned()).join(", "), 300);
            footnote = format!("{footnote} {}", language.with("usage.unpriced", &[("models", &printable(&models))]));
        }
        Ok(UsageView {
            totals: ["prompts", "sessions", "tokens", "cost"].map(total).into(),
            charts: charts
                .into_iter()
                .filter(|(_, bars)| !bars.is_empty())
                .map(|(key, bars)| (language.t(key), bars))
                .collect(),
            footnote,
            ..chart.over_time(&usage).unwrap_or_default()
        })
    }
}

struct Chart<'a> {
    request: &'a Request,
    measure: &'a str,
    /// What every link filters by.
    base: ListQuery,
}

impl Chart<'_> {
    fn measured(&self, figures: &Figures) -> (f64, String) {
        let no_cost =
            || if figures.unpriced_tokens > 0 { self.request.language.t("usage.no_price") } else { "–".to_owned() };
        match self.measure {
            "sessions" => (figures.sessions as f64, grouped(figures.sessions as i64)),
            "tokens" => (figures.tokens.total() as f64, rounded(figures.tokens.total())),
            "cost" => (figures.cost.unwrap_or(0.0), figures.dollars().unwrap_or_else(no_cost)),
            _ => (figures.prompts as f64, grouped(figures.prompts as i64)),
        }
    }

    fn href(&self, narrow: impl FnOnce(&mut ListQuery)) -> String {
        let mut route = Route { list: self.base.clone(), ..Route::default() };
        narrow(&mut route.list);
        route.href()
    }

    fn groups(&self, groups: &[Group], narrow: fn(&mut ListQuery, &str)) -> Vec<Bar> {
        let bar = |group: &Group| {
            let (amount, mut value) = self.measured(&group.figures);
            if self.measure == "cost" && group.figures.cost.is_none() && group.figures.unpriced_tokens > 0 {
                value = format!(
                    "{} · {value}",
                    self.request.language.with("turn.tokens", &[("n", &rounded(group.figures.unpriced_tokens))])
                );
            }
            let label = if group.name.is_empty() {
                self.request.language.t("usage.unknown")
            } else {
                printable(&one_line(&group.name, 80)).into_owned()
            };
            (amount, Bar { label, value, percent: 0, href: self.href(|list| narrow(list, &group.key)) })
        };
        let mut bars: Vec<_> = groups.iter().map(bar).collect();
        bars.sort_by(|a, b| b.0.total_cmp(&a.0));
        bars.truncate(BARS);
        scaled(bars)
    }

    fn tools<'t>(
        &self,
        tools: impl Iterator<Item = &'t Tool>,
        filter: &str,
        measured: impl Fn(&Tool) -> (i64, String),
    ) -> Vec<Bar> {
        let bar = |tool: &Tool| {
            let ((amount, value), href) =
                (measured(tool), self.href(|list| list.q = format!("{filter}:\"{}\"", tool.name)));
            (amount as f64, Bar { label: printable(&tool.name).into_owned(), value, percent: 0, href })
        };
        scaled(tools.take(BARS).map(bar).collect())
    }

    /// The latest days as bars, and the latest year as a calendar. `None` if there is no history.
    fn over_time(&self, usage: &Usage) -> Option<UsageView> {
        let (today, language) = (dates::local(dates::now()).date(), self.request.language);
        let by_day: HashMap<Date, &Figures> =
            usage.by_day.iter().filter_map(|day| Some((day.key.parse().ok()?, &day.figures))).collect();
        let last = by_day.keys().copied().filter(|day| *day <= today).max()?;
        let back = |days: i32| last.checked_sub(days.days()).ok();
        let named = |day: Date| day.strftime(&language.t("time.date_with_year")).to_string();
        let bars = |first: Date| {
            let bar = |day: Date| {
                let (amount, value) = self.measured(&by_day.get(&day).copied().cloned().unwrap_or_default());
                let href = by_day
                    .contains_key(&day)
                    .then(|| self.href(|list| (list.since, list.until) = (day.to_string(), day.to_string())));
                (amount, Bar { label: named(day), value, percent: 0, href: href.unwrap_or_default() })
            };
            scaled(first.series(1.day()).take_while(|day| *day <= last).map(bar).collect())
        };
        let first = back(CHARTED_DAYS - 1)?.max(*by_day.keys().min()?).min(back(6)?);
        let days = bars(first);
        let tallest =
            days.iter().max_by_key(|bar| bar.percent).map(|bar| language.with("usage.most", &[("n", &bar.value)]))?;
        let monday = back(CALENDAR_DAYS + i32::from(last.weekday().to_monday_zero_offset()))?;
        let week = |(days, start): (&[Bar], Date)| {
            let month =
                if start.day() <= 7 { start.strftime(&language.t("time.month")).to_string() } else { String::new() };
            (month, days.iter().map(|day| Some(day.clone()).filter(|day| !day.href.is_empty())).collect())
        };
        let weeks = bars(monday).chunks(7).zip(monday.series(7.days())).map(week).collect();
        Some(UsageView { axis: [named(first), tallest, named(last)], days, weeks, ..UsageView::default() })
    }
}

fn scaled(bars: Vec<(f64, Bar)>) -> Vec<Bar> {
    let largest = bars.iter().map(|(amount, _)| *amount).fold(f64::MIN_POSITIVE, f64::max);
    bars.into_iter().map(|(amount, bar)| Bar { percent: (100.0 * amount / largest).ceil() as u8, ..bar }).collect()
}
