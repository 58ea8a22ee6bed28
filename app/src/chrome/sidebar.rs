//! The first pane: the ways to each view and page, and the filters by project, tag and machine.

use std::ops::Range;

use leptos::prelude::*;
use recall_model::{MachineCount, ProjectCount, TagCount, text::grouped};

use super::footer::Footer;
use crate::{
    base::at_base,
    data::Overview,
    icon::{self, icon},
    language::language,
    loading::SharedOverview,
    route::{ListQuery, NO_PROJECT, Page, Route, View, here},
};

/// More are one click away, so that tags stay in sight.
const FIRST_PROJECTS: usize = 10;

#[component]
pub fn Sidebar() -> impl IntoView {
    let close_href = here().link(|route| route.menu = false);
    view! {
        <div class="brand">
            <a href=at_base("/")>{icon(icon::LOGO)}"Recall"</a>
            <a class="tool narrow-only" href=close_href aria-label=language().t("app.close")>
                {icon(icon::CLOSE)}
            </a>
        </div>
        {SharedOverview::show(places_and_footer)}
    }
}

fn places_and_footer(overview: Memo<Overview>) -> AnyView {
    view! {
        <div class="places">
            <ViewLink overview list_view=View::Turns symbol=icon::PROMPTS label="nav.prompts" />
            <ViewLink overview list_view=View::Sessions symbol=icon::SESSIONS label="nav.sessions" />
            <ViewLink overview list_view=View::Bookmarks symbol=icon::BOOKMARK label="nav.bookmarks" />
            <PageLink page=Page::Prompts symbol=icon::REPEAT label="prompts.title" />
            <Heading label="nav.work" />
            <PageLink page=Page::Week symbol=icon::CALENDAR label="week.page" />
            <PageLink page=Page::Fix symbol=icon::WRENCH label="fix.title" />
            <PageLink page=Page::Commands symbol=icon::TERMINAL label="commands.title" />
            <PageLink page=Page::Decisions symbol=icon::FORK label="decisions.title" />
            <PageLink page=Page::File symbol=icon::CODE label="file.title" />
            <PageLink page=Page::Usage symbol=icon::CHART label="usage.title" />
            <Heading label="nav.for_agents" />
            <PageLink page=Page::Lessons symbol=icon::BOOK label="lessons.title" />
            <PageLink page=Page::Audit symbol=icon::MEMORY label="audit.title" />
            <PageLink page=Page::Docs symbol=icon::NOTE label="docs.title" />
            <Projects overview />
            <Tags overview />
            <Machines overview />
        </div>
        <Footer overview>
            <ViewLink overview list_view=View::Trash symbol=icon::TRASH label="nav.trash" />
            <PageLink page=Page::Settings symbol=icon::SLIDERS label="settings.title" />
        </Footer>
    }
    .into_any()
}

#[component]
fn Heading(label: &'static str) -> impl IntoView {
    view! {
        <div class="group">
            <h2>{language().t(label)}</h2>
        </div>
    }
}

#[component]
fn ViewLink(overview: Memo<Overview>, list_view: View, symbol: &'static str, label: &'static str) -> impl IntoView {
    let here = here();
    let language = language();
    let href = here.link(move |route| route.browse().view = list_view);
    let is_current = move || {
        let route = here.route.read();
        (route.list.view == list_view && !route.page.is_wide()).then_some("page")
    };
    let count = move || grouped(row_count(&overview.read(), list_view) as i64);
    view! {
        <a class="place" href=href aria-current=is_current data-command=language.t(label)>
            {icon(symbol)}
            <span class="name">{language.t(label)}</span>
            <span class="count">{count}</span>
        </a>
    }
    .into_any()
}

fn row_count(overview: &Overview, list_view: View) -> usize {
    match list_view {
        View::Turns => overview.prompts,
        View::Sessions => overview.sessions,
        View::Bookmarks => overview.bookmarks,
        View::Trash => overview.deleted,
    }
}

