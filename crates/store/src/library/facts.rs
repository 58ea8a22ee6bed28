//! Bookmarks, tags, notes, edits, aliases and deletions are all facts: a kind, a subject, a name
//! and a value. They are written as a log of changes, so that machines can exchange them.

use std::collections::HashMap;

use recall_config::dates;
use recall_model::{Document, Millis, Note};
use sqlx::Row;

use super::{Library, LibraryReader};
use crate::{Result, sql};

/// A change's clock is its time in milliseconds, shifted to leave room for a counter.
pub(super) const CLOCK_SHIFT: u32 = 16;
/// How many hex digits of a note's hash are in its id.
const NOTE_HASH_DIGITS: usize = 12;

/// Adds a change for each fact that differs from what is known.
///
/// `?1` is the machine, `?2` the clock now, and `?4` whether a known fact may be replaced. `?3` lists the facts, each
/// as `[kind, subject, name, value]`.
///
/// While some clock is over a second ahead of the time, a random step is added. Without it, a library that was put
/// back would give new changes the clocks of those that it lost.
const RECORD_CHANGES: &str = "
    INSERT INTO changes (machine, clock, kind, subject, name, value, replaces)
    SELECT ?1,
           (SELECT max(?2, latest + 1 + iif(latest > ?2 + (1000 << 16), random() & 0xffffff, 0))
            FROM (SELECT coalesce(max(clock), 0) AS latest FROM changes)) + new.key,
           new.value ->> 0, new.value ->> 1, new.value ->> 2, new.value ->> 3,
           old.machine || ':' || old.clock
    FROM json_each(?3) new
    LEFT JOIN facts old ON (old.kind, old.subject, old.name) = (new.value ->> 0, new.value ->> 1, new.value ->> 2)
    WHERE old.value IS NOT new.value ->> 3 AND (?4 OR old.clock IS NULL)";

/// What becomes of a fact of which something was said before.
#[derive(Clone, Copy, PartialEq, Eq)]
enum IfKnown {
    Replace,
    Keep,
}

/// Their names, in lower case, are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    /// Of a turn's id.
    Bookmark,
    /// Of a turn's id, named by the tag.
    Tag,
    /// Of a turn's id.
    Note,
    /// Of a turn's id, named by a segment's key or [`Fact::PROMPT`].
    Edit,
    /// Of a turn's id.
    Deleted,
    /// Of a project's path.
    Alias,
    /// Of a project's path; the value is the project that it is now part of.
    Merge,
    /// Of a folder, named by its machine; the value is its project.
    Folder,
    /// Of a project's path, named by its machine; the value is its git remote.
    Remote,
    /// Of a project's path, named by its machine: git was found there.
    Repository,
    /// Of a machine's id; the value is its name.
    Machine,
    /// Of a note's id; the value is the note as JSON.
    Remembered,
    /// Of a turn's id, a session's key or a document's id, which is never injected.
    Muted,
    /// Of a session's key; the value is the project's name that `import-file` was given.
    Label,
    /// Of a lesson's id; the value is when it was adopted.
    Lesson,
}

impl Kind {
    pub(crate) fn key(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    pub kind: Kind,
    pub subject: String,
    pub name: String,
    /// `None` removes it.
    pub value: Option<String>,
}

impl Fact {
    /// The name of an edit to a turn's prompt.
    pub const PROMPT: &str = "prompt";

    pub fn new(kind: Kind, subject: &str, name: &str, value: Option<&str>) -> Self {
        Self { kind, subject: subject.to_owned(), name: name.to_owned(), value: value.map(str::to_owned) }
    }

    /// Saying the same thing again in the same project gives the same note.
    pub fn of_note(note: &Note) -> Self {
        let hash = blake3::hash(format!("{}\n{}", note.project, note.text).as_bytes()).to_hex();
        let id = format!("{}{}", Document::NOTE, &hash[..NOTE_HASH_DIGITS]);
        Self::new(Kind::Remembered, &id, "", Some(&sql::json(note)))
    }
}

impl LibraryReader {
    pub async fn facts(&self, kind: Kind) -> Result<Vec<Fact>> {
        let query = sqlx::query("SELECT subject, name, value FROM facts WHERE kind = ? AND value IS NOT NULL");
        let rows = query.bind(kind.key()).fetch_all(&self.pool).await.map_err(|error| self.own_error(error))?;

        let mut facts = Vec::with_capacity(rows.len());
        for row in rows {
            facts.push(Fact {
                kind,
                subject: row.try_get("subject")?,
                name: row.try_get("name")?,
                value: row.try_get("value")?,
            });
        }
        Ok(facts)
    }

    pub async fn has_fact(&self, kind: Kind, subject: &str, name: &str) -> Result<bool> {
        let query = sqlx::query("SELECT 1 FROM facts WHERE (kind, subject, name) = (?, ?, ?)");
        let mut db = self.connection().await?;
        let found = query.bind(kind.key()).bind(subject).bind(name).fetch_optional(&mut *db).await?;
        Ok(found.is_some())
    }

    /// Whether anything was deleted, edited, muted or removed since `at`, on any machine.
    pub async fn has_withdrawn_since(&self, at: Millis) -> Result<bool> {
        let query = sqlx::query(
            "SELECT 1 FROM changes
             WHERE clock >= ?
               AND (kind IN ('deleted', 'edit', 'muted', 'note') OR (kind = 'remembered' AND value IS NULL))",
        );
        let mut db = self.connection().await?;
        let found = query.bind(at << CLOCK_SHIFT).fetch_optional(&mut *db).await?;
        Ok(found.is_some())
    }

    /// The project that was found when each folder was first seen.
    pub async fn folder_projects(&self) -> Result<HashMap<MachineFolder, String>> {
        let mut projects = HashMap::new();
        for Fact { name: machine, subject: folder, value, .. } in self.facts(Kind::Folder).await? {
            if let Some(project) = value {
                projects.insert(MachineFolder { machine, folder }, project);
            }
        }
        Ok(projects)
    }
}

/// A folder on one machine.
#[derive(PartialEq, Eq, Hash)]
pub struct MachineFolder {
    pub machine: String,
    pub folder: String,
}

impl Library {
    /// Records all of `facts` or none. One that is already so leaves no trace.
    pub async fn record(&self, facts: &[Fact]) -> Result<()> {
        self.write_facts(facts, IfKnown::Replace).await.map_err(|error| self.own_error(error))?;
        Ok(())
    }

    /// Records only those of which nothing was ever said, so that a repeated import undoes no later change.
    pub async fn record_new(&self, facts: &[Fact]) -> Result<u64> {
        self.write_facts(facts, IfKnown::Keep).await.map_err(|error| self.own_error(error))
    }

    /// Returns how many changes were made.
    async fn write_facts(&self, facts: &[Fact], if_known: IfKnown) -> Result<u64> {
        if facts.is_empty() {
            return Ok(0);
        }
        let rows: Vec<_> = facts.iter().map(|fact| (fact.kind.key(), &fact.subject, &fact.name, &fact.value)).collect();
        let clock = dates::now().max(0) << CLOCK_SHIFT;
        let insert = sqlx::query(RECORD_CHANGES)
            .bind(&self.machine)
            .bind(clock)
            .bind(sql::json(&rows))
            .bind(if_known == IfKnown::Replace);

        let mut db = self.pool.acquire().await?;
        let written = insert.execute(&mut *db).await?.rows_affected();
        sql::shrink_log(&mut db, &self.path).await?;
        Ok(written)
    }
}
