//! Takes what was forgotten out of the library and its snapshots, free pages and logs included.

use std::path::Path;

use recall_archive::Rule;
use recall_config::private;
use recall_model::{Agent, Millis, SessionKey};
use recall_secrets::Masker;
use sqlx::{Connection, SqliteConnection};

use super::{
    Library, LibraryReader, MIGRATIONS, SnapshotFile,
    exchange::{self, Position, Rows},
    mark::renew_identity,
};
use crate::{Error, Result, sql};

/// Holds the identity that the library was given when it was last erased.
const ERASED: &str = "library-erased";

impl LibraryReader {
    /// How many prompts and changes hold something that `rule` forgets.
    pub async fn count_forgotten(&self, rule: &Rule) -> Result<usize> {
        let (old, _) = affected(&mut *self.connection().await?, rule, &rule.masker()).await?;
        Ok(old.changes.len() + old.prompts.len())
    }
}

impl Library {
    /// Returns the snapshots that could not be opened, and so may still hold it.
    pub async fn erase(&self, rule: &Rule) -> Result<Vec<std::path::PathBuf>> {
        let _no_new_snapshot = self.folder.wait_for_lock("snapshot").await?;
        erase(&mut *self.connection().await?, rule).await?;
        self.note_erased().await?;
        let mut unreadable = Vec::new();
        for snapshot in SnapshotFile::list(&self.folder)? {
            match erase_in_snapshot(&snapshot.path, rule).await {
                Err(error) if error.is_corruption() || matches!(error, Error::Migration(_)) => {
                    unreadable.push(snapshot.path)
                }
                outcome => outcome?,
            }
        }
        Ok(unreadable)
    }

    /// Has the next sweep erase again if a copy of the library from before a `forget` has been put back.
    pub async fn notice_if_unerased(&self) -> Result<()> {
        match private::if_present(fs_err::read(self.folder.state(ERASED)))? {
            Some(identity) if identity != self.identity().await?.as_bytes() => Rule::mark_unfinished(&self.folder)?,
            None if !Rule::names(&self.folder)?.is_empty() => {
                renew_identity(&mut *self.connection().await?).await?;
                self.note_erased().await?;
            }
            _ => {}
        }
        Ok(())
    }

    async fn note_erased(&self) -> Result<()> {
        Ok(private::write(&self.folder.state(ERASED), self.identity().await?.as_bytes())?)
    }
}

async fn erase_in_snapshot(path: &Path, rule: &Rule) -> Result<()> {
    // For one that a person named, this is the only record of when it was taken.
    let taken = fs_err::metadata(path)?.modified()?;
    sql::migrate(path, MIGRATIONS).await?;
    let mut db = SqliteConnection::connect_with(&sql::options(path).pragma("journal_mode", "DELETE")).await?;
    erase(&mut db, rule).await?;
    db.close().await?;
    Ok(private::open(path)?.file().set_modified(taken)?)
}

/// The rows that must change, as they are and as they will be.
async fn affected(db: &mut SqliteConnection, rule: &Rule, masker: &Masker) -> Result<(Rows, Rows)> {
    let (mut old, mut new, mut position) = (Rows::default(), Rows::default(), Position::default());
    loop {
        let rows = exchange::read(db, &mut position).await?;
        if rows.is_empty() {
            return Ok((old, new));
        }
        let changes = rows.changes.into_iter().map(|row| Rows { changes: vec![row], ..Rows::default() });
        for row in changes.chain(rows.prompts.into_iter().map(|row| Rows { prompts: vec![row], ..Rows::default() })) {
            let mut left = row.clone();
            if left.forget(rule, masker) {
                for (all, one) in [(&mut old, row), (&mut new, left)] {
                    all.changes.extend(one.changes);
                    all.prompts.extend(one.prompts);
                }
            }
        }
    }
}

async fn erase(db: &mut SqliteConnection, rule: &Rule) -> Result<()> {
    let (masker, mut work) = (rule.masker(), db.begin_with("BEGIN IMMEDIATE").await?);
    let (old, new) = affected(&mut work, rule, &masker).await?;
    for (statement, rows) in [
        (
            "DELETE FROM changes WHERE (clock, machine) IN (SELECT value ->> 'clock', value ->> 'machine' FROM json_each(?))",
            sql::json(&old.changes),
        ),
        (
            "DELETE FROM facts WHERE (clock, machine) IN (SELECT value ->> 'clock', value ->> 'machine' FROM json_each(?))",
            sql::json(&old.changes),
        ),
        ("DELETE FROM prompts WHERE id IN (SELECT value ->> 'id' FROM json_each(?))", sql::json(&old.prompts)),
    ] {
        sqlx::query(statement).bind(rows).execute(&mut *work).await?;
    }
    exchange::write(&mut work, &new).await?;

    // Excerpts may hold a text cut in two, which no rule can recognise, so the log loses all of its words.
    if !masker.is_empty() {
        sqlx::raw_sql("UPDATE recalls SET asked = '', text = ''; DELETE FROM digests").execute(&mut *work).await?;
    }
    erase_log(&mut work, rule).await?;
    renew_identity(&mut work).await?;
    work.commit().await?;

    sqlx::raw_sql("VACUUM").execute(&mut *db).await?;
    let (is_blocked, ..): (bool, i64, i64) = sqlx::query_as("PRAGMA wal_checkpoint(TRUNCATE)").fetch_one(db).await?;
    if is_blocked {
        return Err(Error::refused(
            "another program is reading the library",
            "Close it, then run `recall import` to finish.",
        ));
    }
    Ok(())
}

/// Drops the digests and the entries of the recall log that could quote what went.
async fn erase_log(db: &mut SqliteConnection, rule: &Rule) -> Result<()> {
    let projects =
        sqlx::query_as("SELECT project, min(at) FROM recalls GROUP BY 1 UNION SELECT project, at FROM digests");
    let mut projects: Vec<(String, Millis)> = projects.fetch_all(&mut *db).await?;
    projects.retain(|(project, at)| rule.covers_folder(project, *at));
    let projects: Vec<_> = projects.into_iter().map(|(project, _)| project).collect();
    let mut ids: Vec<String> = rule.turns.iter().map(ToString::to_string).collect();
    for session in &rule.sessions {
        ids.push(session.id().to_owned());
        ids.extend(Agent::ALL.map(|agent| SessionKey::new(agent, session.id()).to_string()));
    }
    // A note that was forgotten has left no fact behind.
    let quoting = sqlx::query(
        "DELETE FROM digests WHERE session_id IN (SELECT value FROM json_each(?1)) OR project IN (SELECT value FROM json_each(?2));
         DELETE FROM recalls WHERE session_id IN (SELECT value FROM json_each(?1)) OR project IN (SELECT value FROM json_each(?2))
            OR EXISTS (SELECT 1 FROM json_each(sources) source WHERE source.value IN (SELECT value FROM json_each(?1))
                OR (source.value LIKE 'note-%' AND source.value NOT IN (SELECT subject FROM facts)))",
    );
    quoting.bind(sql::json(&ids)).bind(sql::json(&projects)).execute(db).await?;
    Ok(())
}
