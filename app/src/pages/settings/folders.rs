//! The folders that Recall reads, and those that it leaves out.

use leptos::{ev::SubmitEvent, prelude::*};
use recall_model::Agent;

use super::{InForce, section};
use crate::{
    change::{Change, Job, Setting, Task},
    language::language,
    live::live,
    page_data::settings::AgentFolder,
    pages::{
        parts::{self, each},
        reuse::AgentSelect,
    },
};

pub(super) fn exclusions(settings: InForce) -> AnyView {
    let exclusion = |folder: String| Setting::Exclusion { folder };
    let folders = settings.part(|settings| settings.exclusions.clone());
    let lines = move || each(folders.get(), |folder| path_line(folder.clone(), exclusion(folder)));
    let form = add_form("settings.exclusion_path", "settings.exclude", None, exclusion);
    section("settings.exclusions", (lines, form, erasure_offer(settings)))
}

/// Shown while turns of an excluded project are still kept.
fn erasure_offer(settings: InForce) -> AnyView {
    let live = live();
    let language = language();
    let count = settings.part(|settings| settings.excluded_turns);
    let progress = settings.progress(Job::EraseExcluded);
    let is_hidden = move || count.get() == 0 || progress.is_running();
    let question = move || language.count("settings.confirm_erasure", count.get());
    view! {
        <p class="offer" hidden=is_hidden>
            <span>{move || language.count("settings.excluded_kept", count.get())}</span>
            {parts::confirmed(
                "settings.erase_excluded",
                question,
                move || live.change(Change::Start(Task::EraseExcluded)),
            )}
        </p>
        {progress.report()}
    }
    .into_any()
}

pub(super) fn agents(settings: InForce) -> AnyView {
    let folders = settings.part(|settings| settings.folders.clone());
    let lines = move || view! { <dl class="facts-table">{each(folders.get(), agent_line)}</dl> };
    let agent = RwSignal::new(Agent::ALL[0]);
    let choice = view! { <AgentSelect agent choices=Agent::ALL.to_vec() /> }.into_any();
    let setting = move |path: String| Setting::AgentFolder { agent: agent.get_untracked(), path };
    section("settings.agents", (lines, add_form("settings.agent_path", "settings.add", Some(choice), setting)))
}

fn agent_line(AgentFolder { agent, folder, is_added }: AgentFolder) -> AnyView {
    let removal =
        is_added.then(|| remove_button(&folder.path, Setting::AgentFolder { agent, path: folder.path.clone() }));
    parts::folder_line(folder, removal)
}

pub(super) fn documents(settings: InForce) -> AnyView {
    let documents = |glob: String| Setting::Documents { glob };
    let globs = settings.part(|settings| settings.documents.clone());
    let lines = move || each(globs.get(), |glob| path_line(glob.clone(), documents(glob)));
    section("settings.documents", (lines, add_form("settings.documents_path", "settings.add", None, documents)))
}

fn path_line(path: String, setting: Setting) -> AnyView {
    let removal = remove_button(&path, setting);
    view! {
        <p class="entry">
            <code>{path}</code>
            {removal}
        </p>
    }
    .into_any()
}

fn remove_button(path: &str, setting: Setting) -> AnyView {
    let live = live();
    let language = language();
    let label = format!("{}: {path}", language.t("organise.remove"));
    let remove = move |_| {
        let undo = Change::Set { setting: setting.clone(), is_on: true };
        let offer_undo = move || live.offer_undo(language.t("settings.removed"), undo);
        live.change_then(Change::Set { setting: setting.clone(), is_on: false }, offer_undo);
    };
    view! {
        <button type="button" class="quiet-link needs-wasm" aria-label=label on:click=remove>
            {language.t("organise.remove")}
        </button>
    }
    .into_any()
}

/// The path stays in its box until it has been taken.
fn add_form(
    label: &str,
    verb: &str,
    choice: Option<AnyView>,
    setting: impl Fn(String) -> Setting + 'static,
) -> AnyView {
    let live = live();
    let language = language();
    let path = RwSignal::new(String::new());
    let add = move |event: SubmitEvent| {
        event.prevent_default();
        let change = Change::Set { setting: setting(path.get_untracked()), is_on: true };
        live.change_then(change, move || {
            path.try_set(String::new());
            live.say("app.saved");
        });
    };
    let label = language.t(label);
    view! {
        <form class="lookup needs-wasm" on:submit=add>
            {choice}
            <input type="text" required spellcheck="false" aria-label=label.clone() placeholder=label bind:value=path />
            <button class="button">{language.t(verb)}</button>
        </form>
    }
    .into_any()
}
