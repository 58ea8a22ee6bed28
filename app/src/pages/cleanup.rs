//! Finds the empty turns, and deletes those that the person leaves ticked.

use leptos::{ev, prelude::*};

use super::parts::{self, each};
use crate::{api, change::Change, data::Row, language::language, list::RowLink, live::live, loading::afresh};

/// A clean-up lists this many turns, and deletes only those that it lists.
const MAX_LISTED: usize = 100;

#[component]
pub fn Cleanup() -> impl IntoView {
    let live = live();
    let found = RwSignal::new(None::<Vec<Row>>);
    let find = move || live.call(api::empty_turns(), move |rows: Vec<Row>| _ = found.try_set(Some(rows)));
    let offer = afresh(move || found.get(), move |rows| rows.map(|rows| offer(rows, found)).into_any());
    view! {
        <section class="needs-wasm">
            {parts::heading("cleanup.title")} {parts::hint("cleanup.hint")}
            <p class="buttons">{parts::button("cleanup.find", find)}</p> {offer}
        </section>
    }
}

/// Clears `found` once the rows are deleted.
fn offer(mut rows: Vec<Row>, found: RwSignal<Option<Vec<Row>>>) -> AnyView {
    let live = live();
    let language = language();
    if rows.is_empty() {
        return view! { <p>{language.t("cleanup.none")}</p> }.into_any();
    }
    let total = rows.len();
    rows.truncate(MAX_LISTED);
    let range = language.range(1, rows.len(), total);

    let ticked: RwSignal<Vec<String>> = RwSignal::new(rows.iter().map(|row| row.id.clone()).collect());
    let label = move || language.count("cleanup.delete", ticked.read().len());
    let has_none_ticked = move || ticked.read().is_empty();
    let delete =
        move |_| live.change_then(Change::CleanUp { turns: ticked.get_untracked() }, move || _ = found.try_set(None));
    view! {
        <p class="paging">
            <span>{range}</span>
        </p>
        <ol class="offered">{each(rows, |row| offered_row(row, ticked))}</ol>
        <button type="button" class="button" disabled=has_none_ticked on:click=delete>
            {label}
        </button>
    }
    .into_any()
}

fn offered_row(row: Row, ticked: RwSignal<Vec<String>>) -> AnyView {
    let id = row.id.clone();
    let on_change = move |event: ev::Event| {
        let mut ticked = ticked.write();
        ticked.retain(|other| *other != id);
        if event_target_checked(&event) {
            ticked.push(id.clone());
        }
    };
    let label = language().with("cleanup.include", &[("prompt", &row.headline.text)]);
    view! {
        <li>
            <input type="checkbox" checked aria-label=label on:change=on_change />
            <RowLink row />
        </li>
    }
    .into_any()
}
