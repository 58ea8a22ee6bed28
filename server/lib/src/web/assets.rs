//! The files that a page loads, from inside the binary. They hold no data, so they need no token.

use std::{io::Read, sync::Arc};

use axum::{
    Extension, Router,
    extract::Path,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use recall_app::backend::Backend;

use super::headers::header_text;
use crate::{Asset, Embedded};

pub fn routes() -> Router<Arc<Backend>> {
    let way_in = ([(header::CONTENT_TYPE, "text/javascript")], include_str!("../../../../public/way-in.js"));
    Router::new().route("/pkg/way-in.js", get(way_in)).route("/pkg/{name}", get(file))
}

async fn file(
    Extension(embedded): Extension<&Embedded>,
    Path(name): Path<String>,
    request: HeaderMap,
) -> Result<Response, StatusCode> {
    let asset = embedded.assets.iter().find(|asset| asset.name == name).ok_or(StatusCode::NOT_FOUND)?;
    let Asset { media_type, gzipped, .. } = *asset;

    // cargo-leptos builds the browser's code itself, into its site folder.
    let is_code = name.ends_with(".wasm") || name.ends_with(".js");
    if is_code && let Some(site) = option_env!("LEPTOS_SITE_ROOT") {
        let path = format!("{site}/pkg/{}", name.replace("_bg", ""));
        let built = fs_err::read(path).map_err(|_| StatusCode::NOT_FOUND)?;
        return Ok(([(header::CONTENT_TYPE, media_type)], built).into_response());
    }

    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CACHE_CONTROL, "max-age=31536000, immutable"),
        (header::VARY, "Accept-Encoding"),
    ];
    if header_text(&request, header::ACCEPT_ENCODING).is_some_and(|accepted| accepted.contains("gzip")) {
        return Ok((headers, [(header::CONTENT_ENCODING, "gzip")], gzipped).into_response());
    }

    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(gzipped).read_to_end(&mut plain).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok((headers, plain).into_response())
}
