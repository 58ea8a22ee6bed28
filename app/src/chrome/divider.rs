//! The draggable right edge of a pane. The pane's width is kept in the browser.

use std::ops::RangeInclusive;

use leptos::{ev, prelude::*};

use crate::{dom, language::language};

/// How far an arrow key moves the edge.
const NUDGE_PIXELS: i32 = 16;

#[component]
pub fn Divider(pane: &'static str, width: i32, range: RangeInclusive<i32>) -> impl IntoView {
    let (least, most) = range.into_inner();
    let edge = Edge { pane, least, most, width: RwSignal::new(width), grip: StoredValue::new(None) };
    Effect::new(move || edge.restore());
    let grab = move |event: ev::PointerEvent| edge.grab(&event);
    let drag = move |event: ev::PointerEvent| edge.drag(&event);
    let release = move |_| edge.grip.set_value(None);
    let nudge = move |event: ev::KeyboardEvent| edge.nudge(&event);
    view! {
        <div
            class="divider needs-wasm wide-only"
            role="separator"
            tabindex="0"
            aria-orientation="vertical"
            aria-label=language().t("app.resize")
            aria-valuenow=edge.width
            aria-valuemin=least
            aria-valuemax=most
            on:pointerdown=grab
            on:pointermove=drag
            on:lostpointercapture=release
            on:keydown=nudge
        ></div>
    }
}

#[derive(Clone, Copy)]
struct Edge {
    pane: &'static str,
    least: i32,
    most: i32,
    width: RwSignal<i32>,
    /// During a drag, what to add to the pointer's x to get the width.
    grip: StoredValue<Option<i32>>,
}

impl Edge {
    fn restore(self) {
        if let Some(storage) = local_storage()
            && let Ok(Some(pixels)) = storage.get_item(self.pane)
            && let Ok(width) = pixels.parse::<i32>()
        {
            self.resize(width);
        }
    }

    fn grab(self, event: &ev::PointerEvent) {
        event.prevent_default();
        self.grip.set_value(Some(self.width.get_untracked() - event.client_x()));
        if let Some(divider) = dom::origin(event, ".divider") {
            let _ = divider.set_pointer_capture(event.pointer_id());
        }
    }

    fn drag(self, event: &ev::PointerEvent) {
        if let Some(grip) = self.grip.get_value() {
            self.resize(grip + event.client_x());
        }
    }

    fn nudge(self, event: &ev::KeyboardEvent) {
        match event.key().as_str() {
            "ArrowLeft" => self.resize(self.width.get_untracked() - NUDGE_PIXELS),
            "ArrowRight" => self.resize(self.width.get_untracked() + NUDGE_PIXELS),
            _ => {}
        }
    }

    fn resize(self, wanted: i32) {
        let width = wanted.clamp(self.least, self.most);
        self.width.set(width);
        if let Some(html) = dom::find("html") {
            // In full, because Leptos gives elements a `style` method of its own.
            let style = web_sys::HtmlElement::style(&html);
            let _ = style.set_property(&format!("--{}-width", self.pane), &format!("{width}px"));
        }
        if let Some(storage) = local_storage() {
            let _ = storage.set_item(self.pane, &width.to_string());
        }
    }
}

fn local_storage() -> Option<web_sys::Storage> {
    window().local_storage().ok().flatten()
}
