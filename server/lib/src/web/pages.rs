//! The app's own routes: pages, server functions, preferences, and a turn's images and raw text.

use std::{collections::HashMap, sync::Arc};

use axum::{
    Extension, Router,
    extract::{DefaultBodyLimit, Path, Query, Request, State},
    http::{HeaderMap, HeaderValue, StatusCode, header},
    response::{AppendHeaders, IntoResponse, Redirect, Response},
    routing::{get, post},
};
use base64::Engine;
use cookie::Cookie;
use leptos::prelude::{provide_context, use_context};
use recall_app::{Assets, Language, backend::Backend};
use recall_model::SegmentKind;
use recall_render::export::IMAGE_TYPES;

use super::{
    api::Failure,
    headers::{cookies, header_text, set_cookie},
};
use crate::Embedded;

/// An edit is the largest thing that a page sends.
const MAX_REQUEST_BYTES: usize = 16 << 20;

const THEME: Preference = Preference { name: "theme", values: ["light", "dark"] };
const LANGUAGE: Preference = Preference { name: "language", values: ["en", "ko"] };

/// A choice that the browser keeps in a cookie.
struct Preference {
    name: &'static str,
    values: [&'static str; 2],
}

impl Preference {
    fn cookie_name(&self) -> String {
        format!("recall-{}", self.name)
    }

    fn chosen(&self, headers: &HeaderMap) -> Option<&'static str> {
        let name = self.cookie_name();
        let sent = cookies(headers);
        self.values
            .into_iter()
            .find(|value| sent.iter().any(|cookie| cookie.name() == name && cookie.value() == *value))
    }
}

pub fn routes() -> Router<Arc<Backend>> {
    let mut router = Router::new();
    for path in recall_app::page_paths() {
        router = router.route(path, get(page));
    }
    router
        .route("/app/{name}", post(server_function).layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES)))
        .route("/prefer", get(prefer))
        .route("/image/{turn}/{path}", get(image))
        .route("/text/{turn}/{path}", get(text))
}

pub fn language(headers: &HeaderMap) -> Language {
    let tags = LANGUAGE.chosen(headers).or_else(|| header_text(headers, header::ACCEPT_LANGUAGE));
    Language::from_tags(tags.unwrap_or_default())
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

/// Each pane is sent as soon as it is ready. They come in order, so the page is complete without scripts.
async fn page(
    State(backend): State<Arc<Backend>>,
    Extension(embedded): Extension<&Embedded>,
    request: Request,
) -> Response {
    let href = request.uri().path_and_query().map_or("/", |path| path.as_str()).to_owned();
    let theme = THEME.chosen(request.headers()).unwrap_or("auto");
    let assets = Assets { version: embedded.version, has_wasm: embedded.has_wasm };
    let document = move || {
        set_policy();
        recall_app::document(assets, theme, &href)
    };
    let render = leptos_axum::render_app_to_stream_in_order_with_context(context(backend, request.headers()), document);
    render(request).await
}

/// Lets the page run its own scripts. If that cannot be set, the guard's stricter policy applies.
fn set_policy() {
    let Some(nonce) = leptos::nonce::use_nonce() else { return };
    let Some(response) = use_context::<leptos_axum::ResponseOptions>() else { return };
    let policy = format!(
        "default-src 'none'; script-src 'nonce-{nonce}' 'strict-dynamic' 'wasm-unsafe-eval'; style-src 'self'; \
         style-src-attr 'unsafe-inline'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; \
         frame-ancestors 'none'"
    );
    if let Ok(policy) = HeaderValue::try_from(policy) {
        response.insert_header(header::CONTENT_SECURITY_POLICY, policy);
    }
}

/// The body is read here, because this is where its limit applies.
async fn server_function(
    State(backend): State<Arc<Backend>>,
    parts: axum::http::request::Parts,
    body: axum::body::Bytes,
) -> Response {
    let context = context(backend, &parts.headers);
    let request = Request::from_parts(parts, body.into());
    leptos_axum::handle_server_fns_with_context(context, request).await.into_response()
}

async fn prefer(Query(asked): Query<HashMap<String, String>>) -> Response {
    let mut headers = Vec::new();
    for preference in [THEME, LANGUAGE] {
        if let Some(value) = asked.get(preference.name)
            && preference.values.contains(&value.as_str())
        {
            let cookie = Cookie::new(preference.cookie_name(), value.as_str());
            headers.push((header::SET_COOKIE, set_cookie(cookie, "/")));
        }
    }

    let back = asked.get("back").map_or("/", String::as_str);
    (AppendHeaders(headers), Redirect::to(local_path(back))).into_response()
}

async fn image(
    State(backend): State<Arc<Backend>>,
    Path((turn, path)): Path<(String, String)>,
) -> Result<Response, Failure> {
    let image = backend.segment(&turn, &path).await?;
    if image.kind == SegmentKind::Image
        && let Some(media_type) = IMAGE_TYPES.into_iter().find(|known| *known == image.name)
        && let Ok(bytes) = base64::engine::general_purpose::STANDARD.decode(image.body.trim())
    {
        return Ok(([(header::CONTENT_TYPE, media_type)], bytes).into_response());
    }
    Ok((StatusCode::UNSUPPORTED_MEDIA_TYPE, "This is not an image that Recall shows.\n").into_response())
}

async fn text(
    State(backend): State<Arc<Backend>>,
    Path((turn, path)): Path<(String, String)>,
) -> Result<String, Failure> {
    Ok(backend.plain_text(&turn, &path).await?)
}
