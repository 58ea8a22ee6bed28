//! Reads a whole session, a page of turns at a time.

use leptos::prelude::*;
use web_sys::ScrollLogicalPosition;

use super::{
    asked::{Asked, asked},
    frame::{FindBar, Frame},
    turn::Turn,
};
use crate::{
    api,
    data::{Change, OutlineItem, SessionHead, SessionPage, Sought, TurnView},
    dom,
    language::language,
    live::live,
    loading::loaded,
    route::{Page, here},
};

#[component]
pub fn SessionReader() -> impl IntoView {
    view! {
        <FindBar />
        {loaded(asked(), |asked: Asked| api::session_page(asked.id, asked.sought, asked.reading), framed_session)}
    }
}

fn framed_session(asked: Asked, page: ReadSignal<SessionPage>) -> AnyView {
    let Asked { sought, reading, .. } = asked;
    let session = Memo::new(move |_| page.read().session.clone());
    let earlier = Memo::new(move |_| page.read().earlier.clone());
    let later = Memo::new(move |_| page.read().later.clone());
    let actions = view! { <Outline page session current_turn=reading.from /> }.into_any();
    view! {
        <Frame session actions>
            <div class="session">
                <SessionPager start=earlier key="[" label="session.earlier" />
                <Turns page sought />
                <SessionPager start=later key="]" label="session.later" />
                <DeleteSession session />
            </div>
        </Frame>
    }
    .into_any()
}

#[component]
fn Turns(page: ReadSignal<SessionPage>, sought: Sought) -> impl IntoView {
    let ids = Memo::new(move |_| page.read().turns.iter().map(|turn| turn.id.clone()).collect::<Vec<_>>());
    let each_id = move || ids.get();
    let show = move |id: String| {
        let turn = turn_in(page, id);
        view! { <Turn turn sought=sought.clone() in_session=true /> }
    };
    view! { <For each=each_id key=|id| id.clone() children=show /> }
}

/// A turn that has left the page stays as it was until its view is removed.
fn turn_in(page: ReadSignal<SessionPage>, id: String) -> Memo<TurnView> {
    Memo::new(move |before: Option<&TurnView>| {
        let page = page.read();
        let latest = page.turns.iter().find(|turn| turn.id == id);
        latest.or(before).cloned().unwrap_or_default()
    })
}

/// `start` is the turn that the other page starts from, if there is such a page.
#[component]
fn SessionPager(start: Memo<Option<String>>, key: &'static str, label: &'static str) -> impl IntoView {
    let language = language();
    move || {
        let href = link_from(start.get()?);
        Some(view! {
            <p class="pager">
                <a class="button" data-key=key href=href>
                    {language.t(label)}
                </a>
            </p>
        })
    }
}

/// Shows the session from `turn` on.
fn link_from(turn: String) -> Signal<String> {
    here().link(move |route| {
        route.reading.from.clone_from(&turn);
        route.reading.open = None;
    })
}

/// The menu of the session's prompts.
#[component]
fn Outline(page: ReadSignal<SessionPage>, session: Memo<SessionHead>, current_turn: String) -> impl IntoView {
    let language = language();
    let outline = Memo::new(move |_| page.read().outline.clone());
    let summary = move || language.with("session.outline", &[("n", &session.read().turn_count.to_string())]);
    let entries = move || {
        let entry = |item: OutlineItem| {
            let is_current = item.id == current_turn;
            view! { <OutlineEntry item is_current /> }
        };
        outline.get().into_iter().map(entry).collect_view()
    };
    dom::when_shown(|| {
        if let Some(current) = dom::find(".outline [aria-current]") {
            dom::scroll_to(&current, ScrollLogicalPosition::Nearest);
        }
    });
    view! {
        <details class="popover outline">
            <summary class="button">{summary}</summary>
            <ol class="menu" aria-label=language.t("session.prompts")>
                {entries}
            </ol>
        </details>
    }
}

#[component]
fn OutlineEntry(item: OutlineItem, is_current: bool) -> impl IntoView {
    let OutlineItem { id, number, prompt, has_match } = item;
    let href = link_from(id);
    let current = is_current.then_some("true");
    view! {
        <li value=number.to_string()>
            <a href=href class:has-match=has_match aria-current=current on:click=dom::close_menus>
                {prompt}
            </a>
        </li>
    }
}

#[component]
fn DeleteSession(session: Memo<SessionHead>) -> impl IntoView {
    let here = here();
    let live = live();
    let language = language();
    let go_home = move || here.go(|route| route.show(Page::Home));
    let delete = move |_| live.change_then(Change::Delete { id: session.get_untracked().id }, go_home);
    view! {
        <p class="session-end">
            <button type="button" class="action needs-wasm" data-command=language.t("session.delete") on:click=delete>
                {language.t("session.delete")}
            </button>
        </p>
    }
}
