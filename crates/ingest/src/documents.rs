//! Keeps the index in step with the Markdown files that `config.toml` names.

use std::{
    collections::BTreeMap,
    fs::Metadata,
    io,
    path::{Component, Path, PathBuf},
};

use recall_config::{Config, DocsSource, Locations, private};
use recall_model::{Document, text::one_line};
use recall_secrets::Redactor;
use recall_store::{Error, Result, Store, index::Index};
use serde::Serialize;

use crate::{Problem, Sieve, sources::modified};

pub const MAX_DOCUMENT_BYTES: u64 = 1 << 20;
const SKIPPED_FOLDERS: [&str; 2] = [".git", "node_modules"];
const AT_ONCE: usize = 64;

#[derive(Debug, Default, Serialize)]
pub struct Refreshed {
    pub read: usize,
    pub removed: usize,
    pub problems: Vec<Problem>,
}

/// Reads only the files that changed.
pub async fn refresh(store: &Store, config: &Config) -> Result<Refreshed> {
    store.index.follow_library().await?;
    refresh_in(&store.index, &store.locations, config, &Sieve::load(&store.locations)?).await
}

pub(crate) async fn refresh_in(
    index: &Index,
    locations: &Locations,
    config: &Config,
    sieve: &Sieve,
) -> Result<Refreshed> {
    let (mut known, mut done, mut found) = (index.document_stamps().await?, Refreshed::default(), BTreeMap::new());
    // The first glob to match a file tags it.
    for source in config.docs.sources.iter().rev() {
        let mut keep_unseen = |folder: &Path, cause: &io::Error| {
            known.retain(|id, _| !Path::new(id).starts_with(folder));
            done.problems.extend(Problem::unreadable(folder, cause));
        };
        match files(source, locations, &mut keep_unseen) {
            Ok(files) => found.extend(files.into_iter().map(|(path, metadata)| (path, (metadata, &source.tag)))),
            Err(error) => done.problems.push(Problem::new(source.glob.as_ref(), error.to_string())),
        }
    }
    let mut written = Vec::new();
    for (path, (metadata, tag)) in found {
        let (id, stamp) =
            (path.to_string_lossy().into_owned(), format!("{} {} {tag}", metadata.len(), modified(&metadata)));
        if config.docs.exclude.iter().any(|part| !part.is_empty() && id.contains(part)) || sieve.excludes(&id) {
            continue;
        } else if metadata.len() > MAX_DOCUMENT_BYTES {
            done.problems
                .push(Problem::new(&path, format!("is over {} MiB, so it is not indexed", MAX_DOCUMENT_BYTES >> 20)));
        } else if known.remove(&id).as_ref() != Some(&stamp) {
            match private::read_text(&path) {
                Ok(mut text) => {
                    sieve.masker().mask_text(&mut text);
                    written.push((document(id, text, tag, &metadata), stamp));
                    done.read += 1;
                }
                Err(cause) => done.problems.extend(Problem::unreadable(&path, &cause)),
            }
        }
        if written.len() == AT_ONCE {
            index.write_documents(&std::mem::take(&mut written), &[]).await?;
        }
    }
    done.removed = known.len();
    if !written.is_empty() || !known.is_empty() {
        index.write_documents(&written, &Vec::from_iter(known.into_keys())).await?;
    }
    Ok(done)
}

/// The Markdown files that a source names. A folder stands for all that is in it.
pub fn files(
    source: &DocsSource,
    locations: &Locations,
    on_denied: &mut dyn FnMut(&Path, &io::Error),
) -> Result<Vec<(PathBuf, Metadata)>> {
    let pattern = locations.expand(Path::new(&source.glob));
    let is_plain =
        |part: &Component<'_>| pattern.exists() || !part.as_os_str().to_string_lossy().contains(['*', '?', '[', '{']);
    let top: PathBuf = pattern.components().take_while(is_plain).collect();
    let rest = recall_archive::portable_path(pattern.strip_prefix(&top).unwrap_or(&pattern));
    let glob = globset::GlobBuilder::new(if rest.is_empty() { "**" } else { &rest }).literal_separator(true).build();
    let glob =
        glob.map_err(|error| Error::refused(error.to_string(), "Write it like ~/notes/**/*.md."))?.compile_matcher();
    let depth = if rest.is_empty() || rest.contains("**") { usize::MAX } else { rest.split('/').count() };
    let entries = walkdir::WalkDir::new(&top).follow_links(true).max_depth(depth).into_iter();
    let entries = entries.filter_entry(|entry| !SKIPPED_FOLDERS.iter().any(|name| entry.file_name() == *name));
    let mut note = |error: &walkdir::Error| {
        let failure = error.path().zip(error.io_error());
        failure
            .filter(|(_, cause)| cause.kind() == io::ErrorKind::PermissionDenied)
            .map(|(path, cause)| on_denied(path, cause))
    };
    let entries = entries.filter_map(|entry| entry.inspect_err(|error| _ = note(error)).ok());
    let is_wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        entry.file_type().is_file()
            && (name.ends_with(".md") || name.ends_with(".markdown"))
            && !name.starts_with(".env")
            && !private::is_litter(entry.file_name())
            && glob.is_match(entry.path().strip_prefix(&top).unwrap_or(entry.path()))
    };
    Ok(entries.filter(is_wanted).filter_map(|entry| Some((entry.path().to_owned(), entry.metadata().ok()?))).collect())
}

fn document(id: String, text: String, tag: &str, metadata: &Metadata) -> Document {
    let heading =
        text.split(['\n', '\r']).find_map(|line| line.strip_prefix("# ")).unwrap_or(recall_model::text::file_name(&id));
    Document {
        title: one_line(&Redactor::default().redact(heading), 100),
        tags: Vec::from_iter((!tag.is_empty()).then(|| tag.to_owned())),
        at: modified(metadata) / 1_000_000,
        id,
        text,
        ..Document::default()
    }
}
