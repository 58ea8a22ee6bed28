//! Writes and removes turns, with their stored and searchable text.

use std::{
    collections::{HashMap, HashSet},
    mem,
};

use recall_model::TurnId;
use sqlx::{Row, SqliteConnection};

use super::{
    TurnRow, former_ids,
    output::{self, Owner},
    responses::{self, Report},
    session_number, slots,
    text::Searchable,
    write::{unsettle, write_folders},
};
use crate::{
    Result,
    sql::{self, Values, insert},
};

const INSERT_TURNS: &str = "
    INSERT INTO turns (
        slot, key, id, session, machine, sort_at, at, ended_at, file, position, span_start, span_end, claim, digest,
        segment_count, ordinal, prompt_id, cwd, branch, model, tokens, subagents, changed_files, work, generation,
        visited, traces, has_prompt, is_imported, former_id, proposed_plan, followed_plan, length, opening, likeness)";

/// The text of the turn in one slot.
pub(super) struct TurnText {
    pub slot: i64,
    pub prompt: String,
    pub searchable: Searchable,
}

/// Where the copy of a turn that is in the index came from.
struct Holder {
    /// `None` if only its prompt was seen.
    file: Option<i64>,
    claim: Vec<u8>,
}

impl Holder {
    /// A transcript's turn is replaced only from the same transcript, or from one with a lower claim.
    fn yields_to(&self, turn: &TurnRow) -> bool {
        if self.file.is_none() || self.file == turn.file {
            return true;
        }
        turn.file.is_some() && turn.claim < self.claim
    }
}

/// Of the copies of a turn, here and in the index, one is kept. Returns how many turns were written.
pub(super) async fn write_turns(db: &mut SqliteConnection, mut turns: Vec<TurnRow>) -> Result<usize> {
    if turns.is_empty() {
        return Ok(0);
    }
    // A copy that loses may still be where a spelling was first seen.
    write_spellings(db, turns.iter().map(|turn| &turn.text).collect()).await?;
    // Likewise, a fork may have gone on with a turn that it copied.
    responses::queue(db, reports_of(&turns)).await?;
    former_ids::write(db, &turns).await?;

    keep_lowest_claims(&mut turns);
    let holders = holders_of(db, &turns).await?;
    turns.retain(|turn| holders.get(&turn.prompt.id).is_none_or(|holder| holder.yields_to(turn)));

    write_turn_folders(db, &turns).await?;
    let replaced: Vec<_> = turns.iter().map(|turn| &turn.prompt.id).filter(|key| holders.contains_key(key)).collect();
    remove_turns(db, &replaced).await?;
    unsettle(db, turns.iter().map(|turn| &turn.session).collect()).await?;

    let written = turns.len();
    insert_turns(db, turns).await?;
    Ok(written)
}

fn reports_of(turns: &[TurnRow]) -> Vec<Report<'_>> {
    let mut reports = Vec::new();
    for turn in turns {
        for response in &turn.responses {
            reports.push(Report { turn: Some(&turn.prompt.id), file: turn.file, response });
        }
    }
    reports
}

/// Leaves one copy of each turn.
fn keep_lowest_claims(turns: &mut Vec<TurnRow>) {
    turns.sort_by(|a, b| (&a.prompt.id, &a.claim).cmp(&(&b.prompt.id, &b.claim)));
    turns.dedup_by(|later, first| later.prompt.id == first.prompt.id);
}

/// The holders of those turns that the index has already.
async fn holders_of(db: &mut SqliteConnection, turns: &[TurnRow]) -> Result<HashMap<TurnId, Holder>> {
    let keys: Vec<_> = turns.iter().map(|turn| &turn.prompt.id).collect();
    let query = sqlx::query("SELECT key, file, claim FROM turns WHERE key IN (SELECT value FROM json_each(?))");
    let rows = query.bind(sql::json(&keys)).fetch_all(db).await?;

    let mut holders = HashMap::with_capacity(rows.len());
    for row in rows {
        let key: String = row.try_get("key")?;
        holders.insert(TurnId::stored(key), Holder { file: row.try_get("file")?, claim: row.try_get("claim")? });
    }
    Ok(holders)
}

async fn write_turn_folders(db: &mut SqliteConnection, turns: &[TurnRow]) -> Result<()> {
    let mut folders = HashSet::new();
    for turn in turns {
        for folder in &turn.visited {
            folders.insert((folder, &turn.session));
        }
        folders.insert((&turn.prompt.cwd, &turn.session));
    }
    write_folders(db, folders).await
}

