//! What a person can change. All of it goes to the library, so no sweep or rebuild touches it.

use recall_model::TurnId;

use crate::{
    Error, Result, Store,
    library::{Fact, Kind, Occasion, Snapshot},
};

const MAX_NAME_CHARS: usize = 80;
/// It may be a path.
const MAX_LABEL_CHARS: usize = 1000;
/// At a time.
const MAX_TAGS: usize = 200;
/// For a turn's note, or an edit.
pub const MAX_TEXT_BYTES: usize = 1 << 20;

impl Store {
    pub async fn bookmark(&self, turn: &TurnId, is_on: bool) -> Result<()> {
        self.set(std::slice::from_ref(turn), Kind::Bookmark, "", is_on.then_some("")).await
    }

    pub async fn tag(&self, turn: &TurnId, names: &[String], is_on: bool) -> Result<()> {
        for name in tag_names(names)? {
            self.set(std::slice::from_ref(turn), Kind::Tag, name, is_on.then_some("")).await?;
        }
        Ok(())
    }

    /// Renames a tag on every turn, or with no new name, removes it from all.
    pub async fn rename_tag(&self, old: &str, new: Option<&str>) -> Result<()> {
        let new = new.map(tag_name).transpose()?;
        let mut changes = Vec::new();
        for fact in self.library.facts(Kind::Tag).await?.into_iter().filter(|fact| fact.name == old && new != Some(old))
        {
            changes.extend(new.map(|new| Fact { name: new.to_owned(), ..fact.clone() }));
            changes.push(Fact { value: None, ..fact });
        }
        self.library.snapshot(Occasion::BeforeChange).await?;
        self.library.record(&changes).await
    }

    /// An empty note removes it.
    pub async fn note(&self, turn: &TurnId, text: &str) -> Result<()> {
        let text = limited("a note", text.trim())?;
        self.set(std::slice::from_ref(turn), Kind::Note, "", Some(text).filter(|text| !text.is_empty())).await
    }

    /// `key` is a segment's, or [`Fact::PROMPT`]. No text reverts to the original.
    pub async fn edit(&self, turn: &TurnId, key: &str, text: Option<&str>) -> Result<()> {
        limited("a segment's key", key)?;
        let text = text.map(|text| limited("an edit", text)).transpose()?;
        self.set(std::slice::from_ref(turn), Kind::Edit, key, text).await
    }

    /// Hides turns. Their bytes stay in the archive.
    pub async fn delete(&self, turns: &[TurnId], _taken_first: &Snapshot) -> Result<()> {
        // Under every id, since the one that is shown may be unknown to an index on another machine.
        let ids = self.reader().ids_of(turns, false).await?;
        self.library.record(&ids.iter().map(|id| Fact::new(Kind::Deleted, id, "", Some(""))).collect::<Vec<_>>()).await
    }

    pub async fn undelete(&self, turns: &[TurnId]) -> Result<()> {
        self.set(turns, Kind::Deleted, "", None).await
    }

    /// Gives the session of a transcript one more project name to be found by.
    pub async fn label(&self, transcript: &recall_archive::FileKey, name: &str) -> Result<()> {
        if name.chars().nth(MAX_LABEL_CHARS).is_some() {
            let hint = format!("Use {MAX_LABEL_CHARS} characters at most. The transcript was imported without it.");
            return Err(Error::refused("that is too long for a project's name", hint));
        }
        let sessions = sqlx::query_scalar::<_, String>(
            "SELECT agent || ':' || session_id FROM sessions WHERE id = (SELECT session FROM transcripts WHERE file = ?)",
        );
        let sessions = sessions.bind(transcript.id()).fetch_all(&mut *self.index.connect().await?).await?;
        self.library
            .record(&sessions.iter().map(|id| Fact::new(Kind::Label, id, "", Some(name))).collect::<Vec<_>>())
            .await
    }

    /// An empty alias removes it.
    pub async fn alias(&self, project: &str, alias: &str) -> Result<()> {
        let alias =
            Some(alias.trim()).filter(|alias| !alias.is_empty()).map(|alias| checked("an alias", alias)).transpose()?;
        let others = self.reader().paths_of(project).await?;
        let merged: Vec<_> = self.reader().merges().await?.into_iter().map(|(part, _)| part).collect();
        // Another machine may have named its own clone.
        let clones = others.iter().filter(|path| *path != project && !merged.contains(path));
        let facts = clones.map(|path| Fact::new(Kind::Alias, path, "", None)).chain([Fact::new(
            Kind::Alias,
            project,
            "",
            alias,
        )]);
        self.library.record(&facts.collect::<Vec<_>>()).await
    }

    /// Makes `project`, and whatever was merged into it, part of `into`.
    pub async fn merge_project(&self, project: &str, into: &str) -> Result<()> {
        let merges = self.library.facts(Kind::Merge).await?;
        let into =
            merges.iter().find(|merge| merge.subject == into).and_then(|merge| merge.value.as_deref()).unwrap_or(into);
        if project == into {
            return Err(Error::refused("a project cannot be merged into itself", "Choose another project."));
        }
        let parts =
            merges.iter().filter(|merge| merge.value.as_deref() == Some(project)).map(|merge| merge.subject.as_str());
        let changes: Vec<_> = parts.chain([project]).map(|part| Fact::new(Kind::Merge, part, "", Some(into))).collect();
        self.library.record(&changes).await
    }

    pub async fn unmerge_project(&self, project: &str) -> Result<()> {
        self.library.record(&[Fact::new(Kind::Merge, project, "", None)]).await
    }

    /// Sets the fact under the given ids, and clears it under every other id that those turns have.
    async fn set(&self, turns: &[TurnId], kind: Kind, name: &str, value: Option<&str>) -> Result<()> {
        let given: std::collections::HashSet<&str> = turns.iter().map(TurnId::as_str).collect();
        let fact = |id: &String| Fact::new(kind, id, name, value.filter(|_| given.contains(id.as_str())));
        self.library.record(&self.reader().all_ids(turns).await?.iter().map(fact).collect::<Vec<_>>()).await
    }
}

/// The tags as they are kept, or an error if any cannot be one.
pub fn tag_names(names: &[String]) -> Result<Vec<&str>> {
    if names.len() > MAX_TAGS {
        return Err(Error::refused(format!("{} tags are too many", names.len()), format!("Give {MAX_TAGS} at most.")));
    }
    names.iter().map(|name| tag_name(name)).collect()
}

fn limited<'a>(what: &str, text: &'a str) -> Result<&'a str> {
    if text.len() > MAX_TEXT_BYTES {
        let problem = format!("{what} cannot be over {} MiB", MAX_TEXT_BYTES >> 20);
        return Err(Error::refused(problem, "Shorten it. Nothing was changed."));
    }
    Ok(text)
}

fn tag_name(name: &str) -> Result<&str> {
    checked("a tag", name.trim().trim_start_matches('#').trim())
}

fn checked<'a>(what: &str, name: &'a str) -> Result<&'a str> {
    if name.is_empty() || name.chars().nth(MAX_NAME_CHARS).is_some() || name.contains(char::is_control) {
        let hint = format!("Use 1 to {MAX_NAME_CHARS} characters, on one line.");
        return Err(Error::refused(format!("{:?} cannot be {what}", recall_model::text::head(name, 100)), hint));
    }
    Ok(name)
}
