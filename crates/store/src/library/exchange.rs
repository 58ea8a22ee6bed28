//! The library's rows as plain values: for other machines, for backups and for older tools' text.

use std::collections::HashSet;

use recall_archive::{Clock, Rule};
use recall_config::Folder;
use recall_model::{Agent, Millis, Note, SessionKey, TurnId};
use recall_secrets::{Masker, Shape};
use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, Connection, Row, SqliteConnection};

use super::{HOOK, Kind, Library, LibraryReader, facts::CLOCK_SHIFT};
use crate::{Result, sql};

/// Selects rows of `changes` as one JSON list of [`ChangeRow`].
const CHANGES_AS_JSON: &str = "json_group_array(json_object(
    'machine', machine, 'clock', clock, 'kind', kind,
    'subject', subject, 'name', name, 'value', value, 'replaces', replaces))";

/// Selects rows of `prompts` as one JSON list of [`PromptRow`].
pub(crate) const PROMPTS_AS_JSON: &str = "json_group_array(json_object(
    'id', id, 'source', source, 'machine', machine, 'agent', agent, 'session_id', session_id, 'cwd', cwd,
    'prompt_id', prompt_id, 'at', at, 'text', text, 'response', response, 'same_as', same_as))";

const CHANGES_AT_ONCE: usize = 2000;
const PROMPTS_AT_ONCE: usize = 500;

/// The shape of a response that is kept in the library.
const SEGMENTS: Shape = Shape { structure: &["kind", "key", "call_id", "change"], payloads: &[] };

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangeRow {
    pub machine: String,
    pub clock: i64,
    /// Text, so that a kind from a newer Recall is passed on unharmed.
    pub kind: String,
    pub subject: String,
    pub name: String,
    pub value: Option<String>,
    pub replaces: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PromptRow {
    pub id: TurnId,
    /// `hook`, or the name of an older tool.
    pub source: String,
    pub machine: String,
    pub agent: Agent,
    pub session_id: String,
    pub cwd: String,
    pub prompt_id: Option<String>,
    pub at: Millis,
    pub text: String,
    /// A JSON list of segments.
    pub response: Option<String>,
    pub same_as: Option<TurnId>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rows {
    pub changes: Vec<ChangeRow>,
    pub prompts: Vec<PromptRow>,
}

/// How far the library has been read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub(crate) changes: i64,
    pub(crate) prompts: i64,
}

impl Rows {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.prompts.is_empty()
    }

    pub(super) fn count(&self) -> usize {
        self.changes.len() + self.prompts.len()
    }

    pub(super) fn append(&mut self, more: Self) {
        self.changes.extend(more.changes);
        self.prompts.extend(more.prompts);
    }

    /// A name for each row, which is the same on every machine and quotes none of its text.
    pub fn ids(&self) -> Vec<String> {
        self.changes.iter().map(ChangeRow::row_id).chain(self.prompts.iter().map(PromptRow::row_id)).collect()
    }

    /// Keeps the rows whose ids are wanted.
    pub fn retain(&mut self, is_wanted: impl Fn(&String) -> bool) {
        self.changes.retain(|change| is_wanted(&change.row_id()));
        self.prompts.retain(|prompt| is_wanted(&prompt.row_id()));
    }

    /// Drops and masks what was forgotten. Returns whether there was any.
    pub fn forget(&mut self, rule: &Rule, masker: &Masker) -> bool {
        let count_before = self.count();
        self.changes.retain(|change| !change.is_forgotten(rule));
        self.prompts.retain(|prompt| !prompt.is_forgotten(rule, masker));

        let mut has_changed = self.count() < count_before;
        for change in &mut self.changes {
            has_changed |= change.mask(masker);
        }
        for prompt in &mut self.prompts {
            has_changed |= prompt.mask(masker);
        }
        has_changed
    }
}

impl ChangeRow {
    fn row_id(&self) -> String {
        format!("{}:{}", self.machine, self.clock)
    }

    /// The folder that it is about, if it is about one: a project's name, its remote, or a note saved in it.
    pub fn folder(&self) -> Option<String> {
        const OF_FOLDERS: [Kind; 5] = [Kind::Alias, Kind::Merge, Kind::Folder, Kind::Remote, Kind::Repository];
        if self.kind == Kind::Remembered.key() {
            let note: Note = serde_json::from_str(self.value.as_ref()?).ok()?;
            return Some(note.project);
        }
        let is_of_folder = OF_FOLDERS.iter().any(|kind| kind.key() == self.kind);
        is_of_folder.then(|| self.subject.clone())
    }

