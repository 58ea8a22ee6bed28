//! Keeps out other sites, and other users of the machine.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Request, State},
    http::{HeaderName, HeaderValue, StatusCode, header},
    middleware::Next,
    response::{AppendHeaders, Html, IntoResponse, Redirect, Response},
};

use super::{
    Access,
    access::without_base,
    assets,
    headers::{COOKIE_TERMS, cookies, header_text},
    pages,
};

/// For whatever is not a page of the app, which sets its own.
const STRICT_POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; frame-ancestors 'none'";

/// Any port is allowed in `Host`, so that an SSH tunnel works. A name that was rebound to loopback is not.
pub async fn keep_local(request: Request, next: Next) -> Response {
    let host = header_text(request.headers(), header::HOST).unwrap_or_default();
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    let is_same_origin = header_text(request.headers(), header::ORIGIN)
        .is_none_or(|origin| origin.strip_prefix("http://") == Some(host));
    let mut response = match matches!(name, "127.0.0.1" | "localhost" | "[::1]") && is_same_origin {
        true => next.run(request).await,
        false => (StatusCode::FORBIDDEN, "Recall answers only its own pages, at 127.0.0.1.\n").into_response(),
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, STRICT_POLICY),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Every route answers under the base too.
pub async fn strip_base(mut request: Request) -> Request {
    let path = without_base(request.uri().path_and_query().map_or("/", |path| path.as_str()));
    if let Ok(uri) = format!("/{}", path.strip_prefix('/').unwrap_or(path)).parse() {
        *request.uri_mut() = uri;
    }
    request
}

/// Lets in the token or the cookie, and trades a link for the cookie.
pub async fn admit(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    let (headers, path) = (request.headers(), request.uri().path());
    let parameters = form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
    let (secrets, rest): (Vec<_>, Vec<_>) = parameters.partition(|(name, _)| name == "token" || name == "code");
    let has_cookie = cookies(headers).any(|cookie| access.is_cookie(cookie));
    let is_invited =
        secrets.iter().any(|(name, value)| if name == "token" { access.is_token(value) } else { access.redeem(value) });
    if is_invited || (has_cookie && !secrets.is_empty()) {
        let rest = form_urlencoded::Serializer::new(String::new()).extend_pairs(rest).finish();
        let clean =
            format!("{}{}{}{rest}", access.base(), pages::local_path(path), if rest.is_empty() { "" } else { "?" });
        let cookie = format!("{}; Path={}; {COOKIE_TERMS}", access.cookie(), access.base());
        return (AppendHeaders([(header::SET_COOKIE, cookie)]), Redirect::to(&clean)).into_response();
    }
    let bearer = header_text(headers, header::AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer "));
    if has_cookie || bearer.is_some_and(|token| access.is_token(token)) {
        return next.run(request).await;
    }
    if path.starts_with("/api/") {
        let refusal = serde_json::json!({ "error": "no valid token", "hint": "Send `Authorization: Bearer TOKEN`; the token is in the link that `recall serve` prints." });
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], Json(refusal)).into_response();
    }
    let policy = [(header::CONTENT_SECURITY_POLICY, format!("{STRICT_POLICY}; script-src 'self'"))];
    (StatusCode::UNAUTHORIZED, policy, Html(way_in(pages::language(headers)))).into_response()
}

fn way_in(language: recall_app::Language) -> String {
    let (tag, title, hint, version) =
        (language.tag(), language.t("failure.locked"), language.t("failure.locked_hint"), assets::VERSION);
    format!(
        r#"<!DOCTYPE html><html lang="{tag}"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Recall</title><link rel="icon" href="/pkg/icon.svg"><link rel="stylesheet" href="/pkg/recall.css?v={version}">
<script src="/pkg/way-in.js"></script>
<main class="welcome"><h1>{title}</h1><p>{hint}</p><p><code>recall open</code></p></main></html>"#
    )
}
