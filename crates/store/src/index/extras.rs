//! Keeps a turn's full text in step with what lies outside its transcript: subagents, edits, notes,
//! and a response that the library holds.

use std::collections::BTreeMap;

use recall_model::{Segment, SegmentKind, stable_number};
use serde::Serialize;
use sqlx::{AssertSqlSafe, Row, SqliteConnection, sqlite::SqliteRow};

use super::{
    text::{ResponseText, Searchable, SegmentText, decompress},
    turns::{TurnText, write_spellings, write_texts},
};
use crate::{Result, library::Fact, query::fragments::EDITS, search::Tokenizer, sql};

const TURNS_AT_ONCE: usize = 32;
/// The digest of a turn that has no extras.
const NO_EXTRAS: i64 = 0;

/// The file and length of each subagent of the turn `t`, as a JSON list.
const SUBAGENTS: &str = "(
    SELECT json_group_array(json_array(file, length) ORDER BY file)
    FROM transcripts
    JOIN files f ON f.id = file
    WHERE turn_key = t.key)";

/// The note on the turn `t`, under any of its ids. The `+` has SQLite look facts up by subject.
const NOTE: &str = "(
    SELECT coalesce(group_concat(value, ' '), '')
    FROM library.facts
    WHERE +kind = 'note' AND subject IN (SELECT t.key UNION ALL SELECT id FROM sightings WHERE turn_key = t.key))";

/// The library's row with the longest response to the turn `t`, if its transcript is missing or was damaged.
const KEPT_RESPONSE: &str = "(
    SELECT p.seq
    FROM sightings g
    JOIN library.prompts p ON p.id = g.id
    WHERE (t.file IS NULL OR g.source = 'rescued') AND g.turn_key = t.key AND p.response IS NOT NULL
    ORDER BY length(p.response) DESC, p.id)";

/// A turn, and what its full text should now include. As JSON it has only the fields that statements ask for.
#[derive(Serialize)]
struct Extras {
    slot: i64,
    key: String,
    /// Of its subagents and all that follows, or [`NO_EXTRAS`].
    digest: i64,
    /// By segment key.
    #[serde(skip)]
    edits: BTreeMap<String, String>,
    #[serde(skip)]
    note: String,
    /// The library's row that holds a response.
    #[serde(skip)]
    kept_response: Option<i64>,
}

/// A turn's row of `texts`.
struct StoredText {
    prompt: String,
    packed_response: Vec<u8>,
}

/// The words of one subagent's transcript.
struct SubagentWords {
    turn_key: String,
    compressed: Vec<u8>,
}

/// Indexes again each turn of `sessions` whose subagents, edits or note are not the ones that its full text holds.
pub(super) async fn refresh(db: &mut SqliteConnection, sessions: &[i64], tokenizer: &mut Tokenizer) -> Result<()> {
    let stale = stale_turns(db, sessions).await?;
    for batch in stale.chunks(TURNS_AT_ONCE) {
        reindex(db, batch, tokenizer).await?;
    }
    Ok(())
}

async fn stale_turns(db: &mut SqliteConnection, sessions: &[i64]) -> Result<Vec<Extras>> {
    let with_extras_now_or_before = format!(
        "SELECT * FROM (
             SELECT slot, key, extras,
                    {EDITS} AS edits, {SUBAGENTS} AS subagents, {NOTE} AS note, {KEPT_RESPONSE} AS kept_response
             FROM turns t
             WHERE session IN (SELECT value FROM json_each(?)))
         WHERE extras != {NO_EXTRAS} OR subagents != '[]' OR edits != '{{}}' OR note != '' OR kept_response IS NOT NULL
         ORDER BY slot"
    );
    let query = sqlx::query(AssertSqlSafe(with_extras_now_or_before)).bind(sql::json(sessions));

    let mut stale = Vec::new();
    for row in query.fetch_all(db).await? {
        let extras = read_extras(&row)?;
        let indexed_digest: i64 = row.try_get("extras")?;
        if extras.digest != indexed_digest {
            stale.push(extras);
        }
    }
    Ok(stale)
}

fn read_extras(row: &SqliteRow) -> Result<Extras> {
    let subagents: &str = row.try_get("subagents")?;
    let edits: &str = row.try_get("edits")?;
    let note: &str = row.try_get("note")?;
    let kept_response: Option<i64> = row.try_get("kept_response")?;

    let has_none = subagents == "[]" && edits == "{}" && note.is_empty() && kept_response.is_none();
    let digest = if has_none {
        NO_EXTRAS
    } else {
        let kept_row = kept_response.unwrap_or(0).to_le_bytes();
        stable_number(&[subagents.as_bytes(), edits.as_bytes(), note.as_bytes(), &kept_row])
    };

    Ok(Extras {
        slot: row.try_get("slot")?,
        key: row.try_get("key")?,
        digest,
        edits: sql::from_json(edits)?,
        note: note.to_owned(),
        kept_response,
    })
}

