//! Keeps out other sites, and other users of the machine.

use std::sync::Arc;

use axum::{
    Extension, Json,
    extract::{Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header},
    middleware::Next,
    response::{Html, IntoResponse, Redirect, Response},
};
use leptos::server_fn::error::{FromServerFnError, ServerFnError};

use super::{
    Access,
    access::without_base,
    headers::{cookies, header_text, set_cookie},
    pages,
};
use crate::Embedded;

const TOKEN_PARAMETER: &str = "token";
const CODE_PARAMETER: &str = "code";

/// For whatever is not a page of the app, which sets its own.
const STRICT_POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; frame-ancestors 'none'";

/// Refuses requests from other sites, and gives every response the protective headers that it has not set itself.
pub async fn keep_local(request: Request, next: Next) -> Response {
    let mut response = if is_local(request.headers()) {
        next.run(request).await
    } else {
        (StatusCode::FORBIDDEN, "Recall answers only its own pages, at 127.0.0.1.\n").into_response()
    };

    let defaults = [
        (header::CONTENT_SECURITY_POLICY, STRICT_POLICY),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ];
    for (name, value) in defaults {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Any port is allowed in `Host`, so that an SSH tunnel works. A name that was rebound to loopback is not.
fn is_local(headers: &HeaderMap) -> bool {
    let host = header_text(headers, header::HOST).unwrap_or_default();
    let is_loopback = matches!(without_port(host), "127.0.0.1" | "localhost" | "[::1]");
    let origin = header_text(headers, header::ORIGIN);
    let is_same_origin = origin.is_none_or(|origin| origin.strip_prefix("http://") == Some(host));
    is_loopback && is_same_origin
}

fn without_port(host: &str) -> &str {
    match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => host,
    }
}

/// Every route answers under the base too.
pub async fn strip_base(mut request: Request) -> Request {
    let path = without_base(request.uri().path_and_query().map_or("/", |path| path.as_str()));
    let relative = path.strip_prefix('/').unwrap_or(path);
    if let Ok(uri) = format!("/{relative}").parse() {
        *request.uri_mut() = uri;
    }
    request
}

/// Lets in the token or the cookie, and trades a link for the cookie.
pub async fn admit(
    State(access): State<Arc<Access>>,
    Extension(embedded): Extension<&Embedded>,
    request: Request,
    next: Next,
) -> Response {
    let headers = request.headers();
    let path = request.uri().path();
    let query = request.uri().query().unwrap_or_default();
    let has_cookie = cookies(headers).iter().any(|cookie| access.is_cookie(cookie));

    // A browser that has the cookie may follow a used link. The secret is still taken out of its address.
    if redeem_link(&access, query) || (has_cookie && has_secret(query)) {
        return sign_in(&access, path, query);
    }
    if has_cookie || has_bearer_token(&access, headers) {
        return next.run(request).await;
    }
    if path.starts_with("/api/") {
        refuse_script()
    } else if path.starts_with("/app/") {
        refuse_open_page()
    } else {
        refuse_browser(headers, embedded.version)
    }
}

fn is_secret(parameter: &str) -> bool {
    parameter == TOKEN_PARAMETER || parameter == CODE_PARAMETER
}

fn has_secret(query: &str) -> bool {
    form_urlencoded::parse(query.as_bytes()).any(|(name, _)| is_secret(&name))
}

/// Whether the query holds the token or a valid code. A code is used up by this.
fn redeem_link(access: &Access, query: &str) -> bool {
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        if name == TOKEN_PARAMETER && access.is_token(&value) {
            return true;
        }
        if name == CODE_PARAMETER && access.redeem(&value) {
            return true;
        }
    }
    false
}

fn has_bearer_token(access: &Access, headers: &HeaderMap) -> bool {
    let bearer = header_text(headers, header::AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer "));
    bearer.is_some_and(|token| access.is_token(token))
}

/// Sets the cookie, and redirects to the same page under the base, without the link's secret.
fn sign_in(access: &Access, path: &str, query: &str) -> Response {
    let others = form_urlencoded::parse(query.as_bytes()).filter(|(name, _)| !is_secret(name));
    let clean_query = form_urlencoded::Serializer::new(String::new()).extend_pairs(others).finish();
    let separator = if clean_query.is_empty() { "" } else { "?" };

    let base = access.base();
    let target = format!("{base}{}{separator}{clean_query}", pages::local_path(path));
    let cookie = set_cookie(access.cookie(), &base);
    ([(header::SET_COOKIE, cookie)], Redirect::to(&target)).into_response()
}

fn refuse_script() -> Response {
    let refusal = serde_json::json!({
        "error": "no valid token",
        "hint": "Send `Authorization: Bearer TOKEN`; the token is in the link that `recall serve` prints.",
    });
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], Json(refusal)).into_response()
}

/// As a server function's error, so that the page can tell it from a server that is gone.
fn refuse_open_page() -> Response {
    let refusal: ServerFnError = ServerFnError::MiddlewareError("no valid token".to_owned());
    (StatusCode::UNAUTHORIZED, refusal.ser()).into_response()
}

fn refuse_browser(headers: &HeaderMap, assets_version: &str) -> Response {
    let policy = [(header::CONTENT_SECURITY_POLICY, format!("{STRICT_POLICY}; script-src 'self'"))];
    (StatusCode::UNAUTHORIZED, policy, Html(way_in(pages::language(headers), assets_version))).into_response()
}

/// The page that says how to sign in.
fn way_in(language: recall_app::Language, assets_version: &str) -> String {
    let tag = language.tag();
    let title = language.t("failure.locked");
    let hint = language.t("failure.locked_hint");
    format!(
        r#"<!DOCTYPE html><html lang="{tag}"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Recall</title><link rel="icon" href="/pkg/icon.svg"><link rel="stylesheet" href="/pkg/recall.css?v={assets_version}">
<script src="/pkg/way-in.js"></script>
<main class="welcome"><h1>{title}</h1><p>{hint}</p><p><code>recall open</code></p></main></html>"#
    )
}
