//! Writes what a sweep found. Any order of batches ends in the same index.

use std::collections::{BTreeSet, HashMap, HashSet};

use recall_model::{SessionKey, TurnId};
use sqlx::{Connection, SqliteConnection};

use super::{
    FileRow, FileState, Index, Sighting, Source, TurnRow, responses, session_number, slots,
    text::{Searchable, compress},
};
use crate::{
    Result,
    sql::{self, insert},
};

#[derive(Default)]
pub struct Batch {
    pub turns: Vec<TurnRow>,
    pub files: Vec<FileRow>,
    /// Each with the session that it was found in.
    pub secrets: Vec<(SessionKey, String)>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.turns.is_empty() && self.files.is_empty() && self.secrets.is_empty()
    }
}

impl Index {
    /// By [`recall_archive::FileKey::id`].
    pub async fn file_states(&self) -> Result<HashMap<i64, FileState>> {
        // As one value, because every command that reads waits for this.
        let states =
            "SELECT json_group_array(json_array(id, source_size, source_modified, length, stored_size)) FROM files";
        let states: String = sqlx::query_scalar(states).fetch_one(&mut *self.connect().await?).await?;
        let state = |[id, source_size, source_modified, length, stored_size]: [i64; 5]| {
            (id, FileState { source_size, source_modified, length, stored_size })
        };
        Ok(sql::from_json::<Vec<_>>(&states)?.into_iter().map(state).collect())
    }

    pub async fn digests(&self, file: i64) -> Result<HashMap<TurnId, i64>> {
        let digests = sqlx::query_as::<_, (String, i64)>("SELECT key, digest FROM turns WHERE file = ?").bind(file);
        let digests = digests.fetch_all(&mut *self.connect().await?).await?;
        Ok(digests.into_iter().map(|(key, digest)| (TurnId::stored(key), digest)).collect())
    }

    pub async fn history_ids(&self) -> Result<HashSet<TurnId>> {
        let ids = sqlx::query_scalar("SELECT json_group_array(id) FROM sightings WHERE source = 'history'");
        let ids: String = ids.fetch_one(&mut *self.connect().await?).await?;
        sql::from_json(&ids)
    }

    /// Notes what is excluded now. If anything no longer is, every source is read again by this sweep.
    pub async fn follow_exclusions(&self, entries: &BTreeSet<String>) -> Result<()> {
        let mut db = self.connect().await?;
        let before: Vec<String> =
            sqlx::query_scalar("SELECT entry FROM exclusions ORDER BY 1").fetch_all(&mut *db).await?;
        if before.iter().eq(entries) {
            return Ok(());
        }
        let mut db = db.begin_with("BEGIN IMMEDIATE").await?;
        if before.iter().any(|entry| !entries.contains(entry)) {
            sqlx::query("UPDATE files SET source_modified = 0").execute(&mut *db).await?;
        }
        let replace = "DELETE FROM exclusions; INSERT INTO exclusions SELECT value FROM json_each(?);
            UPDATE progress SET revision = revision + 1";
        sqlx::query(replace).bind(sql::json(entries)).execute(&mut *db).await?;
        Ok(db.commit().await?)
    }

    /// Returns how many turns were written.
    pub async fn write(&self, batch: Batch) -> Result<usize> {
        let mut db = self.connect().await?;
        let mut db = db.begin_with("BEGIN IMMEDIATE").await?;
        write_secrets(&mut db, batch.secrets).await?;
        let written = write_turns(&mut db, batch.turns).await?;
        write_files(&mut db, &batch.files).await?;
        db.commit().await?;
        Ok(written)
    }
}

async fn write_secrets(db: &mut SqliteConnection, secrets: Vec<(SessionKey, String)>) -> Result<()> {
    insert(db, ("INSERT OR IGNORE INTO secrets", ""), secrets, |mut row, (session, value)| {
        row.push_bind(session_number(&session)).push_bind(value);
    })
    .await
}

async fn write_folders(db: &mut SqliteConnection, folders: HashSet<(&String, &SessionKey)>) -> Result<()> {
    insert(db, ("INSERT OR IGNORE INTO folders", ""), folders, |mut row, (path, session)| {
        row.push_bind(path).push_bind(session_number(session));
    })
    .await
}

