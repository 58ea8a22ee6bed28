//! Sync with the person's other machines.

use leptos::{ev::SubmitEvent, prelude::*};

use super::{InForce, section};
use crate::{
    change::{Change, Job, Task},
    language::language,
    live::live,
    loading::afresh,
    pages::parts::{self, Progress},
};

pub(super) fn sync(settings: InForce) -> AnyView {
    let progress = settings.progress(Job::Sync);
    let facts = settings.part(|settings| settings.sync.clone());
    let is_member = Memo::new(move |_| facts.read().is_some());
    let controls = afresh(
        move || is_member.get(),
        move |is_member| if is_member { buttons(progress) } else { join_form(progress) },
    );
    section("settings.sync", (move || facts.get().map(parts::fact_table), controls, progress.report()))
}

fn buttons(progress: Progress) -> AnyView {
    let live = live();
    let language = language();
    let question = move || language.t("settings.confirm_leaving");
    view! {
        <p class="buttons">
            {progress.button("settings.sync_now", || Task::Sync)}
            {parts::confirmed("settings.leave_sync", question, move || live.change(Change::Start(Task::LeaveSync)))}
        </p>
    }
    .into_any()
}

/// The passphrase is typed twice, since a store that is made with a slip in it cannot be opened.
fn join_form(progress: Progress) -> AnyView {
    let live = live();
    let [url, passphrase, repeated] = [(); 3].map(|()| RwSignal::new(String::new()));
    let join = move |event: SubmitEvent| {
        event.prevent_default();
        if passphrase.get_untracked() != repeated.get_untracked() {
            return live.refuse("refusal.passphrases_differ");
        }
        live.change(Change::Start(Task::JoinSync { url: url.get_untracked(), passphrase: passphrase.get_untracked() }));
    };
    let is_running = move || progress.is_running();
    view! {
        <form class="join needs-wasm" on:submit=join>
            {field("settings.sync_url", "text", url)}
            {field("settings.passphrase", "password", passphrase)}
            {field("settings.passphrase_again", "password", repeated)}
            {parts::hint("settings.passphrase_hint")}
            <button class="button" disabled=is_running>
                {language().t("settings.join_sync")}
            </button>
        </form>
    }
    .into_any()
}

fn field(label: &str, kind: &'static str, text: RwSignal<String>) -> AnyView {
    view! {
        <label>
            {language().t(label)} <input type=kind required autocomplete="off" spellcheck="false" bind:value=text />
        </label>
    }
    .into_any()
}
