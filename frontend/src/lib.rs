//! The WASM entry point.

#![cfg(target_arch = "wasm32")]

mod executor;

#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    console_error_panic_hook::set_once();
    executor::install();
    leptos::mount::hydrate_body(recall_app::app_in_browser);
}
