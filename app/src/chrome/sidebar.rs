use leptos::prelude::*;
use recall_model::text::grouped;

use crate::{
    data::Overview,
    icon::{self, icon},
    language::{Language, language},
    live::{SharedOverview, live},
    route::{ListQuery, Page, Route, encoded, here},
};

/// More are one click away, so that tags stay in sight.
const FIRST_PROJECTS: usize = 10;

#[component]
pub fn Sidebar() -> impl IntoView {
    let here = here();
    view! {
        <div class="brand">
            <a href=crate::at_base("/")>{icon(icon::LOGO)}"Recall"</a>
            <a class="tool narrow-only" href=here.link(|route| route.menu.clear()) aria-label=language().t("app.close")>{icon(icon::CLOSE)}</a>
        </div>
        {SharedOverview::show(|overview| view! { <Places overview /><Footer overview /> }.into_any())}
    }
}

#[component]
fn Places(overview: ReadSignal<Overview>) -> impl IntoView {
    let (here, language) = (here(), language());
    let view = move |name: &'static str, symbol, key, count: fn(&Overview) -> usize| {
        let href =
            here.link(move |route| *route.browse() = ListQuery { view: name.to_owned(), ..ListQuery::default() });
        let is_current = move || (here.route.read().list.view == name).then_some("page");
        view! {
            <a class="place" href=href aria-current=is_current data-command=language.t(key)>
                {icon(symbol)}<span class="name">{language.t(key)}</span>
                <span class="count">{move || grouped(count(&overview.read()) as i64)}</span>
            </a>
        }
        .into_any()
    };
    let page = move |page: Page, symbol, key| {
        let href = here.link_to(page.clone());
        let is_current = move || (here.route.read().page == page).then_some("true");
        view! { <a class="place" href=href aria-current=is_current data-command=language.t(key)>{icon(symbol)}<span class="name">{language.t(key)}</span></a> }.into_any()
    };
    let machines = Memo::new(move |_| overview.read().machines.clone());
    let machine = move |(id, name, turns): (String, String, i64)| {
        filter_link(format!("{}: ", language.t("nav.machine")), name, &id, turns, |list| &mut list.machine)
    };
    let projects = Memo::new(move |_| overview.read().projects.clone());
    let tags = Memo::new(move |_| overview.read().tags.clone());
    let project_links = move |range: std::ops::Range<usize>| {
        move || {
            let projects = projects.get();
            let is_shared = |name: &String| projects.iter().filter(|project| project.name == *name).count() > 1;
            let links = projects.iter().take(range.end).skip(range.start).map(|project| {
                let mut name =
                    if project.name.is_empty() { language.t("list.no_project") } else { project.name.clone() };
                if let Some(parent) = project.path.rsplit(['/', '\\']).nth(1).filter(|_| is_shared(&project.name)) {
                    name = format!("{name} · {parent}");
                }
                filter_link(format!("{}: ", language.t("nav.project")), name, &project.path, project.turns, |list| {
                    &mut list.project
                })
            });
            links.collect_view()
        }
    };
    let hidden = Memo::new(move |_| projects.read().len().saturating_sub(FIRST_PROJECTS));
    view! {
        <div class="places">
            {view("", icon::PROMPTS, "nav.prompts", |overview| overview.turns)}
            {view("sessions", icon::SESSIONS, "nav.sessions", |overview| overview.sessions)}
            {view("bookmarks", icon::BOOKMARK, "nav.bookmarks", |overview| overview.bookmarks)}
            {view("trash", icon::TRASH, "nav.trash", |overview| overview.deleted)}
            <hr />
            {page(Page::Usage, icon::CHART, "usage.title")}
            {page(Page::Prompts, icon::REPEAT, "prompts.title")}
            {page(Page::File, icon::CODE, "file.title")}
            {page(Page::Docs, icon::NOTE, "docs.title")}
            {page(Page::Audit, icon::MEMORY, "audit.title")}
            <div class="group" hidden=move || projects.read().is_empty()>
                <h2>{language.t("nav.projects")}</h2>
                <a href=here.link_to(Page::Organise) data-command=language.t("organise.title")>{language.t("nav.organise")}</a>
            </div>
            {project_links(0..FIRST_PROJECTS)}
            <details class="more" hidden=move || hidden.get() == 0>
                <summary>{move || language.count("nav.more", hidden.get())}</summary>
                {project_links(FIRST_PROJECTS..usize::MAX)}
            </details>
            <div class="group" hidden=move || tags.read().is_empty()><h2>{language.t("nav.tags")}</h2></div>
            {move || tags.get().iter().map(|tag| filter_link(String::new(), format!("#{}", tag.name), &tag.name, tag.turns, |list| &mut list.tag)).collect_view()}
            <div class="group" hidden=move || machines.read().is_empty()><h2>{language.t("nav.machines")}</h2></div>
            {move || machines.get().into_iter().map(machine).collect_view()}
        </div>
    }
}

