//! Keeps the index in step with the Markdown files that `config.toml` names.

use std::{
    collections::{BTreeMap, HashMap},
    fs::Metadata,
    io,
    path::{Component, Path, PathBuf},
};

use comrak::{Arena, Options, nodes::NodeValue};
use recall_config::{Config, DocsSource, Locations, private};
use recall_model::{Document, text::one_line};
use recall_secrets::Redactor;
use recall_store::{
    Error, Result, Store,
    index::{Index, StampedDocument},
};
use serde::Serialize;

use crate::{
    Problem, Sieve,
    sources::{NANOS_PER_MILLI, modified},
};

pub const MAX_DOCUMENT_BYTES: u64 = 1 << 20;
const SKIPPED_FOLDERS: [&str; 2] = [".git", "node_modules"];
const DOCUMENTS_PER_WRITE: usize = 64;
const MAX_TITLE_CHARS: usize = 100;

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
    // Each file that is met is taken out, which leaves those that are gone.
    let mut known = index.document_stamps().await?;
    let mut done = Refreshed::default();
    let found = find_all(config, locations, &mut known, &mut done.problems);

    let mut written = Vec::new();
    for (path, Found { metadata, tag }) in found {
        let id = path.to_string_lossy().into_owned();
        if config.docs.exclude.iter().any(|part| !part.is_empty() && id.contains(part)) || sieve.excludes(&id) {
            continue;
        }
        if metadata.len() > MAX_DOCUMENT_BYTES {
            let message = format!("is over {} MiB, so it is not indexed", MAX_DOCUMENT_BYTES >> 20);
            done.problems.push(Problem::new(&path, message));
            continue;
        }
        let stamp = format!("{} {} {tag}", metadata.len(), modified(&metadata));
        let known_stamp = known.remove(&id);
        if known_stamp.as_ref() == Some(&stamp) {
            continue;
        }

        match private::read_text(&path) {
            Ok(mut text) => {
                sieve.masker().mask_text(&mut text);
                written.push(StampedDocument { document: document(id, text, tag, &metadata), stamp });
                done.read += 1;
            }
            Err(cause) => done.problems.extend(Problem::unreadable(&path, &cause)),
        }
        if written.len() == DOCUMENTS_PER_WRITE {
            index.write_documents(&std::mem::take(&mut written), &[]).await?;
        }
    }

    let removed: Vec<String> = known.into_keys().collect();
    done.removed = removed.len();
    if !written.is_empty() || !removed.is_empty() {
        index.write_documents(&written, &removed).await?;
    }
    Ok(done)
}

struct Found<'a> {
    metadata: Metadata,
    tag: &'a str,
}

/// Takes the documents in folders that cannot be read out of `known`, so that they do not count as gone.
fn find_all<'a>(
    config: &'a Config,
    locations: &Locations,
    known: &mut HashMap<String, String>,
    problems: &mut Vec<Problem>,
) -> BTreeMap<PathBuf, Found<'a>> {
    let mut found = BTreeMap::new();
    // The first glob to match a file tags it.
    for source in config.docs.sources.iter().rev() {
        let mut keep_unseen = |folder: &Path, cause: &io::Error| {
            known.retain(|id, _| !Path::new(id).starts_with(folder));
            problems.extend(Problem::unreadable(folder, cause));
        };
        match files(source, locations, &mut keep_unseen) {
            Ok(files) => {
                for (path, metadata) in files {
                    found.insert(path, Found { metadata, tag: &source.tag });
                }
            }
            Err(error) => problems.push(Problem::new(source.glob.as_ref(), error.to_string())),
        }
    }
    found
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
    let glob = matcher(if rest.is_empty() { "**" } else { &rest })?;
    let depth = if rest.is_empty() || rest.contains("**") { usize::MAX } else { rest.split('/').count() };

    let entries = walkdir::WalkDir::new(&top).follow_links(true).max_depth(depth).into_iter();
    let mut found = Vec::new();
    for entry in entries.filter_entry(|entry| !SKIPPED_FOLDERS.iter().any(|name| entry.file_name() == *name)) {
        match entry {
            Ok(entry) => {
                let inside = entry.path().strip_prefix(&top).unwrap_or(entry.path());
                if is_markdown(&entry)
                    && glob.is_match(inside)
                    && let Ok(metadata) = entry.metadata()
                {
                    found.push((entry.into_path(), metadata));
                }
            }
            Err(error) => {
                if let Some(path) = error.path()
                    && let Some(cause) = error.io_error()
                    && cause.kind() == io::ErrorKind::PermissionDenied
                {
                    on_denied(path, cause);
                }
            }
        }
    }
    Ok(found)
}

fn matcher(glob: &str) -> Result<globset::GlobMatcher> {
    match globset::GlobBuilder::new(glob).literal_separator(true).build() {
        Ok(glob) => Ok(glob.compile_matcher()),
        Err(error) => Err(Error::refused(error.to_string(), "Write it like ~/notes/**/*.md.")),
    }
}

fn is_markdown(entry: &walkdir::DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy().to_lowercase();
    entry.file_type().is_file()
        && (name.ends_with(".md") || name.ends_with(".markdown"))
        && !name.starts_with(".env")
        && !private::is_litter(entry.file_name())
}

fn document(id: String, text: String, tag: &str, metadata: &Metadata) -> Document {
    let heading = first_heading(&text);
    let title = heading.as_deref().unwrap_or(recall_model::text::file_name(&id));
    Document {
        title: one_line(&Redactor::default().redact(title), MAX_TITLE_CHARS),
        tags: if tag.is_empty() { Vec::new() } else { vec![tag.to_owned()] },
        at: modified(metadata) / NANOS_PER_MILLI,
        id,
        text,
        ..Document::default()
    }
}

/// The words of the first heading of the top level. A `#` in front matter or in code starts none.
fn first_heading(markdown: &str) -> Option<String> {
    let mut options = Options::default();
    options.extension.front_matter_delimiter = Some("---".to_owned());
    let arena = Arena::new();
    let mut blocks = comrak::parse_document(&arena, markdown, &options).children();
    let heading =
        blocks.find(|block| matches!(&block.data().value, NodeValue::Heading(heading) if heading.level == 1))?;

    let mut words = String::new();
    for inline in heading.descendants() {
        match &inline.data().value {
            NodeValue::Text(text) => words.push_str(text),
            NodeValue::HtmlInline(tag) => words.push_str(tag),
            NodeValue::Code(code) => words.push_str(&code.literal),
            NodeValue::SoftBreak => words.push(' '),
            _ => {}
        }
    }
    Some(words).filter(|words| !words.trim().is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_real_heading_is_a_title() {
        for (markdown, title) in [
            ("---\n# owner: ops\ntags: [a]\n---\n# Deploying `web`\n", Some("Deploying web")),
            ("---\r\n# owner: ops\r\n---\r\nText\r\n", None),
            ("```sh\n# install it\nmake\n```\n\nSetting up\n====\n", Some("Setting up")),
            ("## A section\n", None),
        ] {
            assert_eq!(first_heading(markdown).as_deref(), title, "{markdown}");
        }
    }
}
