//! Reads all that is needed to settle the sessions that changed.

use std::collections::HashMap;

use recall_archive::FileKey;
use recall_model::{MINUTE, Millis, Prompt, SessionKey, TurnId};
use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, Row, SqliteConnection, sqlite::SqliteRow};

use super::{Index, MatchedBy, Sighting, SightingSource, TurnUpdate, imports};
use crate::{Result, query::fragments::IS_SUPERSEDED, sql};

const SESSIONS_AT_ONCE: i64 = 250;
/// Enough of a prompt to tell it from another.
const COMPARED_CHARS: i64 = 4000;
/// How long before or after a transcript a stray history line may be, and still belong to it.
const STRAY_MARGIN: Millis = MINUTE;

pub struct SessionState {
    pub key: SessionKey,
    /// A title that is kept outside the transcripts.
    pub listed_title: Option<String>,
    pub secrets: Vec<String>,
    /// Oldest first, as are the other lists.
    pub transcripts: Vec<TranscriptState>,
    pub turns: Vec<TurnState>,
    pub sightings: Vec<SightingState>,
}

pub struct SightingState {
    pub seen: Sighting,
    pub join: Option<Join>,
}

/// The turn that a sighting is joined to, and how.
#[derive(Clone, PartialEq)]
pub struct Join {
    pub turn: TurnId,
    pub matched_by: MatchedBy,
    pub part: Option<i64>,
}

pub struct TranscriptState {
    pub file: FileKey,
    pub length: i64,
    pub subagent_id: Option<String>,
    pub cwd: String,
    /// A newer copy of it names another folder, as after a project was renamed.
    pub is_superseded: bool,
    pub first_at: Millis,
    pub last_at: Millis,
    pub title: Option<String>,
    pub title_is_custom: bool,
    pub forked_from: Option<String>,
    pub undoes_from: Option<i64>,
    pub rewound: Vec<TurnId>,
    pub has_words: bool,
    pub turn: Option<TurnId>,
}

pub struct TurnState {
    /// Only the start of a long text.
    pub prompt: Prompt,
    pub standing: TurnUpdate,
    pub machine: String,
    pub ended_at: Millis,
    pub has_transcript: bool,
    pub has_prompt: bool,
    pub ordinal: Option<i64>,
    pub subagents: Option<Vec<String>>,
}

/// In the order in which [`load_turns`] asks for the columns.
#[derive(Deserialize)]
struct StoredTurn {
    sort_at: Millis,
    key: TurnId,
    id: TurnId,
    machine: String,
    at: Millis,
    ended_at: Millis,
    file: Option<i64>,
    ordinal: Option<i64>,
    rewound: u8,
    prompt_id: Option<String>,
    cwd: String,
    subagents: Option<Vec<String>>,
    own_project: Option<String>,
    is_typed_elsewhere: u8,
    has_prompt: u8,
    text: String,
}

impl From<StoredTurn> for TurnState {
    fn from(turn: StoredTurn) -> Self {
        Self {
            prompt: Prompt {
                id: turn.key.clone(),
                text: turn.text,
                at: turn.at,
                prompt_id: turn.prompt_id,
                cwd: turn.cwd,
            },
            standing: TurnUpdate {
                key: turn.key,
                shown_id: turn.id,
                rewound: turn.rewound != 0,
                own_project: turn.own_project,
                is_typed_elsewhere: turn.is_typed_elsewhere != 0,
            },
            machine: turn.machine,
            ended_at: turn.ended_at,
            has_transcript: turn.file.is_some(),
            has_prompt: turn.has_prompt != 0,
            ordinal: turn.ordinal,
            subagents: turn.subagents,
        }
    }
}

/// By the id of each session's row.
type States = HashMap<i64, SessionState>;

/// A stray sighting, and the sessions that it moves between.
#[derive(Serialize)]
struct Adoption {
    sighting: String,
    from: i64,
    to: i64,
}