/// Sets a filter, or clears it if it is already set. `kind` goes before its name in the palette.
fn filter_link(
    kind: String,
    name: String,
    value: &str,
    count: i64,
    field: fn(&mut ListQuery) -> &mut String,
) -> AnyView {
    // An empty value in the URL means no filter, so turns with no folder need another name.
    let (here, value) = (here(), StoredValue::new(if value.is_empty() { "-" } else { value }.to_owned()));
    let is_set = move |route: &mut Route| *field(&mut route.list) == value.get_value();
    let href =
        here.link(move |route| *field(route.browse()) = if is_set(route) { String::new() } else { value.get_value() });
    view! {
        <a class="place" href=href title=value.get_value() data-command=kind + &name aria-current=move || is_set(&mut here.route.get()).then_some("true")>
            <span class="name">{name.clone()}</span><span class="count">{grouped(count)}</span>
        </a>
    }
    .into_any()
}

#[component]
fn Footer(overview: ReadSignal<Overview>) -> impl IntoView {
    let (here, live, language) = (here(), live(), language());
    let state = Memo::new(move |_| match &*overview.read() {
        _ if live.is_offline.get() => ("bad", language.t("state.offline")),
        Overview { importing: Some(percent), .. } => {
            ("busy", language.with("state.importing", &[("n", &percent.to_string())]))
        }
        Overview { problems, .. } if !problems.is_empty() => ("bad", language.count("state.problems", problems.len())),
        Overview { is_demo: true, .. } => ("good", language.t("state.demo")),
        _ => ("good", language.t("state.current")),
    });
    let preference = move |setting: &'static str| {
        move || crate::at_base(&format!("/prefer?{setting}&back={}", encoded(&here.href(|_| {}))))
    };
    let (other, other_name) =
        if language == Language::Korean { ("language=en", "English") } else { ("language=ko", "한국어") };
    let theme = move |class, setting, key| {
        view! { <a class=class href=preference(setting) rel="external" data-command=language.t(key)>{language.t(key)}</a> }
    };
    view! {
        <footer>
            <a class="place" href=here.link_to(Page::Status) data-command=language.t("status.title")>
                <span class=move || format!("dot {}", state.read().0)></span>
                <span class="name">{move || state.get().1}</span>
            </a>
            {move || overview.read().importing.map(|percent| view! { <progress max="100" value=percent aria-label=language.t("state.progress")></progress> })}
            <div class="preferences">
                {theme("when-light", "theme=dark", "nav.dark")}
                {theme("when-dark", "theme=light", "nav.light")}
                <a href=preference(other) rel="external" lang=&other[9..] data-command=other_name>{other_name}</a>
                <button type="button" class="needs-wasm wide-only" data-key="?" data-command=language.t("keys.title") on:click=|_| super::dialogs::open("keys")>
                    {language.t("nav.keys")}
                </button>
            </div>
        </footer>
    }
}
