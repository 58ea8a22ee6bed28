//! Where turns' bytes are in the archive.

use std::{collections::HashMap, ops::Range};

use recall_model::{Agent, Filter, TurnId};
use sqlx::{Row, sqlite::SqliteRow};

use super::{filter::push_filter, turns::TURNS};
use crate::{
    Result, Store,
    archive::FileKey,
    sql::{self, Sql},
};

#[derive(Clone, Debug, PartialEq)]
pub struct TurnSource {
    pub id: TurnId,
    pub agent: Agent,
    pub session_id: String,
    /// `None` if no transcript holds the turn.
    pub file: Option<FileKey>,
    /// Set if no transcript holds the turn.
    pub prompt: Option<String>,
    pub span: Range<u64>,
    /// Each subagent's id and file.
    pub subagents: Vec<(String, FileKey)>,
}

const SOURCE: &str = "SELECT t.id, s.agent, s.session_id, t.span_start, t.span_end,
    (SELECT key FROM files WHERE id = t.file) AS file,
    (SELECT prompt FROM texts WHERE slot = t.slot AND t.file IS NULL) AS prompt,
    (SELECT json_group_array(json_array(subagent_id, f.key) ORDER BY first_at, file)
     FROM transcripts x JOIN files f ON f.id = x.file WHERE x.turn_key = t.key) AS subagents";

impl Store {
    pub async fn source(&self, id: &TurnId) -> Result<TurnSource> {
        let mut sql =
            Sql::new(format!("{SOURCE} {TURNS} AND t.key = coalesce((SELECT turn_key FROM sightings WHERE id = "));
        sql.push_bind(id.as_str()).push("), ").push_bind(id.as_str()).push(")");
        let row = sql.build().fetch_optional(&mut *self.index.connect().await?).await?;
        source(&row.ok_or_else(|| crate::Error::NotFound(id.to_string()))?)
    }

    /// Newest first.
    pub async fn sources(&self, filter: &Filter) -> Result<Vec<TurnSource>> {
        let mut sql = Sql::new(format!("{SOURCE} {TURNS}"));
        push_filter(&mut sql, filter).push(" ORDER BY t.sort_at DESC, t.key DESC");
        sql.build().fetch_all(&mut *self.index.connect().await?).await?.iter().map(source).collect()
    }

    /// The prompt as it was typed, as far as the index holds it.
    pub async fn indexed_prompt(&self, id: &TurnId) -> Result<String> {
        let prompt = sqlx::query_scalar(
            "SELECT prompt FROM turns JOIN texts USING (slot) WHERE key = coalesce((SELECT turn_key FROM sightings WHERE id = ?1), ?1)",
        );
        Ok(prompt.bind(id.as_str()).fetch_optional(&mut *self.index.connect().await?).await?.unwrap_or_default())
    }

    /// A person's edits to a turn, by segment key.
    pub async fn edits(&self, id: &TurnId) -> Result<HashMap<String, String>> {
        let edits = sqlx::query_as(
            "SELECT name, value FROM library.facts
             WHERE kind = 'edit' AND value IS NOT NULL AND subject IN (SELECT value FROM json_each(?)) ORDER BY clock",
        );
        let ids = sql::json(&self.all_ids(std::slice::from_ref(id)).await?);
        Ok(edits.bind(ids).fetch_all(&mut *self.index.connect().await?).await?.into_iter().collect())
    }
}

fn source(row: &SqliteRow) -> Result<TurnSource> {
    let subagents: Vec<(String, String)> = sql::from_json(row.try_get("subagents")?);
    Ok(TurnSource {
        id: TurnId::stored(row.try_get::<String, _>("id")?),
        agent: sql::agent(row)?,
        session_id: row.try_get("session_id")?,
        file: row.try_get::<Option<String>, _>("file")?.map(FileKey::stored),
        prompt: row.try_get("prompt")?,
        span: row.try_get::<i64, _>("span_start")? as u64..row.try_get::<i64, _>("span_end")? as u64,
        subagents: subagents.into_iter().map(|(id, key)| (id, FileKey::stored(key))).collect(),
    })
}
