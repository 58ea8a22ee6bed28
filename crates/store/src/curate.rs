//! What a person can change. All of it goes to the library, so no sweep or rebuild touches it.

use std::{collections::HashSet, slice};

use recall_archive::FileKey;
use recall_model::{TurnId, lineage::split_part};

use crate::{
    Error, Result, Store,
    library::{Fact, Kind, Occasion, Snapshot},
};

/// The value of a deletion. The first release left it empty, and its turns could hold more than today's.
const THIS_TURN_ALONE: &str = "turn";
const MAX_NAME_CHARS: usize = 80;
/// A label may be a path.
const MAX_LABEL_CHARS: usize = 1000;
/// In one request.
const MAX_TAGS: usize = 200;
/// For a turn's note, or an edit.
pub const MAX_TEXT_BYTES: usize = MIB;
const MIB: usize = 1 << 20;
/// How much of a refused name is quoted in the error.
const QUOTED_CHARS: usize = 100;

impl Store {
    pub async fn bookmark(&self, turn: &TurnId, is_on: bool) -> Result<()> {
        self.set(slice::from_ref(turn), Kind::Bookmark, "", flag(is_on)).await
    }

    pub async fn tag(&self, turn: &TurnId, names: &[String], is_on: bool) -> Result<()> {
        for name in tag_names(names)? {
            self.set(slice::from_ref(turn), Kind::Tag, name, flag(is_on)).await?;
        }
        Ok(())
    }

    /// Renames a tag on every turn, or with no new name, removes it from all.
    pub async fn rename_tag(&self, old: &str, new: Option<&str>) -> Result<()> {
        let new = new.map(tag_name).transpose()?;
        let is_same_name = new == Some(old);

        let mut changes = Vec::new();
        for fact in self.library.facts(Kind::Tag).await? {
            if fact.name != old || is_same_name {
                continue;
            }
            if let Some(new) = new {
                changes.push(Fact { name: new.to_owned(), ..fact.clone() });
            }
            changes.push(Fact { value: None, ..fact });
        }

        self.library.snapshot(Occasion::BeforeChange).await?;
        self.library.record(&changes).await
    }

    /// An empty note removes it.
    pub async fn note(&self, turn: &TurnId, text: &str) -> Result<()> {
        let text = text.trim();
        check_size("a note", text)?;
        let note = if text.is_empty() { None } else { Some(text) };
        self.set(slice::from_ref(turn), Kind::Note, "", note).await
    }

    /// `key` is a segment's, or [`Fact::PROMPT`]. No text reverts to the original.
    pub async fn edit(&self, turn: &TurnId, key: &str, text: Option<&str>) -> Result<()> {
        check_size("a segment's key", key)?;
        if let Some(text) = text {
            check_size("an edit", text)?;
            if text.trim().is_empty() {
                return Err(Error::refused("an edit cannot be empty", "To hide the turn, delete it."));
            }
        }

        // The same segment may have been edited under another id of the turn, or under that of its part.
        let parts = self.reader().part_ids(turn).await?;
        let mut facts = self.facts_setting(slice::from_ref(turn), Kind::Edit, key, text).await?;
        facts.retain(|fact| fact.subject == turn.as_str() || parts.iter().all(|part| part.id != fact.subject));
        if let Some((number, key_inside)) = split_part(key) {
            let its_ids = parts.iter().filter(|part| part.part == number);
            facts.extend(its_ids.map(|part| Fact::new(Kind::Edit, &part.id, key_inside, None)));
        } else if key != Fact::PROMPT {
            let former_ids = self.reader().former_ids(slice::from_ref(turn)).await?;
            facts.extend(former_ids.iter().map(|id| Fact::new(Kind::Edit, id, key, None)));
        }
        self.library.record(&facts).await
    }

    /// Hides turns. Their bytes stay in the archive.
    pub async fn delete(&self, turns: &[TurnId], _taken_first: &Snapshot) -> Result<()> {
        // Under every id, since the one that is shown may be unknown to an index on another machine.
        let ids = self.reader().own_ids(turns).await?;
        let facts: Vec<_> = ids.iter().map(|id| Fact::new(Kind::Deleted, id, "", Some(THIS_TURN_ALONE))).collect();
        self.library.record(&facts).await
    }

