//! What the app tells a person unasked: a banner for problems, and a toast for what has just happened.

use std::time::Duration;

use leptos::prelude::*;

use crate::{
    data::{Change, Failure, Overview},
    icon::{self, icon},
    language::language,
    live::{Toast, live},
    loading::SharedOverview,
};

const MAX_PROBLEMS: usize = 3;
const TOAST_TIME: Duration = Duration::from_secs(4);
const LONG_TOAST_BYTES: usize = 48;

/// Health problems. It cannot be dismissed: it goes when its cause does.
#[component]
pub fn Banner() -> impl IntoView {
    view! {
        <header class="banners">
            <p class="banner without-wasm">{language().t("app.no_wasm")}</p>
            {SharedOverview::show(|overview| view! { <Problems overview /> }.into_any())}
        </header>
    }
}

#[component]
pub fn Toasts() -> impl IntoView {
    let live = live();
    Effect::new(move |earlier_timer: Option<Option<TimeoutHandle>>| {
        if let Some(timer) = earlier_timer.flatten() {
            timer.clear();
        }
        match live.toast.get() {
            Some(toast) if goes_by_itself(&toast) => {
                set_timeout_with_handle(move || live.toast.set(None), TOAST_TIME).ok()
            }
            _ => None,
        }
    });
    let toast = move || live.toast.get().map(|toast| view! { <ToastCard toast /> });
    view! {
        <div class="toasts" role="status">
            {toast}
        </div>
    }
}

/// A toast that offers an undo, or explains a failure at length, stays until it is closed.
fn goes_by_itself(toast: &Toast) -> bool {
    toast.undo.is_none() && toast.text.len() < LONG_TOAST_BYTES
}

#[component]
fn Problems(overview: ReadSignal<Overview>) -> impl IntoView {
    let problems = Memo::new(move |_| overview.read().problems.clone());
    move || {
        let shown = problems.get().into_iter().take(MAX_PROBLEMS);
        shown.map(|problem| view! { <ProblemLine problem /> }).collect_view()
    }
}

#[component]
fn ProblemLine(problem: Failure) -> impl IntoView {
    view! {
        <p class="banner" role="alert">
            <strong>{problem.message}</strong>
            " "
            {problem.hint}
        </p>
    }
}

#[component]
fn ToastCard(toast: Toast) -> impl IntoView {
    let live = live();
    let Toast { text, undo } = toast;
    let undo_button = undo.map(|undo| view! { <UndoButton undo /> });
    let close = move |_| live.toast.set(None);
    view! {
        <div class="toast">
            <span>{text}</span>
            {undo_button}
            <button type="button" aria-label=language().t("app.close") on:click=close>
                {icon(icon::CLOSE)}
            </button>
        </div>
    }
}

#[component]
fn UndoButton(undo: Change) -> impl IntoView {
    let live = live();
    let on_click = move |_| live.change_then(undo.clone(), move || live.toast.set(None));
    view! {
        <button type="button" class="undo" data-key="u" on:click=on_click>
            {language().t("trash.undo")}
        </button>
    }
}