impl Index {
    /// Some of the sessions that changed. None means that all are settled.
    pub async fn unsettled(&self) -> Result<Vec<SessionState>> {
        let mut db = self.connect().await?;
        let any_unsettled = sqlx::query("SELECT 1 FROM sessions WHERE unsettled LIMIT 1");
        if any_unsettled.fetch_optional(&mut *db).await?.is_none() {
            return Ok(Vec::new());
        }
        adopt_strays(&mut db).await?;
        imports::merge(&mut db).await?;

        let mut states = load_sessions(&mut db).await?;
        let ids = sql::json(&states.keys().collect::<Vec<_>>());
        load_transcripts(&mut db, &ids, &mut states).await?;
        load_turns(&mut db, &ids, &mut states).await?;
        load_sightings(&mut db, &ids, &mut states).await?;
        Ok(states.into_values().collect())
    }
}

/// Moves each history line that names no session into a session that was running in its folder then.
async fn adopt_strays(db: &mut SqliteConnection) -> Result<()> {
    let covered = sqlx::query(
        "SELECT g.id, g.session, min(x.session) AS running_session
         FROM sightings g INDEXED BY stray_sightings
         JOIN transcripts x
           ON x.cwd = g.cwd AND x.agent = g.agent AND x.first_at <= g.at + ?1 AND x.last_at >= g.at - ?1
         WHERE g.is_stray AND x.subagent_id IS NULL
         GROUP BY g.id",
    );
    let mut adoptions = Vec::new();
    for row in covered.bind(STRAY_MARGIN).fetch_all(&mut *db).await? {
        adoptions.push(Adoption {
            sighting: row.try_get("id")?,
            from: row.try_get("session")?,
            to: row.try_get("running_session")?,
        });
    }
    if adoptions.is_empty() {
        return Ok(());
    }
    let adoptions = sql::json(&adoptions);

    let unsettle_both = sqlx::query(
        "UPDATE sessions SET unsettled = 1
         WHERE id IN (SELECT value ->> 'from' FROM json_each(?1) UNION SELECT value ->> 'to' FROM json_each(?1))",
    );
    unsettle_both.bind(&adoptions).execute(&mut *db).await?;

    let adopt = sqlx::query(
        "UPDATE sightings SET is_stray = 0, session = value ->> 'to'
         FROM json_each(?)
         WHERE sightings.id = value ->> 'sighting'",
    );
    adopt.bind(&adoptions).execute(&mut *db).await?;
    Ok(())
}

/// Their lists of transcripts, turns and sightings are still empty.
async fn load_sessions(db: &mut SqliteConnection) -> Result<States> {
    let query = sqlx::query(
        "SELECT s.id, agent, session_id, titles.title,
                (SELECT json_group_array(value) FROM secrets WHERE secrets.session = s.id) AS secrets
         FROM sessions s
         LEFT JOIN titles ON titles.session = s.id
         WHERE unsettled
         LIMIT ?",
    );
    let mut states = States::new();
    for row in query.bind(SESSIONS_AT_ONCE).fetch_all(db).await? {
        let state = SessionState {
            key: read_session_key(&row)?,
            listed_title: row.try_get("title")?,
            secrets: sql::from_json(row.try_get("secrets")?)?,
            transcripts: Vec::new(),
            turns: Vec::new(),
            sightings: Vec::new(),
        };
        states.insert(row.try_get("id")?, state);
    }
    Ok(states)
}

/// Here and below, `ids` is the JSON list of the keys of `states`.
async fn load_transcripts(db: &mut SqliteConnection, ids: &str, states: &mut States) -> Result<()> {
    let query = sqlx::query(AssertSqlSafe(format!(
        "SELECT session, f.key, length, subagent_id, cwd, first_at, last_at, title, title_is_custom, forked_from,
                undoes_from, rewound, words IS NOT NULL AS has_words, turn_key, {IS_SUPERSEDED} AS is_superseded
         FROM transcripts x
         JOIN files f ON f.id = file
         WHERE session IN (SELECT value FROM json_each(?))
         ORDER BY first_at, length, f.key",
    )));
    for row in query.bind(ids).fetch_all(db).await? {
        owner(states, &row)?.transcripts.push(read_transcript(&row)?);
    }
    Ok(())
}

