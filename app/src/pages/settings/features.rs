//! Memory, and search by meaning.

use leptos::prelude::*;

use super::{InForce, section};
use crate::{
    change::{Change, Job, MemoryOption, Setting, Task},
    language::language,
    live::live,
    pages::parts::{Progress, each},
};

pub(super) fn memory(settings: InForce) -> AnyView {
    let is_on = settings.part(|settings| settings.has_memory);
    let progress = settings.progress(Job::Memory);
    let options = settings.part(|settings| settings.memory_options.clone());
    let option = |(option, _): (MemoryOption, bool)| {
        let is_on = Memo::new(move |_| options.read().contains(&(option, true)));
        let change = move |is_on: bool| Change::Set { setting: Setting::Memory(option), is_on };
        toggle(&format!("memory.{}", option.key()), is_on, progress, change)
    };
    let is_off = move || !is_on.get();
    let content = view! {
        {toggle("settings.use_memory", is_on, progress, |is_on| Change::Start(Task::Memory { is_on }))}
        <div class="options" hidden=is_off>
            {each(options.get_untracked(), option)}
        </div>
        {progress.report()}
    };
    section("settings.memory", content)
}

pub(super) fn meaning(settings: InForce) -> AnyView {
    let is_on = settings.part(|settings| settings.has_meaning);
    let state = settings.part(|settings| settings.meaning_state.clone());
    let progress = settings.progress(Job::Meaning);
    let has_no_state = move || state.read().is_empty() || progress.is_running();
    let content = view! {
        {toggle("settings.use_meaning", is_on, progress, |is_on| Change::Start(Task::Meaning { is_on }))}
        <p class="hint" hidden=has_no_state>
            {state}
        </p>
        {progress.report()}
    };
    section("settings.meaning", content)
}

/// It shows what is in force, so it moves only once the change has been made.
fn toggle(label: &str, is_on: Memo<bool>, progress: Progress, change: impl Fn(bool) -> Change + 'static) -> AnyView {
    let live = live();
    let state = move || is_on.get().to_string();
    let is_disabled = move || progress.is_running() || !live.is_hydrated.get();
    let flip = move |_| live.change(change(!is_on.get_untracked()));
    view! {
        <button type="button" class="toggle" role="switch" aria-checked=state disabled=is_disabled on:click=flip>
            {language().t(label)}
        </button>
    }
    .into_any()
}
