//! Draws the rows in sight, and the headings of their days.

use std::ops::Range;

use leptos::{ev, prelude::*};

use super::{PAGE_ROWS, RowLink, facts::ListFacts, window::RowWindow};
use crate::{
    base::at_base,
    data::{Listing, Row},
    dom,
    language::language,
    live::live,
    route::{ListQuery, Page, View, here},
};

#[component]
pub fn Rows(query: ListQuery, first: Listing) -> impl IntoView {
    let offset = first.offset;
    let has_next = first.has_more || offset + PAGE_ROWS < first.total;
    let is_search = query.is_search();

    let window = RowWindow::new(query.clone(), first);
    window.keep_up();
    keep_scrolled(window);
    let on_scroll = move |_| window.scroller.follow_element();

    let facts = view! { <ListFacts window query=query.clone() /> };
    let list_view = query.view;
    let is_empty = Memo::new(move |_| window.fetched.read().row_count() == 0);
    let empty = move || is_empty.get().then(|| empty_state(&query));
    view! {
        {facts}
        <div class="pill-place">
            <CurrentDay window />
            <NewRowsPill window list_view />
        </div>
        <div class="rows" class:hits=is_search node_ref=window.scroller.element on:scroll=on_scroll>
            {empty}
            <ShownRows window />
            <Pager offset has_next />
        </div>
    }
}

/// A narrow screen hides the list while it shows another pane, and the list cannot be scrolled then.
fn keep_scrolled(window: RowWindow) {
    let scroller = window.scroller;
    let here = here();
    // The person may have scrolled before the WASM came.
    dom::when_shown(move || {
        if scroller.pixels.get_untracked() == 0 { scroller.follow_element() } else { scroller.move_element() }
    });
    let is_in_front = Memo::new(move |_| here.route.with(|route| route.page == Page::Home && !route.menu));
    Effect::watch(
        move || is_in_front.get(),
        move |_, _, _| request_animation_frame(move || scroller.move_element()),
        false,
    );
    Effect::new(move || {
        let resizes = window_event_listener(ev::resize, move |_| scroller.move_element());
        on_cleanup(move || resizes.remove());
    });
}

/// The heading of the day whose own heading has scrolled away.
#[component]
fn CurrentDay(window: RowWindow) -> impl IntoView {
    let day = Memo::new(move |_| {
        let top = window.top.get();
        let is_scrolled = window.scroller.pixels.get() > 0;
        let fetched = window.fetched.read();
        fetched.row(top).filter(|_| is_scrolled).map(|row| row.day.clone()).unwrap_or_default()
    });
    let is_hidden = move || day.read().is_empty();
    view! {
        <p class="day needs-wasm" aria-hidden="true" hidden=is_hidden>
            {day}
        </p>
    }
}

/// Counts the rows that have come above those in sight, and scrolls up to them.
#[component]
fn NewRowsPill(window: RowWindow, list_view: View) -> impl IntoView {
    let language = language();
    let key = if list_view == View::Sessions { "list.new_sessions" } else { "list.new_prompts" };
    let label = move || language.count(key, window.unseen.get());
    let is_hidden = move || window.unseen.get() == 0;
    let to_top = move |_| window.scroller.move_to(0);
    view! {
        <button type="button" class="pill" hidden=is_hidden on:click=to_top>
            {label}
        </button>
    }
}

/// A row is known by its id, so that it keeps the focus and the pointer when its number changes.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Slot {
    Row { id: String },
    Awaited { number: usize },
}

/// Padding stands in for the rows that are not drawn, once there is WASM to draw them on scrolling.
#[component]
fn ShownRows(window: RowWindow) -> impl IntoView {
    let live = live();
    let shown = Memo::new(move |_| window.shown());
    let padding = move |start: usize, end: usize| {
        let heights = &window.fetched.read().heights;
        let pixels = if live.is_hydrated.get() { heights.above(end).saturating_sub(heights.above(start)) } else { 0 };
        format!("{pixels}px")
    };
    let above = move || padding(0, shown.get().start);
    let below = move || padding(shown.get().end, window.fetched.read().row_count());
    let slots = Memo::new(move |_| slots(window, shown.get()));
    let each_slot = move || slots.get();
    let row = move |slot: Slot| match slot {
        Slot::Row { id } => view! { <ListedRow window id /> }.into_any(),
        Slot::Awaited { .. } => view! { <li class="awaited"></li> }.into_any(),
    };
    view! {
        <ol style:padding-top=above style:padding-bottom=below>
            <For each=each_slot key=Slot::clone children=row />
        </ol>
    }
}

/// Two pages can hold one row, if the history changed between them.
fn slots(window: RowWindow, numbers: Range<usize>) -> Vec<Slot> {
    let fetched = window.fetched.read();
    let mut slots = Vec::new();
    for number in numbers {
        let slot = fetched.row(number).map(|row| Slot::Row { id: row.id.clone() });
        slots.push(slot.filter(|slot| !slots.contains(slot)).unwrap_or(Slot::Awaited { number }));
    }
    slots
}

#[component]
fn ListedRow(window: RowWindow, id: String) -> impl IntoView {
    // A row that has left the list stays as it was until its view is removed.
    let numbered = Memo::new(move |before: Option<&(usize, Row)>| {
        let fetched = window.fetched.read();
        let latest = fetched.numbered().find(|(_, row)| row.id == id).map(|(number, row)| (number, row.clone()));
        latest.or(before.cloned()).unwrap_or_default()
    });
    let row = Memo::new(move |_| numbered.read().1.clone());
    let place = move || numbered.read().0 + 1;
    let total = move || window.fetched.read().facts.total;
    let heading = move || {
        let row = row.read();
        row.starts_day.then(|| view! { <h2 class="day">{row.day.clone()}</h2> })
    };
    let link = move || view! { <RowLink row=row.get() /> };
    view! {
        <li aria-posinset=place aria-setsize=total>
            {heading}
            {link}
        </li>
    }
}

/// Takes the place of scrolling until the WASM arrives.
#[component]
fn Pager(offset: usize, has_next: bool) -> impl IntoView {
    let previous = offset.checked_sub(PAGE_ROWS).map(|previous| page_link(previous, "list.previous"));
    let next = has_next.then(|| page_link(offset + PAGE_ROWS, "list.next"));
    view! { <div class="pager before-wasm">{previous}{next}</div> }
}

fn page_link(offset: usize, label: &'static str) -> impl IntoView {
    let href = here().link(move |route| route.offset = Some(offset));
    view! {
        <a class="button" href=href>
            {language().t(label)}
        </a>
    }
}

/// Says why there are no rows, and offers a way on.
fn empty_state(query: &ListQuery) -> AnyView {
    let is_narrowed = *query != ListQuery::all_of(query.view);
    if is_narrowed {
        return empty_notice("empty.no_match", "empty.show_all", "/");
    }
    match query.view {
        View::Bookmarks => empty_notice("empty.no_bookmarks", "empty.show_all", "/"),
        View::Trash => empty_notice("empty.no_trash", "empty.show_all", "/"),
        View::Turns | View::Sessions => empty_notice("empty.no_history", "empty.see_sources", "/status"),
    }
}

fn empty_notice(reason: &str, link_label: &str, link_path: &str) -> AnyView {
    let language = language();
    let hint = language.t(&format!("{reason}_hint"));
    view! {
        <div class="state">
            <strong>{language.t(reason)}</strong>
            <p>{hint}</p>
            <a class="button" href=at_base(link_path)>
                {language.t(link_label)}
            </a>
        </div>
    }
    .into_any()
}