    fn is_forgotten(&self, rule: &Rule) -> bool {
        let made_at = self.clock >> CLOCK_SHIFT;
        rule.turns.contains(&TurnId::stored(&self.subject))
            || self.folder().is_some_and(|folder| rule.covers_folder(&folder, made_at))
    }

    /// Returns whether anything was masked.
    fn mask(&mut self, masker: &Masker) -> bool {
        let mut has_changed = match &mut self.value {
            Some(note) if self.kind == Kind::Remembered.key() => masker.mask_json(note, Shape::default()),
            Some(text) => masker.mask_text(text),
            None => false,
        };
        // Any other subject is an id, and a mask would cut the change off from it.
        if Folder::is_path(&self.subject) {
            has_changed |= masker.mask_text(&mut self.subject);
        }
        if self.kind == Kind::Tag.key() {
            has_changed |= masker.mask_text(&mut self.name);
        }
        has_changed
    }
}

impl PromptRow {
    /// It includes the response's length, since a row is replaced when its response grows.
    fn row_id(&self) -> String {
        format!("{}:{}", self.id, self.response.as_ref().map_or(0, String::len))
    }

    pub fn session(&self) -> SessionKey {
        SessionKey::new(self.agent, &self.session_id)
    }

    fn is_forgotten(&self, rule: &Rule, masker: &Masker) -> bool {
        let clock = if self.source == HOOK { Clock::Trusted } else { Clock::Doubtful };
        let is_covered = |text: &str| rule.covers_prompt(masker, &self.session(), text, self.at, clock);
        rule.turns.contains(&self.id)
            || self.same_as.as_ref().is_some_and(|id| rule.turns.contains(id))
            || recall_agents::prompt_forms(self.agent, &self.text).any(is_covered)
            || rule.covers_folder(&self.cwd, self.at)
    }

    /// Returns whether anything was masked.
    fn mask(&mut self, masker: &Masker) -> bool {
        let mut has_changed = masker.mask_text(&mut self.cwd);
        has_changed |= masker.mask_text(&mut self.text);
        if let Some(response) = &mut self.response {
            has_changed |= masker.mask_json(response, SEGMENTS);
        }
        has_changed
    }
}

impl LibraryReader {
    /// Those of the rows with these [`Rows::ids`] that are here.
    pub async fn rows_with(&self, ids: &HashSet<String>) -> Result<Rows> {
        let split_ids: Vec<(&str, i64)> = ids.iter().filter_map(|id| split_row_id(id)).collect();
        let statement = format!(
            "SELECT (SELECT {CHANGES_AS_JSON} FROM changes
                     WHERE (clock, machine) IN (SELECT value ->> 1, value ->> 0 FROM json_each(?1))) AS changes,
                    (SELECT {PROMPTS_AS_JSON} FROM prompts
                     WHERE id IN (SELECT value ->> 0 FROM json_each(?1))) AS prompts"
        );
        let query = sqlx::query(AssertSqlSafe(statement)).bind(sql::json(&split_ids));
        let found = query.fetch_one(&mut *self.connection().await?).await?;

        let mut rows =
            Rows { changes: sql::parse(found.try_get("changes")?)?, prompts: sql::parse(found.try_get("prompts")?)? };
        // A prompt was found whatever the length of its response.
        rows.retain(|id| ids.contains(id));
        Ok(rows)
    }

    /// Some of the rows after `position`, which moves past them. None means that there are no more.
    pub async fn rows_after(&self, position: &mut Position) -> Result<Rows> {
        read(&mut *self.connection().await?, position).await
    }

    /// How many of `rows` are not here.
    pub async fn count_missing(&self, rows: &Rows) -> Result<u64> {
        let changes: Vec<_> = rows.changes.iter().map(|change| (&change.machine, change.clock)).collect();
        let prompts: Vec<_> = rows.prompts.iter().map(|prompt| &prompt.id).collect();
        let count = sqlx::query_scalar(
            "SELECT (SELECT count(*) FROM json_each(?) new
                     WHERE NOT EXISTS (
                         SELECT 1 FROM changes WHERE machine = new.value ->> 0 AND clock = new.value ->> 1))
                  + (SELECT count(*) FROM json_each(?) WHERE value NOT IN (SELECT id FROM prompts))",
        );
        let mut db = self.connection().await?;
        Ok(count.bind(sql::json(&changes)).bind(sql::json(&prompts)).fetch_one(&mut *db).await?)
    }
}

