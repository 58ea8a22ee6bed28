//! `recall docs`: the user's Markdown files and notes.

use std::{path::Path, process::ExitCode};

use anyhow::Result;
use clap::{Args, Subcommand};
use recall_config::{Config, DocsSource, dates};
use recall_history::History;
use recall_ingest::documents::{self, Refreshed};
use recall_model::{Document, Match};
use recall_service::{Freshness, Visit};
use recall_store::{
    Error,
    search::{DocumentCounts, DocumentFilter, FoundDocuments},
};
use serde_json::{Value, json};

use super::list::Limit;
use crate::cli::{
    Context,
    ui::{self, ID, Out, QUIET, STRONG, count},
};

#[derive(Args)]
pub struct Docs {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Read the files that changed; this is what bare `recall docs` does
    Index,
    /// Index the Markdown files that a glob or a folder names
    Add {
        /// Such as '~/notes/**/*.md'; quote it, so that the shell leaves it alone
        glob: String,
        /// A tag for these files
        #[arg(long, default_value = "")]
        tag: String,
        /// Leave out every path that holds this text
        #[arg(long, value_name = "TEXT")]
        exclude: Vec<String>,
    },
    /// Stop indexing a glob, or remove a note
    Remove {
        /// A glob as `add` printed it, or a note's id
        name: String,
    },
    /// Find documents and notes by their words
    Search {
        /// Words in any order, or "a phrase"
        #[arg(required = true)]
        query: Vec<String>,
        #[command(flatten)]
        choice: Choice,
    },
    /// List documents and notes, newest first
    List(Choice),
    /// Print a document or a note
    Show {
        /// A file's path, or a note's id
        id: String,
    },
}

#[derive(Args)]
struct Choice {
    /// With this tag
    #[arg(long, alias = "source")]
    tag: Option<String>,
    #[command(flatten)]
    limit: Limit,
}

impl Docs {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.visit(Freshness::Recent).await?;
        let config = match &self.action {
            Some(Action::Add { glob, tag, exclude }) => add(context, glob, tag, exclude)?,
            Some(Action::Remove { name }) => remove(context, &visit, name).await?,
            _ => context.config()?.clone(),
        };

        let refreshed = visit.service().refresh_documents().await?;
        refreshed.problems.iter().for_each(ui::problem);

        match &self.action {
            Some(Action::Search { query, choice }) => list(context, &visit, &query.join(" "), choice).await,
            Some(Action::List(choice)) => list(context, &visit, "", choice).await,
            Some(Action::Show { id }) => show(context, &visit, id).await,
            _ => summarise(context, &visit, &config, &refreshed).await,
        }
    }
}

async fn show(context: &Context, visit: &Visit, given: &str) -> Result<ExitCode> {
    let id = if given.starts_with(Document::NOTE) { given.to_owned() } else { full_path(given)? };
    let document = visit.document(&id).await?;
    visit.log_reading(&document.id, &document.id).await;

    if context.json {
        return ui::json(&json!({ "id": document.id, "title": document.title, "text": document.text }));
    }
    ui::say(&document.text)
}

/// Absolute, unless it starts at `~`.
fn full_path(path: &str) -> Result<String> {
    if Path::new(path).starts_with("~") {
        return Ok(path.to_owned());
    }
    Ok(std::path::absolute(path)?.display().to_string())
}

fn add(context: &Context, glob: &str, tag: &str, exclude: &[String]) -> Result<Config> {
    let source = DocsSource { glob: full_path(glob)?, tag: tag.to_owned() };
    if documents::files(&source, &context.locations, &mut |_, _| {})?.is_empty() {
        ui::note(&format!("Warning: no Markdown file matches {} yet.", source.glob));
    }

    if !exclude.is_empty() {
        let mut excluded = context.config()?.docs.exclude.clone();
        excluded.retain(|known| !exclude.contains(known));
        excluded.extend_from_slice(exclude);
        Config::set_list(&context.locations, "docs", "exclude", &excluded)?;
    }
    Ok(Config::add_docs_source(&context.locations, source)?)
}

async fn remove(context: &Context, visit: &Visit, name: &str) -> Result<Config> {
    let config = context.config()?;
    let glob = full_path(name)?;
    if visit.service().remove_note(name).await? {
        ui::note(&format!("Removed {name}."));
        return Ok(config.clone());
    }

    if config.docs.sources.iter().all(|source| source.glob != glob) {
        let problem = format!("{name} is neither a note nor an indexed glob");
        let hint = "`recall docs` lists the globs, and `recall docs list` the notes.";
        return Err(Error::refused(problem, hint).into());
    }
    Ok(Config::remove_docs_source(&context.locations, &glob)?)
}

async fn summarise(context: &Context, history: &History, config: &Config, refreshed: &Refreshed) -> Result<ExitCode> {
    let DocumentCounts { files, notes } = history.count_documents().await?;
    if context.json {
        return ui::json(&json!({
            "files": files,
            "notes": notes,
            "read": refreshed.read,
            "removed": refreshed.removed,
            "sources": config.docs.sources,
        }));
    }

    let mut out = Out::new();
    out.text(&format!("{} and {} are indexed.", count(files, "file"), count(notes, "note")))?;
    for source in &config.docs.sources {
        out.line(&[(ID, &format!("  {}", source.glob)), (QUIET, &format!("  {}", source.tag))])?;
    }
    if config.docs.sources.is_empty() {
        out.text("To add your Markdown files: recall docs add '~/notes/**/*.md' --tag notes")?;
    }
    out.finish()
}

async fn list(context: &Context, visit: &Visit, query: &str, choice: &Choice) -> Result<ExitCode> {
    let project = visit.own_project().map(str::to_owned);
    let filter = DocumentFilter { tag: choice.tag.clone(), project, ..DocumentFilter::default() };

    let FoundDocuments { documents: found, matched, total } =
        visit.search_documents(query, &filter, choice.limit.page()).await?;
    ui::note_cut(found.len(), total);
    if !query.is_empty() {
        visit.log_search(query, found.iter().map(|document| document.id.clone()).collect()).await;
    }

    if context.json {
        return ui::json_list(&found, |document| document_json(document, matched));
    }
    let mut out = Out::new();
    for document in &found {
        print_document(document, &mut out)?;
    }
    let code = out.finish()?;

    if found.is_empty() {
        ui::note("Nothing found.");
    } else if matched == Match::Some {
        ui::note("No document has every word; these have some.");
    }
    Ok(code)
}

fn document_json(document: &Document, matched: Match) -> Value {
    json!({
        "id": document.id,
        "title": document.title,
        "tags": document.tags,
        "project": document.project,
        "timestamp": dates::rfc3339(document.at),
        "excerpt": document.excerpt.text,
        "match": matched,
    })
}

fn print_document(document: &Document, out: &mut Out) -> Result<()> {
    let tags: String = document.tags.iter().map(|tag| format!(" · #{tag}")).collect();
    out.line(&[(ID, &document.id), (QUIET, &format!("  {}{tags}", ui::time(document.at)))])?;
    if !document.is_note() {
        out.line(&[(STRONG, &format!("  {}", document.title))])?;
    }
    out.excerpt(&document.excerpt, ui::PLAIN)
}
