//! The filters under the search box.

use leptos::{ev::Event, prelude::*};
use recall_model::{Agent, text::file_name};

use super::period::PeriodFilter;
use crate::{
    data::Overview,
    icon::{self, icon},
    language::language,
    loading::SharedOverview,
    route::{Choice, ListQuery, NO_PROJECT, Route, SearchMode, Sort, here},
};

pub type Setter = fn(&mut ListQuery, String);

/// `children` are more of them.
#[component]
pub fn Filters(#[prop(optional)] children: Option<Children>) -> impl IntoView {
    view! {
        <div class="filters">
            {SharedOverview::show(agent_filter)} <PeriodFilter /> {children.map(|children| children())}
            {SharedOverview::show(chips)} <button class="chip before-wasm">{language().t("filter.apply")}</button>
        </div>
    }
}

#[component]
pub fn SearchOptions() -> impl IntoView {
    let search_text = current(|list| list.q.clone());
    let has_no_search = move || search_text.read().is_empty();
    view! {
        <span class="search-options" hidden=has_no_search>
            <SortFilter />
            <ModeFilter />
        </span>
    }
}

/// Follows one field of the list's query, as it is spelled in the URL.
pub fn current(read: fn(&ListQuery) -> String) -> Memo<String> {
    let here = here();
    Memo::new(move |_| read(&here.route.read().list))
}

/// Gives the list to change, which is then shown from its start.
pub fn from_start(route: &mut Route) -> &mut ListQuery {
    route.offset = None;
    route.viewing.skip = None;
    &mut route.list
}

/// It offers the agents that the history has, and any other that the address names.
fn agent_filter(overview: Memo<Overview>) -> AnyView {
    let chosen = current(|list| list.agent.clone());
    let offered = Memo::new(move |_| {
        let is_offered = |agent: &Agent| overview.read().agents.contains(agent) || *chosen.read() == agent.key();
        Agent::ALL.into_iter().filter(is_offered).collect::<Vec<_>>()
    });
    let select = move || {
        let mut options = vec![DropdownOption { value: "", text: language().t("filter.all_agents") }];
        for agent in offered.get() {
            options.push(DropdownOption { value: agent.key(), text: agent.title().to_owned() });
        }
        dropdown("agent", "filter.agent", options, chosen, |list, agent| list.agent = agent)
    };
    select.into_any()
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
    let on_change = move |event: Event| here.go(|route| set(from_start(route), event_target_value(&event)));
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

/// The filters that were set elsewhere, each under the name that it has now.
fn chips(overview: Memo<Overview>) -> AnyView {
    let language = language();
    let project = move |list: &ListQuery| {
        let overview = overview.read();
        match overview.projects.iter().find(|project| project.path == list.project) {
            _ if list.project == NO_PROJECT => language.t("list.no_project"),
            Some(project) if !list.project.is_empty() => project.name.clone(),
            _ => file_name(&list.project).to_owned(),
        }
    };
    let machine = move |list: &ListQuery| {
        let overview = overview.read();
        let known = overview.machines.iter().find(|machine| machine.id == list.machine);
        known.map_or(&list.machine, |machine| &machine.name).clone()
    };
    let tag = |list: &ListQuery| if list.tag.is_empty() { String::new() } else { format!("#{}", list.tag) };
    let alone = move |list: &ListQuery| if list.alone { language.t("filter.alone") } else { String::new() };
    let chips = [
        chip(project, |list| list.project.clear()),
        chip(tag, |list| list.tag.clear()),
        chip(machine, |list| list.machine.clear()),
        chip(alone, |list| list.alone = false),
    ];
    chips.into_any()
}

/// It is not shown while its name is empty.
fn chip(name_in: impl Fn(&ListQuery) -> String + Send + Sync + 'static, clear: fn(&mut ListQuery)) -> AnyView {
    let here = here();
    let language = language();
    let name = Memo::new(move |_| name_in(&here.route.read().list));
    let href = here.link(move |route| clear(route.narrow()));
    let chip = move || {
        let name = Some(name.get()).filter(|name| !name.is_empty())?;
        let label = language.with("filter.clear", &[("name", &name)]);
        Some(view! {
            <a class="chip set" href=href aria-label=label>
                <span>{name}</span>
                {icon(icon::CLOSE)}
            </a>
        })
    };
    chip.into_any()
}
