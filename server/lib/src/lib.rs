//! Recall's command line, web server and MCP server. Each reads its arguments, calls the service, and prints.

pub mod cli;
mod embedded;
mod export;
mod json;
mod mcp;
pub mod sweeper;
mod web;
mod wording;

pub use embedded::{Asset, Embedded};
