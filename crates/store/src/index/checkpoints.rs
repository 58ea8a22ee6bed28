//! Keeps the places from which a sweep can go on in files that grow. What they say is the sweep's own business.

use recall_model::Millis;
use sqlx::{Connection, Row, SqliteConnection};

use super::{
    FileRow, Index,
    text::{compress, decompress},
};
use crate::{
    Result,
    sql::{self, insert},
};

pub struct CheckpointRow {
    /// Set if part of the file was passed over: the time by which all of it should be read again.
    pub check_by: Option<Millis>,
    pub state: Vec<u8>,
}

impl Index {
    pub async fn checkpoint(&self, file: i64) -> Result<Option<CheckpointRow>> {
        let query = sqlx::query("SELECT check_by, state FROM checkpoints WHERE file = ?").bind(file);
        let Some(row) = query.fetch_optional(&mut *self.connect().await?).await? else { return Ok(None) };
        Ok(Some(CheckpointRow { check_by: row.try_get("check_by")?, state: decompress(row.try_get("state")?)? }))
    }

    /// Has the files that are due by `now` read again, whole.
    pub async fn expire_checkpoints(&self, now: Millis) -> Result<()> {
        let mut db = self.connect().await?;
        let due = sqlx::query_scalar("SELECT file FROM checkpoints WHERE check_by <= ?").bind(now);
        let files: Vec<i64> = due.fetch_all(&mut *db).await?;
        if files.is_empty() {
            return Ok(());
        }

        let mut transaction = db.begin_with("BEGIN IMMEDIATE").await?;
        remove(&mut transaction, &files).await?;
        let mark_changed =
            sqlx::query("UPDATE files SET source_modified = 0 WHERE id IN (SELECT value FROM json_each(?))");
        mark_changed.bind(sql::json(&files)).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }
}

/// A file that comes without one loses the one that it had.
pub(super) async fn write(db: &mut SqliteConnection, files: &[FileRow]) -> Result<()> {
    let ids: Vec<i64> = files.iter().map(|file| file.key.id()).collect();
    remove(db, &ids).await?;

    let mut checkpoints = Vec::new();
    for file in files {
        if let Some(checkpoint) = &file.checkpoint {
            checkpoints.push((file.key.id(), checkpoint));
        }
    }
    insert(db, "INSERT OR REPLACE INTO checkpoints", checkpoints, |mut row, (file, checkpoint)| {
        row.push_bind(file).push_bind(checkpoint.check_by).push_bind(compress(&checkpoint.state));
    })
    .await
}

async fn remove(db: &mut SqliteConnection, files: &[i64]) -> Result<()> {
    let removal = sqlx::query("DELETE FROM checkpoints WHERE file IN (SELECT value FROM json_each(?))");
    removal.bind(sql::json(files)).execute(db).await?;
    Ok(())
}
