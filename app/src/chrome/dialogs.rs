//! The command palette and the list of keys.

use leptos::{ev, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::{HtmlDialogElement, HtmlElement};

use crate::{
    dom,
    icon::{self, icon},
    language::language,
    route::here,
};

const MAX_COMMANDS: usize = 10;

const KEYS: &[(&str, &str)] = &[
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

fn dialog(id: &str) -> Option<HtmlDialogElement> {
    document().get_element_by_id(id)?.dyn_into().ok()
}

pub fn open(id: &str) {
    dialog(id).and_then(|dialog| dialog.show_modal().ok());
}

fn close(id: &str) {
    dialog(id).inspect(HtmlDialogElement::close);
}

/// A click on the backdrop reaches the dialog itself.
fn close_from_outside(event: ev::MouseEvent) {
    event.target().and_then(|target| target.dyn_into::<HtmlDialogElement>().ok()).inspect(HtmlDialogElement::close);
}

#[component]
pub fn Dialogs() -> impl IntoView {
    let language = language();
    let keys = KEYS.iter().map(|(keys, meaning)| {
        view! { <dt>{keys.split(' ').map(|key| view! { <kbd>{key}</kbd> }).collect_view()}</dt><dd>{language.t(meaning)}</dd> }
    });
    view! {
        <dialog id="keys" aria-labelledby="keys-title" on:click=close_from_outside>
            <div class="sheet">
                <div class="sheet-head">
                    <h2 id="keys-title">{language.t("keys.title")}</h2>
                    <button type="button" class="tool" aria-label=language.t("app.close") on:click=|_| close("keys")>{icon(icon::CLOSE)}</button>
                </div>
                <dl class="keys">{keys.collect_view()}</dl>
            </div>
        </dialog>
        <Palette />
    }
}

/// Whatever on the page has a `data-command` and can be used now, by its name.
fn controls() -> Vec<(String, HtmlElement)> {
    let controls = dom::find_all(".reader [data-command]").into_iter().chain(dom::find_all(".sidebar [data-command]"));
    let is_offered = |control: &HtmlElement| dom::is_visible(control) || control.class_list().contains("place");
    let mut seen = std::collections::BTreeSet::new();
    let named =
        controls.filter(is_offered).filter_map(|control| Some((control.get_attribute("data-command")?, control)));
    named.filter(|(name, _)| seen.insert(name.clone())).collect()
}

#[component]
fn Palette() -> impl IntoView {
    let (here, language) = (here(), language());
    let (typed, chosen, names) =
        (RwSignal::new(String::new()), RwSignal::new(0_usize), RwSignal::new(Vec::<String>::new()));
    let offered = Memo::new(move |_| {
        let words = typed.get().to_lowercase();
        let fits = |name: &String| words.split_whitespace().all(|word| name.to_lowercase().contains(word));
        let commands = names.get().into_iter().filter(fits).take(MAX_COMMANDS).map(Some);
        commands.chain((!words.trim().is_empty()).then_some(None)).collect::<Vec<_>>()
    });
    let run = move |position: usize| {
        let Some(command) = offered.get_untracked().get(position).cloned() else { return };
        close("palette");
        match command {
            Some(name) => {
                controls().iter().filter(|(known, _)| *known == name).for_each(|(_, control)| control.click())
            }
            None => here.go(false, |route| route.browse().q = typed.get_untracked()),
        }
    };
    let on_key = move |event: ev::KeyboardEvent| {
        let count = offered.read_untracked().len().max(1);
        match event.key().as_str() {
            _ if event.is_composing() => return,
            "ArrowDown" => chosen.update(|chosen| *chosen = (*chosen + 1) % count),
            "ArrowUp" => chosen.update(|chosen| *chosen = (*chosen + count - 1) % count),
            "Enter" => run(chosen.get_untracked()),
            _ => return,
        }
        event.prevent_default();
    };
    let type_in = move |text: String| {
        typed.set(text);
        chosen.set(0);
    };
    let option = move |(position, command): (usize, Option<String>)| {
        view! {
            <li id=format!("command-{position}") role="option" aria-selected=move || (chosen.get() == position).to_string() on:click=move |_| run(position)>
                {command.unwrap_or_else(|| language.with("palette.search", &[("q", typed.get().trim())]))}
            </li>
        }
    };
    view! {
        <dialog id="palette" aria-label=language.t("keys.palette") on:click=close_from_outside on:close=move |_: ev::Event| type_in(String::new())>
            <input
                type="text" role="combobox" autocomplete="off" aria-expanded="true" aria-controls="commands"
                aria-label=language.t("keys.palette") placeholder=language.t("palette.placeholder")
                aria-activedescendant=move || (!offered.read().is_empty()).then(|| format!("command-{}", chosen.get()))
                prop:value=typed
                on:focus=move |_| names.set(controls().into_iter().map(|(name, _)| name).collect())
                on:input=move |event| type_in(event_target_value(&event))
                on:keydown=on_key
            />
            <ul id="commands" role="listbox" aria-label=language.t("keys.palette")>
                {move || offered.get().into_iter().enumerate().map(option).collect_view()}
            </ul>
        </dialog>
    }
}
