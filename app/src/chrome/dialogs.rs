//! Opens and closes dialogs, and shows the one that lists the keys.

use leptos::{ev, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::HtmlDialogElement;

use crate::{
    icon::{self, icon},
    language::language,
};

pub const KEYS_ID: &str = "keys";
pub const PALETTE_ID: &str = "palette";

/// Each shortcut's keys, and the text that says what they do.
const SHORTCUTS: &[(&str, &str)] = &[
    ("/", "keys.search"),
    ("Ctrl K", "keys.palette"),
    ("j k", "keys.move"),
    ("o", "keys.read"),
    ("[ ]", "keys.turns"),
    ("s", "keys.session"),
    ("a", "keys.brief"),
    ("f", "keys.find"),
    ("n N", "keys.matches"),
    ("c", "keys.copy"),
    ("b", "keys.bookmark"),
    ("t", "keys.tag"),
    ("m", "keys.note"),
    ("e", "keys.edit"),
    ("#", "keys.delete"),
    ("u", "keys.undo"),
    ("?", "keys.title"),
];

pub fn open(id: &str) {
    if let Some(dialog) = dialog(id) {
        let _ = dialog.show_modal();
    }
}

pub fn close(id: &str) {
    if let Some(dialog) = dialog(id) {
        dialog.close();
    }
}

/// A click on the backdrop reaches the dialog itself.
pub fn close_from_outside(event: ev::MouseEvent) {
    if let Some(target) = event.target()
        && let Ok(dialog) = target.dyn_into::<HtmlDialogElement>()
    {
        dialog.close();
    }
}

#[component]
pub fn KeysDialog() -> impl IntoView {
    let language = language();
    let shortcuts = SHORTCUTS.iter().map(|&(keys, meaning)| view! { <Shortcut keys meaning /> }).collect_view();
    let on_close = |_| close(KEYS_ID);
    view! {
        <dialog id=KEYS_ID aria-labelledby="keys-title" on:click=close_from_outside>
            <div class="sheet">
                <div class="sheet-head">
                    <h2 id="keys-title">{language.t("keys.title")}</h2>
                    <button type="button" class="tool" aria-label=language.t("app.close") on:click=on_close>
                        {icon(icon::CLOSE)}
                    </button>
                </div>
                <dl class="keys">{shortcuts}</dl>
            </div>
        </dialog>
    }
}

#[component]
fn Shortcut(keys: &'static str, meaning: &'static str) -> impl IntoView {
    let caps = keys.split(' ').map(|key| view! { <kbd>{key}</kbd> }).collect_view();
    view! {
        <dt>{caps}</dt>
        <dd>{language().t(meaning)}</dd>
    }
}

fn dialog(id: &str) -> Option<HtmlDialogElement> {
    document().get_element_by_id(id)?.dyn_into().ok()
}
