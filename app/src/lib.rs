//! Recall's pages. They are rendered on the server and hydrated in the browser; whatever is on
//! screen is in the URL, so reading, searching and paging are links and forms that work without WASM.

#![recursion_limit = "256"]

mod address;
mod api;
#[cfg(feature = "ssr")]
pub mod backend;
mod base;
mod change;
mod chrome;
mod connection;
mod data;
#[cfg(feature = "ssr")]
mod document;
mod dom;
mod drafts;
mod export;
mod icon;
mod language;
mod list;
mod live;
mod loading;
mod message;
mod page_data;
mod pages;
mod reader;
mod route;
mod shell;
mod timing;

pub use base::set_base;
#[cfg(feature = "ssr")]
pub use document::{Assets, document};
pub use language::Language;
pub use shell::app_in_browser;

/// The path of every page, as axum writes it.
pub fn page_paths() -> impl Iterator<Item = &'static str> {
    let fixed_paths = route::FIXED_PAGES.into_iter().map(|(path, _)| path);
    fixed_paths.chain(["/turn/{id}", "/session/{id}", "/handoff/{id}"])
}
