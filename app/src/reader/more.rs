//! The menu for taking a session elsewhere: back to its agent, or into a file.

use leptos::{ev::MouseEvent, prelude::*};

use crate::{
    data::SessionHead,
    dom,
    export::ExportLinks,
    icon::{self, icon},
    language::language,
    live::live,
    route::{Page, encoded, here},
};

#[component]
pub fn MoreMenu(session: Memo<SessionHead>) -> impl IntoView {
    let language = language();
    let label = language.t("export.menu");
    let command = Memo::new(move |_| session.read().resume.clone());
    let resume = move || command.get().map(|command| view! { <Resume command /> });
    let turn_export = match here().route.get_untracked().page {
        Page::Turn(id) => Some(view! { <ExportLinks label="export.turn" query=Signal::stored(export_query(&id)) /> }),
        _ => None,
    };
    let handoff_href = here().link(move |route| route.show(Page::Handoff(session.read().id.clone())));
    let session_query = Signal::derive(move || export_query(&session.read().id));
    view! {
        <details class="popover more-menu">
            <summary class="tool" aria-label=label.clone() title=label.clone() data-command=label>
                {icon(icon::SHARE)}
            </summary>
            <div class="menu">
                {resume} <a class="button" href=handoff_href>
                    {language.t("handoff.title")}
                </a> {turn_export} <ExportLinks label="export.session" query=session_query />
                <p class="hint">{language.t("export.redacted")}</p>
            </div>
        </details>
    }
    .into_any()
}

fn export_query(id: &str) -> String {
    format!("id={}", encoded(id))
}

/// The command that brings the session back in its agent.
#[component]
fn Resume(command: String) -> impl IntoView {
    let live = live();
    let language = language();
    let shown = command.clone();
    let copy = move |event: MouseEvent| {
        live.copy(&command);
        dom::close_menus(event);
    };
    view! {
        <p class="hint">{language.t("export.resume_hint")}</p>
        <code>{shown}</code>
        <button type="button" class="button needs-wasm" on:click=copy>
            {language.t("export.copy_resume")}
        </button>
    }
}
