//! Reading a request's headers, and the terms of every cookie.

use axum::http::{HeaderMap, HeaderName, header};
use cookie::{Cookie, SameSite, time::Duration};

const COOKIE_LIFETIME: Duration = Duration::days(365);

/// A value that is not ASCII comes back empty, so that it is present but matches nothing.
pub fn header_text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// Every server on this host can set cookies, so one that is malformed is skipped and the rest are still read.
pub fn cookies(headers: &HeaderMap) -> Vec<Cookie<'_>> {
    let mut cookies = Vec::new();
    for line in headers.get_all(header::COOKIE) {
        let line = String::from_utf8_lossy(line.as_bytes());
        cookies.extend(Cookie::split_parse(line).filter_map(Result::ok));
    }
    cookies
}

/// The value of a `Set-Cookie` header. Scripts cannot read the cookie, and other sites cannot make a browser send it.
pub fn set_cookie(cookie: Cookie<'_>, path: &str) -> String {
    Cookie::build(cookie)
        .path(path.to_owned())
        .http_only(true)
        .same_site(SameSite::Strict)
        .max_age(COOKIE_LIFETIME)
        .build()
        .to_string()
}

#[cfg(test)]
mod tests {
    use axum::http::HeaderValue;

    use super::*;

    #[test]
    fn a_cookie_is_strict_and_lasts_a_year() {
        let line = set_cookie(Cookie::new("name", "value"), "/s/abc");
        assert_eq!(line, "name=value; HttpOnly; SameSite=Strict; Path=/s/abc; Max-Age=31536000");
    }

    #[test]
    fn a_malformed_cookie_does_not_hide_the_others() {
        let mut headers = HeaderMap::new();
        headers.append(header::COOKIE, HeaderValue::from_bytes(b"odd=\xff; bare; first=1").unwrap());
        headers.append(header::COOKIE, HeaderValue::from_static("second=2"));

        let found = cookies(&headers);
        assert!(found.iter().any(|cookie| cookie.name_value() == ("first", "1")));
        assert!(found.iter().any(|cookie| cookie.name_value() == ("second", "2")));
    }
}