#[component]
fn PageLink(page: Page, symbol: &'static str, label: &'static str) -> impl IntoView {
    let here = here();
    let language = language();
    let href = here.link_to(page.clone());
    let is_current = move || (here.route.read().page == page).then_some("page");
    view! {
        <a class="place" href=href aria-current=is_current data-command=language.t(label)>
            {icon(symbol)}
            <span class="name">{language.t(label)}</span>
        </a>
    }
    .into_any()
}

#[component]
fn Projects(overview: Memo<Overview>) -> impl IntoView {
    let language = language();
    let projects = Memo::new(move |_| overview.read().projects.clone());
    let folded_count = Memo::new(move |_| projects.read().len().saturating_sub(FIRST_PROJECTS));
    let organise_href = here().link_to(Page::Organise);
    let has_none = move || projects.read().is_empty();
    let has_none_folded = move || folded_count.get() == 0;
    let more_label = move || language.count("nav.more", folded_count.get());
    let first_links = move || project_links(&projects.get(), 0..FIRST_PROJECTS);
    let folded_links = move || project_links(&projects.get(), FIRST_PROJECTS..usize::MAX);
    view! {
        <div class="group" hidden=has_none>
            <h2>{language.t("nav.projects")}</h2>
            <a href=organise_href data-command=language.t("organise.title")>
                {language.t("nav.organise")}
            </a>
        </div>
        {first_links}
        <details class="more" hidden=has_none_folded>
            <summary>{more_label}</summary>
            {folded_links}
        </details>
    }
}

fn project_links(projects: &[ProjectCount], shown: Range<usize>) -> Vec<AnyView> {
    let link = |project: &ProjectCount| {
        let name = if project.name.is_empty() { language().t("list.no_project") } else { project.name.clone() };
        let command = format!("{}: {name}", language().t("nav.project"));
        filter_link(name, command, &project.path, project.prompts, |list| &mut list.project)
    };
    projects.iter().take(shown.end).skip(shown.start).map(link).collect()
}

#[component]
fn Tags(overview: Memo<Overview>) -> impl IntoView {
    let tags = Memo::new(move |_| overview.read().tags.clone());
    let has_none = move || tags.read().is_empty();
    let links = move || tags.get().into_iter().map(tag_link).collect_view();
    view! {
        <div class="group" hidden=has_none>
            <h2>{language().t("nav.tags")}</h2>
        </div>
        {links}
    }
}

fn tag_link(tag: TagCount) -> AnyView {
    let name = format!("#{}", tag.name);
    let command = name.clone();
    filter_link(name, command, &tag.name, tag.turns, |list| &mut list.tag)
}

#[component]
fn Machines(overview: Memo<Overview>) -> impl IntoView {
    let machines = Memo::new(move |_| overview.read().machines.clone());
    let has_none = move || machines.read().is_empty();
    let links = move || machines.get().into_iter().map(machine_link).collect_view();
    view! {
        <div class="group" hidden=has_none>
            <h2>{language().t("nav.machines")}</h2>
        </div>
        {links}
    }
}

fn machine_link(machine: MachineCount) -> AnyView {
    let command = format!("{}: {}", language().t("nav.machine"), machine.name);
    filter_link(machine.name, command, &machine.id, machine.prompts, |list| &mut list.machine)
}

/// Sets `field` to `value`, or clears it if it is set to that already. `command` is the link's name in the palette.
fn filter_link(
    name: String,
    command: String,
    value: &str,
    turns: i64,
    field: fn(&mut ListQuery) -> &mut String,
) -> AnyView {
    let here = here();
    let value = if value.is_empty() { NO_PROJECT } else { value };
    let value = StoredValue::new(value.to_owned());
    let is_set = move |route: &mut Route| *field(&mut route.list) == value.get_value();
    let href = here.link(move |route| {
        let toggled = if is_set(route) { String::new() } else { value.get_value() };
        *field(route.narrow()) = toggled;
    });
    let is_current = move || is_set(&mut here.route.get()).then_some("true");
    view! {
        <a class="place" href=href title=value.get_value() data-command=command aria-current=is_current>
            <span class="name">{name}</span>
            <span class="count">{grouped(turns)}</span>
        </a>
    }
    .into_any()
}
