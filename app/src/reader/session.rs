//! Reads a whole session, a page of turns at a time.

use leptos::prelude::*;
use web_sys::ScrollLogicalPosition;

use super::{
    asked::{Asked, asked},
    cursor::Cursor,
    frame::{FindBar, Frame},
    turn::Turn,
};
use crate::{
    api,
    change::Change,
    data::{OutlineItem, SessionHead, SessionPage, Sought, TurnView},
    dom,
    language::language,
    live::live,
    loading::loaded,
    route::{Page, here},
};

#[component]
pub fn SessionReader() -> impl IntoView {
    let asked = asked();
    Cursor::provide(asked);
    view! {
        <FindBar />
        {loaded(asked, |asked: Asked| api::session_page(asked.id, asked.sought, asked.reading), framed_session)}
    }
}

fn framed_session(asked: Asked, page: ReadSignal<SessionPage>) -> AnyView {
    let sought = asked.sought;
    let session = Memo::new(move |_| page.read().session.clone());
    let earlier = Memo::new(move |_| page.read().earlier.clone());
    let later = Memo::new(move |_| page.read().later.clone());
    let actions = view! { <Outline page session /> }.into_any();
    view! {
        <Frame session actions>
            <div class="session">
                <SessionPager turn=earlier href_to=link_up_to key="[" label="session.earlier" />
                <Turns page sought />
                <SessionPager turn=later href_to=link_from key="]" label="session.later" />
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

/// `turn` is the one at the other page's edge, if there is such a page.
#[component]
fn SessionPager(
    turn: Memo<Option<String>>,
    href_to: fn(String) -> Signal<String>,
    key: &'static str,
    label: &'static str,
) -> impl IntoView {
    let language = language();
    move || {
        let href = href_to(turn.get()?);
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
        route.reading.start_at(turn.clone());
        route.reading.open = None;
    })
}

/// Shows the turns that come just before `turn`.
fn link_up_to(turn: String) -> Signal<String> {
    here().link(move |route| {
        route.reading.from.clear();
        route.reading.before.clone_from(&turn);
        route.reading.open = None;
    })
}

/// The menu of the session's prompts.
#[component]
fn Outline(page: ReadSignal<SessionPage>, session: Memo<SessionHead>) -> impl IntoView {
    let language = language();
    let outline = Memo::new(move |_| page.read().outline.clone());
    let summary = move || language.with("session.outline", &[("n", &session.read().turn_count.to_string())]);
    let current_turn = Memo::new(move |_| page.read().turns.first().map(|turn| turn.id.clone()));
    let cut = move || {
        let outline = outline.read();
        let (first, last) = (outline.first()?.number, outline.last()?.number);
        let total = session.read().turn_count;
        (outline.len() < total).then(|| view! { <li class="hint">{language.range(first, last, total)}</li> })
    };
    let entries = move || {
        let entry = |item: OutlineItem| {
            let is_current = current_turn.read().as_ref() == Some(&item.id);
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
                {cut}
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
