//! The usage page. Every figure is exact, and every chart adds up to its total or says why not.

mod rankings;
mod tables;
mod timeline;

use recall_insight::usage::{Figures, Usage, usage};
use recall_model::text::grouped;
use recall_store::Result;

use super::{
    Request,
    display::{figure, short_line},
    filters::filter,
};
use crate::{
    Language,
    page_data::{
        Figure,
        usage::{Bar, UsageView},
    },
    route::{ListQuery, Measure, PageQuery, Route, View},
};

const UNPRICED_MODELS_CHARS: usize = 300;

impl Request {
    pub async fn usage_view(&self, asked: &PageQuery) -> Result<Option<UsageView>> {
        let usage = usage(self.visit(), &filter(self.visit(), &asked.filters).await?).await?;
        if usage.by_day.is_empty() {
            return Ok(None);
        }
        let charts = Charts { usage: &usage, language: self.language, asked };
        Ok(Some(UsageView {
            totals: charts.totals(),
            kinds: charts.kinds_of_token(),
            timeline: charts.timeline().unwrap_or_default(),
            months: charts.months(),
            calendar: charts.calendar().unwrap_or_default(),
            charts: charts.rankings(),
            footnote: footnote(&usage, self.language),
        }))
    }
}

struct Charts<'a> {
    usage: &'a Usage,
    language: Language,
    asked: &'a PageQuery,
}

/// A bar whose length is not known until it is set beside the others.
struct UnscaledBar {
    amount: f64,
    label: String,
    value: String,
    href: String,
}

impl Charts<'_> {
    fn measure(&self) -> Measure {
        self.asked.viewing.measure
    }

    fn totals(&self) -> Vec<Figure> {
        let total = |key: &str, measure: Measure| figure(key, self.written(&self.usage.totals, measure), self.language);
        vec![
            total("usage.prompts", Measure::Prompts),
            total("usage.sessions", Measure::Sessions),
            total("usage.tokens", Measure::Tokens),
            total("usage.cost", Measure::Cost),
        ]
    }

    fn bar(&self, figures: &Figures, label: String, href: String) -> UnscaledBar {
        UnscaledBar { amount: self.amount(figures), label, value: self.written(figures, self.measure()), href }
    }

    fn amount(&self, figures: &Figures) -> f64 {
        match self.measure() {
            Measure::Prompts => figures.prompts as f64,
            Measure::Sessions => figures.sessions as f64,
            Measure::Tokens => figures.tokens.total() as f64,
            Measure::Cost => figures.cost.unwrap_or(0.0),
        }
    }

    fn written(&self, figures: &Figures, measure: Measure) -> String {
        match measure {
            Measure::Prompts => grouped(figures.prompts as i64),
            Measure::Sessions => grouped(figures.sessions as i64),
            Measure::Tokens => grouped(figures.tokens.total()),
            Measure::Cost => match figures.dollars() {
                Some(dollars) => dollars,
                None if figures.unpriced_tokens > 0 => self.language.t("usage.no_price"),
                None => "–".to_owned(),
            },
        }
    }

    /// Why these do not add up to the total. It is empty if they do.
    fn overlap(&self, bars: &[UnscaledBar]) -> String {
        let key = match self.measure() {
            Measure::Prompts => "usage.prompts_overlap",
            Measure::Sessions => "usage.sessions_overlap",
            Measure::Tokens | Measure::Cost => return String::new(),
        };
        let sum = bars.iter().map(|bar| bar.amount).sum::<f64>() as i64;
        let total = self.amount(&self.usage.totals) as i64;
        if sum == total {
            return String::new();
        }
        self.language.with(key, &[("sum", &grouped(sum)), ("total", &grouped(total))])
    }

    /// To the list of what a bar counts.
    fn list_href(&self, narrow: impl FnOnce(&mut ListQuery)) -> String {
        let view = if self.measure() == Measure::Sessions { View::Sessions } else { View::Turns };
        let mut route = Route { list: ListQuery { view, ..self.asked.filters.clone() }, ..Route::default() };
        narrow(&mut route.list);
        route.href()
    }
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
