//! Gets the model from Hugging Face. A download that was stopped goes on where it was.

use std::{error::Error as _, io::Write, path::Path, time::Duration};

use recall_config::private;
use recall_store::{Error, Result};
use reqwest::{StatusCode, header::RANGE};

use crate::files::{FILES, ModelFolder, PinnedFile};

const HUB: &str = "https://huggingface.co";
const REVISION: &str = "Xenova/all-MiniLM-L6-v2/resolve/751bff37182d3f1213fa05d7196b954e230abad9";
const CONNECT_TIME: Duration = Duration::from_secs(20);
/// The longest that the server may send nothing.
const SILENT_TIME: Duration = Duration::from_secs(120);
const TRY_AGAIN: &str = "Run it again, or give a folder with the model to --from. Search by words works meanwhile.";

/// `mirror` stands in for the hub. `on_progress` is told how many bytes are there, and of how many.
pub async fn download(
    folder: &ModelFolder,
    mirror: Option<&str>,
    on_progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<()> {
    let hub = mirror.unwrap_or(HUB).trim_end_matches('/');
    let total: u64 = FILES.iter().map(|file| file.bytes).sum();
    let mut done = 0;
    for file in &FILES {
        if folder.read(file).is_err() {
            let url = format!("{hub}/{REVISION}/{}", file.path);
            let draft = folder.path_of(file).with_extension("part");
            fetch(&url, file, &draft, &|bytes| on_progress(done + bytes, total)).await?;
            if file.read_at(&draft)?.is_none() {
                private::remove(&draft)?;
                return Err(Error::refused(format!("{url} is not the file that Recall expects"), TRY_AGAIN));
            }
            fs_err::rename(&draft, folder.path_of(file))?;
        }
        done += file.bytes;
    }
    Ok(())
}

async fn fetch(url: &str, file: &PinnedFile, draft: &Path, on_progress: &(dyn Fn(u64) + Sync)) -> Result<()> {
    let mut length = private::open(draft)?.metadata()?.len();
    if length >= file.bytes {
        return Ok(());
    }

    let client = reqwest::Client::builder().connect_timeout(CONNECT_TIME).read_timeout(SILENT_TIME);
    let request = client.build().map_err(failure)?.get(url).header(RANGE, format!("bytes={length}-"));
    let mut response = request.send().await.and_then(reqwest::Response::error_for_status).map_err(failure)?;
    if response.status() != StatusCode::PARTIAL_CONTENT {
        private::remove(draft)?;
        length = 0;
    }

    let mut output = private::open_to_append(draft)?;
    while length <= file.bytes
        && let Some(chunk) = response.chunk().await.map_err(failure)?
    {
        output.write_all(&chunk)?;
        length += chunk.len() as u64;
        on_progress(length);
    }
    Ok(())
}

fn failure(error: reqwest::Error) -> Error {
    let first_cause = std::iter::successors(error.source(), |cause| (*cause).source()).last();
    let cause = first_cause.map(|cause| format!(": {cause}")).unwrap_or_default();
    Error::refused(format!("the model could not be downloaded: {error}{cause}"), TRY_AGAIN)
}
