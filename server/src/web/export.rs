//! `/export`: a turn, a session, or the list that is on screen, as a download.

use std::{
    io::{self, BufWriter, Read, Seek},
    sync::Arc,
};

use axum::{
    body::Body,
    extract::{Query, RawQuery, State},
    http::header,
    response::IntoResponse,
};
use recall_app::backend::Backend;
use serde::Deserialize;

use super::api::{Failure, Shown};
use crate::export::{self, Format};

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
    recall_ingest::Sweep::default().run(&backend.store, &super::sweeper::current_config(&backend)).await?;
    let store = shown.store(&backend);
    let turns = match &asked.id {
        Some(id) => export::named(&store, id).await?,
        None => backend.listed_turns(&store, &list.unwrap_or_default()).await?,
    };
    let name = turns.last().filter(|_| asked.id.is_some()).map_or("export", |first| first.id.as_str());
    let disposition = format!("attachment; filename=\"recall-{name}.{}\"", asked.format.extension());
    // On disk first, so that a failure is an error and not half a file.
    let mut file = store.archive.scratch_file().map_err(recall_store::Error::from)?;
    // A download has no exit status, so each damaged turn says so in the file.
    export::write(&store, turns, asked.id.is_none(), asked.format, BufWriter::new(&file)).await?;
    file.rewind().map_err(recall_store::Error::from)?;
    let chunks = std::iter::from_fn(move || {
        let mut chunk = Vec::new();
        let read: io::Result<_> = Read::by_ref(&mut file).take(1 << 18).read_to_end(&mut chunk);
        read.map(|length| (length > 0).then_some(chunk)).transpose()
    });
    let headers =
        [(header::CONTENT_TYPE, "application/octet-stream".to_owned()), (header::CONTENT_DISPOSITION, disposition)];
    Ok((headers, Body::from_stream(futures::stream::iter(chunks))))
}
