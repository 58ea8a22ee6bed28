//! A control claims a key with `data-key`, so every shortcut is something that can also be clicked.

use leptos::{ev, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, ScrollLogicalPosition};

use crate::{dom, live::live};

pub fn listen_to_keys() {
    let live = live();
    Effect::new(move || {
        let keys = window_event_listener(ev::keydown, |event| {
            if !event.is_composing() && handle(&event).is_some() {
                event.prevent_default();
            }
        });
        // Code blocks arrive as HTML, so their buttons have no handlers of their own.
        let clicks = window_event_listener(ev::click, move |event| {
            if let Some(code) =
                dom::origin(&event, ".copy-code").and_then(|button| button.next_element_sibling()?.text_content())
            {
                dom::copy(&code);
                live.say("turn.copied");
            }
            if dom::origin(&event, ".popover").is_none() {
                dom::close_menus(event);
            }
        });
        on_cleanup(move || [keys, clicks].into_iter().for_each(WindowListenerHandle::remove));
    });
}

/// `None` leaves the key to the browser.
fn handle(event: &ev::KeyboardEvent) -> Option<()> {
    let key = latin_key(event);
    if event.ctrl_key() || event.meta_key() || event.alt_key() {
        return (key == "k" && !event.alt_key()).then(|| super::dialogs::open("palette"));
    }
    if dom::find("dialog[open]").is_some() {
        return None;
    }
    if let Some(field) = dom::origin(event, ":is(input, textarea, select):not(dialog *)") {
        return match key.as_str() {
            "Escape" => field.dyn_ref::<HtmlElement>()?.blur().ok(),
            "ArrowDown" if field.id() == "search" => step(1),
            _ => None,
        };
    }
    let is_in_list = dom::origin(event, ".row").is_some();
    match key.as_str() {
        "j" => step(1),
        "k" => step(-1),
        "ArrowDown" if is_in_list => step(1),
        "ArrowUp" if is_in_list => step(-1),
        "o" => dom::find(".scroller")?.focus().ok(),
        "Escape" => dom::find(".popover[open]")?.remove_attribute("open").ok(),
        key => {
            let mut controls = dom::find_all("[data-key]").into_iter().filter(dom::is_visible);
            // In a whole session, the first such control that has not scrolled away.
            let is_ahead = |control: &HtmlElement| {
                control.get_bounding_client_rect().top() >= 0.0 || dom::find(".session").is_none()
            };
            let control = controls
                .find(|control| control.get_attribute("data-key").as_deref() == Some(key) && is_ahead(control))?;
            if control.tag_name() == "INPUT" { control.focus().ok() } else { Some(()).inspect(|()| control.click()) }
        }
    }
}

/// With a Korean or other non-Latin layout, the letter that is printed on the same key.
fn latin_key(event: &ev::KeyboardEvent) -> String {
    match (event.key(), event.code().strip_prefix("Key")) {
        (key, Some(letter)) if !key.is_ascii() || key == "Process" => {
            if event.shift_key() {
                letter.to_owned()
            } else {
                letter.to_lowercase()
            }
        }
        (key, _) => key,
    }
}

/// Opens the row after or before the current one, or else the first in sight.
fn step(by: isize) -> Option<()> {
    let (rows, top) = (dom::find_all(".rows .row"), dom::find(".rows")?.get_bounding_client_rect().top());
    let current = rows.iter().position(|row| document().active_element().as_ref() == Some(row));
    let next = match current.or_else(|| rows.iter().position(|row| row.has_attribute("aria-current"))) {
        Some(current) => rows.get(current.checked_add_signed(by)?)?,
        None => rows.iter().find(|row| row.get_bounding_client_rect().top() >= top - 1.0)?,
    };
    dom::scroll_to(next, ScrollLogicalPosition::Nearest);
    next.click();
    next.focus().ok()
}
