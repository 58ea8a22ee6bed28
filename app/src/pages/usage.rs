//! How much the agents were used: totals, and charts whose every bar leads to its turns.

use leptos::prelude::*;

use super::parts::{self, each};
use crate::{
    api,
    language::language,
    page_data::usage::{Bar, BarChart, Calendar, Table, TableRow, Timeline, UsageView, Week},
    route::{Measure, Span},
};

const MEASURES: [(Measure, &str); 4] = [
    (Measure::Prompts, "usage.prompts"),
    (Measure::Sessions, "usage.sessions"),
    (Measure::Tokens, "usage.tokens"),
    (Measure::Cost, "usage.cost"),
];
const SPANS: [(Span, &str); 3] =
    [(Span::Fitting, "usage.fitting"), (Span::Day, "usage.days"), (Span::Month, "usage.months")];

pub fn usage() -> AnyView {
    let switches = view! {
        <div class="switches">
            {parts::switch("usage.measure", &MEASURES, |route| &mut route.viewing.measure)}
            {parts::switch("usage.span", &SPANS, |route| &mut route.viewing.span)}
        </div>
    };
    let charts = parts::answered(api::usage_view, |_, usage: ReadSignal<Option<UsageView>>| {
        parts::steady(usage, |usage: Option<UsageView>| usage.map_or_else(|| parts::hint("usage.none"), sections))
    });
    parts::page("usage.title", (parts::filter_bar(), switches, charts))
}

fn sections(usage: UsageView) -> AnyView {
    let UsageView { totals, kinds, timeline, months, calendar, charts, footnote } = usage;
    view! {
        {parts::totals(totals)}
        {timeline_section(timeline)}
        {calendar_section(calendar)}
        {table_section("usage.by_kind", kinds)}
        {table_section("usage.month_by_month", months)}
        {each(charts, ranking)}
        <p class="hint footnote">{footnote}</p>
    }
    .into_any()
}

fn timeline_section(Timeline { is_by_month, bars, axis, remark }: Timeline) -> AnyView {
    let labels = each(axis, |label| view! { <span>{label}</span> }.into_any());
    view! {
        <section class="chart">
            {parts::heading(if is_by_month { "usage.by_month" } else { "usage.by_day" })}
            <div class="days">{each(bars, column)}</div> <p class="axis">{labels}</p> {parts::remark(remark)}
        </section>
    }
    .into_any()
}

fn column(bar: Bar) -> AnyView {
    let height = format!("height:{}%", bar.percent);
    period_link(bar, "", view! { <span style=height></span> }.into_any())
}

fn calendar_section(Calendar { weeks, remark }: Calendar) -> AnyView {
    view! {
        <section class="chart">
            {parts::heading("usage.calendar")} <div class="calendar">{each(weeks, week_column)}</div>
            {parts::remark(remark)}
        </section>
    }
    .into_any()
}

fn week_column(Week { month, days }: Week) -> AnyView {
    view! {
        <div>
            <small>{month}</small>
            {each(days, day_square)}
        </div>
    }
    .into_any()
}

fn day_square(day: Option<Bar>) -> AnyView {
    let day = day.unwrap_or_default();
    let shade = match day.percent {
        0..=25 => "level-1",
        26..=50 => "level-2",
        51..=75 => "level-3",
        _ => "level-4",
    };
    period_link(day, shade, ().into_any())
}

/// A day's or a month's place in a chart. Only one with turns leads anywhere.
fn period_link(Bar { label, value, href, .. }: Bar, class: &'static str, content: AnyView) -> AnyView {
    if href.is_empty() {
        return view! { <span></span> }.into_any();
    }
    let title = format!("{label}: {value}");
    view! {
        <a class=class href=href aria-label=title.clone() title=title>
            {content}
        </a>
    }
    .into_any()
}

fn table_section(heading: &str, Table { headings, rows }: Table) -> AnyView {
    let headings = each(headings, |heading| view! { <th scope="col">{heading}</th> }.into_any());
    view! {
        {parts::heading(heading)}
        <div class="figures" tabindex="0" role="region" aria-label=language().t(heading)>
            <table>
                <thead>
                    <tr>{headings}</tr>
                </thead>
                <tbody>{each(rows, table_row)}</tbody>
            </table>
        </div>
    }
    .into_any()
}

fn table_row(TableRow { label, href, cells }: TableRow) -> AnyView {
    view! {
        <tr>
            <th scope="row">
                <a href=href>{label}</a>
            </th>
            {each(cells, |cell| view! { <td>{cell}</td> }.into_any())}
        </tr>
    }
    .into_any()
}

fn ranking(BarChart { heading, bars, others, remark }: BarChart) -> AnyView {
    let others = others.map(|(all_others, bars)| {
        view! {
            <details>
                <summary class="bar">{bar_parts(all_others)}</summary>
                {each(bars, ranked_bar)}
            </details>
        }
    });
    view! {
        <section class="chart">
            <h2>{heading}</h2>
            <div class="bars">{each(bars, ranked_bar)} {others}</div>
            {parts::remark(remark)}
        </section>
    }
    .into_any()
}

fn ranked_bar(bar: Bar) -> AnyView {
    let href = bar.href.clone();
    view! {
        <a class="bar" href=href>
            {bar_parts(bar)}
        </a>
    }
    .into_any()
}

fn bar_parts(Bar { label, value, percent, .. }: Bar) -> AnyView {
    let width = format!("width:{percent}%");
    view! {
        <span class="name">{label}</span>
        <span class="track">
            <span style=width></span>
        </span>
        <span class="value">{value}</span>
    }
    .into_any()
}
