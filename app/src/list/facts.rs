//! The line above the rows: how many there are, how the search went, and the way to export them.

use leptos::prelude::*;
use recall_model::Correction;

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
    let count = move || count_text(language, &window.fetched.read().facts, list_view);
    let note = move || corrections_text(language, &window.fetched.read().facts);
    let is_word_search = query.is_search() && query.mode == SearchMode::Words;
    let offer = move || (is_word_search && window.fetched.read().row_count() == 0).then(letters_offer);
    view! {
        <div class="list-facts">
            <strong class="narrow-only">{language.t(view_name(list_view))}</strong>
            <span role="status">{count}</span>
            <span>{note}{offer}</span>
            {list_export(&query)}
        </div>
    }
}

fn view_name(list_view: View) -> &'static str {
    match list_view {
        View::Turns => "nav.prompts",
        View::Sessions => "nav.sessions",
        View::Bookmarks => "nav.bookmarks",
        View::Trash => "nav.trash",
    }
}

fn count_text(language: Language, facts: &Listing, list_view: View) -> String {
    let key = if list_view == View::Sessions { "list.sessions" } else { "list.turns" };
    let count = language.count(key, facts.total);
    if facts.has_more {
        return language.with("list.at_least", &[("count", &count)]);
    }
    if list_view == View::Trash { language.with("list.in_trash", &[("count", &count)]) } else { count }
}

fn corrections_text(language: Language, facts: &Listing) -> String {
    let describe = |Correction { typed, sought }: &Correction| {
        language.with("list.corrected", &[("typed", typed), ("sought", sought)])
    };
    facts.corrections.iter().map(describe).collect::<Vec<_>>().join(" ")
}

fn letters_offer() -> impl IntoView {
    let href = here().link(|route| route.list.mode = SearchMode::Output);
    view! { <a href=href>{language().t("list.offer_letters")}</a> }
}
