//! A double click means one. Its second half would act twice, or on the button that the first has brought up.

use leptos::{ev::MouseEvent, prelude::window};
use wasm_bindgen::{JsCast, closure::Closure};

use super::controls::is_repeatable;
use crate::dom;

const DOUBLE_CLICK_MILLISECONDS: f64 = 300.0;

pub fn ignore_second_clicks() {
    let mut last_click: Option<MouseEvent> = None;
    let guard = move |click: MouseEvent| {
        // One that a key made has no count.
        if click.detail() == 0 {
            return;
        }
        let is_second = click.detail() > 1 || last_click.as_ref().is_some_and(|last| repeats(&click, last));
        if is_second && dom::origin(&click, "button").is_some_and(|button| !is_repeatable(&button)) {
            click.prevent_default();
            click.stop_propagation();
        }
        last_click = Some(click);
    };

    // It must hear a click before the button does.
    let listener = Closure::<dyn FnMut(MouseEvent)>::new(guard).into_js_value();
    let _ = window().add_event_listener_with_callback_and_bool("click", listener.unchecked_ref(), true);
}

/// Not every browser and device counts its clicks.
fn repeats(click: &MouseEvent, last: &MouseEvent) -> bool {
    let is_in_same_place = click.client_x() == last.client_x() && click.client_y() == last.client_y();
    is_in_same_place && click.time_stamp() - last.time_stamp() < DOUBLE_CLICK_MILLISECONDS
}
