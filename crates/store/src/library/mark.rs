//! Tells a library that has only grown from one that was replaced, as when an earlier copy is put back.

use serde::{Deserialize, Serialize};
use sqlx::{Row, SqliteConnection};

use super::{Library, Position};
use crate::Result;

/// Where a library ended at some moment. No library has reached the default one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mark {
    identity: String,
    pub(crate) position: Position,
    /// A copy that was put back numbers its new rows as the lost ones were, so the last rows are named too.
    last_change: Option<i64>,
    last_prompt: Option<String>,
}

impl Mark {
    /// `db` is the library, or has it attached.
    pub(crate) async fn of(db: &mut SqliteConnection) -> Result<Self> {
        Self::up_to(db, Position { changes: i64::MAX, prompts: i64::MAX }).await
    }

    pub(crate) async fn is_reached(&self, db: &mut SqliteConnection) -> Result<bool> {
        Ok(Self::up_to(db, self.position).await? == *self)
    }

    async fn up_to(db: &mut SqliteConnection, limit: Position) -> Result<Self> {
        let last_rows = sqlx::query(
            "SELECT identity.id AS identity,
                    coalesce(change.seq, 0) AS change_seq, change.clock AS last_change,
                    coalesce(prompt.seq, 0) AS prompt_seq, prompt.id AS last_prompt
             FROM identity
             LEFT JOIN (SELECT seq, clock FROM changes WHERE seq <= ? ORDER BY seq DESC LIMIT 1) change
             LEFT JOIN (SELECT seq, id FROM prompts WHERE seq <= ? ORDER BY seq DESC LIMIT 1) prompt",
        );
        let row = last_rows.bind(limit.changes).bind(limit.prompts).fetch_one(db).await?;
        Ok(Self {
            identity: row.try_get("identity")?,
            position: Position { changes: row.try_get("change_seq")?, prompts: row.try_get("prompt_seq")? },
            last_change: row.try_get("last_change")?,
            last_prompt: row.try_get("last_prompt")?,
        })
    }
}

impl Library {
    pub async fn mark(&self) -> Result<Mark> {
        Mark::of(&mut *self.connection().await?).await
    }

    /// Whether this is the library that `mark` was taken of, with all that it held then.
    pub async fn has_reached(&self, mark: &Mark) -> Result<bool> {
        mark.is_reached(&mut *self.connection().await?).await
    }

    pub(super) async fn identity(&self) -> Result<String> {
        Ok(self.mark().await?.identity)
    }
}

/// From here on, no earlier mark is reached.
pub(super) async fn renew_identity(db: &mut SqliteConnection) -> Result<()> {
    sqlx::query("UPDATE identity SET id = lower(hex(randomblob(16)))").execute(db).await?;
    Ok(())
}