pub(super) async fn unsettle(db: &mut SqliteConnection, sessions: HashSet<&SessionKey>) -> Result<()> {
    let upsert = ("INSERT INTO sessions (id, agent, session_id)", "ON CONFLICT DO UPDATE SET unsettled = 1");
    insert(db, upsert, sessions, |mut row, session| {
        row.push_bind(session_number(session)).push_bind(session.agent.key()).push_bind(&session.session_id);
    })
    .await
}

pub(super) async fn remove_turns(db: &mut SqliteConnection, keys: &[&TurnId]) -> Result<()> {
    for statement in [
        "UPDATE sessions SET unsettled = 1 WHERE id IN (SELECT session FROM turns WHERE key IN (SELECT value FROM json_each(?)))",
        "DELETE FROM words WHERE rowid IN (SELECT slot FROM turns WHERE key IN (SELECT value FROM json_each(?)))",
        "DELETE FROM texts WHERE slot IN (SELECT slot FROM turns WHERE key IN (SELECT value FROM json_each(?)))",
        "DELETE FROM turns WHERE key IN (SELECT value FROM json_each(?))",
    ] {
        if !keys.is_empty() {
            sqlx::query(statement).bind(sql::json(keys)).execute(&mut *db).await?;
        }
    }
    Ok(())
}

pub(super) async fn write_turns(db: &mut SqliteConnection, mut turns: Vec<TurnRow>) -> Result<usize> {
    if turns.is_empty() {
        return Ok(0);
    }
    // A copy that loses may still be where a spelling was first seen.
    write_spellings(db, turns.iter().map(|turn| &turn.text).collect()).await?;
    // Likewise, a fork may have gone on with a turn that it copied.
    let responses =
        turns.iter().flat_map(|turn| turn.responses.iter().map(|row| (Some(&turn.prompt.id), turn.file, row)));
    responses::queue(db, responses.collect()).await?;
    turns.sort_by(|a, b| (&a.prompt.id, &a.claim).cmp(&(&b.prompt.id, &b.claim)));
    turns.dedup_by(|later, first| later.prompt.id == first.prompt.id);
    let held = "SELECT key, file, claim FROM turns WHERE key IN (SELECT value FROM json_each(?))";
    let keys = sql::json(&turns.iter().map(|turn| &turn.prompt.id).collect::<Vec<_>>());
    let held: Vec<(String, Option<i64>, Vec<u8>)> = sqlx::query_as(held).bind(keys).fetch_all(&mut *db).await?;
    let held: HashMap<_, _> = held.into_iter().map(|(key, file, claim)| (TurnId::stored(key), (file, claim))).collect();
    turns.retain(|turn| match held.get(&turn.prompt.id) {
        Some((file @ Some(_), claim)) => *file == turn.file || (turn.file.is_some() && turn.claim < *claim),
        Some((None, _)) | None => true,
    });
    let mut folders = HashSet::new();
    for turn in &turns {
        folders.extend(turn.visited.iter().chain([&turn.prompt.cwd]).map(|folder| (folder, &turn.session)));
    }
    write_folders(db, folders).await?;
    let replaced: Vec<_> = turns.iter().map(|turn| &turn.prompt.id).filter(|key| held.contains_key(key)).collect();
    remove_turns(db, &replaced).await?;
    unsettle(db, turns.iter().map(|turn| &turn.session).collect()).await?;

    turns.sort_by_key(|turn| turn.sort_at);
    let slots = slots::assign(db, &turns.iter().map(|turn| turn.sort_at).collect::<Vec<_>>()).await?;
    let into = "INSERT INTO turns (slot, key, id, session, machine, sort_at, at, ended_at, file, position, span_start,
        span_end, claim, digest, segment_count, ordinal, prompt_id, cwd, branch, model, tokens, subagents, changed_files, work,
        generation, visited)";
    insert(db, (into, ""), slots.iter().zip(&turns), |mut row, (slot, turn)| {
        let (prompt, key) = (&turn.prompt, turn.prompt.id.as_str());
        row.push_bind(slot)
            .push_bind(key)
            .push_bind(key)
            .push_bind(session_number(&turn.session))
            .push_bind(&turn.machine);
        row.push_bind(turn.sort_at).push_bind(prompt.at).push_bind(turn.ended_at).push_bind(turn.file);
        row.push_bind(turn.position).push_bind(turn.span.start as i64).push_bind(turn.span.end as i64);
        row.push_bind(&turn.claim).push_bind(turn.digest).push_bind(turn.segment_count).push_bind(turn.ordinal);
        row.push_bind(&prompt.prompt_id).push_bind(&prompt.cwd).push_bind(&turn.branch).push_bind(&turn.model);
        row.push_bind(sql::json(&turn.tokens)).push_bind(turn.subagents.as_ref().map(sql::json));
        row.push_bind(sql::json(&turn.changed_files)).push_bind(sql::json(&turn.work));
        row.push_bind(turn.generation).push_bind((!turn.visited.is_empty()).then(|| sql::json(&turn.visited)));
    })
    .await?;
    let texts: Vec<_> = slots.into_iter().zip(turns).map(|(slot, turn)| (slot, turn.prompt.text, turn.text)).collect();
    let written = texts.len();
    write_texts(db, texts).await?;
    Ok(written)
}

