//! Keeps the index in step with the library.

use sqlx::{AssertSqlSafe, Connection, SqliteConnection};

use super::{Index, Sighting, documents::follow_notes, files::write_sightings, unsettled::read_sighting};
use crate::{
    Result,
    library::{HOOK, Mark, PROMPTS_AS_JSON, Position, Rows},
    sql,
};

impl Index {
    /// Takes in the prompts and edits that the library gained. One that was replaced is read from its start.
    pub async fn follow_library(&self) -> Result<()> {
        let mut db = self.connect().await?;
        let followed: String = sqlx::query_scalar("SELECT library FROM progress").fetch_one(&mut *db).await?;
        let followed: Mark = sql::from_json(&followed)?;
        let mark = Mark::of(&mut db).await?;
        if mark == followed {
            return Ok(());
        }
        let has_only_grown = followed.is_reached(&mut db).await?;
        let from = if has_only_grown { followed.position } else { Position::default() };

        let mut transaction = db.begin_with("BEGIN IMMEDIATE").await?;
        follow_prompts(&mut transaction, from.prompts, mark.position.prompts).await?;
        unsettle_edited_sessions(&mut transaction, from.changes).await?;
        follow_notes(&mut transaction, from.changes).await?;

        let revision_step = i64::from(from == Position::default());
        let note_progress = sqlx::query("UPDATE progress SET library = ?, revision = revision + ?");
        note_progress.bind(sql::json(&mark)).bind(revision_step).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// The prompts that the hook caught and the library no longer has, because an earlier copy of it was put back.
    pub async fn prompts_missing_from_library(&self) -> Result<Rows> {
        let statement = format!(
            "SELECT {PROMPTS_AS_JSON} FROM (
                 SELECT g.*, s.session_id, NULL AS response
                 FROM sightings g
                 JOIN sessions s ON s.id = g.session
                 WHERE source = '{HOOK}' AND g.id NOT IN (SELECT id FROM library.prompts))"
        );
        let mut db = self.connect().await?;
        let missing: String = sqlx::query_scalar(AssertSqlSafe(statement)).fetch_one(&mut *db).await?;
        Ok(Rows { prompts: sql::parse(&missing)?, ..Rows::default() })
    }

    /// Has the sessions settled again whose folders were never looked into, or not when they were last settled.
    pub async fn unsettle_unseen_folders(&self) -> Result<()> {
        let unsettle = sqlx::query(
            "UPDATE sessions SET unsettled = 1 WHERE id IN (
                 SELECT session FROM turns t
                 JOIN sessions s ON s.id = t.session
                 WHERE NOT EXISTS (
                     SELECT 1 FROM library.facts WHERE kind = 'folder' AND subject = t.cwd AND value = s.project))",
        );
        unsettle.execute(&mut *self.connect().await?).await?;
        Ok(())
    }
}

/// Makes a sighting of each of the library's prompts after number `after`, up to number `last`.
async fn follow_prompts(db: &mut SqliteConnection, after: i64, last: i64) -> Result<()> {
    let query = sqlx::query(
        "SELECT id, source, machine, agent, session_id, cwd, prompt_id, at, text, same_as, 0 AS is_stray
         FROM library.prompts
         WHERE seq > ? AND seq <= ?",
    );
    let rows = query.bind(after).bind(last).fetch_all(&mut *db).await?;
    let sightings: Vec<Sighting> = rows.iter().map(read_sighting).collect::<Result<_>>()?;
    write_sightings(db, sightings.iter().collect()).await
}

/// Those with an edit, a note or a deleted part after change number `after`. From 0, also those whose full text may hold one that the
/// library no longer has.
async fn unsettle_edited_sessions(db: &mut SqliteConnection, after: i64) -> Result<()> {
    let unsettle = sqlx::query(
        "UPDATE sessions SET unsettled = 1 WHERE id IN (
             SELECT t.session FROM library.changes c
             LEFT JOIN sightings g ON g.id = c.subject
             JOIN turns t ON t.key = coalesce(g.turn_key, c.subject)
             WHERE c.seq > ?1 AND c.kind IN ('edit', 'note')
             UNION
             SELECT t.session FROM library.changes c
             JOIN sightings g ON g.id = c.subject AND g.part IS NOT NULL
             JOIN turns t ON t.key = g.turn_key
             WHERE c.seq > ?1 AND c.kind = 'deleted'
             UNION
             SELECT t.session FROM library.changes c
             JOIN turns t ON t.former_id = c.subject
             WHERE c.seq > ?1 AND c.kind = 'edit'
             UNION
             SELECT session FROM turns WHERE ?1 = 0 AND extras != 0)",
    );
    unsettle.bind(after).execute(db).await?;
    Ok(())
}
