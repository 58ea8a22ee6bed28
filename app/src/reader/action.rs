//! The small button under a prompt or a passage.

use leptos::prelude::*;

use super::scope::Scope;
use crate::{
    address::Address,
    api,
    data::WrittenText,
    icon::{self, icon},
    language::language,
    live::live,
};

/// With a `key` for a shortcut, it is in the palette too.
pub fn action(symbol: &'static str, label: &str, key: Option<&'static str>, act: impl Fn() + 'static) -> AnyView {
    let label = language().t(label);
    let command = key.is_some().then(|| label.clone());
    let on_click = move |_| act();
    view! {
        <button type="button" class="action needs-wasm" data-key=key data-command=command on:click=on_click>
            {icon(symbol)}
            <span>{label}</span>
        </button>
    }
    .into_any()
}

/// Copies the text as it was written, however little of it is on the page.
pub fn copy_action(scope: Scope, path: Address, label: &str, key: Option<&'static str>) -> AnyView {
    let live = live();
    action(icon::COPY, label, key, move || {
        let call = api::text_source(scope.turn.get_value(), path.clone());
        live.call(call, move |source: WrittenText| live.copy(&source.text));
    })
}
