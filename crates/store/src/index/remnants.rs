//! What an index still knows of turns whose bytes are lost.

use std::{ops::Range, path::PathBuf};

use recall_model::{Segment, SegmentKind, TurnId};
use sqlx::{Connection, Row, SqliteConnection, sqlite::SqliteRow};

use super::{Index, ResponseText, Source};
use crate::{Result, archive::FileKey, library::PromptRow, sql};

/// A turn's prompt, prose and tool input, in the form that the library keeps.
pub struct Remnant {
    pub span: Range<u64>,
    pub row: PromptRow,
}

impl Index {
    /// Each archived file that the index knows, with the length that it had.
    pub async fn known_files(&self) -> Result<Vec<(FileKey, u64)>> {
        let files = self.ask_any_version("SELECT key, length FROM files WHERE stored_size > ?", 0).await?;
        let file = |row: &SqliteRow| Ok((FileKey::stored(row.try_get("key")?), row.try_get("length")?));
        files.iter().map(file).collect()
    }

    /// The turns of one file, oldest first.
    pub async fn remnants(&self, file: &FileKey) -> Result<Vec<Remnant>> {
        let turns = "SELECT t.key, t.machine, s.agent, s.session_id, t.cwd, t.prompt_id, t.at, t.span_start, t.span_end, prompt, response
            FROM turns t JOIN texts USING (slot) JOIN sessions s ON s.id = t.session WHERE t.file = ? ORDER BY t.slot";
        self.ask_any_version(turns, file.id()).await?.iter().map(remnant).collect()
    }

    /// Whether an upgrade left the index of the version before.
    pub fn has_predecessor(&self) -> bool {
        self.predecessor().is_some()
    }

    fn predecessor(&self) -> Option<PathBuf> {
        let folder = self.folder.join("index");
        let name = fs_err::read_to_string(folder.join("current")).ok()?;
        Some(folder.join(name)).filter(|path| path.is_file())
    }

    /// The rows from this index and from its predecessor. One that is damaged knows nothing.
    async fn ask_any_version(&self, statement: &'static str, value: i64) -> Result<Vec<SqliteRow>> {
        let mut rows = Vec::new();
        if let Some(path) = self.predecessor()
            && let Ok(mut db) = SqliteConnection::connect_with(&sql::options(&path)).await
        {
            rows = sqlx::query(statement).bind(value).fetch_all(&mut db).await.unwrap_or_default();
            db.close().await?;
        }
        if self.exists() {
            let own = async {
                Ok::<_, crate::Error>(sqlx::query(statement).bind(value).fetch_all(&mut *self.connect().await?).await?)
            };
            match own.await {
                Err(error) if error.is_corruption() => {}
                found => rows.extend(found?),
            }
        }
        Ok(rows)
    }
}

fn remnant(row: &SqliteRow) -> Result<Remnant> {
    let id = TurnId::stored(row.try_get::<String, _>("key")?);
    let response = ResponseText::unpack(row.try_get("response")?);
    let mut segments = Vec::new();
    for (kind, name, text) in [(SegmentKind::ToolUse, "tools", response.tools), (SegmentKind::Text, "", response.prose)]
    {
        if !text.trim().is_empty() {
            segments
                .push(Segment { key: format!("rescued:{}", segments.len()), ..Segment::new(kind, name, text.trim()) });
        }
    }
    let prompt = PromptRow {
        id: id.clone(),
        source: Source::Rescued.key().to_owned(),
        machine: row.try_get("machine")?,
        agent: sql::agent(row)?,
        session_id: row.try_get("session_id")?,
        cwd: row.try_get("cwd")?,
        prompt_id: row.try_get("prompt_id")?,
        at: row.try_get("at")?,
        text: row.try_get("prompt")?,
        response: Some(sql::json(&segments)),
        same_as: Some(id),
    };
    Ok(Remnant { span: row.try_get("span_start")?..row.try_get("span_end")?, row: prompt })
}
