//! The keyboard. A control claims a key with `data-key`, so every shortcut is something that can also be clicked.

use leptos::{ev, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, ScrollLogicalPosition};

use super::dialogs::{self, PALETTE_ID};
use crate::{
    dom,
    live::{Live, live},
};

const TEXT_FIELDS: &str = ":is(input, textarea, select):not(dialog *)";

pub fn listen_to_keys() {
    let live = live();
    Effect::new(move || {
        let keys = window_event_listener(ev::keydown, |event| {
            if !event.is_composing() && handle_key(&event) {
                event.prevent_default();
            }
        });
        let clicks = window_event_listener(ev::click, move |event| handle_click(live, event));
        on_cleanup(move || {
            keys.remove();
            clicks.remove();
        });
    });
}

fn handle_click(live: Live, event: ev::MouseEvent) {
    // Code blocks arrive as HTML, so their buttons have no handlers of their own.
    if let Some(button) = dom::origin(&event, ".copy-code")
        && let Some(block) = button.next_element_sibling()
        && let Some(code) = block.text_content()
    {
        live.copy(&code);
    }
    if dom::origin(&event, ".popover").is_none() {
        dom::close_menus(event);
    }
}

/// Returns whether the key was used, as do the functions that it calls. An unused key is left to the browser.
fn handle_key(event: &ev::KeyboardEvent) -> bool {
    let key = latin_key(event);
    if event.ctrl_key() || event.meta_key() || event.alt_key() {
        let opens_palette = key == "k" && !event.alt_key();
        if opens_palette {
            dialogs::open(PALETTE_ID);
        }
        return opens_palette;
    }
    if dom::find("dialog[open]").is_some() {
        return false;
    }
    if let Some(field) = dom::origin(event, TEXT_FIELDS) {
        return handle_key_in_field(&key, &field);
    }
    let is_in_list = dom::origin(event, ".row").is_some();
    match key.as_str() {
        "j" => open_row(1),
        "k" => open_row(-1),
        "ArrowDown" if is_in_list => open_row(1),
        "ArrowUp" if is_in_list => open_row(-1),
        "o" => dom::find(".scroller").is_some_and(|scroller| scroller.focus().is_ok()),
        "Escape" => dom::find(".popover[open]").is_some_and(|menu| menu.remove_attribute("open").is_ok()),
        key => use_control(key),
    }
}

fn handle_key_in_field(key: &str, field: &Element) -> bool {
    match key {
        "Escape" => field.dyn_ref::<HtmlElement>().is_some_and(|field| field.blur().is_ok()),
        "ArrowDown" if field.id() == "search" => open_row(1),
        _ => false,
    }
}

/// With a Korean or other non-Latin layout, the letter that is printed on the same key.
fn latin_key(event: &ev::KeyboardEvent) -> String {
    let key = event.key();
    let is_latin = key.is_ascii() && key != "Process";
    if is_latin {
        return key;
    }
    let code = event.code();
    let Some(letter) = code.strip_prefix("Key") else { return key };
    if event.shift_key() { letter.to_owned() } else { letter.to_lowercase() }
}

/// Clicks the control that claims `key`, or focuses it if it is a text box.
fn use_control(key: &str) -> bool {
    let Some(control) = control_for(key) else { return false };
    if control.tag_name() == "INPUT" {
        return control.focus().is_ok();
    }
    control.click();
    true
}

fn control_for(key: &str) -> Option<HtmlElement> {
    let claims_key = |control: &HtmlElement| control.get_attribute("data-key").as_deref() == Some(key);
    // In a whole session every turn has the same controls, so the first that has not scrolled away counts.
    let is_ahead =
        |control: &HtmlElement| control.get_bounding_client_rect().top() >= 0.0 || dom::find(".session").is_none();
    let mut visible = dom::find_all("[data-key]").into_iter().filter(dom::is_visible);
    visible.find(|control| claims_key(control) && is_ahead(control))
}

fn open_row(distance: isize) -> bool {
    let Some(row) = row_at(distance) else { return false };
    dom::scroll_to(&row, ScrollLogicalPosition::Nearest);
    row.click();
    row.focus().is_ok()
}

/// The row that is `distance` below the current one. With no current row, the first in sight.
fn row_at(distance: isize) -> Option<HtmlElement> {
    let rows = dom::find_all(".rows .row");
    let list_top = dom::find(".rows")?.get_bounding_client_rect().top();
    let focused = rows.iter().position(|row| document().active_element().as_ref() == Some(row));
    let current = focused.or_else(|| rows.iter().position(|row| row.has_attribute("aria-current")));
    match current {
        Some(current) => rows.get(current.checked_add_signed(distance)?).cloned(),
        None => rows.into_iter().find(|row| row.get_bounding_client_rect().top() >= list_top - 1.0),
    }
}