/// `texts` are in slot order, since FTS5 starts a new segment whenever a row number falls.
pub(super) async fn write_texts(db: &mut SqliteConnection, mut texts: Vec<(i64, String, Searchable)>) -> Result<()> {
    insert(db, ("INSERT OR REPLACE INTO texts", ""), &mut texts, |mut row, (slot, prompt, text)| {
        row.push_bind(*slot).push_bind(std::mem::take(prompt)).push_bind(std::mem::take(&mut text.response));
    })
    .await?;
    let into = "INSERT INTO words (rowid, prompt, prose, tools, subagents)";
    insert(db, (into, ""), texts, |mut row, (slot, _, text)| {
        row.push_bind(slot);
        text.columns.into_iter().for_each(|column| _ = row.push_bind(column));
    })
    .await
}

pub(super) async fn write_spellings(db: &mut SqliteConnection, texts: Vec<&Searchable>) -> Result<()> {
    let spellings: Vec<_> = texts.iter().flat_map(|text| &text.spellings).collect();
    insert(db, ("INSERT OR IGNORE INTO spellings", ""), spellings, |mut row, (word, stem)| {
        row.push_bind(word).push_bind(stem);
    })
    .await
}

pub(super) async fn write_sightings(db: &mut SqliteConnection, sightings: Vec<&Sighting>) -> Result<()> {
    unsettle(db, sightings.iter().map(|sighting| &sighting.session).collect()).await?;
    let mut secrets = Vec::new();
    for Sighting { session, prompt, .. } in &sightings {
        let values = recall_secrets::telling_values(prompt.text.as_bytes());
        secrets.extend(values.into_iter().map(|value| (session.clone(), value)));
    }
    for Sighting { session, prompt, source, .. } in &sightings {
        if !matches!(source, Source::Hook | Source::History) {
            let values = secrets_in_kept_response(db, &prompt.id).await?;
            secrets.extend(values.into_iter().map(|value| (session.clone(), value)));
        }
    }
    write_secrets(db, secrets).await?;
    let into = "INSERT OR IGNORE INTO sightings (id, source, session, is_stray, agent, machine, at, prompt_id, cwd, text, same_as)";
    insert(db, (into, ""), sightings, |mut row, Sighting { source, session, is_stray, machine, prompt, same_as }| {
        row.push_bind(prompt.id.as_str())
            .push_bind(source.key())
            .push_bind(session_number(session))
            .push_bind(is_stray);
        row.push_bind(session.agent.key()).push_bind(machine).push_bind(prompt.at).push_bind(&prompt.prompt_id);
        row.push_bind(&prompt.cwd).push_bind(&prompt.text).push_bind(same_as.as_ref().map(TurnId::as_str));
    })
    .await
}

async fn secrets_in_kept_response(db: &mut SqliteConnection, id: &TurnId) -> Result<Vec<String>> {
    let response = sqlx::query_scalar("SELECT response FROM library.prompts WHERE id = ? AND response IS NOT NULL");
    let response: Option<String> = response.bind(id.as_str()).fetch_optional(db).await?;
    Ok(recall_secrets::telling_values(response.unwrap_or_default().as_bytes()).into_iter().collect())
}

