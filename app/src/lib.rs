//! Recall's pages. They are rendered on the server and hydrated in the browser; whatever is on
//! screen is in the URL, so reading, searching and paging are links and forms that work without WASM.

#![recursion_limit = "256"]

mod address;
mod api;
#[cfg(feature = "ssr")]
pub mod backend;
mod base;
mod chrome;
mod data;
#[cfg(feature = "ssr")]
mod document;
mod dom;
mod export;
mod icon;
mod language;
mod list;
mod live;
mod loading;
mod page_data;
mod pages;
mod reader;
mod route;
mod shell;

pub use base::{at_base, set_base};
#[cfg(feature = "ssr")]
pub use document::{Assets, document};
pub use language::Language;
pub use shell::App;

/// The path of every page, as axum writes it.
pub fn page_paths() -> impl Iterator<Item = &'static str> {
    let fixed_paths = route::FIXED_PAGES.into_iter().map(|(path, _)| path);
    fixed_paths.chain(["/turn/{id}", "/session/{id}"])
}
