//! The person's Markdown files, and the notes that were saved for agents.

use leptos::prelude::*;

use super::parts;
use crate::{
    api,
    language::language,
    list::marked,
    loading::loaded,
    page_data::{DocRow, DocsView, OpenDocument},
    route::{Page, Viewing, here},
};

#[component]
pub fn DocsPage() -> impl IntoView {
    let viewing = parts::viewing(Page::Docs);
    let found = loaded(viewing, api::docs_view, |viewing: Viewing, docs: ReadSignal<DocsView>| {
        (move || documents(docs.get(), &viewing.words)).into_any()
    });
    let lookup = parts::lookup("/docs", "filter.apply", view! { <WordsField viewing /> }.into_any());
    parts::page("docs.title", (lookup, found).into_any())
}

#[component]
fn WordsField(viewing: Memo<Viewing>) -> impl IntoView {
    let label = language().t("docs.search");
    let words = move || viewing.get().words;
    view! { <input type="text" name="words" aria-label=label.clone() placeholder=label value=words prop:value=words /> }
}

/// The document that is open, or else those that `words` found.
fn documents(docs: DocsView, words: &str) -> AnyView {
    if let Some(open) = docs.open {
        return view! { <DocumentText open /> }.into_any();
    }
    let remark = remark(&docs, words).map(parts::hint);
    let links = docs.rows.into_iter().map(|row| view! { <DocumentLink row /> }).collect_view();
    (remark, links).into_any()
}

fn remark(docs: &DocsView, words: &str) -> Option<&'static str> {
    if !docs.rows.is_empty() {
        docs.is_partial.then_some("list.partial")
    } else if words.is_empty() {
        Some("docs.none")
    } else {
        Some("empty.no_match")
    }
}

#[component]
fn DocumentText(open: OpenDocument) -> impl IntoView {
    let OpenDocument { id, html } = open;
    let back_href = here().link(|route| route.viewing.path.clear());
    view! {
        <p class="remarks">
            <a class="quiet-link" href=back_href>
                {language().t("docs.back")}
            </a>
            <code>{id}</code>
        </p>
        <div class="prose" inner_html=html></div>
    }
}

#[component]
fn DocumentLink(row: DocRow) -> impl IntoView {
    let DocRow { id, title, excerpt, facts } = row;
    let href = here().link(move |route| route.viewing.path.clone_from(&id));
    view! {
        <a class="entry stacked" href=href>
            <strong>{title}</strong>
            <span>{marked(&excerpt)}</span>
            <span class="hint">{facts}</span>
        </a>
    }
}
