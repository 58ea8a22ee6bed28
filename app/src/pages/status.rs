//! The history's health, sizes, sources and backups, and the ways to look after it.

use leptos::prelude::*;

use super::parts::{self, Sources};
use crate::{
    api,
    data::{Backup, Change, Failure, Figure, Row, Status},
    language::language,
    list::RowLink,
    live::live,
    loading::{loaded, no_key},
};

/// A clean-up lists this many turns, and deletes only those that it lists.
const MAX_CLEANED: usize = 100;

#[component]
pub fn StatusPage() -> impl IntoView {
    let content = loaded(no_key(), |()| api::status_page(), |(), status: ReadSignal<Status>| sections(status));
    parts::page("status.title", content)
}

fn sections(status: ReadSignal<Status>) -> AnyView {
    let language = language();
    let facts = move || status.get().facts.into_iter().map(|fact| view! { <FactRow fact /> }).collect_view();
    let sources = move || view! { <Sources folders=status.get().sources /> };
    let backups = move || backup_table(status.get().backups);
    view! {
        <Health status />
        <h2>{language.t("status.kept")}</h2>
        <dl class="facts-table">{facts}</dl>
        <h2>{language.t("status.sources")}</h2>
        {sources}
        <h2>{language.t("status.backups")}</h2>
        <p class="hint">{language.t("status.backups_hint")}</p>
        {backups}
        <Cleanup />
    }
    .into_any()
}

#[component]
fn Health(status: ReadSignal<Status>) -> impl IntoView {
    let language = language();
    let problems = move || problem_list(status.get().problems);
    let sweep = Change::Sweep { rebuild: false };
    let rebuild = Change::Sweep { rebuild: true };
    view! {
        <h2>{language.t("status.health")}</h2>
        {problems}
        <p class="buttons needs-wasm">
            <SweepButton status change=sweep label="status.sweep" />
            <SweepButton status change=rebuild label="status.rebuild" />
        </p>
        <p class="hint">{language.t("status.rebuild_hint")}</p>
    }
}

fn problem_list(problems: Vec<Failure>) -> AnyView {
    if problems.is_empty() {
        let text = language().t("status.healthy");
        return view! {
            <p class="healthy">
                <span class="dot good"></span>
                {text}
            </p>
        }
        .into_any();
    }
    problems.into_iter().map(|problem| view! { <Problem problem /> }).collect_view().into_any()
}

#[component]
fn Problem(problem: Failure) -> impl IntoView {
    view! {
        <p class="problem">
            <strong>{problem.message}</strong>
            <br />
            {problem.hint}
        </p>
    }
}

#[component]
fn SweepButton(status: ReadSignal<Status>, change: Change, label: &'static str) -> impl IntoView {
    let live = live();
    let language = language();
    let is_sweeping = move || status.read().is_sweeping;
    let start = move |_| live.change_then(change.clone(), move || live.say("status.started"));
    view! {
        <button type="button" class="button" data-command=language.t(label) disabled=is_sweeping on:click=start>
            {language.t(label)}
        </button>
    }
}

#[component]
fn FactRow(fact: Figure) -> impl IntoView {
    view! {
        <dt>{fact.label}</dt>
        <dd>{fact.value}</dd>
    }
}

fn backup_table(backups: Vec<Backup>) -> AnyView {
    if backups.is_empty() {
        return view! { <p>{language().t("status.no_backups")}</p> }.into_any();
    }
    let rows = backups.into_iter().map(|backup| view! { <BackupRow backup /> }).collect_view();
    view! { <dl class="facts-table">{rows}</dl> }.into_any()
}

#[component]
fn BackupRow(backup: Backup) -> impl IntoView {
    view! {
        <dt>{backup.when}</dt>
        <dd>
            <code>{backup.name}</code>
            <span class="hint">{backup.size}</span>
        </dd>
    }
}

/// Finds the empty turns, and offers to delete them.
#[component]
fn Cleanup() -> impl IntoView {
    let live = live();
    let language = language();
    let found = RwSignal::new(None::<Vec<Row>>);
    let find = move |_| {
        live.call(api::empty_turns(), move |rows: Vec<Row>| {
            found.try_set(Some(rows));
        });
    };
    let offer = move || found.get().map(|rows| view! { <CleanupOffer rows found /> });
    view! {
        <div class="needs-wasm">
            <h2>{language.t("cleanup.title")}</h2>
            <p class="hint">{language.t("cleanup.hint")}</p>
            <p class="buttons">
                <button type="button" class="button" on:click=find>
                    {language.t("cleanup.find")}
                </button>
            </p>
            {offer}
        </div>
    }
}

/// Clears `found` once the rows are deleted.
#[component]
fn CleanupOffer(rows: Vec<Row>, found: RwSignal<Option<Vec<Row>>>) -> impl IntoView {
    let live = live();
    let language = language();
    if rows.is_empty() {
        return view! { <p>{language.t("cleanup.none")}</p> }.into_any();
    }
    let listed: Vec<Row> = rows.into_iter().take(MAX_CLEANED).collect();
    let label = language.count("cleanup.delete", listed.len());
    let change = Change::CleanUp { turns: listed.iter().map(|row| row.id.clone()).collect() };
    let delete = move |_| {
        live.change_then(change.clone(), move || {
            found.try_set(None);
        });
    };
    let links = listed
        .into_iter()
        .map(|row| {
            view! {
                <li>
                    <RowLink row />
                </li>
            }
        })
        .collect_view();
    view! {
        <ol class="offered">{links}</ol>
        <button type="button" class="button" on:click=delete>
            {label}
        </button>
    }
    .into_any()
}
