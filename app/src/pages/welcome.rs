//! What the first screen says before there is any history, and what it offers to do with it.

use leptos::prelude::*;

use super::parts;
use crate::{
    data::Overview,
    icon::{self, icon},
    language::language,
    loading::SharedOverview,
    message::worded,
    route::{Page, here},
};

pub fn welcome() -> AnyView {
    SharedOverview::show(|overview| (greeting(overview), offers(overview)).into_any())
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    HasHistory,
    Importing,
    Empty,
}

impl Stage {
    fn of(overview: &Overview) -> Self {
        if overview.sessions + overview.prompts > 0 || !overview.is_known {
            Self::HasHistory
        } else if overview.importing.is_some() {
            Self::Importing
        } else {
            Self::Empty
        }
    }
}

fn greeting(overview: Memo<Overview>) -> AnyView {
    let stage = Memo::new(move |_| overview.with(Stage::of));
    let greeting = move || match stage.get() {
        Stage::HasHistory => None,
        Stage::Importing => {
            Some(notice("welcome.importing", "welcome.importing_hint", parts::hint("welcome.leave_out")))
        }
        Stage::Empty => {
            let details = (parts::sources(overview.get_untracked().sources), parts::hint("welcome.demo"));
            Some(notice("empty.no_history", "welcome.looked", details.into_any()))
        }
    };
    greeting.into_any()
}

fn notice(title: &str, text: &str, details: AnyView) -> AnyView {
    let language = language();
    view! {
        <div class="welcome">
            {icon(icon::LOGO)} <h1>{language.t(title)}</h1> <p>{language.t(text)}</p> {details}
            {parts::link_button("settings.title", here().link_to(Page::Settings))}
        </div>
    }
    .into_any()
}

/// To take over an older tool's data, and to erase what is kept of an excluded project.
fn offers(overview: Memo<Overview>) -> AnyView {
    let language = language();
    let older_tools = Memo::new(move |_| overview.read().older_tools.join(", "));
    let migration = move || {
        let tools = Some(older_tools.get()).filter(|tools| !tools.is_empty())?;
        let offer = language.with("welcome.migrate", &[("tools", &tools)]);
        Some(view! {
            <p class="offer">
                <span>{worded(&offer)}</span>
            </p>
        })
    };
    let excluded_turns = Memo::new(move |_| overview.read().excluded_turns);
    let erasure = move || {
        let count = Some(excluded_turns.get()).filter(|count| *count > 0)?;
        Some(view! {
            <p class="offer">
                <span>{language.count("settings.excluded_kept", count)}</span>
                <a href=here().link_to(Page::Settings)>{language.t("settings.title")}</a>
            </p>
        })
    };
    (migration, erasure).into_any()
}
