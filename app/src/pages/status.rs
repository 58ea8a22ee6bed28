use leptos::prelude::*;

use crate::{
    api,
    data::{Change, Failure, Row, Status},
    language::language,
    list::RowLink,
    live::{live, loaded},
};

#[component]
pub fn StatusPage() -> impl IntoView {
    super::page(
        "status.title",
        loaded(Memo::new(|_| ()), |()| api::status_page(), |(), status| view! { <Sections status /> }.into_any()),
    )
}

#[component]
fn Sections(status: ReadSignal<Status>) -> impl IntoView {
    let (live, language) = (live(), language());
    let health = move || match status.get().problems {
        problems if problems.is_empty() => {
            view! { <p class="healthy"><span class="dot good"></span>{language.t("status.healthy")}</p> }.into_any()
        }
        problems => {
            let problem =
                |Failure { message, hint }| view! { <p class="problem"><strong>{message}</strong><br />{hint}</p> };
            problems.into_iter().map(problem).collect_view().into_any()
        }
    };
    let sweep = move |rebuild: bool, label| {
        let start = move |_| live.change_then(Change::Sweep { rebuild }, move || live.say("status.started"));
        view! {
            <button type="button" class="button" data-command=language.t(label) disabled=move || status.read().is_sweeping on:click=start>{language.t(label)}</button>
        }
    };
    let backups = move || match status.get().backups {
        backups if backups.is_empty() => view! { <p>{language.t("status.no_backups")}</p> }.into_any(),
        backups => {
            let backup = |[name, when, size]: [String; 3]| view! { <dt>{when}</dt><dd><code>{name}</code><span class="hint">{size}</span></dd> };
            view! { <dl class="facts-table">{backups.into_iter().map(backup).collect_view()}</dl> }.into_any()
        }
    };
    view! {
        <h2>{language.t("status.health")}</h2>
        {health}
        <p class="buttons needs-wasm">{sweep(false, "status.sweep")}{sweep(true, "status.rebuild")}</p>
        <p class="hint">{language.t("status.rebuild_hint")}</p>
        <h2>{language.t("status.kept")}</h2>
        <dl class="facts-table">{move || status.get().facts.into_iter().map(|(name, value)| view! { <dt>{name}</dt><dd>{value}</dd> }).collect_view()}</dl>
        <h2>{language.t("status.sources")}</h2>
        {move || super::sources(status.get().sources)}
        <h2>{language.t("status.backups")}</h2>
        <p class="hint">{language.t("status.backups_hint")}</p>
        {backups}
        <Cleanup />
    }
}

#[component]
fn Cleanup() -> impl IntoView {
    const LISTED: usize = 100;
    let (live, language, found) = (live(), language(), RwSignal::new(None::<Vec<Row>>));
    let offer = move || match found.get()? {
        rows if rows.is_empty() => Some(view! { <p>{language.t("cleanup.none")}</p> }.into_any()),
        mut rows => {
            // Only what is shown is offered.
            rows.truncate(LISTED);
            let change = Change::CleanUp { turns: rows.iter().map(|row| row.id.clone()).collect() };
            let delete = move |_| live.change_then(change.clone(), move || _ = found.try_set(None));
            let label = language.count("cleanup.delete", rows.len());
            Some(view! {
                <ol class="offered">{rows.into_iter().map(|row| view! { <li><RowLink row /></li> }).collect_view()}</ol>
                <button type="button" class="button" on:click=delete>{label}</button>
            }.into_any())
        }
    };
    view! {
        <div class="needs-wasm">
            <h2>{language.t("cleanup.title")}</h2>
            <p class="hint">{language.t("cleanup.hint")}</p>
            <p class="buttons">
                <button type="button" class="button" on:click=move |_| live.call(api::empty_turns(), move |rows| _ = found.try_set(Some(rows)))>{language.t("cleanup.find")}</button>
            </p>
            {offer}
        </div>
    }
}
