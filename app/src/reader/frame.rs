//! The bars above a turn or a session, and the scrolling area under them.

use leptos::{ev, prelude::*};

use super::{
    cursor::Cursor,
    matches::{MatchCount, Ticks},
    more::MoreMenu,
};
use crate::{
    data::{SessionHead, SessionLink},
    dom,
    icon::{self, icon},
    language::language,
    list::TypedInput,
    route::{Page, Route, here},
};

/// On a narrow screen, the way from the reader to the list.
pub fn back_link() -> AnyView {
    let href = here().link_to(Page::Home);
    let label = language().t("app.back");
    view! {
        <a class="tool narrow-only" href=href aria-label=label>
            {icon(icon::LEAVE)}
        </a>
    }
    .into_any()
}

/// Outside what is loaded, so that typing in it is never interrupted.
#[component]
pub fn FindBar() -> impl IntoView {
    let here = here();
    let language = language();
    let path = move || here.route.read().path();
    let cursor: Cursor = expect_context();
    let on_submit = |event: ev::SubmitEvent| event.prevent_default();
    let step_on_enter = move |event: ev::KeyboardEvent| {
        if event.key() == "Enter" && !event.is_composing() {
            cursor.step(if event.shift_key() { -1 } else { 1 });
        }
    };
    view! {
        <form class="find-bar" role="search" aria-label=language.t("session.find") action=path on:submit=on_submit>
            <label class="find-box" on:keydown=step_on_enter>
                {icon(icon::SEARCH)}
                <TypedInput id="find" name="find" key="f" label=language.t("session.find") field=find_text />
            </label>
            {here.hidden_fields(&["find", "open"])}
            <MatchCount />
            <BriefToggle />
        </form>
    }
}

/// `actions` go in the bar beside the session's title.
#[component]
pub fn Frame(session: Memo<SessionHead>, actions: AnyView, children: Children) -> impl IntoView {
    name_the_tab(session);
    let cursor: Cursor = expect_context();
    dom::when_shown(move || cursor.land());
    let title = move || session.get().title;
    view! {
        <div class="reader-head">
            {back_link()} <ProjectLink session /> <h1>{title}</h1> {actions} <MoreMenu session />
        </div>
        <div class="reader-body">
            <div class="scroller" tabindex="0" role="region" aria-label=language().t("app.reader")>
                <div class="column">
                    <SessionLinks session />
                    {children()}
                </div>
            </div>
            <Ticks />
        </div>
    }
}

fn find_text(route: &mut Route) -> &mut String {
    route.reading.open = None;
    &mut route.reading.find
}

#[component]
fn BriefToggle() -> impl IntoView {
    let here = here();
    let language = language();
    let is_brief = Memo::new(move |_| here.route.read().reading.brief);
    let href = here.link(move |route| route.reading.brief = !is_brief.get());
    let label = move || language.t(if is_brief.get() { "session.everything" } else { "session.brief" });
    view! {
        <a class="quiet-link" href=href data-key="a" data-command=label>
            {label}
        </a>
    }
}

/// The browser's tab has the session's title for as long as the calling component lasts.
fn name_the_tab(session: Memo<SessionHead>) {
    Effect::new(move || document().set_title(&format!("{} · Recall", session.read().title)));
    on_cleanup(|| {
        if cfg!(feature = "hydrate") {
            document().set_title("Recall");
        }
    });
}

#[component]
fn ProjectLink(session: Memo<SessionHead>) -> impl IntoView {
    let here = here();
    move || {
        let SessionHead { project, project_name, .. } = session.get();
        if project_name.is_empty() {
            return None;
        }
        let href = here.link(move |route| route.browse().project = project.clone());
        Some(view! {
            <a class="project wide-only" href=href>
                {project_name}
            </a>
        })
    }
}

#[component]
fn SessionLinks(session: Memo<SessionHead>) -> impl IntoView {
    let here = here();
    let line = move |link: SessionLink| {
        let href = here.link_to(Page::Session(link.id));
        view! {
            <p class="notice">
                <a href=href>{link.label}</a>
            </p>
        }
    };
    move || session.get().links.into_iter().map(line).collect_view()
}