async fn reindex(db: &mut SqliteConnection, turns: &[Extras], tokenizer: &mut Tokenizer) -> Result<()> {
    let listed = sql::json(turns);
    let stored_texts = stored_texts(db, &listed).await?;
    let subagents = subagent_words(db, &listed).await?;

    let mut texts = Vec::new();
    for (turn, stored) in turns.iter().zip(stored_texts) {
        let mut response = fullest_response(db, turn, &stored.packed_response).await?;
        response.subagent_files = words_of_turn(&subagents, &turn.key)?;
        let searchable = searchable(turn, &stored.prompt, response, tokenizer);
        texts.push(TurnText { slot: turn.slot, prompt: stored.prompt, searchable });
    }

    let remove_words = sqlx::query("DELETE FROM words WHERE rowid IN (SELECT value ->> 'slot' FROM json_each(?))");
    remove_words.bind(&listed).execute(&mut *db).await?;
    let note_digests =
        sqlx::query("UPDATE turns SET extras = value ->> 'digest' FROM json_each(?) WHERE slot = value ->> 'slot'");
    note_digests.bind(&listed).execute(&mut *db).await?;

    write_traits(db, &texts).await?;
    write_spellings(db, texts.iter().map(|text| &text.searchable).collect()).await?;
    write_texts(db, texts).await
}

async fn write_traits(db: &mut SqliteConnection, texts: &[TurnText]) -> Result<()> {
    let by_slot: BTreeMap<i64, _> = texts.iter().map(|text| (text.slot, &text.searchable.traits)).collect();
    let update = sqlx::query(
        "UPDATE turns
         SET (length, opening, likeness) = (value ->> 'length', value ->> 'opening', value ->> 'likeness')
         FROM json_each(?) listed
         WHERE slot = CAST(listed.key AS INTEGER)",
    );
    update.bind(sql::json(&by_slot)).execute(db).await?;
    Ok(())
}

/// In the order of `turns`, which is a JSON list of [`Extras`].
async fn stored_texts(db: &mut SqliteConnection, turns: &str) -> Result<Vec<StoredText>> {
    let query = sqlx::query(
        "SELECT prompt, response
         FROM json_each(?) wanted
         CROSS JOIN texts ON slot = value ->> 'slot'
         ORDER BY wanted.key",
    );
    let mut texts = Vec::new();
    for row in query.bind(turns).fetch_all(db).await? {
        texts.push(StoredText { prompt: row.try_get("prompt")?, packed_response: row.try_get("response")? });
    }
    Ok(texts)
}

/// Oldest first. `turns` is a JSON list of [`Extras`].
async fn subagent_words(db: &mut SqliteConnection, turns: &str) -> Result<Vec<SubagentWords>> {
    let query = sqlx::query(
        "SELECT turn_key, words
         FROM transcripts
         WHERE words IS NOT NULL AND turn_key IN (SELECT value ->> 'key' FROM json_each(?))
         ORDER BY first_at, file",
    );
    let mut subagents = Vec::new();
    for row in query.bind(turns).fetch_all(db).await? {
        subagents.push(SubagentWords { turn_key: row.try_get("turn_key")?, compressed: row.try_get("words")? });
    }
    Ok(subagents)
}

/// The words of those subagents that one turn started.
fn words_of_turn(subagents: &[SubagentWords], turn_key: &str) -> Result<String> {
    let mut words = String::new();
    for subagent in subagents.iter().filter(|subagent| subagent.turn_key == turn_key) {
        let bytes = decompress(&subagent.compressed)?;
        words.push_str(&String::from_utf8_lossy(&bytes));
        words.push('\n');
    }
    Ok(words)
}

/// The response that the index has, or the one that the library keeps if that is longer.
async fn fullest_response(db: &mut SqliteConnection, turn: &Extras, packed: &[u8]) -> Result<ResponseText> {
    let indexed = ResponseText::unpack(packed)?;
    let Some(library_row) = turn.kept_response else { return Ok(indexed) };

    let query = sqlx::query_scalar("SELECT response FROM library.prompts WHERE seq = ?").bind(library_row);
    let json: Option<String> = query.fetch_optional(&mut *db).await?;
    let segments = json.as_deref().map(sql::kept_segments).unwrap_or_default();

    let count_segments = sqlx::query("UPDATE turns SET segment_count = max(segment_count, ?) WHERE slot = ?");
    count_segments.bind(segments.len() as i64).bind(turn.slot).execute(db).await?;

    let kept = text_of(&segments);
    Ok(if kept.own_length() > indexed.own_length() { kept } else { indexed })
}

/// A search finds the turn as it was edited. The stored text stays as it was written, since an edit can be undone.
fn searchable(turn: &Extras, prompt: &str, response: ResponseText, tokenizer: &mut Tokenizer) -> Searchable {
    let mut edits = turn.edits.clone();
    let edited_prompt = edits.remove(Fact::PROMPT);
    let prompt_and_note = format!("{}\n{}", edited_prompt.as_deref().unwrap_or(prompt), turn.note);

    let as_written = response.pack();
    let as_edited = Searchable::new(&prompt_and_note, &response.edited(&edits), tokenizer);
    Searchable { response: as_written, ..as_edited }
}

fn text_of(segments: &[Segment]) -> ResponseText {
    let mut text = ResponseText::default();
    for (position, segment) in segments.iter().enumerate() {
        let line = format!("{}\n", segment.body);
        let own = match segment.kind {
            SegmentKind::Text => SegmentText { prose: line, ..SegmentText::default() },
            SegmentKind::ToolUse => SegmentText { tools: line, ..SegmentText::default() },
            _ => continue,
        };
        text.push(position, &segment.key, &own);
    }
    text
}
