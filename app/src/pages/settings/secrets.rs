//! The likely credentials in the history, and erasing one.

use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::{InForce, checkbox, section};
use crate::{
    api::{self, Call},
    change::{Change, Job, Task},
    data::Answer,
    language::language,
    live::{Live, live},
    loading::{Data, afresh},
    message::explanation,
    page_data::settings::{ErasurePreview, SecretView},
    pages::parts::{self, Progress, each},
};

/// A question whose answer takes a reading of the whole archive.
#[derive(Clone)]
enum Search<T> {
    NotAsked,
    Running,
    Ended(Answer<T>),
}

/// Does nothing while it is running.
fn start<T: Data>(search: RwSignal<Search<T>>, live: Live, call: impl Future<Output = Call<T>> + 'static) {
    if matches!(*search.read_untracked(), Search::Running) {
        return;
    }
    search.set(Search::Running);
    spawn_local(async move { _ = search.try_set(Search::Ended(live.answer(call.await))) });
}

fn outcome<T: Data>(
    search: RwSignal<Search<T>>,
    show: impl Fn(T) -> AnyView + Clone + Send + Sync + 'static,
) -> AnyView {
    let stage = move |search: Search<T>| match search {
        Search::NotAsked => ().into_any(),
        Search::Running => parts::hint("secrets.looking"),
        Search::Ended(Err(failure)) => view! { <p class="problem">{explanation(failure)}</p> }.into_any(),
        Search::Ended(Ok(answer)) => show(answer),
    };
    afresh(move || search.get(), stage)
}

pub(super) fn secrets(settings: InForce) -> AnyView {
    let live = live();
    let progress = settings.progress(Job::EraseSecret);
    let search = RwSignal::new(Search::NotAsked);
    let look = move || start(search, live, api::secrets());
    let look_after_erasure = move || {
        if progress.has_succeeded() && matches!(*search.read_untracked(), Search::Ended(_)) {
            look();
        }
    };
    Effect::new(look_after_erasure);

    let found = outcome(search, move |secrets| findings(secrets, progress));
    let button = view! { <p class="buttons">{parts::button("secrets.look", look)}</p> };
    section("secrets.title", (button, progress.report(), found))
}

fn findings(secrets: Vec<SecretView>, progress: Progress) -> AnyView {
    if secrets.is_empty() {
        return parts::hint("secrets.none");
    }
    let count = parts::remark(language().count("secrets.found", secrets.len()));
    (count, each(secrets, |secret| secret_line(secret, progress))).into_any()
}

fn secret_line(secret: SecretView, progress: Progress) -> AnyView {
    let SecretView { id, kind, masked, line, facts, latest_turn } = secret;
    let live = live();
    let id = StoredValue::new(id);
    let preview = RwSignal::new(Search::NotAsked);
    let ask = move || start(preview, live, api::preview_erasure(id.get_value()));
    let shown = move |plan: ErasurePreview| confirmation(id.get_value(), plan, preview, progress);
    let facts = match latest_turn {
        Some(turn) => parts::turn_link("", facts, turn),
        None => facts.into_any(),
    };
    view! {
        <div class="item secret">
            <span class="rename">
                <strong>{kind}</strong>
                <code>{masked}</code>
            </span>
            <span class="hint">{facts}</span>
            {parts::button("secrets.preview", ask)}
            <p class="merged">
                <code>{line}</code>
            </p>
            {outcome(preview, shown)}
        </div>
    }
    .into_any()
}

/// Clears `preview` when it is done with.
fn confirmation(
    id: String,
    plan: ErasurePreview,
    preview: RwSignal<Search<ErasurePreview>>,
    progress: Progress,
) -> AnyView {
    let live = live();
    let cleans_sources = RwSignal::new(false);
    let close = move || _ = preview.try_set(Search::NotAsked);
    let erase = move |_| {
        let task = Task::EraseSecret { id: id.clone(), cleans_sources: cleans_sources.get_untracked() };
        live.change_then(Change::Start(task), close);
    };
    let is_running = move || progress.is_running();
    let lines = (!plan.lines.is_empty()).then(|| view! { <pre>{plan.lines.join("\n")}</pre> });
    view! {
        <div class="preview">
            {lines} {each(plan.effects, |effect| view! { <p>{effect}</p> }.into_any())}
            {checkbox("secrets.sources_too", cleans_sources)} <p class="buttons">
                <button type="button" class="button danger" disabled=is_running on:click=erase>
                    {language().t("secrets.erase")}
                </button>
                {parts::button("app.cancel", close)}
            </p>
        </div>
    }
    .into_any()
}
