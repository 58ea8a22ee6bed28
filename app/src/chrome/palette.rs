//! The command palette. A control joins it with `data-command`, so every command is something that can be clicked.

use std::collections::BTreeSet;

use leptos::{ev, prelude::*};
use web_sys::{HtmlElement, ScrollLogicalPosition};

use super::{
    controls::usable,
    dialogs::{self, PALETTE_ID, close_from_outside},
};
use crate::{
    dom,
    language::language,
    route::{Here, here},
};

#[component]
pub fn Palette() -> impl IntoView {
    let language = language();
    let menu = Menu::new();
    let active_option = move || {
        let has_options = !menu.offered.read().is_empty();
        has_options.then(|| option_id(menu.chosen.get()))
    };
    let options = move || {
        let numbered = menu.offered.get().into_iter().enumerate();
        numbered.map(|(position, command)| option(menu, position, command)).collect_view()
    };
    let on_close = move |_: ev::Event| menu.type_in(String::new());
    let on_focus = move |_| menu.gather_names();
    let on_input = move |event: ev::Event| menu.type_in(event_target_value(&event));
    let on_key = move |event: ev::KeyboardEvent| menu.handle_key(&event);
    view! {
        <dialog id=PALETTE_ID aria-label=language.t("keys.palette") on:click=close_from_outside on:close=on_close>
            <input
                type="text"
                role="combobox"
                autocomplete="off"
                aria-expanded="true"
                aria-controls="commands"
                aria-label=language.t("keys.palette")
                placeholder=language.t("palette.placeholder")
                aria-activedescendant=active_option
                prop:value=menu.typed
                on:focus=on_focus
                on:input=on_input
                on:keydown=on_key
            />
            <ul id="commands" role="listbox" tabindex="0" aria-label=language.t("keys.palette")>
                {options}
            </ul>
        </dialog>
    }
}

fn option(menu: Menu, position: usize, command: Command) -> impl IntoView {
    let label = match command {
        Command::Click { name } => name,
        Command::Search => language().with("palette.search", &[("q", menu.typed.get().trim())]),
    };
    let is_selected = move || (menu.chosen.get() == position).to_string();
    let on_click = move |_| menu.run_command(position);
    view! {
        <li id=option_id(position) role="option" aria-selected=is_selected on:click=on_click>
            {label}
        </li>
    }
}

fn option_id(position: usize) -> String {
    format!("command-{position}")
}

#[derive(Clone, PartialEq)]
enum Command {
    /// Clicks the control of this name.
    Click { name: String },
    /// Searches for what was typed.
    Search,
}

#[derive(Clone, Copy)]
struct Menu {
    here: Here,
    typed: RwSignal<String>,
    /// Those of the controls that could be used when the palette opened.
    names: RwSignal<Vec<String>>,
    offered: Memo<Vec<Command>>,
    /// A position in `offered`.
    chosen: RwSignal<usize>,
}

impl Menu {
    fn new() -> Self {
        let typed = RwSignal::new(String::new());
        let names = RwSignal::new(Vec::<String>::new());
        let offered = Memo::new(move |_| commands_for(&typed.get(), names.get()));
        Self { here: here(), typed, names, offered, chosen: RwSignal::new(0) }
    }

    fn gather_names(self) {
        let names = usable_controls().into_iter().map(|control| control.name).collect();
        self.names.set(names);
    }

    fn type_in(self, text: String) {
        self.typed.set(text);
        self.chosen.set(0);
    }

    fn handle_key(self, event: &ev::KeyboardEvent) {
        if event.is_composing() {
            return;
        }
        let count = self.offered.read_untracked().len().max(1);
        match event.key().as_str() {
            "ArrowDown" => self.chosen.update(|chosen| *chosen = (*chosen + 1) % count),
            "ArrowUp" => self.chosen.update(|chosen| *chosen = (*chosen + count - 1) % count),
            "Enter" => self.run_command(self.chosen.get_untracked()),
            _ => return,
        }
        event.prevent_default();
        if let Some(option) = document().get_element_by_id(&option_id(self.chosen.get_untracked())) {
            dom::scroll_to(&option, ScrollLogicalPosition::Nearest);
        }
    }

    fn run_command(self, position: usize) {
        let Some(command) = self.offered.get_untracked().get(position).cloned() else { return };
        dialogs::close(PALETTE_ID);
        match command {
            Command::Click { name } => click_control(&name),
            Command::Search => self.here.go(|route| route.browse().q = self.typed.get_untracked()),
        }
    }
}

/// The controls whose names hold every typed word, and then a search for those words.
fn commands_for(typed: &str, names: Vec<String>) -> Vec<Command> {
    let words = typed.to_lowercase();
    let has_every_word = |name: &String| words.split_whitespace().all(|word| name.to_lowercase().contains(word));
    let fitting = names.into_iter().filter(has_every_word);
    let mut commands: Vec<Command> = fitting.map(|name| Command::Click { name }).collect();
    if !words.trim().is_empty() {
        commands.push(Command::Search);
    }
    commands
}

struct Control {
    name: String,
    element: HtmlElement,
}

/// Whatever on the page has a `data-command` and can be used now. Of several with one name, the first counts.
fn usable_controls() -> Vec<Control> {
    let mut elements = usable(".reader [data-command]");
    // The sidebar's places can be reached even while they are folded away.
    elements.extend(dom::find_all(".sidebar .place[data-command]"));
    elements.extend(usable(".sidebar [data-command]"));

    let mut seen = BTreeSet::new();
    let mut controls = Vec::new();
    for element in elements {
        if let Some(name) = element.get_attribute("data-command")
            && seen.insert(name.clone())
        {
            controls.push(Control { name, element });
        }
    }
    controls
}

fn click_control(name: &str) {
    if let Some(control) = usable_controls().into_iter().find(|control| control.name == name) {
        control.element.click();
    }
}
