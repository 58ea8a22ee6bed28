//! The tables by kind of token and by month.

use recall_insight::usage::{Figures, Group};
use recall_model::text::grouped;

use super::{Charts, timeline::first_of};
use crate::{
    page_data::usage::{Table, TableRow},
    route::{Measure, Page, Route, Span, Viewing},
};

const KINDS: [&str; 4] = ["usage.input", "usage.output", "usage.cache_read", "usage.cache_write"];

impl Charts<'_> {
    pub(super) fn kinds_of_token(&self) -> Table {
        let totals = &self.usage.totals;
        let costs = &totals.costs;
        let dollars = |cost: f64| {
            let figures = Figures { cost: totals.cost.map(|_| cost), ..Figures::default() };
            self.written(&figures, Measure::Cost)
        };
        let row = |key: &str, tokens: String, cost: f64| TableRow {
            label: self.language.t(key),
            href: None,
            cells: vec![tokens, dollars(cost)],
        };

        let by_kind = [costs.input, costs.output, costs.cache_read, costs.cache_write];
        let mut rows = Vec::new();
        for ((key, tokens), cost) in KINDS.into_iter().zip(tokens_by_kind(totals)).zip(by_kind) {
            rows.push(row(key, tokens, cost));
        }
        if costs.unsplit > 0.0 {
            rows.push(row("usage.unsplit", String::new(), costs.unsplit));
        }
        Table { headings: self.headings(&["usage.kind", "usage.tokens", "usage.cost"]), rows }
    }

    /// Newest first.
    pub(super) fn months(&self) -> Table {
        let keys = [&["usage.month", "usage.prompts", "usage.sessions"], &KINDS[..], &["usage.cost"]].concat();
        let rows = self.usage.by_month.iter().rev().map(|month| self.month_row(month)).collect();
        Table { headings: self.headings(&keys), rows }
    }

    fn month_row(&self, month: &Group) -> TableRow {
        let figures = &month.figures;
        let mut cells = vec![self.written(figures, Measure::Prompts), self.written(figures, Measure::Sessions)];
        cells.extend(tokens_by_kind(figures));
        cells.push(self.written(figures, Measure::Cost));

        let viewing = Viewing { span: Span::Fitting, ..self.asked.viewing.clone() };
        let mut route = Route { page: Page::Usage, list: self.asked.filters.clone(), viewing, ..Route::default() };
        self.narrow_to(&month.key, &mut route.list);
        let label = first_of(&month.key).map_or_else(|| month.key.clone(), |first| self.month_name(first));
        TableRow { label, href: Some(route.href()), cells }
    }

    fn headings(&self, keys: &[&str]) -> Vec<String> {
        keys.iter().map(|key| self.language.t(key)).collect()
    }
}

fn tokens_by_kind(Figures { tokens, .. }: &Figures) -> [String; 4] {
    [tokens.input_tokens, tokens.output_tokens, tokens.cache_read_tokens, tokens.cache_write_tokens].map(grouped)
}