/// None of `turns` is in the index.
async fn insert_turns(db: &mut SqliteConnection, mut turns: Vec<TurnRow>) -> Result<()> {
    turns.sort_by_key(|turn| turn.sort_at);
    let times: Vec<_> = turns.iter().map(|turn| turn.sort_at).collect();
    let slots = slots::assign(db, &times).await?;
    insert(db, INSERT_TURNS, slots.iter().zip(&turns), |row, (slot, turn)| bind_turn(row, *slot, turn)).await?;

    let mut texts = Vec::with_capacity(turns.len());
    let mut outputs = Vec::with_capacity(turns.len());
    for (slot, turn) in slots.into_iter().zip(turns) {
        outputs.push((Owner::Turn { slot }, turn.output));
        texts.push(TurnText { slot, prompt: turn.prompt.text, searchable: turn.text });
    }
    output::write(db, outputs).await?;
    write_texts(db, texts).await
}

/// In the order of [`INSERT_TURNS`].
fn bind_turn(mut row: Values<'_>, slot: i64, turn: &TurnRow) {
    let key = turn.prompt.id.as_str();
    // Settling may choose another.
    let shown_id = key;
    let visited = if turn.visited.is_empty() { None } else { Some(sql::json(&turn.visited)) };
    let traces = if turn.traces.is_empty() { None } else { Some(sql::json(&turn.traces)) };

    row.push_bind(slot)
        .push_bind(key)
        .push_bind(shown_id)
        .push_bind(session_number(&turn.session))
        .push_bind(&turn.machine)
        .push_bind(turn.sort_at)
        .push_bind(turn.prompt.at)
        .push_bind(turn.ended_at)
        .push_bind(turn.file)
        .push_bind(turn.position)
        .push_bind(turn.span.start as i64)
        .push_bind(turn.span.end as i64)
        .push_bind(&turn.claim)
        .push_bind(turn.digest)
        .push_bind(turn.segment_count)
        .push_bind(turn.ordinal)
        .push_bind(&turn.prompt.prompt_id)
        .push_bind(&turn.prompt.cwd)
        .push_bind(&turn.branch)
        .push_bind(&turn.model)
        .push_bind(sql::json(&turn.tokens))
        .push_bind(turn.subagents.as_ref().map(sql::json))
        .push_bind(sql::json(&turn.changed_files))
        .push_bind(sql::json(&turn.work))
        .push_bind(turn.generation)
        .push_bind(visited)
        .push_bind(traces)
        .push_bind(turn.has_prompt)
        .push_bind(turn.is_imported)
        .push_bind(turn.lineage.former_id.as_ref().map(TurnId::as_str))
        .push_bind(turn.plans.proposed)
        .push_bind(turn.plans.followed)
        .push_bind(turn.text.traits.length)
        .push_bind(turn.text.traits.opening)
        .push_bind(turn.text.traits.likeness);
}

/// `texts` are in slot order, since FTS5 starts a new segment whenever a row number falls.
pub(super) async fn write_texts(db: &mut SqliteConnection, mut texts: Vec<TurnText>) -> Result<()> {
    // The values are moved out, so that they need not be copied.
    insert(db, "INSERT OR REPLACE INTO texts", &mut texts, |mut row, text| {
        let prompt = mem::take(&mut text.prompt);
        let response = mem::take(&mut text.searchable.response);
        row.push_bind(text.slot).push_bind(prompt).push_bind(response);
    })
    .await?;

    insert(db, "INSERT INTO words (rowid, prompt, prose, tools, subagents)", texts, |mut row, text| {
        let words = text.searchable.words;
        row.push_bind(text.slot)
            .push_bind(words.prompt)
            .push_bind(words.prose)
            .push_bind(words.tools)
            .push_bind(words.subagents);
    })
    .await
}

pub(super) async fn write_spellings(db: &mut SqliteConnection, texts: Vec<&Searchable>) -> Result<()> {
    let spellings: Vec<_> = texts.iter().flat_map(|text| &text.spellings).collect();
    insert(db, "INSERT OR IGNORE INTO spellings", spellings, |mut row, (word, stem)| {
        row.push_bind(word).push_bind(stem);
    })
    .await
}

/// Their sessions are then settled again.
pub(super) async fn remove_turns(db: &mut SqliteConnection, keys: &[&TurnId]) -> Result<()> {
    if keys.is_empty() {
        return Ok(());
    }
    let keys = sql::json(keys);
    output::remove_of_turns(db, &keys).await?;
    for statement in [
        "UPDATE sessions SET unsettled = 1
         WHERE id IN (SELECT session FROM turns WHERE key IN (SELECT value FROM json_each(?)))",
        "DELETE FROM words WHERE rowid IN (SELECT slot FROM turns WHERE key IN (SELECT value FROM json_each(?)))",
        "DELETE FROM texts WHERE slot IN (SELECT slot FROM turns WHERE key IN (SELECT value FROM json_each(?)))",
        "DELETE FROM turns WHERE key IN (SELECT value FROM json_each(?))",
    ] {
        sqlx::query(statement).bind(&keys).execute(&mut *db).await?;
    }
    Ok(())
}
