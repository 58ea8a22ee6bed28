//! The links that download history as a file.

use leptos::prelude::*;

use crate::{
    base::at_base,
    dom,
    language::language,
    route::{ListQuery, Route, View},
};

/// A link for each format. `query` says what to export, as the query string of `/export`.
#[component]
pub fn ExportLinks(label: &'static str, query: Signal<String>) -> impl IntoView {
    let language = language();
    view! {
        <p class="hint">{language.t(label)}</p>
        <div class="formats" role="group" aria-label=language.t(label)>
            <FormatLink format="html" name="HTML".to_owned() query />
            <FormatLink format="markdown" name="Markdown".to_owned() query />
            <FormatLink format="json" name="JSON".to_owned() query />
            <FormatLink format="text" name=language.t("export.text") query />
        </div>
    }
    .into_any()
}

/// Offered once the list has been narrowed.
pub fn list_export(list: &ListQuery) -> Option<AnyView> {
    let is_all_history = *list == ListQuery::all_of(View::Turns) || *list == ListQuery::all_of(View::Sessions);
    if is_all_history {
        return None;
    }
    let language = language();
    let route = Route { list: list.clone(), ..Route::default() };
    let query = Signal::stored(route.query());
    let menu = view! {
        <details class="popover list-export">
            <summary>{language.t("export.list")}</summary>
            <div class="menu">
                <ExportLinks label="export.listed" query />
                <p class="hint">{language.t("export.redacted")}</p>
            </div>
        </details>
    };
    Some(menu.into_any())
}

#[component]
fn FormatLink(format: &'static str, name: String, query: Signal<String>) -> impl IntoView {
    let href = move || at_base(&format!("/export?format={format}&{}", query.get()));
    view! {
        <a href=href rel="external" download="" on:click=dom::close_menus>
            {name}
        </a>
    }
}
