//! The middle pane: the search box, the filters and the rows.

mod filters;
mod row;
mod rows;
mod search_box;

use leptos::prelude::*;
pub use row::{RowLink, marked};
pub use search_box::TypedInput;

use crate::{
    api,
    icon::{self, icon},
    language::language,
    live::once,
    route::{Route, here},
};

/// How many rows are fetched at a time.
pub const PAGE_ROWS: usize = 50;

#[component]
pub fn ListPane() -> impl IntoView {
    let (here, language) = (here(), language());
    let asked =
        Memo::new(move |_| here.route.with(|route| (route.list.clone(), route.offset.parse().unwrap_or(0_usize))));
    let field: fn(&mut Route) -> &mut String = |route| {
        route.offset.clear();
        &mut route.list.q
    };
    view! {
        <form class="search" role="search" aria-label=language.t("list.search") action=crate::at_base("/") on:submit=|event| event.prevent_default()>
            <div class="search-line">
                <a class="tool narrow-only" href=here.link(|route| route.menu = "1".to_owned()) aria-label=language.t("app.sidebar")>{icon(icon::MENU)}</a>
                <label class="search-box">
                    {icon(icon::SEARCH)}
                    <TypedInput id="search" name="q" key="/" label=language.t("list.search") field />
                    <kbd class="needs-wasm wide-only" aria-hidden="true">"/"</kbd>
                </label>
            </div>
            {here.hidden_fields(&["q", "agent", "since", "until", "sort", "mode", "offset", "menu", "find", "open", "from", "brief"])}
            <filters::Filters />
        </form>
        {once(asked, |(query, offset)| api::listing(query, offset), |(query, _), first| view! { <rows::Rows query first /> }.into_any())}
    }
}
