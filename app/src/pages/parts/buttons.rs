//! Buttons. Each label is a key.

use leptos::prelude::*;

use crate::{language::language, live::live};

pub fn button(label: &str, act: impl Fn() + 'static) -> AnyView {
    let on_click = move |_| act();
    view! {
        <button type="button" class="button needs-wasm" on:click=on_click>
            {language().t(label)}
        </button>
    }
    .into_any()
}

pub fn link_button(label: &str, href: Signal<String>) -> AnyView {
    view! {
        <a class="button" href=href>
            {language().t(label)}
        </a>
    }
    .into_any()
}

pub fn copy_button(label: &str, text: String) -> AnyView {
    let live = live();
    button(label, move || live.copy(&text))
}

/// It takes two clicks: the first only asks `question`.
pub fn confirmed(
    label: &str,
    question: impl Fn() -> String + Send + Sync + 'static,
    act: impl Fn() + 'static,
) -> AnyView {
    let label = language().t(label);
    let is_asking = RwSignal::new(false);
    let on_click = move |_| {
        let is_confirmed = is_asking.get_untracked();
        is_asking.set(!is_confirmed);
        if is_confirmed {
            act();
        }
    };
    // A button that leaves the page loses the focus too.
    let on_blur = move |_| _ = is_asking.try_set(false);
    let text = move || if is_asking.get() { question() } else { label.clone() };
    view! {
        <button type="button" class="button needs-wasm" class:danger=is_asking on:click=on_click on:blur=on_blur>
            {text}
        </button>
    }
    .into_any()
}
