//! The links that download history as a file.

use leptos::prelude::*;

use crate::{
    dom,
    language::language,
    route::{ListQuery, Route},
};

/// `query` says what to export, as the query string of `/export`.
pub fn export_links(label: &str, query: Signal<String>) -> AnyView {
    let language = language();
    let link = |(format, name): (&'static str, String)| {
        view! { <a href=move || crate::at_base(&format!("/export?format={format}&{}", query.get())) rel="external" download="" on:click=dom::close_menus>{name}</a> }
    };
    let formats = [
        ("html", "HTML".to_owned()),
        ("markdown", "Markdown".to_owned()),
        ("json", "JSON".to_owned()),
        ("text", language.t("export.text")),
    ];
    view! { <p class="hint">{language.t(label)}</p><div class="formats" role="group" aria-label=language.t(label)>{formats.map(link).collect_view()}</div> }.into_any()
}

/// Offered once the list has been narrowed.
pub fn list_export(list: &ListQuery) -> Option<AnyView> {
    let (language, href) = (language(), Route { list: list.clone(), ..Route::default() }.href());
    let query = href.split_once('?').map(|(_, query)| query.to_owned()).filter(|query| query != "view=sessions")?;
    let menu = view! {
        <details class="popover list-export">
            <summary>{language.t("export.list")}</summary>
            <div class="menu">{export_links("export.listed", query.into())}<p class="hint">{language.t("export.redacted")}</p></div>
        </details>
    };
    Some(menu.into_any())
}
