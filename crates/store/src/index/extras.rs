//! Keeps a turn's full text in step with what lies outside its transcript: subagents, edits, notes,
//! and a response that the library holds.

use std::collections::BTreeMap;

use recall_model::{SegmentKind, stable_number};
use sqlx::{Row, SqliteConnection, sqlite::SqliteRow};

use super::{
    text::{ResponseText, Searchable, decompress},
    write,
};
use crate::{Result, library::Fact, query::fragments::EDITS, search::Tokenizer, sql};

/// A turn, and what its full text should now include.
struct Extras {
    slot: i64,
    key: String,
    /// 0 if there is nothing.
    digest: i64,
    /// By segment key.
    edits: BTreeMap<String, String>,
    note: String,
    /// The library's row that holds a response.
    kept_response: Option<i64>,
}

/// Indexes again each turn whose subagents, edits or note are not the ones that its full text holds.
pub(super) async fn refresh(db: &mut SqliteConnection, sessions: &str, tokenizer: &mut Tokenizer) -> Result<()> {
    let turns = format!(
        "SELECT * FROM (SELECT slot, key, extras, {EDITS} AS edits,
            (SELECT json_group_array(json_array(file, length) ORDER BY file) FROM transcripts JOIN files f ON f.id = file WHERE turn_key = t.key) AS subagents,
            (SELECT coalesce(group_concat(value, ' '), '') FROM library.facts WHERE +kind = 'note'
                AND subject IN (SELECT t.key UNION ALL SELECT id FROM sightings WHERE turn_key = t.key)) AS note,
            (SELECT p.seq FROM sightings g JOIN library.prompts p ON p.id = g.id
                WHERE (t.file IS NULL OR g.source = 'rescued') AND g.turn_key = t.key AND p.response IS NOT NULL
                ORDER BY length(p.response) DESC, p.id) AS kept_response
            FROM turns t WHERE session IN (SELECT value FROM json_each(?)))
        WHERE extras != 0 OR subagents != '[]' OR edits != '{{}}' OR note != '' OR kept_response IS NOT NULL ORDER BY slot"
    );
    let mut stale = Vec::new();
    for row in sqlx::query(sqlx::AssertSqlSafe(turns)).bind(sessions).fetch_all(&mut *db).await? {
        let extras = extras(&row)?;
        if extras.digest != row.try_get::<i64, _>("extras")? {
            stale.push(extras);
        }
    }
    for some in stale.chunks(32) {
        reindex(db, some, tokenizer).await?;
    }
    Ok(())
}

fn extras(row: &SqliteRow) -> Result<Extras> {
    let subagents: &str = row.try_get("subagents")?;
    let edits: &str = row.try_get("edits")?;
    let note: &str = row.try_get("note")?;
    let kept_response: Option<i64> = row.try_get("kept_response")?;
    let is_plain = subagents == "[]" && edits == "{}" && note.is_empty() && kept_response.is_none();
    let digest = stable_number(&[
        subagents.as_bytes(),
        edits.as_bytes(),
        note.as_bytes(),
        &kept_response.unwrap_or(0).to_le_bytes(),
    ]);
    Ok(Extras {
        slot: row.try_get("slot")?,
        key: row.try_get("key")?,
        digest: if is_plain { 0 } else { digest },
        edits: sql::from_json(edits)?,
        note: note.to_owned(),
        kept_response,
    })
}

async fn reindex(db: &mut SqliteConnection, turns: &[Extras], tokenizer: &mut Tokenizer) -> Result<()> {
    let listed = sql::json(&turns.iter().map(|turn| (turn.slot, &turn.key, turn.digest)).collect::<Vec<_>>());
    let stored =
        "SELECT prompt, response FROM json_each(?) wanted CROSS JOIN texts ON slot = value ->> 0 ORDER BY wanted.key";
    let stored: Vec<(String, Vec<u8>)> = sqlx::query_as(stored).bind(&listed).fetch_all(&mut *db).await?;
    let words = "SELECT turn_key, words FROM transcripts
        WHERE words IS NOT NULL AND turn_key IN (SELECT value ->> 1 FROM json_each(?)) ORDER BY first_at, file";
    let words: Vec<(String, Vec<u8>)> = sqlx::query_as(words).bind(&listed).fetch_all(&mut *db).await?;

    let mut texts = Vec::new();
    for (turn, (prompt, packed)) in turns.iter().zip(stored) {
        let mut response = ResponseText::unpack(&packed)?;
        if let Some(row) = turn.kept_response {
            let kept = kept_response(db, turn.slot, row).await?;
            if kept.prose.len() + kept.tools.len() > response.prose.len() + response.tools.len() {
                response = kept;
            }
        }
        response.subagent_files.clear();
        for (_, words) in words.iter().filter(|(key, _)| *key == turn.key) {
            response.subagent_files.extend([&String::from_utf8_lossy(&decompress(words)?), "\n"]);
        }
        let text = searchable(turn, &prompt, response, tokenizer);
        texts.push((turn.slot, prompt, text));
    }
    for statement in [
        "DELETE FROM words WHERE rowid IN (SELECT value ->> 0 FROM json_each(?))",
        "UPDATE turns SET extras = value ->> 2 FROM json_each(?) WHERE slot = value ->> 0",
    ] {
        sqlx::query(statement).bind(&listed).execute(&mut *db).await?;
    }
    write::write_spellings(db, texts.iter().map(|(.., text)| text).collect()).await?;
    write::write_texts(db, texts).await
}

/// A search finds the turn as it was edited. The stored text stays as it was written, since an edit can be undone.
fn searchable(turn: &Extras, prompt: &str, response: ResponseText, tokenizer: &mut Tokenizer) -> Searchable {
    let mut edits = turn.edits.clone();
    let edited_prompt = edits.remove(Fact::PROMPT);
    let prompt_and_note = format!("{}\n{}", edited_prompt.as_deref().unwrap_or(prompt), turn.note);
    Searchable { response: response.pack(), ..Searchable::new(&prompt_and_note, &response.edited(&edits), tokenizer) }
}

async fn kept_response(db: &mut SqliteConnection, slot: i64, library_row: i64) -> Result<ResponseText> {
    let kept = sqlx::query_scalar("SELECT response FROM library.prompts WHERE seq = ?").bind(library_row);
    let kept: Option<String> = kept.fetch_optional(&mut *db).await?;
    let segments = kept.as_deref().map(sql::kept_segments).unwrap_or_default();
    let counted = sqlx::query("UPDATE turns SET segment_count = max(segment_count, ?) WHERE slot = ?");
    counted.bind(segments.len() as i64).bind(slot).execute(db).await?;
    let mut text = ResponseText::default();
    for segment in &segments {
        let line = format!("{}\n", segment.body);
        match segment.kind {
            SegmentKind::Text => text.push(&segment.key, &line, ""),
            SegmentKind::ToolUse => text.push(&segment.key, "", &line),
            _ => {}
        }
    }
    Ok(text)
}
