//! Draws the rows in sight. All rows have one height, so a scroll position is a row number.

use leptos::{html::Div, prelude::*};

use super::{PAGE_ROWS, RowLink, facts::ListFacts, window::RowWindow};
use crate::{
    base::at_base,
    data::Listing,
    dom,
    language::language,
    live::{live, set_if_changed},
    route::{ListQuery, View, here},
};

const ROW_HEIGHT: usize = 84;
const HIT_HEIGHT: usize = 104;

#[component]
pub fn Rows(query: ListQuery, first: Listing) -> impl IntoView {
    let live = live();
    let scroller = NodeRef::<Div>::new();
    let offset = first.offset;
    let has_next = first.has_more || offset + PAGE_ROWS < first.total;
    let is_search = !query.q.trim().is_empty();
    let row_height = if is_search { HIT_HEIGHT } else { ROW_HEIGHT };

    let window = RowWindow::new(query.clone(), first);
    keep_loaded(window, scroller);
    dom::when_shown(move || set_scroll_top(scroller, offset * row_height));
    let on_scroll = move |_| {
        let top = scroll_top(scroller);
        set_if_changed(window.top, top / row_height);
        if top == 0 && window.held_back.get_untracked() > 0 {
            live.refresh();
        }
    };

    let facts = view! { <ListFacts window query=query.clone() /> };
    let list_view = query.view;
    let is_empty = Memo::new(move |_| window.facts.read().total == 0);
    let empty = move || is_empty.get().then(|| empty_state(&query));
    view! {
        {facts}
        <NewRowsPill window scroller list_view />
        <div class="rows" class:hits=is_search node_ref=scroller on:scroll=on_scroll>
            {empty}
            <ShownRows window row_height />
            <Pager offset has_next />
        </div>
    }
}

fn keep_loaded(window: RowWindow, scroller: NodeRef<Div>) {
    Effect::new(move || window.load_missing());
    live().on_change(move || async move {
        // A scan reads the whole archive, which is too much to repeat whenever an agent writes a line.
        let was_scanned = window.facts.read_untracked().scanned;
        if !was_scanned {
            let is_scrolled = scroll_top(scroller) > 0;
            window.refresh(is_scrolled).await;
        }
    });
}

fn scroll_top(scroller: NodeRef<Div>) -> usize {
    let list = scroller.try_get_untracked().flatten();
    list.map_or(0, |list| list.scroll_top().max(0) as usize)
}

fn set_scroll_top(scroller: NodeRef<Div>, pixels: usize) {
    if let Some(list) = scroller.try_get_untracked().flatten() {
        list.set_scroll_top(pixels as i32);
    }
}

/// Counts the rows that are held back, and scrolls up to them.
#[component]
fn NewRowsPill(window: RowWindow, scroller: NodeRef<Div>, list_view: View) -> impl IntoView {
    let language = language();
    let label = if list_view == View::Sessions { "list.new_sessions" } else { "list.new_prompts" };
    let pill = move || {
        let count = window.held_back.get();
        if count == 0 {
            return None;
        }
        let to_top = move |_| set_scroll_top(scroller, 0);
        Some(view! {
            <button type="button" class="pill" on:click=to_top>
                {language.count(label, count)}
            </button>
        })
    };
    view! { <div class="pill-place">{pill}</div> }
}

/// Padding stands in for the rows that are not drawn, once there is WASM to draw them on scrolling.
#[component]
fn ShownRows(window: RowWindow, row_height: usize) -> impl IntoView {
    let live = live();
    let shown = Memo::new(move |_| window.shown());
    let padding = move |rows: usize| {
        let pixels = if live.is_hydrated.get() { rows * row_height } else { 0 };
        format!("{pixels}px")
    };
    let above = move || padding(shown.get().start);
    let below = move || padding(window.facts.read().total.saturating_sub(shown.get().end));
    let numbers = move || shown.get();
    let row = move |number: usize| view! { <NumberedRow window number /> };
    view! {
        <ol style:padding-top=above style:padding-bottom=below>
            <For each=numbers key=|number| *number children=row />
        </ol>
    }
}

#[component]
fn NumberedRow(window: RowWindow, number: usize) -> impl IntoView {
    let row = Memo::new(move |_| window.row(number));
    let link = move || {
        let row = row.get()?;
        Some(view! { <RowLink row /> })
    };
    let place = number + 1;
    let total = move || window.facts.read().total;
    view! {
        <li aria-posinset=place aria-setsize=total>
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
