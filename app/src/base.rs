//! The secret start of every path that the browser asks for.
//!
//! A browser sends a cookie to every port of a host, but only for the path that it was set on. No other server on
//! loopback knows this one.

use std::sync::OnceLock;

static BASE: OnceLock<String> = OnceLock::new();

/// Once, as the server or the page starts.
pub fn set_base(base: String) {
    BASE.get_or_init(|| base);
}

pub fn base() -> &'static str {
    BASE.get().map_or("", String::as_str)
}

/// `path` starts with a slash.
pub fn at_base(path: &str) -> String {
    format!("{}{path}", base())
}
