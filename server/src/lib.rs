//! Recall's command line and web server. Both are thin doors onto the store.

pub mod cli;
mod json;
mod web;
