//! What whole sessions did, and which transcripts tell of them.

use recall_archive::FileKey;
use recall_model::{Filter, Millis, SessionKey};
use serde::Deserialize;
use sqlx::Row;

use super::{Clause, fragments::SUBAGENTS_WORK};
use crate::{Reader, Result, View, index::session_number, sql};

#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct SessionWork {
    pub files: usize,
    /// One that was amended counts once.
    pub commits: usize,
    pub has_ended_on_error: bool,
}

impl View {
    /// In the order of `sessions`. It includes the work of subagents.
    pub async fn work_of(&self, sessions: &[SessionKey]) -> Result<Vec<SessionWork>> {
        let selection = self.select(&Filter::default()).await?;
        let numbers: Vec<i64> = sessions.iter().map(session_number).collect();
        let all_work = format!(
            "turns t, json_each((
                SELECT json_group_array(json_array(json(changed_files), json(work) -> 'commits'))
                FROM (SELECT t.tokens, t.changed_files, t.work UNION ALL {SUBAGENTS_WORK}))) done"
        );
        let text = format!(
            "SELECT json_group_array(json_array(
                (SELECT count(DISTINCT file.value) FROM {all_work}, json_each(done.value, '$[0]') file
                    WHERE t.session = wanted.value AND <selected>),
                (SELECT count(DISTINCT made.value ->> 'subject') FROM {all_work}, json_each(done.value, '$[1]') made
                    WHERE t.session = wanted.value AND <selected>),
                json(iif('failed' = (SELECT work ->> 'outcome' FROM turns t
                    WHERE t.session = wanted.value AND <selected> ORDER BY t.sort_at DESC LIMIT 1), 'true', 'false')))
                ORDER BY wanted.key)
            FROM json_each(<sessions>) wanted"
        );
        let query =
            Clause::new(text).with("<selected>", selection.condition()).with_text("<sessions>", sql::json(&numbers));
        self.json_value(query.into_sql()).await
    }
}

impl Reader {
    /// Each transcript that is not a subagent's, with its session.
    pub async fn main_transcripts(&self) -> Result<Vec<(SessionKey, FileKey)>> {
        let query = sqlx::query(
            "SELECT s.agent, s.session_id, f.key
            FROM transcripts x JOIN sessions s ON s.id = x.session JOIN files f ON f.id = x.file
            WHERE x.subagent_id IS NULL",
        );
        let mut transcripts = Vec::new();
        for row in query.fetch_all(&mut *self.index.connect().await?).await? {
            let session = SessionKey::new(sql::agent(&row)?, row.try_get::<String, _>("session_id")?);
            transcripts.push((session, FileKey::stored(row.try_get("key")?)));
        }
        Ok(transcripts)
    }

    /// Whether any session last moved between these two times.
    pub async fn was_active_between(&self, start: Millis, end: Millis) -> Result<bool> {
        let query = sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM sessions WHERE ended_at BETWEEN ? AND ?)");
        Ok(query.bind(start).bind(end).fetch_one(&mut *self.index.connect().await?).await?)
    }
}
