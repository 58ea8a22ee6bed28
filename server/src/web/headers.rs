//! Reading a request's headers, and the terms of every cookie.

use axum::http::{HeaderMap, HeaderName, header};

pub const COOKIE_TERMS: &str = "HttpOnly; SameSite=Strict; Max-Age=31536000";

pub fn header_text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

pub fn cookies(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    headers
        .get_all(header::COOKIE)
        .iter()
        .flat_map(|line| line.as_bytes().split(|byte| *byte == b';'))
        .filter_map(|cookie| Some(str::from_utf8(cookie).ok()?.trim()))
}
