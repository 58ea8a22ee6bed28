use leptos::prelude::*;

use super::{Asked, Frame, Turn, asked, frame::FindBar};
use crate::{
    api,
    data::{Change, OutlineItem, SessionPage, TurnView},
    dom,
    language::language,
    live::{live, loaded},
    route::{Page, here},
};

#[component]
pub fn SessionReader() -> impl IntoView {
    view! {
        <FindBar />
        {loaded(asked(), |(id, sought, reading)| api::session_page(id, sought, reading), session)}
    }
}

fn session((_, sought, reading): Asked, page: ReadSignal<SessionPage>) -> AnyView {
    let (here, live, language) = (here(), live(), language());
    let session = Memo::new(move |_| page.read().session.clone());
    let ids = Memo::new(move |_| page.read().turns.iter().map(|turn| turn.id.clone()).collect::<Vec<_>>());
    let turn = move |id: String| {
        let turn = Memo::new(move |before: Option<&TurnView>| {
            page.read().turns.iter().find(|turn| turn.id == id).or(before).cloned().unwrap_or_default()
        });
        view! { <Turn turn sought=sought.clone() in_session=true /> }
    };
    let from = move |id: String| {
        here.link(move |route| (route.reading.from, route.reading.open) = (id.clone(), String::new()))
    };
    let pager = move |id: fn(&SessionPage) -> Option<String>, key, label| {
        let id = Memo::new(move |_| id(&page.read()));
        move || {
            id.get().map(|id| view! { <p class="pager"><a class="button" data-key=key href=from(id)>{language.t(label)}</a></p> })
        }
    };
    let item = move |OutlineItem { id, number, prompt, has_match }| {
        let is_current = (id == reading.from).then_some("true");
        view! { <li value=number.to_string()><a href=from(id) class:has-match=has_match aria-current=is_current on:click=dom::close_menus>{prompt}</a></li> }
    };
    let outline = Memo::new(move |_| page.read().outline.clone());
    dom::when_shown(|| {
        drop(
            dom::find(".outline [aria-current]")
                .inspect(|item| dom::scroll_to(item, web_sys::ScrollLogicalPosition::Nearest)),
        )
    });
    let delete = move |_| {
        live.change_then(Change::Delete { id: session.get_untracked().id }, move || {
            here.go(false, |route| route.show(Page::Home))
        })
    };
    let actions = view! {
        <details class="popover outline">
            <summary class="button">{move || language.with("session.outline", &[("n", &session.read().turn_count.to_string())])}</summary>
            <ol class="menu" aria-label=language.t("session.prompts")>{move || outline.get().into_iter().map(item.clone()).collect_view()}</ol>
        </details>
    };
    view! {
        <Frame session actions=actions.into_any()>
            <div class="session">
                {pager(|page| page.earlier.clone(), "[", "session.earlier")}
                <For each=move || ids.get() key=|id| id.clone() children=turn />
                {pager(|page| page.later.clone(), "]", "session.later")}
                <p class="session-end">
                    <button type="button" class="action needs-wasm" data-command=language.t("session.delete") on:click=delete>{language.t("session.delete")}</button>
                </p>
            </div>
        </Frame>
    }
    .into_any()
}
