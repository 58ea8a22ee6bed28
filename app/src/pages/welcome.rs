//! What the third pane shows while nothing is chosen: how to begin.

use leptos::prelude::*;

use super::parts::Sources;
use crate::{
    data::{Overview, SourceFolder},
    icon::{self, icon},
    language::language,
    loading::SharedOverview,
};

#[component]
pub fn Welcome() -> impl IntoView {
    SharedOverview::show(greeting)
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    HasHistory,
    Importing,
    Empty,
}

impl Stage {
    fn of(overview: &Overview) -> Self {
        if overview.turns + overview.deleted > 0 {
            Self::HasHistory
        } else if overview.importing.is_some() {
            Self::Importing
        } else {
            Self::Empty
        }
    }
}

fn greeting(overview: ReadSignal<Overview>) -> AnyView {
    let stage = Memo::new(move |_| overview.with(Stage::of));
    let content = move || match stage.get() {
        Stage::HasHistory => view! { <HowToBrowse /> }.into_any(),
        Stage::Importing => view! { <ImportNotice /> }.into_any(),
        Stage::Empty => view! { <NoHistory folders=overview.get_untracked().sources /> }.into_any(),
    };
    view! { <div class="welcome">{icon(icon::LOGO)} {content} <MigrationOffer overview /> <ForgetOffer overview /></div> }
    .into_any()
}

#[component]
fn HowToBrowse() -> impl IntoView {
    let language = language();
    view! {
        <h1>{language.t("welcome.choose")}</h1>
        <p>{language.t("welcome.search_hint")}</p>
        <ul class="hints needs-wasm">
            <KeyHint key="/" meaning="keys.search" />
            <KeyHint key="j" meaning="keys.move" />
            <KeyHint key="Ctrl K" meaning="keys.palette" />
            <KeyHint key="?" meaning="keys.title" />
        </ul>
    }
}

#[component]
fn KeyHint(key: &'static str, meaning: &'static str) -> impl IntoView {
    view! {
        <li>
            <kbd>{key}</kbd>
            {language().t(meaning)}
        </li>
    }
}

#[component]
fn ImportNotice() -> impl IntoView {
    let language = language();
    view! {
        <h1>{language.t("welcome.importing")}</h1>
        <p>{language.t("welcome.importing_hint")}</p>
        <p>{language.t("welcome.leave_out")}" "<code>"recall exclude FOLDER"</code></p>
    }
}

#[component]
fn NoHistory(folders: Vec<SourceFolder>) -> impl IntoView {
    let language = language();
    view! {
        <h1>{language.t("empty.no_history")}</h1>
        <p>{language.t("welcome.looked")}</p>
        <Sources folders />
        <p>{language.t("welcome.demo")}" "<code>"recall serve --demo"</code></p>
    }
}

/// Shown while an older tool's data has not been taken over.
#[component]
fn MigrationOffer(overview: ReadSignal<Overview>) -> impl IntoView {
    let language = language();
    let older_tools = Memo::new(move |_| overview.read().older_tools.join(", "));
    move || {
        let tools = older_tools.get();
        if tools.is_empty() {
            return None;
        }
        let offer = language.with("welcome.migrate", &[("tools", &tools)]);
        Some(view! { <p class="moving-in">{offer}" "<code>"recall migrate"</code></p> })
    }
}

/// Shown while turns of an excluded project are still kept.
#[component]
fn ForgetOffer(overview: ReadSignal<Overview>) -> impl IntoView {
    let language = language();
    move || {
        let count = overview.read().excluded_turns;
        if count == 0 {
            return None;
        }
        let offer = language.with("welcome.excluded", &[("n", &count.to_string())]);
        Some(view! { <p class="moving-in">{offer}" "<code>"recall forget --excluded"</code></p> })
    }
}
