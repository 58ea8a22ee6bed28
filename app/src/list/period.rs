//! The filter by time: some ready-made periods, and two dates.

use std::time::Duration;

use leptos::{html::Input, prelude::*};

use super::filters::{Setter, current, from_start};
use crate::{
    dom,
    language::{Language, language},
    route::{Route, here},
    timing::Pause,
};

/// Each ready-made period's `since`, and its label.
const PERIODS: [(&str, &str); 5] = [
    ("", "filter.any_time"),
    ("today", "filter.today"),
    ("7d", "filter.week"),
    ("30d", "filter.month"),
    ("90d", "filter.quarter"),
];

const DATE_BYTES: usize = "2026-01-01".len();
/// A date that is half typed is often another date.
const PAUSE: Duration = Duration::from_millis(250);

#[component]
pub fn PeriodFilter() -> impl IntoView {
    let language = language();
    let since = current(|list| list.since.clone());
    let until = current(|list| list.until.clone());
    let is_set = move || !since.read().is_empty() || !until.read().is_empty();
    let summary = move || period_name(language, &since.get(), &until.get());
    let presets = PERIODS.map(|(start, label)| view! { <PeriodLink start label /> }).collect_view();
    let set_since: Setter = |list, date| list.since = date;
    let set_until: Setter = |list, date| list.until = date;
    view! {
        <details class="popover">
            <summary class="chip" class:set=is_set>
                {summary}
            </summary>
            <div class="menu">
                {presets} <DateInput name="since" label="filter.from" value=since setter=set_since />
                <DateInput name="until" label="filter.to" value=until setter=set_until />
            </div>
        </details>
    }
    .into_any()
}

fn period_name(language: Language, since: &str, until: &str) -> String {
    if until.is_empty()
        && let Some((_, label)) = PERIODS.into_iter().find(|(start, _)| *start == since)
    {
        return language.t(label);
    }
    format!("{since} – {until}")
}

#[component]
fn PeriodLink(start: &'static str, label: &'static str) -> impl IntoView {
    let href = here().link(move |route| {
        let list = from_start(route);
        list.since = start.to_owned();
        list.until.clear();
    });
    view! {
        <a href=href on:click=dom::close_menus>
            {language().t(label)}
        </a>
    }
}

#[component]
fn DateInput(name: &'static str, label: &'static str, value: Memo<String>, setter: Setter) -> impl IntoView {
    let here = here();
    let input = NodeRef::<Input>::new();
    // A date box would drop a period such as `7d`, which a hidden field then carries.
    let is_date = move || value.read().len() == DATE_BYTES || value.read().is_empty();
    let shown = move || if is_date() { value.get() } else { String::new() };

    // All that is typed in one go is one step for Back.
    let last_sent = StoredValue::new(None::<Route>);
    let send = move || {
        let Some(date) = input.get_untracked().filter(|input| input.check_validity()).map(|input| input.value()) else {
            return;
        };
        let change = |route: &mut Route| setter(from_start(route), date);
        if last_sent.get_value() == Some(here.route.get_untracked()) {
            here.replace(change)
        } else {
            here.go(change)
        }
        last_sent.set_value(Some(here.route.get_untracked()));
    };
    let pause = Pause::new(PAUSE);
    let on_change = move |_| pause.then(send);

    // Writing to the box would drop what is half typed, so only a change that did not come from it is written.
    Effect::new(move || {
        let date = shown();
        let came_from_box = last_sent.get_value() == Some(here.route.get_untracked());
        if let Some(input) = input.get_untracked().filter(|_| !came_from_box) {
            input.set_value(&date);
            last_sent.set_value(None);
        }
    });
    view! {
        <label>
            {language().t(label)}
            <input
                type="date"
                node_ref=input
                name=name
                min="1970-01-01"
                max="9999-12-31"
                value=untrack(shown)
                on:change=on_change
            />
        </label>
        <input type="hidden" name=name value=value disabled=is_date />
    }
}
