//! The app's own routes: pages, server functions, preferences, and a turn's images and raw text.

use std::{collections::HashMap, sync::Arc};

use axum::{
    Router,
    extract::{DefaultBodyLimit, Path, Query, Request, State},
    http::{HeaderMap, HeaderValue, StatusCode, header},
    response::{AppendHeaders, IntoResponse, Redirect, Response},
    routing::{get, post},
};
use base64::Engine;
use leptos::prelude::{provide_context, use_context};
use recall_app::{Language, backend::Backend};
use recall_model::SegmentKind;
use recall_render::export::IMAGE_TYPES;

use super::{
    api::Failure,
    assets,
    headers::{COOKIE_TERMS, cookies, header_text},
};

/// An edit is the largest thing that a page sends.
const MAX_REQUEST_BYTES: usize = 16 << 20;

const PREFERENCES: [(&str, [&str; 2]); 2] = [("theme", ["light", "dark"]), ("language", ["en", "ko"])];

pub fn routes() -> Router<Arc<Backend>> {
    recall_app::page_paths()
        .fold(Router::new(), |router, path| router.route(path, get(page)))
        .route("/app/{name}", post(server_function).layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES)))
        .route("/prefer", get(prefer))
        .route("/image/{turn}/{path}", get(image))
        .route("/text/{turn}/{path}", get(text))
}

fn preference(headers: &HeaderMap, (name, values): (&str, [&'static str; 2])) -> Option<&'static str> {
    values.into_iter().find(|value| cookies(headers).any(|cookie| cookie == format!("recall-{name}={value}")))
}

pub fn language(headers: &HeaderMap) -> Language {
    Language::from_tags(
        preference(headers, PREFERENCES[1])
            .or_else(|| header_text(headers, header::ACCEPT_LANGUAGE))
            .unwrap_or_default(),
    )
}

/// `path` if it stays on this site, else the front page.
pub fn local_path(path: &str) -> &str {
    let stays = path.starts_with('/')
        && !path.starts_with("//")
        && path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if stays { path } else { "/" }
}

fn context(backend: Arc<Backend>, headers: &HeaderMap) -> impl Fn() + Clone + Send + Sync + use<> {
    let language = language(headers);
    move || {
        provide_context(Arc::clone(&backend));
        provide_context(language);
    }
}

/// The whole page at once, not streamed, so that it is complete without scripts.
async fn page(State(backend): State<Arc<Backend>>, mut request: Request) -> Response {
    // The app's router sees the path as the browser will.
    if let Ok(uri) = recall_app::at_base(request.uri().path_and_query().map_or("/", |path| path.as_str())).parse() {
        *request.uri_mut() = uri;
    }
    request.extensions_mut().remove::<axum::extract::OriginalUri>();
    let theme = preference(request.headers(), PREFERENCES[0]).unwrap_or("auto");
    let document = move || {
        set_policy();
        recall_app::document(assets::ASSETS, theme)
    };
    leptos_axum::render_app_async_with_context(context(backend, request.headers()), document)(request).await
}

fn set_policy() -> Option<()> {
    let policy = format!(
        "default-src 'none'; script-src 'nonce-{}' 'strict-dynamic' 'wasm-unsafe-eval'; style-src 'self'; style-src-attr 'unsafe-inline'; \
         img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
        leptos::nonce::use_nonce()?,
    );
    use_context::<leptos_axum::ResponseOptions>()?
        .insert_header(header::CONTENT_SECURITY_POLICY, HeaderValue::try_from(policy).ok()?);
    Some(())
}

/// The body is read here, because this is where its limit applies.
async fn server_function(
    State(backend): State<Arc<Backend>>,
    parts: axum::http::request::Parts,
    body: axum::body::Bytes,
) -> Response {
    let context = context(backend, &parts.headers);
    leptos_axum::handle_server_fns_with_context(context, Request::from_parts(parts, body.into())).await.into_response()
}

async fn prefer(Query(asked): Query<HashMap<String, String>>) -> Response {
    let chosen = PREFERENCES
        .into_iter()
        .filter_map(|(name, values)| Some((name, asked.get(name).filter(|value| values.contains(&value.as_str()))?)));
    let cookies: Vec<_> = chosen
        .map(|(name, value)| (header::SET_COOKIE, format!("recall-{name}={value}; Path=/; {COOKIE_TERMS}")))
        .collect();
    (AppendHeaders(cookies), Redirect::to(local_path(asked.get("back").map_or("/", String::as_str)))).into_response()
}

async fn image(
    State(backend): State<Arc<Backend>>,
    Path((turn, path)): Path<(String, String)>,
) -> Result<Response, Failure> {
    let image = backend.segment(&turn, &path).await?;
    let media_type = IMAGE_TYPES.into_iter().find(|known| image.kind == SegmentKind::Image && *known == image.name);
    Ok(match media_type.zip(base64::engine::general_purpose::STANDARD.decode(image.body.trim()).ok()) {
        Some((media_type, bytes)) => ([(header::CONTENT_TYPE, media_type)], bytes).into_response(),
        None => (StatusCode::UNSUPPORTED_MEDIA_TYPE, "This is not an image that Recall shows.\n").into_response(),
    })
}

async fn text(
    State(backend): State<Arc<Backend>>,
    Path((turn, path)): Path<(String, String)>,
) -> Result<String, Failure> {
    Ok(backend.plain_text(&turn, &path).await?)
}
