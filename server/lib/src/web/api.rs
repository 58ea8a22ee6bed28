//! `/api/v1`: the command line's JSON, for scripts.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Path, Query, State},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use recall_app::backend::Backend;
use recall_service::{FilterRequest, ReadRequest, SearchRequest, Visit};
use recall_store::{Error, Page};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::json;

const DEFAULT_LIMIT: usize = 20;
const MAX_ERROR_BYTES: usize = 1 << 20;

type Answer = Result<Found, Failure>;

/// Like [`Json`], but sooner, for the reason that [`json::printable_value`] gives.
struct Found(Value);

pub struct Failure(Error);

#[derive(Deserialize)]
struct Paging {
    #[serde(default)]
    offset: usize,
    limit: Option<usize>,
}

#[derive(Deserialize)]
struct Words {
    q: String,
}

/// Secrets are redacted, as on the command line, unless `raw=true`.
#[derive(Deserialize)]
pub struct Shown {
    #[serde(default)]
    raw: bool,
}

impl Shown {
    pub fn request(&self) -> ReadRequest {
        ReadRequest::from_browser(self.raw)
    }
}

pub fn routes() -> Router<Arc<Backend>> {
    Router::new()
        .route("/api/v1/search", get(search))
        .route("/api/v1/turns", get(turns))
        .route("/api/v1/turns/{id}", get(turn))
        .route("/api/v1/sessions", get(sessions))
        .route("/api/{*unknown}", get(async || (StatusCode::NOT_FOUND, "there is no such route")))
        .layer(axum::middleware::map_response(failing_in_json))
}

/// axum refuses a bad parameter in plain text.
async fn failing_in_json(response: Response) -> Response {
    let status = response.status();
    let is_json = response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
    if status.is_success() || is_json {
        return response;
    }

    // If the cause cannot be read, the status and the hint still tell the caller what is wrong.
    let cause = axum::body::to_bytes(response.into_body(), MAX_ERROR_BYTES).await.unwrap_or_default();
    let hint = "The routes and their parameters are in docs/scripts.md.";
    (status, Json(json!({ "error": String::from_utf8_lossy(&cause), "hint": hint }))).into_response()
}

impl Paging {
    fn page(&self) -> Page {
        Page::new(self.offset, self.limit.unwrap_or(DEFAULT_LIMIT))
    }
}

async fn search(
    State(backend): State<Arc<Backend>>,
    Query(shown): Query<Shown>,
    Query(words): Query<Words>,
    Query(options): Query<SearchRequest>,
    Query(filter): Query<FilterRequest>,
    Query(paging): Query<Paging>,
) -> Answer {
    let search = options.search(&words.q, filter.filter()?);
    let results =
        backend.service.read(&shown.request(), async |visit| visit.search(&search, paging.page()).await).await?;
    Ok(Found(results.hits.iter().map(json::hit).collect()))
}

async fn turns(
    State(backend): State<Arc<Backend>>,
    Query(shown): Query<Shown>,
    Query(filter): Query<FilterRequest>,
    Query(paging): Query<Paging>,
) -> Answer {
    let filter = filter.filter()?;
    let list = async |visit: Visit| visit.list_turns(filter.clone(), paging.page()).await;
    let turns = backend.service.read(&shown.request(), list).await?;
    Ok(Found(turns.items.iter().map(json::turn).collect()))
}

async fn turn(State(backend): State<Arc<Backend>>, Query(shown): Query<Shown>, Path(id): Path<String>) -> Answer {
    let open = async |visit: Visit| visit.open_turn(&visit.resolve_turn(&id).await?.id).await;
    let turn = backend.service.read(&shown.request(), open).await?;
    Ok(Found(json::whole_turn(&turn.summary, &turn.content, &turn.outvoted_edits)))
}

async fn sessions(
    State(backend): State<Arc<Backend>>,
    Query(shown): Query<Shown>,
    Query(filter): Query<FilterRequest>,
    Query(paging): Query<Paging>,
) -> Answer {
    let filter = filter.filter()?;
    let list = async |visit: Visit| visit.list_sessions(filter.clone(), paging.page()).await;
    let sessions = backend.service.read(&shown.request(), list).await?;
    Ok(Found(sessions.items.iter().map(json::session).collect()))
}

impl IntoResponse for Found {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, "application/json")], self.0.to_string()).into_response()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = match self.0 {
            Error::NotFound(_) => StatusCode::NOT_FOUND,
            Error::Ambiguous { .. } | Error::Refused { .. } => StatusCode::BAD_REQUEST,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        (status, Json(json!({ "error": self.0.to_string(), "hint": self.0.hint() }))).into_response()
    }
}
