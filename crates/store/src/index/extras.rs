//! Keeps a turn's full text in step with what lies outside its transcript: subagents, edits and notes.

use sqlx::SqliteConnection;

use super::{
    rows::{Searchable, decompress, number, unpack},
    write,
};
use crate::{Result, library::Fact, search::Tokenizer, sql};

/// Indexes again each turn whose subagents, edits or note are not the ones that its full text holds.
pub(super) async fn refresh(db: &mut SqliteConnection, sessions: &str, tokenizer: &mut Tokenizer) -> Result<()> {
    let turns = sqlx::query_as(
        "SELECT * FROM (SELECT slot, key, extras,
             (SELECT json_group_array(json_array(file, length) ORDER BY file) FROM transcripts JOIN files f ON f.id = file WHERE turn_key = t.key) AS subagents,
             (SELECT json_group_array(json_array(kind = 'note' OR name = ?, value) ORDER BY clock) FROM library.facts
              WHERE +kind IN ('edit', 'note') AND value IS NOT NULL
                AND subject IN (SELECT t.key UNION ALL SELECT id FROM sightings WHERE turn_key = t.key)) AS edits
         FROM turns t WHERE session IN (SELECT value FROM json_each(?)))
         WHERE extras != 0 OR subagents != '[]' OR edits != '[]' ORDER BY slot",
    );
    let turns: Vec<(i64, String, i64, String, String)> =
        turns.bind(Fact::PROMPT).bind(sessions).fetch_all(&mut *db).await?;
    let stale = turns.into_iter().filter_map(|(slot, key, extras, subagents, edits)| {
        let digest =
            if subagents == "[]" && edits == "[]" { 0 } else { number(&[subagents.as_bytes(), edits.as_bytes()]) };
        (digest != extras).then_some((slot, key, digest, edits))
    });
    for stale in stale.collect::<Vec<_>>().chunks(32) {
        reindex(db, stale, tokenizer).await?;
    }
    Ok(())
}

async fn reindex(
    db: &mut SqliteConnection,
    turns: &[(i64, String, i64, String)],
    tokenizer: &mut Tokenizer,
) -> Result<()> {
    let listed = sql::json(&turns.iter().map(|(slot, key, digest, _)| (slot, key, digest)).collect::<Vec<_>>());
    let stored =
        "SELECT prompt, response FROM json_each(?) wanted CROSS JOIN texts ON slot = value ->> 0 ORDER BY wanted.key";
    let stored: Vec<(String, Vec<u8>)> = sqlx::query_as(stored).bind(&listed).fetch_all(&mut *db).await?;
    let words = "SELECT turn_key, words FROM transcripts WHERE turn_key IN (SELECT value ->> 1 FROM json_each(?)) ORDER BY first_at, file";
    let words: Vec<(String, Option<Vec<u8>>)> = sqlx::query_as(words).bind(&listed).fetch_all(&mut *db).await?;
    let mut texts = Vec::new();
    for ((slot, key, _, edits), (prompt, response)) in turns.iter().zip(stored) {
        let mut response = unpack(&response);
        // Subagents that were inline in the transcript come first, up to a NUL.
        response.subagents.truncate(response.subagents.find('\0').unwrap_or(response.subagents.len()));
        for words in words.iter().filter(|(turn, _)| turn == key).filter_map(|(_, words)| words.as_ref()) {
            response.subagents.extend(["\0\n", &String::from_utf8_lossy(&decompress(words))]);
        }
        let edits: Vec<(i64, String)> = sql::from_json(edits);
        let of = |prompt: bool| {
            edits.iter().filter(|edit| (edit.0 == 1) == prompt).map(|edit| format!("\n{}", edit.1)).collect::<String>()
        };
        response.edits = of(false);
        let text = Searchable::new(&(prompt.clone() + &of(true)), &response, tokenizer);
        texts.push((*slot, prompt, text));
    }
    sqlx::query("DELETE FROM words WHERE rowid IN (SELECT value ->> 0 FROM json_each(?))")
        .bind(&listed)
        .execute(&mut *db)
        .await?;
    sqlx::query("UPDATE turns SET extras = value ->> 2 FROM json_each(?) WHERE slot = value ->> 0")
        .bind(&listed)
        .execute(&mut *db)
        .await?;
    write::write_spellings(db, texts.iter().map(|(.., text)| text).collect()).await?;
    write::write_texts(db, texts).await
}
