//! How much the agents were used: totals, and charts whose every bar leads to its turns.

use leptos::prelude::*;

use super::parts::{self, Totals};
use crate::{
    api,
    language::language,
    loading::loaded,
    page_data::{Axis, Bar, BarChart, UsageView, Week},
    route::{Measure, Page, Viewing, here},
};

const MEASURES: [(Measure, &str); 4] = [
    (Measure::Prompts, "usage.prompts"),
    (Measure::Sessions, "usage.sessions"),
    (Measure::Tokens, "usage.tokens"),
    (Measure::Cost, "usage.cost"),
];
const PERIODS: [(&str, &str); 4] =
    [("7d", "usage.week"), ("30d", "usage.month"), ("90d", "usage.quarter"), ("", "usage.ever")];

#[component]
pub fn UsagePage() -> impl IntoView {
    let charts = loaded(parts::viewing(Page::Usage), api::usage_view, |_, usage: ReadSignal<UsageView>| {
        (move || view! { <Charts usage=usage.get() /> }).into_any()
    });
    parts::page("usage.title", (view! { <Switches /> }, charts).into_any())
}

#[component]
fn Switches() -> impl IntoView {
    let language = language();
    let measures = MEASURES.map(|(measure, label)| switch_link(label, measure, |viewing| &mut viewing.measure));
    let periods = PERIODS.map(|(period, label)| switch_link(label, period.to_owned(), |viewing| &mut viewing.period));
    view! {
        <div class="switches">
            <div class="switch" role="group" aria-label=language.t("usage.measure")>
                {measures.collect_view()}
            </div>
            <div class="switch" role="group" aria-label=language.t("usage.period")>
                {periods.collect_view()}
            </div>
        </div>
    }
}

/// A link that sets `field` to `value`.
fn switch_link<T>(label: &str, value: T, field: fn(&mut Viewing) -> &mut T) -> AnyView
where
    T: Clone + PartialEq + Send + Sync + 'static,
{
    let here = here();
    let linked_value = value.clone();
    let href = here.link(move |route| *field(&mut route.viewing) = linked_value.clone());
    let is_current = move || (*field(&mut here.route.get().viewing) == value).then_some("true");
    view! {
        <a href=href aria-current=is_current>
            {language().t(label)}
        </a>
    }
    .into_any()
}

#[component]
fn Charts(usage: UsageView) -> impl IntoView {
    let UsageView { totals, days, axis, weeks, charts, footnote } = usage;
    if charts.is_empty() {
        return parts::hint("usage.none");
    }
    let rankings = charts.into_iter().map(|chart| view! { <Ranking chart /> }).collect_view();
    view! {
        <Totals figures=totals />
        <DayChart days axis />
        <Calendar weeks />
        {rankings}
        <p class="hint footnote">{footnote}</p>
    }
    .into_any()
}

#[component]
fn DayChart(days: Vec<Bar>, axis: Axis) -> impl IntoView {
    let columns = days.into_iter().map(day_column).collect_view();
    view! {
        <section>
            <h2>{language().t("usage.by_day")}</h2>
            <div class="days">{columns}</div>
            <p class="axis">
                <span>{axis.first_day}</span>
                <span>{axis.tallest}</span>
                <span>{axis.last_day}</span>
            </p>
        </section>
    }
}

fn day_column(day: Bar) -> AnyView {
    let height = format!("height:{}%", day.percent);
    day_link(day, "", view! { <span style=height></span> }.into_any())
}

#[component]
fn Calendar(weeks: Vec<Week>) -> impl IntoView {
    let columns = weeks.into_iter().map(|week| view! { <WeekColumn week /> }).collect_view();
    view! {
        <section>
            <h2>{language().t("usage.calendar")}</h2>
            <div class="calendar">{columns}</div>
        </section>
    }
}

#[component]
fn WeekColumn(week: Week) -> impl IntoView {
    let squares = week.days.into_iter().map(day_square).collect_view();
    view! {
        <div>
            <small>{week.month}</small>
            {squares}
        </div>
    }
}

fn day_square(day: Option<Bar>) -> AnyView {
    let day = day.unwrap_or_default();
    let shade = match day.percent {
        0..=25 => "level-1",
        26..=50 => "level-2",
        51..=75 => "level-3",
        _ => "level-4",
    };
    day_link(day, shade, ().into_any())
}

/// A day's place in a chart. Only a day with turns leads anywhere.
fn day_link(day: Bar, class: &'static str, content: AnyView) -> AnyView {
    let Bar { label, value, href, .. } = day;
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

#[component]
fn Ranking(chart: BarChart) -> impl IntoView {
    let bars = chart.bars.into_iter().map(|bar| view! { <RankedBar bar /> }).collect_view();
    view! {
        <section>
            <h2>{chart.heading}</h2>
            <div class="bars">{bars}</div>
        </section>
    }
}

#[component]
fn RankedBar(bar: Bar) -> impl IntoView {
    let Bar { label, value, percent, href } = bar;
    let width = format!("width:{percent}%");
    view! {
        <a href=href>
            <span class="name">{label}</span>
            <span class="track">
                <span style=width></span>
            </span>
            <span class="value">{value}</span>
        </a>
    }
}