impl Library {
    /// Adds the rows that are new, in any order and any number of times. Returns how many they were.
    pub async fn add_rows(&self, rows: &Rows) -> Result<u64> {
        let mut db = self.connection().await?;
        let mut transaction = db.begin_with("BEGIN IMMEDIATE").await?;
        let added = write(&mut transaction, rows).await?;
        transaction.commit().await?;
        sql::shrink_log(&mut db, &self.path).await?;
        Ok(added)
    }
}

/// A change's machine and clock, or a prompt's id and the length of its response.
fn split_row_id(row_id: &str) -> Option<(&str, i64)> {
    let (name, number) = row_id.rsplit_once(':')?;
    Some((name, number.parse().ok()?))
}

/// Some of the rows after `position`, which moves past them.
pub(super) async fn read(db: &mut SqliteConnection, position: &mut Position) -> Result<Rows> {
    let next_changes = format!(
        "SELECT coalesce(max(seq), ?1) AS last_seq, {CHANGES_AS_JSON} AS list
         FROM (SELECT * FROM changes WHERE seq > ?1 ORDER BY seq LIMIT {CHANGES_AT_ONCE})"
    );
    let changes = sqlx::query(AssertSqlSafe(next_changes)).bind(position.changes).fetch_one(&mut *db).await?;

    let next_prompts = format!(
        "SELECT coalesce(max(seq), ?1) AS last_seq, {PROMPTS_AS_JSON} AS list
         FROM (SELECT * FROM prompts WHERE seq > ?1 ORDER BY seq LIMIT {PROMPTS_AT_ONCE})"
    );
    let prompts = sqlx::query(AssertSqlSafe(next_prompts)).bind(position.prompts).fetch_one(&mut *db).await?;

    *position = Position { changes: changes.try_get("last_seq")?, prompts: prompts.try_get("last_seq")? };
    Ok(Rows { changes: sql::parse(changes.try_get("list")?)?, prompts: sql::parse(prompts.try_get("list")?)? })
}

/// Returns how many rows were new.
pub(super) async fn write(db: &mut SqliteConnection, rows: &Rows) -> Result<u64> {
    let changes = sql::json(&rows.changes);
    let prompts = sql::json(&rows.prompts);

    // An older tool may have gone on with a turn since it was first taken over.
    let remove_outgrown = sqlx::query(
        "DELETE FROM prompts WHERE seq IN (
             SELECT seq FROM json_each(?) new
             CROSS JOIN prompts old ON old.id = value ->> 'id'
             WHERE length(value ->> 'response') > coalesce(length(old.response), 0))",
    );
    remove_outgrown.bind(&prompts).execute(&mut *db).await?;

    // `OR IGNORE` would also apply inside the trigger that keeps `facts`.
    let add_changes = sqlx::query(
        "INSERT INTO changes (machine, clock, kind, subject, name, value, replaces)
         SELECT value ->> 'machine', value ->> 'clock', value ->> 'kind', value ->> 'subject',
                value ->> 'name', value ->> 'value', value ->> 'replaces'
         FROM json_each(?) WHERE true
         ON CONFLICT DO NOTHING",
    );
    let new_changes = add_changes.bind(changes).execute(&mut *db).await?.rows_affected();

    let add_prompts = sqlx::query(
        "INSERT OR IGNORE INTO prompts
             (id, source, machine, agent, session_id, cwd, prompt_id, at, text, response, same_as)
         SELECT value ->> 'id', value ->> 'source', value ->> 'machine', value ->> 'agent', value ->> 'session_id',
                value ->> 'cwd', value ->> 'prompt_id', value ->> 'at', value ->> 'text', value ->> 'response',
                value ->> 'same_as'
         FROM json_each(?)",
    );
    let new_prompts = add_prompts.bind(prompts).execute(&mut *db).await?.rows_affected();

    Ok(new_changes + new_prompts)
}