async fn write_files(db: &mut SqliteConnection, files: &[FileRow]) -> Result<()> {
    insert(db, ("INSERT OR REPLACE INTO files", ""), files, |mut row, FileRow { key, state, .. }| {
        // Of an excluded file, not even the name is kept.
        row.push_bind(key.id())
            .push_bind(if state.stored_size == 0 { "" } else { key.as_str() })
            .push_bind(state.source_size)
            .push_bind(state.source_modified);
        row.push_bind(state.length).push_bind(state.stored_size);
    })
    .await?;
    let accounts: Vec<_> = files.iter().filter_map(|file| Some((file.key.id(), file.account.as_ref()?))).collect();
    insert(db, ("INSERT OR REPLACE INTO accounts", ""), accounts, |mut row, (file, account)| {
        row.push_bind(file).push_bind(sql::json(account));
    })
    .await?;
    write_transcripts(db, files).await?;
    write_titles(db, files).await?;
    write_sightings(db, files.iter().flat_map(|file| &file.sightings).collect()).await
}

async fn write_transcripts(db: &mut SqliteConnection, files: &[FileRow]) -> Result<()> {
    let transcripts: Vec<_> =
        files.iter().filter_map(|file| Some((file.key.id(), file.transcript.as_ref()?))).collect();
    let ids = sql::json(&transcripts.iter().map(|(file, _)| file).collect::<Vec<_>>());
    let before = "UPDATE sessions SET unsettled = 1
        WHERE id IN (SELECT session FROM transcripts WHERE file IN (SELECT value FROM json_each(?)))";
    sqlx::query(before).bind(&ids).execute(&mut *db).await?;
    unsettle(db, transcripts.iter().map(|(_, transcript)| &transcript.session).collect()).await?;
    write_folders(db, transcripts.iter().map(|(_, it)| (&it.cwd, &it.session)).collect()).await?;
    let responses = transcripts.iter().flat_map(|(file, it)| it.responses.iter().map(|row| (None, Some(*file), row)));
    responses::queue(db, responses.collect()).await?;
    let into = "INSERT OR REPLACE INTO transcripts (file, session, agent, subagent_id, cwd, first_at, last_at, title,
        title_is_custom, forked_from, is_continuation, undoes_from, rewound, changed_files, tokens, work, words)";
    insert(db, (into, ""), transcripts, |mut row, (file, it)| {
        row.push_bind(file)
            .push_bind(session_number(&it.session))
            .push_bind(it.session.agent.key())
            .push_bind(&it.subagent_id);
        row.push_bind(&it.cwd).push_bind(it.first_at).push_bind(it.last_at).push_bind(&it.title);
        row.push_bind(it.title_is_custom)
            .push_bind(&it.forked_from)
            .push_bind(it.is_continuation)
            .push_bind(it.undoes_from);
        row.push_bind(sql::json(&it.rewound)).push_bind(sql::json(&it.changed_files)).push_bind(sql::json(&it.tokens));
        row.push_bind(sql::json(&it.work)).push_bind(it.words.as_ref().map(|words| compress(words.as_bytes())));
    })
    .await?;

    for file in files.iter().filter(|file| !file.vanished.is_empty()) {
        // Another file in this batch may have taken one over.
        let still_here = "SELECT key FROM turns WHERE file = ? AND key IN (SELECT value FROM json_each(?))";
        let still_here =
            sqlx::query_scalar::<_, String>(still_here).bind(file.key.id()).bind(sql::json(&file.vanished));
        let keys: Vec<_> = still_here.fetch_all(&mut *db).await?.into_iter().map(TurnId::stored).collect();
        remove_turns(db, &keys.iter().collect::<Vec<_>>()).await?;
    }
    Ok(())
}

async fn write_titles(db: &mut SqliteConnection, files: &[FileRow]) -> Result<()> {
    let titles: Vec<_> = files.iter().flat_map(|file| file.titles.iter().map(|title| (&file.key, title))).collect();
    unsettle(db, titles.iter().map(|(_, (session, _))| session).collect()).await?;
    let latest_wins = "ON CONFLICT DO UPDATE SET (title, file_key, generation) = (excluded.title, excluded.file_key, excluded.generation)
        WHERE (excluded.generation, excluded.file_key) >= (generation, file_key)";
    insert(db, ("INSERT INTO titles", latest_wins), titles, |mut row, (file, (session, title))| {
        row.push_bind(session_number(session))
            .push_bind(title)
            .push_bind(file.as_str())
            .push_bind(file.generation().unwrap_or(u32::MAX));
    })
    .await
}
