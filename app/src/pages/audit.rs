//! What memory has handed to agents, and what they asked for.

use leptos::prelude::*;

use super::parts::{self, each};
use crate::{
    api,
    change::Change,
    language::language,
    live::live,
    page_data::audit::{AuditLog, AuditView, InjectionView, LogEntry, SourceView},
    route::{Log, Page, here},
};

const LOGS: [(Log, &str); 2] = [(Log::Injections, "audit.injected"), (Log::Searches, "audit.asked")];

pub fn audit() -> AnyView {
    let switch = parts::switch("audit.log", &LOGS, |route| &mut route.viewing.log);
    let content = parts::answered(api::audit_view, |_, audit| sections(audit));
    parts::page("audit.title", (view! { <div class="switches">{switch}</div> }, content))
}

/// The muted sources come last, so that muting one moves no row.
fn sections(audit: ReadSignal<AuditView>) -> AnyView {
    let muted = Memo::new(move |_| audit.read().muted.clone());
    let log = Memo::new(move |_| audit.read().log.clone());
    let is_on = Memo::new(move |_| audit.read().is_on);
    let state = move || if is_on.get() { parts::hint("audit.hint") } else { off_notice() };
    let muted_section = move || source_section("audit.muted", muted.get(), muted);
    (state, parts::steady(log, move |log| log_sections(log, muted)), muted_section).into_any()
}

fn off_notice() -> AnyView {
    let language = language();
    view! {
        <p class="offer">
            <span>{language.t("audit.off")}</span>
            <a href=here().link_to(Page::Settings)>{language.t("settings.title")}</a>
        </p>
    }
    .into_any()
}

fn log_sections(AuditLog { totals, dominating, entries }: AuditLog, muted: Memo<Vec<SourceView>>) -> AnyView {
    let entry = |entry: LogEntry| match entry {
        LogEntry::Injection(injection) => injection_card(injection, muted),
        LogEntry::Search { query, facts } => search_line(query, facts),
    };
    let dominating = source_section("audit.dominating", dominating, muted);
    (parts::totals(totals), dominating, parts::paged(entries, "audit.none", entry)).into_any()
}

/// `None` if it would be empty.
fn source_section(heading: &str, sources: Vec<SourceView>, muted: Memo<Vec<SourceView>>) -> Option<AnyView> {
    if sources.is_empty() {
        return None;
    }
    let lines = each(sources, |source| source_line(source, muted));
    Some(view! { <section>{parts::heading(heading)} {lines}</section> }.into_any())
}

fn injection_card(injection: InjectionView, muted: Memo<Vec<SourceView>>) -> AnyView {
    let InjectionView { prompt, facts, text, sources } = injection;
    let injected_text = (!text.is_empty()).then(|| {
        view! {
            <details>
                <summary class="quiet-link">{language().t("audit.text")}</summary>
                <pre>{text}</pre>
            </details>
        }
    });
    view! {
        <div class="card injection">
            <p class="title">{prompt}</p>
            <p class="hint">{facts}</p>
            {each(sources, |source| source_line(source, muted))}
            {injected_text}
        </div>
    }
    .into_any()
}

fn source_line(source: SourceView, muted: Memo<Vec<SourceView>>) -> AnyView {
    let SourceView { id, title, href, remark } = source;
    let live = live();
    let language = language();
    let id = StoredValue::new(id);
    let is_muted = Memo::new(move |_| muted.read().iter().any(|source| source.id == *id.read_value()));
    let verb = move || language.t(if is_muted.get() { "audit.unmute" } else { "audit.mute" });
    let name = title.clone();
    let label = move || format!("{}: {name}", verb());
    let toggle = move |_| live.change(Change::Mute { source: id.get_value(), is_on: !is_muted.get_untracked() });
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

fn search_line(query: String, facts: String) -> AnyView {
    view! {
        <p class="entry">
            <span>{query}</span>
            <span class="hint">{facts}</span>
        </p>
    }
    .into_any()
}
