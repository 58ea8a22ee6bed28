//! The keyboard. A control claims a key with `data-key`, so every shortcut is something that can also be clicked.

use std::time::Duration;

use leptos::{ev, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, ScrollLogicalPosition};

use super::{
    controls::{is_repeatable, usable},
    dialogs::{self, PALETTE_ID},
    double_clicks::ignore_second_clicks,
};
use crate::{
    dom,
    live::{Live, live},
    route::{Here, here},
};

const TEXT_FIELDS: &str = ":is(input:not([type=checkbox]), textarea, select):not(dialog *)";
const LOOK_AGAIN: Duration = Duration::from_millis(20);

pub fn listen_to_keys() {
    let here = here();
    let live = live();
    Effect::new(move || {
        window_event_listener(ev::keydown, move |event| {
            if !event.is_composing() && handle_key(here, &event) {
                event.prevent_default();
            }
        });
        window_event_listener(ev::click, move |event| handle_click(live, event));
        ignore_second_clicks();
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
fn handle_key(here: Here, event: &ev::KeyboardEvent) -> bool {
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
    if key == "Enter" && event.repeat() && dom::origin(event, "input, button:not(.tool)").is_some() {
        return true;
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
        "/" if control_for("/").is_none() => go_to_search(here),
        key => use_control(here, key, event.repeat()),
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

/// From a page that has taken the list's room.
fn go_to_search(here: Here) -> bool {
    here.go(|route| _ = route.browse());
    request_animation_frame(move || _ = use_control(here, "/", false));
    true
}

/// Clicks the control that claims `key`, or focuses it if it is a text box.
fn use_control(here: Here, key: &str, is_held: bool) -> bool {
    let control = control_for(key);
    if let Some(field) = control.as_ref().filter(|control| control.matches("input, textarea") == Ok(true)) {
        return field.focus().is_ok();
    }
    let outlasts_loading = control.as_ref().is_some_and(|control| control.matches(".matches *") == Ok(true));
    if !outlasts_loading && dom::find(".reader .behind").is_some() {
        if !is_held {
            use_once_loaded(here, key.to_owned());
        }
        return control.is_some();
    }
    let Some(control) = control else { return false };
    if !is_held || is_repeatable(&control) {
        control.click();
    }
    true
}

/// The key was meant for what is on its way to the reader, and for nothing that comes after that.
fn use_once_loaded(here: Here, key: String) {
    let meant = here.route.get_untracked();
    let try_again = move || {
        if *here.route.read_untracked() == meant {
            use_control(here, &key, false);
        }
    };
    set_timeout(try_again, LOOK_AGAIN);
}

fn control_for(key: &str) -> Option<HtmlElement> {
    let claims_key = |control: &HtmlElement| control.get_attribute("data-key").as_deref() == Some(key);
    usable("[data-key]").into_iter().find(claims_key)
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
    let current = rows.iter().position(|row| row.has_attribute("aria-current")).or(focused);
    match current {
        Some(current) => rows.get(current.checked_add_signed(distance)?).cloned(),
        None => rows.into_iter().find(|row| row.get_bounding_client_rect().top() >= list_top - 1.0),
    }
}
