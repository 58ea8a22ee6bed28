//! Notes that a person or an agent saves for later sessions.

use std::path::PathBuf;

use recall_config::dates;
use recall_ingest::Sieve;
use recall_model::Note;
use recall_store::{
    Error, Result,
    library::{Fact, Kind},
    tag_names,
};

use crate::Service;

const MAX_NOTE_BYTES: usize = 32_000;

/// A note may be handed to agents for years, so it must say where it came from.
pub struct NoteRequest {
    pub text: String,
    /// Who says so.
    pub source: String,
    /// What shows it.
    pub evidence: String,
    pub tags: Vec<String>,
    /// A folder of the project that it is for. `None` if it holds everywhere.
    pub folder: Option<PathBuf>,
}

pub struct SavedNote {
    pub id: String,
    /// `None` if it holds everywhere.
    pub project: Option<String>,
}

impl Service {
    pub async fn remember(&self, request: &NoteRequest) -> Result<SavedNote> {
        let project = match &request.folder {
            Some(folder) => recall_memory::own_project(self.store.reader(), folder).await?,
            None => None,
        };
        let tags: Vec<String> = request.tags.iter().filter(|tag| !tag.trim().is_empty()).cloned().collect();
        let mut note = Note {
            text: checked("text", &request.text)?,
            source: checked("source", &request.source)?,
            evidence: checked("evidence", &request.evidence)?,
            tags: tag_names(&tags)?.into_iter().map(str::to_owned).collect(),
            project: project.clone().unwrap_or_default(),
            at: dates::now(),
        };

        let sieve = Sieve::load(&self.store.locations)?;
        if sieve.excludes(&note.project) {
            return Err(Error::refused(
                "this project is excluded, so nothing of it is kept",
                "Take it out of `exclude` in config.toml, or save the note for all projects.",
            ));
        }
        mask(&mut note, &sieve);

        let fact = Fact::of_note(&note);
        self.store.library.record(std::slice::from_ref(&fact)).await?;
        self.store.index.follow_library().await?;
        Ok(SavedNote { id: fact.subject, project })
    }

    /// Returns whether there was such a note.
    pub async fn remove_note(&self, id: &str) -> Result<bool> {
        let notes = self.store.library.facts(Kind::Remembered).await?;
        let is_there = notes.iter().any(|note| note.subject == id);
        if is_there {
            self.store.library.record(&[Fact::new(Kind::Remembered, id, "", None)]).await?;
        }
        Ok(is_there)
    }
}

fn mask(note: &mut Note, sieve: &Sieve) {
    let masker = sieve.masker();
    masker.mask_text(&mut note.text);
    masker.mask_text(&mut note.source);
    masker.mask_text(&mut note.evidence);
    for tag in &mut note.tags {
        masker.mask_text(tag);
    }
}

fn checked(part: &str, text: &str) -> Result<String> {
    let text = text.trim();
    if text.is_empty() || text.len() > MAX_NOTE_BYTES {
        return Err(Error::refused(
            format!("a note's {part} must be 1 to {MAX_NOTE_BYTES} bytes long"),
            "Say what is so, who says it, and what shows it. Keep long texts as Markdown files.",
        ));
    }
    Ok(text.to_owned())
}
