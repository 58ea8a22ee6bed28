//! The recall log, and the digests of sessions that have ended.

use recall_model::{Millis, SessionKey};
use serde::{Deserialize, Serialize};
use sqlx::Row;

use super::{Library, LibraryReader};
use crate::{Result, sql};

/// Older entries are dropped, so that the library stays small.
const KEPT_RECALLS: i64 = 5000;
const KEPT_DIGESTS: i64 = 500;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RecallKind {
    /// Injected for a prompt.
    #[default]
    Prompt,
    /// Injected as a session began.
    Start,
    /// The person's own words, injected after compaction.
    Compaction,
    /// A cure, injected when a command failed.
    Failure,
    Search,
    Read,
}

impl RecallKind {
    pub fn is_injection(self) -> bool {
        !matches!(self, Self::Search | Self::Read)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recall {
    pub at: Millis,
    pub kind: RecallKind,
    pub caller: String,
    /// Empty if the caller did not say.
    pub session_id: String,
    pub project: String,
    /// The prompt or the query.
    pub asked: String,
    /// What was injected.
    pub text: String,
    /// The ids of turns, sessions and documents.
    pub sources: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Digest {
    pub session: SessionKey,
    pub project: String,
    pub at: Millis,
    pub text: String,
}

impl LibraryReader {
    /// Newest first.
    pub async fn recalls(&self, session: Option<&SessionKey>, since: Millis) -> Result<Vec<Recall>> {
        let mut sql = sql::Sql::new(
            "SELECT json_group_array(json_object(
                 'at', at, 'kind', kind, 'caller', caller, 'session_id', session_id,
                 'project', project, 'asked', asked, 'text', text, 'sources', json(sources)
             ) ORDER BY seq DESC)
             FROM recalls
             WHERE at >= ",
        );
        sql.push_bind(since);
        if let Some(session) = session {
            sql.push(" AND session_id = ").push_bind(&session.session_id);
            sql.push(" AND caller = ").push_bind(session.agent.key());
        }

        let recalls: String = sql.build_query_scalar().fetch_one(&mut *self.connection().await?).await?;
        Ok(sql::parse(&recalls)?)
    }

    /// Newest first.
    pub async fn digests(&self, project: Option<&str>, limit: usize) -> Result<Vec<Digest>> {
        let query = sqlx::query(
            "SELECT session_id, project, at, text
             FROM digests
             WHERE project = coalesce(?, project)
             ORDER BY at DESC
             LIMIT ?",
        );
        let rows = query.bind(project).bind(limit as i64).fetch_all(&mut *self.connection().await?).await?;

        let mut digests = Vec::new();
        for row in rows {
            // The key may name an agent that this Recall does not know.
            let Some(session) = SessionKey::parse(row.try_get::<&str, _>("session_id")?) else { continue };
            digests.push(Digest {
                session,
                project: row.try_get("project")?,
                at: row.try_get("at")?,
                text: row.try_get("text")?,
            });
        }
        Ok(digests)
    }
}

impl Library {
    pub async fn log_recall(&self, recall: &Recall) -> Result<()> {
        let insert_and_prune = sqlx::query(
            "INSERT INTO recalls (at, kind, caller, session_id, project, asked, text, sources)
             VALUES (?1 ->> 'at', ?1 ->> 'kind', ?1 ->> 'caller', ?1 ->> 'session_id',
                     ?1 ->> 'project', ?1 ->> 'asked', ?1 ->> 'text', ?1 -> 'sources');
             DELETE FROM recalls WHERE seq <= last_insert_rowid() - ?2",
        );
        let mut db = self.connection().await?;
        insert_and_prune.bind(sql::json(recall)).bind(KEPT_RECALLS).execute(&mut *db).await?;
        sql::shrink_log(&mut db, &self.path).await
    }

    pub async fn keep_digest(&self, digest: &Digest) -> Result<()> {
        let insert_and_prune = sqlx::query(
            "INSERT OR REPLACE INTO digests VALUES (?, ?, ?, ?);
             DELETE FROM digests WHERE session_id NOT IN (SELECT session_id FROM digests ORDER BY at DESC LIMIT ?)",
        );
        let mut db = self.connection().await?;
        insert_and_prune
            .bind(digest.session.to_string())
            .bind(&digest.project)
            .bind(digest.at)
            .bind(&digest.text)
            .bind(KEPT_DIGESTS)
            .execute(&mut *db)
            .await?;
        Ok(())
    }
}
