//! What memory has handed to agents, and what they asked for.

use leptos::prelude::*;

use super::parts::{self, Totals};
use crate::{
    api,
    data::Change,
    language::language,
    live::live,
    loading::{loaded, no_key},
    page_data::{AuditView, InjectionView, SearchView, SourceView},
};

#[component]
pub fn AuditPage() -> impl IntoView {
    let content = loaded(
        no_key(),
        |()| api::audit_view(),
        |(), audit: ReadSignal<AuditView>| (move || sections(audit.get())).into_any(),
    );
    parts::page("audit.title", content)
}

fn sections(audit: AuditView) -> AnyView {
    let AuditView { is_on, totals, dominating, muted, injections, searches } = audit;
    let hint = parts::hint(if is_on { "audit.hint" } else { "audit.off" });
    view! {
        {hint}
        <Totals figures=totals />
        {section("audit.dominating", dominating, source_line)}
        {section("audit.muted", muted, source_line)}
        {section("audit.injected", injections, injection_card)}
        {section("audit.asked", searches, search_line)}
    }
    .into_any()
}

/// `None` if it would be empty.
fn section<T>(heading: &str, items: Vec<T>, show: fn(T) -> AnyView) -> Option<AnyView> {
    if items.is_empty() {
        return None;
    }
    let items: Vec<AnyView> = items.into_iter().map(show).collect();
    let section = view! {
        <section>
            <h2>{language().t(heading)}</h2>
            {items}
        </section>
    };
    Some(section.into_any())
}

fn injection_card(injection: InjectionView) -> AnyView {
    let InjectionView { prompt, facts, text, sources } = injection;
    let sources = sources.into_iter().map(source_line).collect_view();
    let has_text = !text.is_empty();
    let injected_text = has_text.then(|| view! { <InjectedText text /> });
    view! {
        <div class="card injection">
            <p class="title">{prompt}</p>
            <p class="hint">{facts}</p>
            {sources}
            {injected_text}
        </div>
    }
    .into_any()
}

#[component]
fn InjectedText(text: String) -> impl IntoView {
    view! {
        <details>
            <summary class="quiet-link">{language().t("audit.text")}</summary>
            <pre>{text}</pre>
        </details>
    }
}

fn source_line(source: SourceView) -> AnyView {
    let SourceView { id, title, href, remark, muted } = source;
    let live = live();
    let verb = language().t(if muted { "audit.unmute" } else { "audit.mute" });
    let label = format!("{verb}: {title}");
    let toggle = move |_| live.change(Change::Mute { source: id.clone(), is_on: !muted });
    view! {
        <p class="entry source">
            <a href=href>{title}</a>
            <span class="hint">{remark}</span>
            <button type="button" class="button needs-wasm" aria-label=label on:click=toggle>
                {verb}
            </button>
        </p>
    }
    .into_any()
}

fn search_line(search: SearchView) -> AnyView {
    view! {
        <p class="entry">
            <span>{search.query}</span>
            <span class="hint">{search.facts}</span>
        </p>
    }
    .into_any()
}
