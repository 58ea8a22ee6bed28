//! What an index still knows of turns whose bytes are lost.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
    path::PathBuf,
};

use recall_archive::FileKey;
use recall_model::{Segment, SegmentKind, TurnId, notice};
use sqlx::{Connection, Row, SqliteConnection, sqlite::SqliteRow};

use super::{IndexReader, POINTER, ResponseText, SightingSource};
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
    pub async fn known_files(&self) -> Result<HashMap<FileKey, u64>> {
        let mut files = HashMap::new();
        for row in self.ask_any_version("SELECT key, length FROM files WHERE stored_size > ?", 0).await? {
            let key = FileKey::stored(row.try_get("key")?);
            let length: u64 = row.try_get("length")?;
            files.insert(key, length);
        }
        Ok(files)
    }

    /// The turns of one file, oldest first, as `edits` left them.
    pub async fn remnants(&self, file: &FileKey, edits: &[Fact]) -> Result<Vec<Remnant>> {
        let secrets_of_file = "SELECT value FROM secrets WHERE session IN (SELECT session FROM turns WHERE file = ?)";
        let mut secrets: Vec<String> = Vec::new();
        for row in self.ask_any_version(secrets_of_file, file.id()).await? {
            secrets.push(row.try_get("value")?);
        }

        let turns_of_file = "
            SELECT t.key, t.id, t.machine, s.agent, s.session_id, t.cwd, t.prompt_id, t.at,
                   t.span_start, t.span_end, prompt, response
            FROM turns t
            JOIN texts USING (slot)
            JOIN sessions s ON s.id = t.session
            WHERE t.file = ?
            ORDER BY t.slot";
        let turns = self.ask_any_version(turns_of_file, file.id()).await?;
        turns.iter().map(|row| remnant(row, edits, &secrets)).collect()
    }

    /// How many turns have lost bytes, and with them perhaps their token counts.
    pub async fn count_rescued(&self) -> Result<usize> {
        let query = sqlx::query_scalar(
            "SELECT count(*)
             FROM sightings g
             JOIN turns t ON t.key = g.turn_key
             WHERE g.source = 'rescued' AND t.file IS NULL",
        );
        let count: i64 = query.fetch_one(&mut *self.connect().await?).await?;
        Ok(count as usize)
    }

    /// Whether an upgrade left the index of the version before.
    pub fn has_predecessor(&self) -> bool {
        self.predecessor().is_some()
    }

    fn predecessor(&self) -> Option<PathBuf> {
        let root = self.root();
        let name = fs_err::read_to_string(root.join(POINTER)).ok()?;
        let path = root.join(name);
        path.is_file().then_some(path)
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
            match self.ask_this_version(statement, value).await {
                Ok(found) => rows.extend(found),
                Err(error) if error.is_corruption() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(rows)
    }

    async fn ask_this_version(&self, statement: &'static str, value: i64) -> Result<Vec<SqliteRow>> {
        let mut db = self.connect().await?;
        Ok(sqlx::query(statement).bind(value).fetch_all(&mut *db).await?)
    }
}

fn remnant(row: &SqliteRow, edits: &[Fact], secrets: &[String]) -> Result<Remnant> {
    let id = TurnId::stored(row.try_get::<String, _>("key")?);
    let shown_id: &str = row.try_get("id")?;
    let response = ResponseText::unpack(row.try_get("response")?).unwrap_or_else(|error| {
        tracing::warn!("only the prompt of {id} can be rescued: {error}");
        ResponseText::default()
    });
    let response = response.edited(&response_edits(edits, &[id.as_str(), shown_id]));
    let segments = rescued_segments(row.try_get("prompt")?, &response, secrets);

    let prompt = PromptRow {
        id: id.clone(),
        source: SightingSource::Rescued.key().to_owned(),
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

/// By segment key, the edits to the response of the turn that has these ids.
fn response_edits(edits: &[Fact], ids: &[&str]) -> BTreeMap<String, String> {
    let mut by_key = BTreeMap::new();
    for edit in edits {
        if ids.contains(&edit.subject.as_str())
            && edit.name != Fact::PROMPT
            && let Some(text) = &edit.value
        {
            by_key.insert(edit.name.clone(), text.clone());
        }
    }
    by_key
}

fn rescued_segments(prompt: &str, response: &ResponseText, secrets: &[String]) -> Vec<Segment> {
    // What showed a value to be a secret may be among the lost bytes, so each that is repeated here is named as one.
    let texts = [prompt, response.prose.as_str(), response.tools.as_str(), response.typed.as_str()];
    let repeated = secrets.iter().filter(|secret| texts.iter().any(|text| text.contains(*secret)));
    let named_secrets: String = repeated.map(|secret| format!("secret: \"{secret}\"\n")).collect();

    let mut segments = Vec::new();
    push_unless_blank(&mut segments, SegmentKind::Notice, notice::TYPED, &response.typed);
    push_unless_blank(&mut segments, SegmentKind::ToolUse, "tools", &response.tools);
    push_unless_blank(&mut segments, SegmentKind::Notice, notice::OUTPUT, &named_secrets);
    push_unless_blank(&mut segments, SegmentKind::Text, "", &response.prose);
    segments
}

fn push_unless_blank(segments: &mut Vec<Segment>, kind: SegmentKind, name: &str, text: &str) {
    let text = text.trim();
    if !text.is_empty() {
        let key = format!("{RESCUED}{}", segments.len());
        segments.push(Segment { key, ..Segment::new(kind, name, text) });
    }
}
