//! What an index still knows of turns whose bytes are lost.

use std::{collections::BTreeMap, ops::Range, path::PathBuf};

use recall_archive::FileKey;
use recall_model::{Segment, SegmentKind, TurnId, notice};
use sqlx::{Connection, Row, SqliteConnection, sqlite::SqliteRow};

use super::{IndexReader, ResponseText, Source};
use crate::{
    Result,
    library::{Fact, PromptRow},
    sql,
};

/// How the key of a rescued segment starts.
pub const RESCUED: &str = "rescued:";

/// A turn's prompt, prose and tool input, in the form that the library keeps.
pub struct Remnant {
    pub span: Range<u64>,
    pub row: PromptRow,
}

impl IndexReader {
    /// Each archived file that the index knows, with the length that it had.
    pub async fn known_files(&self) -> Result<Vec<(FileKey, u64)>> {
        let files = self.ask_any_version("SELECT key, length FROM files WHERE stored_size > ?", 0).await?;
        let file = |row: &SqliteRow| Ok((FileKey::stored(row.try_get("key")?), row.try_get("length")?));
        files.iter().map(file).collect()
    }

    /// The turns of one file, oldest first, as `edits` left them.
    pub async fn remnants(&self, file: &FileKey, edits: &[Fact]) -> Result<Vec<Remnant>> {
        let turns = "SELECT t.key, t.id, t.machine, s.agent, s.session_id, t.cwd, t.prompt_id, t.at, t.span_start, t.span_end, prompt, response
            FROM turns t JOIN texts USING (slot) JOIN sessions s ON s.id = t.session WHERE t.file = ? ORDER BY t.slot";
        let secrets = "SELECT value FROM secrets WHERE session IN (SELECT session FROM turns WHERE file = ?)";
        let secrets = self.ask_any_version(secrets, file.id()).await?;
        let secrets: Vec<String> = secrets.iter().map(|row| row.try_get("value")).collect::<sqlx::Result<_>>()?;
        self.ask_any_version(turns, file.id()).await?.iter().map(|row| remnant(row, edits, &secrets)).collect()
    }

    /// How many turns have lost bytes, and with them perhaps their token counts.
    pub async fn count_rescued(&self) -> Result<usize> {
        let count = sqlx::query_scalar(
            "SELECT count(*) FROM sightings g JOIN turns t ON t.key = g.turn_key WHERE g.source = 'rescued' AND t.file IS NULL",
        );
        let count: i64 = count.fetch_one(&mut *self.connect().await?).await?;
        Ok(count as usize)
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
            && let Ok(mut db) = SqliteConnection::connect_with(&sql::options_for(&path, self.access)).await
        {
            rows = sqlx::query(statement).bind(value).fetch_all(&mut db).await.unwrap_or_default();
            db.close().await?;
        }
        // An index cannot be asked without its library.
        if self.exists() && self.folder.library().exists() {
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

fn remnant(row: &SqliteRow, edits: &[Fact], secrets: &[String]) -> Result<Remnant> {
    let id = TurnId::stored(row.try_get::<String, _>("key")?);
    let ids = [id.as_str(), row.try_get("id")?];
    let own_edits: BTreeMap<String, String> = edits
        .iter()
        .filter(|edit| ids.contains(&edit.subject.as_str()) && edit.name != Fact::PROMPT)
        .filter_map(|edit| Some((edit.name.clone(), edit.value.clone()?)))
        .collect();
    let response = ResponseText::unpack(row.try_get("response")?).unwrap_or_else(|error| {
        tracing::warn!("only the prompt of {id} can be rescued: {error}");
        ResponseText::default()
    });
    let ResponseText { prose, tools, .. } = response.edited(&own_edits);

    // What showed a value to be a secret may be among the lost bytes.
    let texts = [row.try_get("prompt")?, prose.as_str(), tools.as_str()];
    let repeated = secrets.iter().filter(|secret| texts.iter().any(|text| text.contains(*secret)));
    let named_secrets: String = repeated.map(|secret| format!("secret: \"{secret}\"\n")).collect();

    let mut segments = Vec::new();
    for (kind, name, text) in [
        (SegmentKind::ToolUse, "tools", tools),
        (SegmentKind::Notice, notice::OUTPUT, named_secrets),
        (SegmentKind::Text, "", prose),
    ] {
        if !text.trim().is_empty() {
            let key = format!("{RESCUED}{}", segments.len());
            segments.push(Segment { key, ..Segment::new(kind, name, text.trim()) });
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
