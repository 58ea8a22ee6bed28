//! Recall's command line, web server and MCP server. All are thin doors onto the store.

pub mod cli;
mod export;
mod history;
mod json;
mod mcp;
pub mod sweeper;
mod web;
