//! The settings, each of which takes effect at once.

mod features;
mod folders;
mod secrets;
mod sync;

use leptos::prelude::*;

use super::parts::{self, Progress};
use crate::{
    api,
    change::{Job, Task},
    language::language,
    loading::{Data, loaded, no_key},
    page_data::settings::Settings,
};

pub fn settings() -> AnyView {
    let content = loaded(
        no_key(),
        |()| api::settings(),
        |(), settings| {
            let settings = InForce(settings);
            let sections = [
                capture(settings),
                folders::exclusions(settings),
                secrets::secrets(settings),
                folders::agents(settings),
                folders::documents(settings),
                features::memory(settings),
                features::meaning(settings),
                sync::sync(settings),
            ];
            sections.into_any()
        },
    );
    parts::page("settings.title", content)
}

#[derive(Clone, Copy)]
struct InForce(ReadSignal<Settings>);

impl InForce {
    /// It wakes its readers only when that part changes, so that a form elsewhere keeps its text.
    fn part<T: Data>(self, read: fn(&Settings) -> T) -> Memo<T> {
        Memo::new(move |_| self.0.with(read))
    }

    fn progress(self, job: Job) -> Progress {
        Progress::of(job, self.part(|settings| settings.jobs.clone()))
    }
}

/// The heading's text is that of `key`, and its hint follows it.
fn section(key: &str, content: impl IntoAny) -> AnyView {
    view! {
        <section class="setting" aria-label=language().t(key)>
            {parts::heading(key)}
            {parts::hint(&format!("{key}_hint"))}
            {content.into_any()}
        </section>
    }
    .into_any()
}

fn checkbox(label: &str, is_ticked: RwSignal<bool>) -> AnyView {
    view! {
        <label class="tick needs-wasm">
            <input type="checkbox" checked=is_ticked.get_untracked() bind:checked=is_ticked />
            {language().t(label)}
        </label>
    }
    .into_any()
}

fn capture(settings: InForce) -> AnyView {
    let capture = settings.part(|settings| settings.capture.clone());
    let progress = settings.progress(Job::Install);
    let hourly = RwSignal::new(capture.with_untracked(|capture| capture.has_hourly_sweep || !capture.is_installed));
    let install = move || {
        let label = if capture.read().is_installed { "capture.repair" } else { "capture.install" };
        progress.button(label, move || Task::Install { has_hourly_sweep: hourly.get_untracked() })
    };
    let content = view! {
        {move || parts::capture_state(capture.get())}
        <p class="buttons">{install} {checkbox("capture.with_hourly", hourly)}</p>
        {progress.report()}
    };
    section("capture.title", content)
}
