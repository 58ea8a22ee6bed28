//! The middle pane: the search box, the filters and the rows.

mod facts;
mod fetched;
mod filters;
mod heights;
mod period;
mod place;
mod row;
mod rows;
mod scroller;
mod search_box;
mod window;

pub use filters::Filters;
use filters::SearchOptions;
use leptos::{ev::SubmitEvent, prelude::*};
pub use place::PlaceKeeper;
pub use row::{RowLink, marked};
use rows::Rows;
pub use search_box::TypedInput;
use serde::{Deserialize, Serialize};

use crate::{
    api,
    base::at_base,
    data::Listing,
    icon::{self, icon},
    language::language,
    loading::loaded_once,
    route::{ListQuery, Route, here},
};

/// How many rows are fetched at a time.
pub const PAGE_ROWS: usize = 50;

/// The parameters that the search form has its own fields for, or that a new search drops.
const NOT_KEPT: &[&str] = &[
    "q", "agent", "since", "until", "sort", "mode", "offset", "menu", "find", "mark", "open", "from", "before", "brief",
];

#[component]
pub fn ListPane() -> impl IntoView {
    let here = here();
    let asked = Memo::new(move |_| here.route.with(Asked::in_route));
    view! {
        <SearchForm />
        {loaded_once(asked, |asked: Asked| api::listing(asked.query, asked.offset), rows)}
    }
}

/// A list, and the row that it is shown from.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Asked {
    query: ListQuery,
    offset: usize,
}

impl Asked {
    fn in_route(route: &Route) -> Self {
        Self { query: route.list.clone(), offset: fetched::page_of(route.offset.unwrap_or(0)) }
    }
}

fn rows(asked: Asked, first: Listing) -> AnyView {
    view! { <Rows query=asked.query first /> }.into_any()
}

#[component]
fn SearchForm() -> impl IntoView {
    let here = here();
    let language = language();
    let on_submit = |event: SubmitEvent| event.prevent_default();
    view! {
        <form class="search" role="search" aria-label=language.t("list.search") action=at_base("/") on:submit=on_submit>
            <div class="search-line">
                {menu_link()}
                <label class="search-box">
                    {icon(icon::SEARCH)}
                    <TypedInput id="search" name="q" key="/" label=language.t("list.search") field=start_new_search />
                    <kbd class="needs-wasm wide-only" aria-hidden="true">
                        "/"
                    </kbd>
                </label>
            </div>
            {here.hidden_fields(NOT_KEPT)}
            <Filters>
                <SearchOptions />
            </Filters>
        </form>
    }
    .into_any()
}

/// On a narrow screen, the way to the sidebar.
pub fn menu_link() -> AnyView {
    let href = here().link(|route| route.menu = true);
    view! {
        <a class="tool narrow-only menu-link" href=href aria-label=language().t("app.sidebar")>
            {icon(icon::MENU)}
        </a>
    }
    .into_any()
}

/// Goes back to the first row, and gives the text to fill in.
fn start_new_search(route: &mut Route) -> &mut String {
    route.offset = None;
    route.reading.mark.clear();
    route.reading.open = None;
    &mut route.list.q
}
