//! What the app tells a person unasked: a banner for problems, and a toast for what has just happened.

use std::time::Duration;

use leptos::prelude::*;

use crate::{
    change::Change,
    connection::Connection,
    data::{Failure, Overview},
    icon::{self, icon},
    language::language,
    live::{Toast, live},
    loading::{SharedOverview, afresh},
    message::{explanation, worded},
    route::{Page, here},
    timing::Pause,
};

const MAX_PROBLEMS: usize = 2;
const TOAST_TIME: Duration = Duration::from_secs(4);
const LONG_TOAST_BYTES: usize = 48;

/// Health problems. It cannot be dismissed: it goes when its cause does.
#[component]
pub fn Banner() -> impl IntoView {
    view! {
        <header class="banners">
            <p class="banner without-wasm">{language().t("app.no_wasm")}</p>
            <ConnectionTrouble />
            {SharedOverview::show(|overview| view! { <Problems overview /> }.into_any())}
        </header>
    }
}

#[component]
fn ConnectionTrouble() -> impl IntoView {
    let live = live();
    move || {
        let connection = live.connection.get();
        let failure = live.trouble_with(connection)?;
        let reload = (connection != Connection::Lost).then(reload_button);
        Some(view! {
            <p class="banner" role="status">
                {explanation(failure)}
                {reload}
            </p>
        })
    }
}

fn reload_button() -> impl IntoView {
    let reload = |_| _ = window().location().reload();
    view! {
        <button type="button" class="quiet-link" on:click=reload>
            {language().t("failure.reload")}
        </button>
    }
}

#[component]
fn Problems(overview: Memo<Overview>) -> impl IntoView {
    let here = here();
    let language = language();
    let problems = Memo::new(move |_| overview.read().problems.clone());
    let lines = move || {
        let shown = problems.get().into_iter().take(MAX_PROBLEMS);
        shown.map(|problem| view! { <ProblemLine problem /> }).collect_view()
    };
    let others = move || {
        let count = problems.read().len().checked_sub(MAX_PROBLEMS).filter(|count| *count > 0)?;
        Some(view! {
            <p class="banner">
                <a class="quiet-link" href=here.link_to(Page::Status)>
                    {language.count("state.more_problems", count)}
                </a>
            </p>
        })
    };
    (lines, others)
}

/// The status page has its cause.
#[component]
fn ProblemLine(problem: Failure) -> impl IntoView {
    let details = (!problem.cause.is_empty()).then(|| {
        view! {
            <a class="quiet-link" href=here().link_to(Page::Status)>
                {language().t("state.details")}
            </a>
        }
    });
    view! {
        <p class="banner" role="alert">
            {explanation(Failure {
                cause: String::new(),
                ..problem
            })}
            {details}
        </p>
    }
}

#[component]
pub fn Toasts() -> impl IntoView {
    let live = live();
    let pause = Pause::new(TOAST_TIME);
    Effect::new(move || {
        pause.cancel();
        if live.toast.read().as_ref().is_some_and(goes_by_itself) {
            pause.then(move || live.toast.set(None));
        }
    });
    let toast = afresh(move || live.toast.get(), |toast: Option<Toast>| toast.map(toast_card).into_any());
    view! {
        <div class="toasts" role="status">
            {toast}
        </div>
    }
}

/// A toast that offers an undo, tells of a failure or is long, stays until it is closed.
fn goes_by_itself(toast: &Toast) -> bool {
    matches!(toast, Toast::Done { text, undo: None } if text.len() < LONG_TOAST_BYTES)
}

fn toast_card(toast: Toast) -> impl IntoView {
    let live = live();
    let (text, undo) = match toast {
        Toast::Done { text, undo } => (worded(&text), undo),
        Toast::Failed(failure) => (explanation(failure), None),
    };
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
