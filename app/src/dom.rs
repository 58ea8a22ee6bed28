//! The few things that are done to the page directly. None of this runs on the server.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, NodeList, ScrollIntoViewOptions, ScrollLogicalPosition};

pub fn find(selector: &str) -> Option<HtmlElement> {
    let element = document().query_selector(selector).ok().flatten()?;
    element.dyn_into().ok()
}

pub fn find_all(selector: &str) -> Vec<HtmlElement> {
    document().query_selector_all(selector).map(elements).unwrap_or_default()
}

pub fn is_visible(element: &HtmlElement) -> bool {
    let in_closed_step = element.closest("details:not([open]) > :not(summary)").ok().flatten().is_some();
    !in_closed_step && element.get_bounding_client_rect().height() > 0.0
}

pub fn scroll_to(element: &Element, position: ScrollLogicalPosition) {
    let options = ScrollIntoViewOptions::new();
    options.set_block(position);
    element.scroll_into_view_with_scroll_into_view_options(&options);
}

pub fn copy(text: &str) {
    let _ = window().navigator().clipboard().write_text(text);
}

/// Runs `action` once the calling component is on the page, unless it has left again by then.
pub fn when_shown(action: impl Fn() + Clone + 'static) {
    let presence = StoredValue::new(());
    let unless_gone = move || {
        if !presence.is_disposed() {
            action();
        }
    };
    Effect::new(move || request_animation_frame(unless_gone.clone()));
}

pub fn find_in(parent: &Element, selector: &str) -> Vec<HtmlElement> {
    parent.query_selector_all(selector).map(elements).unwrap_or_default()
}

fn elements(nodes: NodeList) -> Vec<HtmlElement> {
    (0..nodes.length()).filter_map(|position| nodes.get(position)?.dyn_into().ok()).collect()
}

/// The element that an event came from, or the nearest around it, that matches `selector`.
pub fn origin(event: &web_sys::Event, selector: &str) -> Option<Element> {
    let target = event.target()?.dyn_into::<Element>().ok()?;
    target.closest(selector).ok().flatten()
}

pub fn close_menus(_: web_sys::MouseEvent) {
    for menu in find_all(".popover[open]") {
        let _ = menu.remove_attribute("open");
    }
}