    pub async fn undelete(&self, turns: &[TurnId]) -> Result<()> {
        // One that went to the trash as part of its former turn comes out alone.
        let former_ids: HashSet<String> = self.reader().former_ids(turns).await?.into_iter().collect();
        let mut deletions = self.library.facts(Kind::Deleted).await?;
        deletions.retain(|deletion| former_ids.contains(&deletion.subject));
        for deletion in &mut deletions {
            deletion.value = Some(THIS_TURN_ALONE.to_owned());
        }
        self.library.record(&deletions).await?;
        self.set(turns, Kind::Deleted, "", None).await
    }

    /// Gives the session of a transcript one more project name to be found by.
    pub async fn label(&self, transcript: &FileKey, name: &str) -> Result<()> {
        if is_longer_than(name, MAX_LABEL_CHARS) {
            let hint = format!("Use {MAX_LABEL_CHARS} characters at most. The transcript was imported without it.");
            return Err(Error::refused("that is too long for a project's name", hint));
        }

        let query = sqlx::query_scalar::<_, String>(
            "SELECT agent || ':' || session_id
             FROM sessions
             WHERE id = (SELECT session FROM transcripts WHERE file = ?)",
        );
        let sessions = query.bind(transcript.id()).fetch_all(&mut *self.index.connect().await?).await?;
        let facts: Vec<_> = sessions.iter().map(|key| Fact::new(Kind::Label, key, "", Some(name))).collect();
        self.library.record(&facts).await
    }

    /// An empty alias removes it.
    pub async fn alias(&self, project: &str, alias: &str) -> Result<()> {
        let alias = match alias.trim() {
            "" => None,
            alias => Some(checked_name("an alias", alias)?),
        };
        let paths = self.reader().paths_of(project).await?;
        let merges = self.reader().merges().await?;

        // Another machine may have given its own clone an alias, which this one replaces.
        let mut facts = Vec::new();
        for path in &paths {
            let is_merged = merges.iter().any(|merge| merge.path == *path);
            if path != project && !is_merged {
                facts.push(Fact::new(Kind::Alias, path, "", None));
            }
        }
        facts.push(Fact::new(Kind::Alias, project, "", alias));
        self.library.record(&facts).await
    }

    /// Sets the fact under the given ids, and clears it under every other id that those turns have.
    async fn set(&self, turns: &[TurnId], kind: Kind, name: &str, value: Option<&str>) -> Result<()> {
        let facts = self.facts_setting(turns, kind, name, value).await?;
        self.library.record(&facts).await
    }

    async fn facts_setting(&self, turns: &[TurnId], kind: Kind, name: &str, value: Option<&str>) -> Result<Vec<Fact>> {
        let given: HashSet<&str> = turns.iter().map(TurnId::as_str).collect();
        let mut facts = Vec::new();
        for id in self.reader().all_ids(turns).await? {
            let value = if given.contains(id.as_str()) { value } else { None };
            facts.push(Fact::new(kind, &id, name, value));
        }
        Ok(facts)
    }
}

/// The value of a fact that is only there or not.
fn flag(is_on: bool) -> Option<&'static str> {
    is_on.then_some("")
}

/// The tags as they are kept, or an error if any cannot be one.
pub fn tag_names(names: &[String]) -> Result<Vec<&str>> {
    if names.len() > MAX_TAGS {
        return Err(Error::refused(format!("{} tags are too many", names.len()), format!("Give {MAX_TAGS} at most.")));
    }
    names.iter().map(|name| tag_name(name)).collect()
}

fn tag_name(name: &str) -> Result<&str> {
    checked_name("a tag", name.trim().trim_start_matches('#').trim())
}

fn checked_name<'a>(what: &str, name: &'a str) -> Result<&'a str> {
    if name.is_empty() || is_longer_than(name, MAX_NAME_CHARS) || name.contains(char::is_control) {
        let problem = format!("{:?} cannot be {what}", recall_model::text::head(name, QUOTED_CHARS));
        let hint = format!("Use 1 to {MAX_NAME_CHARS} characters, on one line.");
        return Err(Error::refused(problem, hint));
    }
    Ok(name)
}

fn check_size(what: &str, text: &str) -> Result<()> {
    if text.len() > MAX_TEXT_BYTES {
        let problem = format!("{what} cannot be over {} MiB", MAX_TEXT_BYTES / MIB);
        return Err(Error::refused(problem, "Shorten it. Nothing was changed."));
    }
    Ok(())
}

fn is_longer_than(text: &str, chars: usize) -> bool {
    text.chars().nth(chars).is_some()
}
