//! Writes what a sweep found. Any order of batches ends in the same index.

use std::collections::{BTreeSet, HashMap, HashSet};

use recall_model::{SessionKey, TurnId};
use sqlx::{Connection, Row, Sqlite, SqliteConnection, pool::PoolConnection};

use super::{FileRow, FileState, Index, TurnRow, files::write_files, session_number, turns::write_turns};
use crate::{
    Result,
    sql::{self, insert, upsert},
};

#[derive(Default)]
pub struct Batch {
    pub turns: Vec<TurnRow>,
    pub files: Vec<FileRow>,
    pub secrets: Vec<SessionSecret>,
}

/// Writes every batch through one connection. Each that took a turn would have to read its pages again, and would keep
/// a batch's worth of memory.
pub struct BatchWriter {
    index: Index,
    db: Option<PoolConnection<Sqlite>>,
}

/// A secret, and the session that it was found in.
pub struct SessionSecret {
    pub session: SessionKey,
    pub value: String,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.turns.is_empty() && self.files.is_empty() && self.secrets.is_empty()
    }
}

impl Index {
    /// By [`recall_archive::FileKey::id`].
    pub async fn file_states(&self) -> Result<HashMap<i64, FileState>> {
        // As one value, because every command that reads waits for this.
        let query = sqlx::query_scalar(
            "SELECT json_group_array(json_array(id, source_size, source_modified, length, stored_size)) FROM files",
        );
        let listed: String = query.fetch_one(&mut *self.connect().await?).await?;
        let files: Vec<[i64; 5]> = sql::from_json(&listed)?;

        let mut states = HashMap::with_capacity(files.len());
        for [id, source_size, source_modified, length, stored_size] in files {
            states.insert(id, FileState { source_size, source_modified, length, stored_size });
        }
        Ok(states)
    }

    /// The digest of each turn of one file, from a position on.
    pub async fn digests(&self, file: i64, from: i64) -> Result<HashMap<TurnId, i64>> {
        let query = sqlx::query("SELECT key, digest FROM turns WHERE file = ? AND position >= ?").bind(file).bind(from);
        let rows = query.fetch_all(&mut *self.connect().await?).await?;

        let mut digests = HashMap::with_capacity(rows.len());
        for row in rows {
            let key: String = row.try_get("key")?;
            let digest: i64 = row.try_get("digest")?;
            digests.insert(TurnId::stored(key), digest);
        }
        Ok(digests)
    }

    pub async fn history_ids(&self) -> Result<HashSet<TurnId>> {
        let query = sqlx::query_scalar("SELECT json_group_array(id) FROM sightings WHERE source = 'history'");
        let ids: String = query.fetch_one(&mut *self.connect().await?).await?;
        sql::from_json(&ids)
    }

    /// Notes what is excluded now. If anything no longer is, every source is read again by this sweep.
    pub async fn follow_exclusions(&self, entries: &BTreeSet<String>) -> Result<()> {
        let mut db = self.connect().await?;
        let before: Vec<String> =
            sqlx::query_scalar("SELECT entry FROM exclusions ORDER BY 1").fetch_all(&mut *db).await?;
        if before.iter().eq(entries) {
            return Ok(());
        }

        let mut transaction = db.begin_with("BEGIN IMMEDIATE").await?;
        let was_any_lifted = before.iter().any(|entry| !entries.contains(entry));
        if was_any_lifted {
            sqlx::query("UPDATE files SET source_modified = 0").execute(&mut *transaction).await?;
        }
        let replace = sqlx::query(
            "DELETE FROM exclusions;
             INSERT INTO exclusions SELECT value FROM json_each(?)",
        );
        replace.bind(sql::json(entries)).execute(&mut *transaction).await?;
        advance_revision(&mut transaction).await?;
        Ok(transaction.commit().await?)
    }

    pub fn batch_writer(&self) -> BatchWriter {
        BatchWriter { index: self.clone(), db: None }
    }
}

impl BatchWriter {
    /// Returns how many turns were written.
    pub async fn write(&mut self, mut batch: Batch) -> Result<usize> {
        let db = match &mut self.db {
            Some(db) => db,
            unconnected => unconnected.insert(self.index.connect().await?),
        };
        let mut transaction = db.begin_with("BEGIN IMMEDIATE").await?;
        write_secrets(&mut transaction, batch.secrets).await?;
        let written = write_turns(&mut transaction, batch.turns).await?;
        write_files(&mut transaction, &mut batch.files).await?;
        transaction.commit().await?;
        Ok(written)
    }
}

/// Lets readers tell that the index has changed.
pub(super) async fn advance_revision(db: &mut SqliteConnection) -> Result<()> {
    sqlx::query("UPDATE progress SET revision = revision + 1").execute(db).await?;
    Ok(())
}

pub(super) async fn write_secrets(db: &mut SqliteConnection, secrets: Vec<SessionSecret>) -> Result<()> {
    insert(db, "INSERT OR IGNORE INTO secrets", secrets, |mut row, SessionSecret { session, value }| {
        row.push_bind(session_number(&session)).push_bind(value);
    })
    .await
}

/// Each folder comes with a session that has been in it.
pub(super) async fn write_folders(db: &mut SqliteConnection, folders: HashSet<(&String, &SessionKey)>) -> Result<()> {
    insert(db, "INSERT OR IGNORE INTO folders", folders, |mut row, (path, session)| {
        row.push_bind(path).push_bind(session_number(session));
    })
    .await
}

/// Has these sessions settled again. One that is new gets its row.
pub(super) async fn unsettle(db: &mut SqliteConnection, sessions: HashSet<&SessionKey>) -> Result<()> {
    let into = "INSERT INTO sessions (id, agent, session_id)";
    upsert(db, into, "ON CONFLICT DO UPDATE SET unsettled = 1", sessions, |mut row, session| {
        row.push_bind(session_number(session)).push_bind(session.agent.key()).push_bind(&session.session_id);
    })
    .await
}
