//! A brief of one session, for another agent or person to go on from.

use leptos::prelude::*;

use super::parts::{self, each};
use crate::{
    api,
    language::language,
    loading::loaded,
    page_data::{Figure, answers::HandoffView},
    route::{Page, Route, here},
};

pub fn handoff() -> AnyView {
    let content = loaded(parts::from_route(session_of), api::handoff, |session: String, handoff| {
        parts::land();
        parts::steady(handoff, move |handoff| sections(handoff, session.clone()))
    });
    parts::page("handoff.title", content)
}

fn session_of(route: &Route) -> String {
    match &route.page {
        Page::Handoff(id) => id.clone(),
        _ => String::new(),
    }
}

fn sections(HandoffView { title, brief, commands }: HandoffView, session: String) -> AnyView {
    view! {
        <a class="title" href=here().link_to(Page::Session(session))>
            {title}
        </a>
        {parts::hint("handoff.hint")}
        <p class="buttons">{parts::copy_button("handoff.copy", brief.clone())}</p>
        <pre class="brief">{brief}</pre>
        {parts::heading("handoff.start")}
        {each(commands, command_line)}
    }
    .into_any()
}

fn command_line(Figure { label: agent, value: command }: Figure) -> AnyView {
    let label = language().with("handoff.copy_for", &[("agent", &agent)]);
    view! {
        <div class="item" role="group" aria-label=label>
            <span class="rename">{agent}</span>
            {parts::copy_button("turn.copy", command.clone())}
            <p class="merged">
                <code>{command}</code>
            </p>
        </div>
    }
    .into_any()
}
