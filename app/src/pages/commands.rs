//! The shell commands that agents ran.

use leptos::prelude::*;

use super::parts;
use crate::{api, page_data::answers::CommandView};

pub fn commands() -> AnyView {
    let found = parts::answered(api::commands, |_, commands| {
        parts::steady(commands, |commands| parts::paged(commands, "commands.none", command_entry))
    });
    parts::page("commands.title", (parts::search_bar("commands.search", true), found))
}

fn command_entry(command: CommandView) -> AnyView {
    let CommandView { html, folder, facts, turn } = command;
    view! {
        <div class="command">
            <div inner_html=html></div>
            <p class="remarks">{parts::turn_link("", facts, turn)} <code>{folder}</code></p>
        </div>
    }
    .into_any()
}
