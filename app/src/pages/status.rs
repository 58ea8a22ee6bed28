//! The history's health, an account of all that is kept, and the ways to look after it.

use std::time::Duration;

use leptos::prelude::*;

use super::{
    cleanup::Cleanup,
    parts::{self, Progress, each},
};
use crate::{
    api,
    change::{Job, Task},
    data::Failure,
    language::language,
    live::live,
    loading::{loaded, no_key},
    message::explanation,
    page_data::status::{Backup, Status},
    route::{Page, here},
    timing::every,
};

/// A sweep that finds nothing new is not announced, and this page shows its time.
const REFRESH_PERIOD: Duration = Duration::from_secs(15);

pub fn status() -> AnyView {
    let live = live();
    every(REFRESH_PERIOD, move || live.refresh());
    parts::page("status.title", loaded(no_key(), |()| api::status_page(), |(), status| sections(status)))
}

fn sections(status: ReadSignal<Status>) -> AnyView {
    let upkeep = Progress::of(Job::Upkeep, Memo::new(move |_| status.read().jobs.clone()));
    let problems = move || problem_list(status.get().problems);
    let damaged_files = move || damaged_list(status.get().damaged_files);
    let capture = move || parts::capture_state(status.get().capture);
    let sweeps = move || parts::fact_table(status.get().sweeps);
    let account = move || parts::fact_table(status.get().account);
    let sizes = move || parts::fact_table(status.get().sizes);
    let sources = move || parts::sources(status.get().sources);
    let backups = move || backup_table(status.get().backups);
    view! {
        <section>
            {parts::heading("status.health")} {problems} {damaged_files}
            <p class="buttons needs-wasm">
                {upkeep.button("status.sweep", || Task::Sweep)} {upkeep.button("status.check", || Task::Check)}
                {upkeep.button("status.rebuild", || Task::Rebuild)}
            </p> {upkeep.report()} {parts::hint("status.rebuild_hint")}
        </section>
        <section>{parts::heading("capture.title")} {capture} {sweeps} {settings_link("status.to_capture")}</section>
        <section>{parts::heading("status.kept")} {account}</section>
        <section>{parts::heading("status.space")} {sizes}</section>
        <section>{parts::heading("status.sources")} {sources} {settings_link("status.add_source")}</section>
        <section>{parts::heading("status.backups")} {parts::hint("status.backups_hint")} {backups}</section>
        <Cleanup />
    }
    .into_any()
}

fn settings_link(label: &str) -> AnyView {
    view! { <p class="buttons">{parts::link_button(label, here().link_to(Page::Settings))}</p> }.into_any()
}

fn problem_list(problems: Vec<Failure>) -> AnyView {
    if problems.is_empty() {
        return view! {
            <p class="healthy">
                <span class="dot good"></span>
                {language().t("status.healthy")}
            </p>
        }
        .into_any();
    }
    each(problems, |problem| view! { <p class="problem">{explanation(problem)}</p> }.into_any()).into_any()
}

fn damaged_list(paths: Vec<String>) -> Option<AnyView> {
    let heading = language().count("status.damaged", paths.len());
    let lines = each(paths, |path| {
        view! {
            <p>
                <code>{path}</code>
            </p>
        }
        .into_any()
    });
    (!lines.is_empty()).then(|| {
        view! {
            <div class="problem">
                <strong>{heading}</strong>
                {lines}
            </div>
        }
        .into_any()
    })
}

fn backup_table(backups: Vec<Backup>) -> AnyView {
    if backups.is_empty() {
        return view! { <p>{language().t("status.no_backups")}</p> }.into_any();
    }
    view! { <dl class="facts-table">{each(backups, backup_row)}</dl> }.into_any()
}

fn backup_row(Backup { name, when, size }: Backup) -> AnyView {
    view! {
        <dt>{when}</dt>
        <dd>
            <code>{name}</code>
            <span class="hint">{size}</span>
        </dd>
    }
    .into_any()
}
