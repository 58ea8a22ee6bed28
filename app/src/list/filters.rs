//! The filters under the search box.

use leptos::{ev::Event, prelude::*};
use recall_model::{Agent, text::file_name};

use crate::{
    dom,
    icon::{self, icon},
    language::{Language, language},
    route::{Choice, Here, ListQuery, NO_PROJECT, SearchMode, Sort, here},
};

/// Each ready-made period's `since`, and its label.
const PERIODS: [(&str, &str); 4] =
    [("", "filter.any_time"), ("today", "filter.today"), ("7d", "filter.week"), ("30d", "filter.month")];

const DATE_BYTES: usize = "2026-01-01".len();

type Field = fn(&mut ListQuery) -> &mut String;
type Setter = fn(&mut ListQuery, String);

#[component]
pub fn Filters() -> impl IntoView {
    let search_text = current(|list| list.q.clone());
    let has_no_search = move || search_text.read().is_empty();
    view! {
        <div class="filters">
            <AgentFilter />
            <PeriodFilter />
            <span class="search-options" hidden=has_no_search>
                <SortFilter />
                <ModeFilter />
            </span>
            {chip(|list| &mut list.project, project_name)}
            {chip(|list| &mut list.tag, |_, tag| format!("#{tag}"))}
            {chip(|list| &mut list.machine, |_, machine| machine.to_owned())}
            <button class="chip before-wasm">{language().t("filter.apply")}</button>
        </div>
    }
}

/// Follows one field of the list's query, as it is spelled in the URL.
fn current(read: fn(&ListQuery) -> String) -> Memo<String> {
    let here = here();
    Memo::new(move |_| read(&here.route.read().list))
}

/// Shows the changed list from its first row.
fn change_list(here: Here, change: impl FnOnce(&mut ListQuery)) {
    here.go(|route| {
        route.offset = None;
        change(&mut route.list);
    });
}

#[component]
fn AgentFilter() -> impl IntoView {
    let mut options = vec![DropdownOption { value: "", text: language().t("filter.all_agents") }];
    for agent in Agent::ALL {
        options.push(DropdownOption { value: agent.key(), text: agent.title().to_owned() });
    }
    let chosen = current(|list| list.agent.clone());
    dropdown("agent", "filter.agent", options, chosen, |list, agent| list.agent = agent)
}

#[component]
fn SortFilter() -> impl IntoView {
    let options =
        vec![DropdownOption::of(Sort::Best, "filter.best"), DropdownOption::of(Sort::Newest, "filter.newest")];
    let chosen = current(|list| list.sort.spelling().to_owned());
    dropdown("sort", "filter.order", options, chosen, |list, sort| list.sort = Sort::from_spelling(&sort))
}

#[component]
fn ModeFilter() -> impl IntoView {
    let options = vec![
        DropdownOption::of(SearchMode::Words, "filter.words"),
        DropdownOption::of(SearchMode::Output, "filter.output"),
        DropdownOption::of(SearchMode::Regex, "filter.regex"),
    ];
    let chosen = current(|list| list.mode.spelling().to_owned());
    dropdown("mode", "filter.mode", options, chosen, |list, mode| list.mode = SearchMode::from_spelling(&mode))
}

struct DropdownOption {
    value: &'static str,
    text: String,
}

impl DropdownOption {
    fn of(choice: impl Choice, label: &str) -> Self {
        Self { value: choice.spelling(), text: language().t(label) }
    }
}

fn dropdown(
    name: &'static str,
    label: &str,
    options: Vec<DropdownOption>,
    chosen: Memo<String>,
    set: Setter,
) -> AnyView {
    let here = here();
    let label = language().t(label);
    let is_set = move || !chosen.read().is_empty();
    let on_change = move |event: Event| change_list(here, |list| set(list, event_target_value(&event)));
    let option = |DropdownOption { value, text }: DropdownOption| {
        let is_selected = chosen.get_untracked() == value;
        view! {
            <option value=value selected=is_selected>
                {text}
            </option>
        }
    };
    let options = options.into_iter().map(option).collect_view();
    view! {
        <select class="chip" class:set=is_set name=name aria-label=label on:change=on_change prop:value=chosen>
            {options}
        </select>
    }
    .into_any()
}

/// A filter that was set in the sidebar, and the way to clear it.
fn chip(field: Field, name_of: fn(Language, &str) -> String) -> AnyView {
    let here = here();
    let language = language();
    let value = Memo::new(move |_| field(&mut here.route.get().list).clone());
    let chip = move || {
        let value = value.get();
        if value.is_empty() {
            return None;
        }
        let name = name_of(language, &value);
        let label = language.with("filter.clear", &[("name", &name)]);
        let href = here.link(move |route| field(route.browse()).clear());
        Some(view! {
            <a class="chip set" href=href aria-label=label>
                <span>{name}</span>
                {icon(icon::CLOSE)}
            </a>
        })
    };
    chip.into_any()
}

fn project_name(language: Language, path: &str) -> String {
    if path == NO_PROJECT { language.t("list.no_project") } else { file_name(path).to_owned() }
}

#[component]
fn PeriodFilter() -> impl IntoView {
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
        route.list.since = start.to_owned();
        route.list.until.clear();
        route.offset = None;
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
    // A date box would drop a period such as `7d`, which a hidden field then carries.
    let is_date = move || value.read().len() == DATE_BYTES || value.read().is_empty();
    let shown = move || if is_date() { value.get() } else { String::new() };
    let on_change = move |event: Event| change_list(here, |list| setter(list, event_target_value(&event)));
    view! {
        <label>
            {language().t(label)} <input type="date" name=name value=shown prop:value=shown on:change=on_change />
        </label>
        <input type="hidden" name=name value=value disabled=is_date />
    }
}
