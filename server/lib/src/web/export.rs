//! `/export`: a turn, a session, or the list that is on screen, as a download. `/version`: a file as it once was.

use std::{
    io::{BufWriter, Seek},
    sync::Arc,
};

use axum::{
    body::Body,
    extract::{Query, RawQuery, State},
    http::header,
    response::IntoResponse,
};
use recall_app::backend::{Backend, listed_turns};
use recall_model::{Filter, text::file_name};
use recall_service::{ExportChoice, Freshness, ReadRequest, Side, Visit};
use serde::Deserialize;
use tokio_util::io::ReaderStream;

use super::api::{Failure, Shown};
use crate::export::{self, Format};

const CHUNK_BYTES: usize = 1 << 18;

struct Export {
    name: String,
    file: std::fs::File,
}

#[derive(Deserialize)]
pub struct Asked {
    id: Option<String>,
    #[serde(default)]
    format: Format,
}

pub async fn download(
    State(backend): State<Arc<Backend>>,
    Query(asked): Query<Asked>,
    Query(shown): Query<Shown>,
    RawQuery(list): RawQuery,
) -> Result<impl IntoResponse, Failure> {
    let request = ReadRequest { freshness: Freshness::Complete, may_sweep: true, ..shown.request() };
    let list = list.unwrap_or_default();
    let Export { name, file } =
        backend.service.read(&request, async |visit| write(&visit, &asked, &list).await).await?;

    let disposition = format!("attachment; filename=\"recall-{name}.{}\"", asked.format.extension());
    let headers =
        [(header::CONTENT_TYPE, "application/octet-stream".to_owned()), (header::CONTENT_DISPOSITION, disposition)];
    let chunks = ReaderStream::with_capacity(tokio::fs::File::from_std(file), CHUNK_BYTES);
    Ok((headers, Body::from_stream(chunks)))
}

#[derive(Deserialize)]
pub struct AskedVersion {
    path: String,
    turn: String,
    side: Side,
}

pub async fn version(
    State(backend): State<Arc<Backend>>,
    Query(asked): Query<AskedVersion>,
    Query(shown): Query<Shown>,
) -> Result<impl IntoResponse, Failure> {
    let bytes = backend.version(&shown.request(), &asked.path, &asked.turn, asked.side).await?;
    // The name comes from a transcript, so all but its letters and digits are escaped.
    let name: String = form_urlencoded::byte_serialize(file_name(&asked.path).as_bytes()).collect();
    let disposition = format!("attachment; filename*=UTF-8''{}", name.replace('+', "%20").replace('*', "%2A"));
    let headers =
        [(header::CONTENT_TYPE, "application/octet-stream".to_owned()), (header::CONTENT_DISPOSITION, disposition)];
    Ok((headers, bytes))
}

/// On disk first, so that a failure is an error and not half a file.
async fn write(visit: &Visit, asked: &Asked, list: &str) -> recall_store::Result<Export> {
    let choice = match asked.id.clone() {
        Some(id) => ExportChoice::Named { id, filter: Filter::default() },
        None => listed_turns(visit, list).await?,
    };
    let turns = visit.turns_to_export(choice).await?;
    // The turns are newest first.
    let name = match turns.last() {
        Some(first) if asked.id.is_some() => first.id.to_string(),
        _ => "export".to_owned(),
    };

    let mut file = visit.service().store().archive.scratch_file()?;
    let is_set = asked.id.is_none();
    // A download has no exit status, so each damaged turn says so in the file.
    export::write(visit, turns, is_set, asked.format, BufWriter::new(&file)).await?;
    file.rewind()?;
    Ok(Export { name, file })
}
