//! The foot of the sidebar: how Recall is doing, and the person's preferences.

use leptos::prelude::*;

use super::dialogs::{self, KEYS_ID};
use crate::{
    base::at_base,
    connection::Connection,
    data::Overview,
    language::{Language, language},
    live::live,
    route::{Here, Page, encoded, here},
};

#[component]
pub fn Footer(overview: Memo<Overview>, children: Children) -> impl IntoView {
    let language = language();
    let progress = move || {
        let percent = overview.read().importing?;
        Some(view! { <progress max="100" value=percent aria-label=language.t("state.progress")></progress> })
    };
    view! {
        <footer>
            {children()} <StatusLink overview /> {progress} <div class="preferences">
                <ThemeLink shown="when-light" theme="dark" label="nav.dark" />
                <ThemeLink shown="when-dark" theme="light" label="nav.light" />
                <LanguageLink />
                <KeysButton />
            </div>
        </footer>
    }
}

#[component]
fn StatusLink(overview: Memo<Overview>) -> impl IntoView {
    let live = live();
    let language = language();
    let health = Memo::new(move |_| Health::of(&overview.read(), live.connection.get(), language));
    let dot_class = move || format!("dot {}", health.read().dot);
    let text = move || health.get().text;
    view! {
        <a class="place" href=here().link_to(Page::Status) data-command=language.t("status.title")>
            <span class=dot_class></span>
            <span class="name">{text}</span>
        </a>
    }
}

#[derive(Clone, PartialEq)]
struct Health {
    /// The class that colours the dot.
    dot: &'static str,
    text: String,
}

impl Health {
    fn of(overview: &Overview, connection: Connection, language: Language) -> Self {
        if connection == Connection::Lost {
            Self { dot: "bad", text: language.t("state.offline") }
        } else if connection != Connection::Open {
            Self { dot: "bad", text: language.t("state.signed_out") }
        } else if let Some(percent) = overview.importing {
            Self { dot: "busy", text: language.with("state.importing", &[("n", &percent.to_string())]) }
        } else if !overview.problems.is_empty() {
            Self { dot: "bad", text: language.count("state.problems", overview.problems.len()) }
        } else if overview.is_demo {
            Self { dot: "good", text: language.t("state.demo") }
        } else if overview.agents_captured == 0 {
            Self { dot: "warning", text: language.t("state.not_captured") }
        } else {
            Self { dot: "good", text: language.count("state.captured", overview.agents_captured) }
        }
    }
}

/// `shown` is the class that shows the link only in the other theme.
#[component]
fn ThemeLink(shown: &'static str, theme: &'static str, label: &'static str) -> impl IntoView {
    let here = here();
    let language = language();
    let href = move || preference_href(here, "theme", theme);
    view! {
        <a class=shown href=href rel="external" data-command=language.t(label)>
            {language.t(label)}
        </a>
    }
}

/// Offers the other language, by its own name.
#[component]
fn LanguageLink() -> impl IntoView {
    let here = here();
    let other = match language() {
        Language::English => Language::Korean,
        Language::Korean => Language::English,
    };
    let name = match other {
        Language::English => "English",
        Language::Korean => "한국어",
    };
    let href = move || preference_href(here, "language", other.tag());
    view! {
        <a href=href rel="external" lang=other.tag() data-command=name>
            {name}
        </a>
    }
}

/// The URL that saves a preference, and then leads back here.
fn preference_href(here: Here, setting: &str, value: &str) -> String {
    let back = encoded(&here.route.get().href());
    at_base(&format!("/prefer?{setting}={value}&back={back}"))
}

#[component]
fn KeysButton() -> impl IntoView {
    let language = language();
    let command = language.t("keys.title");
    let on_click = |_| dialogs::open(KEYS_ID);
    view! {
        <button type="button" class="needs-wasm wide-only" data-key="?" data-command=command on:click=on_click>
            {language.t("nav.keys")}
        </button>
    }
}
