use std::ops::RangeInclusive;

use leptos::{ev, prelude::*};

use crate::{dom, language::language};

/// The draggable right edge of a pane. Its width is kept in the browser.
#[component]
pub fn Divider(pane: &'static str, width: i32, range: RangeInclusive<i32>) -> impl IntoView {
    let (width, (least, most)) = (RwSignal::new(width), range.into_inner());
    let grip = StoredValue::new(None::<i32>);
    let storage = || window().local_storage().ok().flatten();
    let resize = move |wanted: i32| {
        width.set(wanted.clamp(least, most));
        let pixels = width.get_untracked().to_string();
        dom::find("html").and_then(|html| {
            web_sys::HtmlElement::style(&html).set_property(&format!("--{pane}-width"), &format!("{pixels}px")).ok()
        });
        storage().and_then(|storage| storage.set_item(pane, &pixels).ok());
    };
    Effect::new(move || {
        storage().and_then(|storage| storage.get_item(pane).ok()??.parse().ok()).into_iter().for_each(resize)
    });
    let grab = move |event: ev::PointerEvent| {
        event.prevent_default();
        grip.set_value(Some(width.get_untracked() - event.client_x()));
        dom::origin(&event, ".divider").and_then(|divider| divider.set_pointer_capture(event.pointer_id()).ok());
    };
    let nudge = move |event: ev::KeyboardEvent| match event.key().as_str() {
        "ArrowLeft" => resize(width.get_untracked() - 16),
        "ArrowRight" => resize(width.get_untracked() + 16),
        _ => {}
    };
    view! {
        <div
            class="divider needs-wasm wide-only" role="separator" tabindex="0" aria-orientation="vertical"
            aria-label=language().t("app.resize") aria-valuenow=width aria-valuemin=least aria-valuemax=most
            on:pointerdown=grab
            on:pointermove=move |event| grip.get_value().into_iter().for_each(|grip| resize(grip + event.client_x()))
            on:lostpointercapture=move |_| grip.set_value(None)
            on:keydown=nudge
        ></div>
    }
}
