//! The line above the rows: how many there are, how the search went, and the way to export them.

use leptos::prelude::*;

use super::window::RowWindow;
use crate::{
    data::Listing,
    export::list_export,
    language::{Language, language},
    route::{ListQuery, SearchMode, View, here},
};

#[component]
pub fn ListFacts(window: RowWindow, query: ListQuery) -> impl IntoView {
    let language = language();
    let list_view = query.view;
    let is_word_search = !query.q.trim().is_empty() && query.mode == SearchMode::Words;
    let count = move || window.facts.with(|facts| count_text(language, facts, list_view));
    let note = move || if is_word_search { search_note(language, window) } else { None };
    view! {
        <div class="list-facts">
            <span role="status">{count}</span>
            <span>{note}</span>
            {list_export(&query)}
        </div>
    }
}

fn count_text(language: Language, facts: &Listing, list_view: View) -> String {
    let key = if facts.has_more {
        "list.at_least"
    } else if list_view == View::Sessions {
        "list.sessions"
    } else {
        "list.turns"
    };
    let count = language.count(key, facts.total);
    if list_view == View::Trash { language.with("list.in_trash", &[("count", &count)]) } else { count }
}

/// Says whether tool output was searched, or offers to search it.
fn search_note(language: Language, window: RowWindow) -> Option<AnyView> {
    let facts = window.facts.get();
    if window.is_scanning.get() {
        return Some(language.t("list.scanning").into_any());
    }
    if facts.scanned {
        return (facts.total > 0).then(|| language.t("list.in_output").into_any());
    }
    // With WASM, a search that has no full match goes on to tool output by itself.
    let note = if facts.total == 0 {
        output_offer("before-wasm").into_any()
    } else if facts.is_partial {
        view! {
            {language.t("list.partial")}
            " "
            {output_offer("before-wasm")}
        }
        .into_any()
    } else {
        output_offer("").into_any()
    };
    Some(note)
}

fn output_offer(class: &'static str) -> impl IntoView {
    let href = here().link(|route| route.list.mode = SearchMode::Output);
    view! {
        <a class=class href=href>
            {language().t("list.offer_output")}
        </a>
    }
}
