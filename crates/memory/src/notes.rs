use recall_model::Note;
use recall_store::{Error, Result, Store, library::Fact, tag_names};

const MAX_NOTE_BYTES: usize = 32_000;

/// Returns the note's id. A note may be handed to agents for years, so it must say where it came from.
pub async fn remember(store: &Store, mut note: Note) -> Result<String> {
    for (name, value) in [("text", &mut note.text), ("source", &mut note.source), ("evidence", &mut note.evidence)] {
        *value = value.trim().to_owned();
        if value.is_empty() || value.len() > MAX_NOTE_BYTES {
            let problem = format!("a note's {name} must be 1 to {MAX_NOTE_BYTES} bytes long");
            return Err(Error::refused(
                problem,
                "Say what is so, who says it, and what shows it. Keep long texts as Markdown files.",
            ));
        }
    }
    note.tags.retain(|tag| !tag.trim().is_empty());
    note.tags = tag_names(&note.tags)?.into_iter().map(str::to_owned).collect();
    let sieve = recall_ingest::Sieve::load(&store.locations)?;
    if sieve.excludes(&note.project) {
        return Err(Error::refused(
            "this project is excluded, so nothing of it is kept",
            "Take it out of `exclude` in config.toml, or save the note for all projects.",
        ));
    }
    for text in [&mut note.text, &mut note.source, &mut note.evidence].into_iter().chain(&mut note.tags) {
        sieve.masker().mask_text(text);
    }
    let fact = Fact::of_note(&note);
    store.library.record(std::slice::from_ref(&fact)).await?;
    store.index.follow_library().await?;
    Ok(fact.subject)
}

/// The project of a note that is saved in `cwd`. It is empty for one that holds everywhere.
pub async fn note_project(store: &Store, cwd: &std::path::Path, is_everywhere: bool) -> Result<String> {
    let project = if is_everywhere { None } else { crate::own_project(store, cwd).await? };
    Ok(project.unwrap_or_default())
}
