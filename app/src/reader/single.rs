//! Reads one turn by itself, with the ways to its neighbours and to its session.

use leptos::prelude::*;

use super::{
    asked::{Asked, asked},
    cursor::Cursor,
    frame::{FindBar, Frame},
    turn::Turn,
};
use crate::{
    api,
    change::Change,
    data::TurnPage,
    icon::{self, icon},
    language::language,
    live::live,
    loading::loaded,
    route::{Page, here},
};

#[component]
pub fn TurnReader() -> impl IntoView {
    let asked = asked();
    Cursor::provide(asked);
    view! {
        <FindBar />
        {loaded(asked, |asked: Asked| api::turn_page(asked.id, asked.sought, asked.reading), framed_turn)}
    }
}

fn framed_turn(asked: Asked, page: ReadSignal<TurnPage>) -> AnyView {
    let language = language();
    let sought = asked.sought;
    let session = Memo::new(move |_| page.read().session.clone());
    let turn = Memo::new(move |_| page.read().turn.clone());
    let session_href = here().link(move |route| {
        route.show(Page::Session(session.read().id.clone()));
        route.reading.start_at(turn.read().id.clone());
    });
    let actions = view! {
        <Stepper page />
        <a class="button" href=session_href data-key="s" data-command=language.t("session.whole")>
            {language.t("session.whole")}
        </a>
    };
    view! {
        <Frame session actions=actions.into_any()>
            <TrashNotice page />
            <Turn turn sought />
        </Frame>
    }
    .into_any()
}

#[component]
fn TrashNotice(page: ReadSignal<TurnPage>) -> impl IntoView {
    let live = live();
    let language = language();
    // A deleted turn is counted among those of its session that are in the trash too.
    let deleted_turns = Memo::new(move |_| page.with(|page| page.turn.deleted.then_some(page.session.turn_count)));
    let restore = move |_| live.change(Change::Undelete { turns: vec![page.get_untracked().turn.id] });
    let restore_all = move |_| live.change(Change::RestoreSession { id: page.get_untracked().session.id });
    move || {
        let count = deleted_turns.get()?;
        let is_alone = count < 2;
        Some(view! {
            <p class="in-trash">
                <span>{language.t("trash.holds")}</span>
                <button type="button" class="button needs-wasm" on:click=restore>
                    {language.t("trash.restore")}
                </button>
                <button type="button" class="button needs-wasm" hidden=is_alone on:click=restore_all>
                    {language.count("trash.restore_session", count)}
                </button>
            </p>
        })
    }
}

/// Where a turn is in its session.
#[derive(Clone, PartialEq)]
struct Place {
    number: usize,
    count: usize,
    previous: Option<String>,
    next: Option<String>,
}

impl Place {
    fn of(page: &TurnPage) -> Self {
        Self {
            number: page.number,
            count: page.session.turn_count,
            previous: page.previous.clone(),
            next: page.next.clone(),
        }
    }
}

#[component]
fn Stepper(page: ReadSignal<TurnPage>) -> impl IntoView {
    let language = language();
    let place = Memo::new(move |_| page.with(Place::of));
    let content = move || {
        let Place { number, count, previous, next } = place.get();
        let text = language.with("turn.place", &[("n", &number.to_string()), ("count", &count.to_string())]);
        view! {
            <Neighbour turn=previous symbol=icon::BACK key="[" label="turn.previous" />
            <span>{text}</span>
            <Neighbour turn=next symbol=icon::FORWARD key="]" label="turn.next" />
        }
    };
    view! { <span class="stepper">{content}</span> }
}

#[component]
fn Neighbour(turn: Option<String>, symbol: &'static str, key: &'static str, label: &'static str) -> impl IntoView {
    let Some(id) = turn else {
        return view! { <span class="tool off">{icon(symbol)}</span> }.into_any();
    };
    let href = here().link_to(Page::Turn(id));
    view! {
        <a class="tool" href=href data-key=key aria-label=language().t(label)>
            {icon(symbol)}
        </a>
    }
    .into_any()
}
