//! The person's Markdown files, and the notes that were saved for agents.

use std::time::Duration;

use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::parts;
use crate::{
    api,
    language::language,
    list::marked,
    page_data::docs::{DocRow, DocsView},
    route::{PageQuery, here},
    timing::every,
};

/// The server does not watch the documents' folders.
const LOOK_PERIOD: Duration = Duration::from_secs(3);

pub fn docs() -> AnyView {
    every(LOOK_PERIOD, || spawn_local(async { _ = api::look_at_documents().await }));
    let found = parts::answered(api::docs_view, |asked: PageQuery, docs: ReadSignal<DocsView>| {
        let is_search = !asked.viewing.words.trim().is_empty();
        let show = move |docs: DocsView| documents(docs, is_search);
        if asked.viewing.path.is_empty() { parts::steady(docs, show) } else { (move || show(docs.get())).into_any() }
    });
    parts::page("docs.title", (parts::search_bar("docs.search", false), found))
}

fn documents(docs: DocsView, is_search: bool) -> AnyView {
    match docs {
        DocsView::Open { id, html } => document_text(id, html),
        DocsView::Found { rows, is_partial } => {
            let when_empty = if is_search { "empty.no_match" } else { "docs.none" };
            (is_partial.then(|| parts::hint("list.partial")), parts::paged(rows, when_empty, document_link)).into_any()
        }
    }
}

fn document_text(id: String, html: String) -> AnyView {
    let back_href = here().link(|route| route.viewing.path.clear());
    view! {
        <p class="remarks">
            <a class="quiet-link" href=back_href>
                {language().t("docs.back")}
            </a>
            <code>{id}</code>
        </p>
        <div class="prose document" inner_html=html></div>
    }
    .into_any()
}

fn document_link(DocRow { id, title, excerpt, facts }: DocRow) -> AnyView {
    let href = here().link(move |route| route.viewing.path.clone_from(&id));
    view! {
        <a class="entry stacked" href=href>
            <strong>{title}</strong>
            <span>{marked(&excerpt)}</span>
            <span class="hint">{facts}</span>
        </a>
    }
    .into_any()
}