/// A session's turns come as one value, since each row is a trip from another thread.
async fn load_turns(db: &mut SqliteConnection, ids: &str, states: &mut States) -> Result<()> {
    let query = sqlx::query(
        "SELECT session, json_group_array(json_array(
                    sort_at, key, id, machine, at, ended_at, file, ordinal, rewound, prompt_id, cwd, json(subagents),
                    own_project, is_typed_elsewhere, has_prompt, substr(prompt, 1, ?))) AS turns
         FROM turns
         JOIN texts USING (slot)
         WHERE session IN (SELECT value FROM json_each(?))
         GROUP BY session",
    );
    for row in query.bind(COMPARED_CHARS).bind(ids).fetch_all(db).await? {
        let mut turns: Vec<StoredTurn> = sql::from_json(row.try_get("turns")?)?;
        turns.sort_by(|a, b| (a.sort_at, &a.key).cmp(&(b.sort_at, &b.key)));
        owner(states, &row)?.turns = turns.into_iter().map(TurnState::from).collect();
    }
    Ok(())
}

async fn load_sightings(db: &mut SqliteConnection, ids: &str, states: &mut States) -> Result<()> {
    let query = sqlx::query(
        "SELECT g.*, s.session_id
         FROM sightings g
         JOIN sessions s ON s.id = g.session
         WHERE session IN (SELECT value FROM json_each(?))
         ORDER BY at, g.id",
    );
    for row in query.bind(ids).fetch_all(db).await? {
        let join = read_join(&row)?;
        owner(states, &row)?.sightings.push(SightingState { seen: read_sighting(&row)?, join });
    }
    Ok(())
}

/// The session that a row belongs to.
fn owner<'a>(states: &'a mut States, row: &SqliteRow) -> Result<&'a mut SessionState> {
    let session: i64 = row.try_get("session")?;
    Ok(states.get_mut(&session).ok_or(sqlx::Error::RowNotFound)?)
}

fn read_session_key(row: &SqliteRow) -> Result<SessionKey> {
    Ok(SessionKey { agent: sql::agent(row)?, session_id: row.try_get("session_id")? })
}

fn read_prompt(row: &SqliteRow) -> Result<Prompt> {
    Ok(Prompt {
        id: read_id(row, "id")?,
        text: row.try_get("text")?,
        at: row.try_get("at")?,
        prompt_id: row.try_get("prompt_id")?,
        cwd: row.try_get("cwd")?,
    })
}

pub(super) fn read_sighting(row: &SqliteRow) -> Result<Sighting> {
    let name: &str = row.try_get("source")?;
    // Any other name is that of an older tool.
    let source = name.parse().unwrap_or(SightingSource::OlderCopy);
    Ok(Sighting {
        source,
        same_as: read_optional_id(row, "same_as")?,
        session: read_session_key(row)?,
        is_stray: row.try_get("is_stray")?,
        machine: row.try_get("machine")?,
        prompt: read_prompt(row)?,
    })
}

fn read_transcript(row: &SqliteRow) -> Result<TranscriptState> {
    Ok(TranscriptState {
        file: FileKey::stored(row.try_get("key")?),
        length: row.try_get("length")?,
        subagent_id: row.try_get("subagent_id")?,
        cwd: row.try_get("cwd")?,
        is_superseded: row.try_get("is_superseded")?,
        first_at: row.try_get("first_at")?,
        last_at: row.try_get("last_at")?,
        title: row.try_get("title")?,
        title_is_custom: row.try_get("title_is_custom")?,
        forked_from: row.try_get("forked_from")?,
        undoes_from: row.try_get("undoes_from")?,
        rewound: sql::from_json(row.try_get("rewound")?)?,
        has_words: row.try_get("has_words")?,
        turn: read_optional_id(row, "turn_key")?,
    })
}

/// With no sound record of its join, a sighting counts as not yet joined.
fn read_join(row: &SqliteRow) -> Result<Option<Join>> {
    let turn = read_optional_id(row, "turn_key")?;
    let matched_by: Option<&str> = row.try_get("matched_by")?;
    let Some(turn) = turn else { return Ok(None) };
    let Some(Ok(matched_by)) = matched_by.map(str::parse::<MatchedBy>) else { return Ok(None) };
    Ok(Some(Join { turn, matched_by, part: row.try_get("part")? }))
}

fn read_id(row: &SqliteRow, column: &str) -> Result<TurnId> {
    let id: String = row.try_get(column)?;
    Ok(TurnId::stored(id))
}

fn read_optional_id(row: &SqliteRow, column: &str) -> Result<Option<TurnId>> {
    let id: Option<String> = row.try_get(column)?;
    Ok(id.map(TurnId::stored))
}
