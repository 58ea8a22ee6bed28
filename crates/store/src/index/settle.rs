//! Reads and writes for settling a session: joining its sightings, subagents and edits to its turns.
//! What joins what is decided by the caller.

use std::collections::HashMap;

use recall_archive::FileKey;
use recall_model::{MINUTE, Millis, Prompt, SessionKey, TurnId};
use serde::Serialize;
use sqlx::{Connection, Row, SqliteConnection, sqlite::SqliteRow};

use super::{Index, MatchedBy, Sighting, Source, TurnRow, extras, session_number, write};
use crate::{
    Result,
    library::{HOOK, Mark, PROMPTS, Position, Rows},
    search::Tokenizer,
    sql,
};

const SESSIONS_AT_ONCE: i64 = 250;

/// Enough of a prompt to tell it from another.
const COMPARED_CHARS: i64 = 4000;

pub struct SessionState {
    pub key: SessionKey,
    /// A title that is kept outside the transcripts.
    pub listed_title: Option<String>,
    pub secrets: Vec<String>,
    /// Oldest first, as are the other lists.
    pub transcripts: Vec<TranscriptState>,
    pub turns: Vec<TurnState>,
    /// Each with the turn that it is joined to, and how.
    pub sightings: Vec<(Sighting, Option<(TurnId, MatchedBy)>)>,
}

pub struct TranscriptState {
    pub file: FileKey,
    pub length: i64,
    pub subagent_id: Option<String>,
    pub cwd: String,
    pub first_at: Millis,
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
    pub ordinal: Option<i64>,
    pub subagents: Option<Vec<String>>,
}

/// What settling decides of a turn.
#[derive(Clone, Default, PartialEq, Serialize)]
pub struct TurnUpdate {
    pub key: TurnId,
    pub shown_id: TurnId,
    pub rewound: bool,
    /// The repository that it was typed in, if that is not its session's.
    pub own_project: Option<String>,
    pub is_typed_elsewhere: bool,
}

#[derive(Default, Serialize)]
pub struct Settled {
    pub project: String,
    pub title: String,
    pub has_chosen_title: bool,
    pub started_at: Millis,
    pub ended_at: Millis,
    pub turn_count: usize,
    pub forked_from: Option<String>,
}

#[derive(Default)]
pub struct Settlement {
    pub sessions: Vec<(SessionKey, Settled)>,
    pub new_turns: Vec<TurnRow>,
    pub removed_turns: Vec<TurnId>,
    pub turns: Vec<TurnUpdate>,
    /// A sighting, its turn, and how they were matched.
    pub joins: Vec<(TurnId, Option<TurnId>, MatchedBy)>,
    /// A subagent's file, and its turn.
    pub subagents: Vec<(i64, Option<TurnId>)>,
}

impl Index {
    /// Takes in the prompts and edits that the library gained. One that was replaced is read from its start.
    pub async fn follow_library(&self) -> Result<()> {
        let mut db = self.connect().await?;
        let followed: String = sqlx::query_scalar("SELECT library FROM progress").fetch_one(&mut *db).await?;
        let followed: Mark = sql::from_json(&followed)?;
        let mark = Mark::of(&mut db).await?;
        if mark == followed {
            return Ok(());
        }
        let from = if followed.is_reached(&mut db).await? { followed.position } else { Position::default() };
        let mut db = db.begin_with("BEGIN IMMEDIATE").await?;
        let caught = "SELECT id, source, machine, agent, session_id, cwd, prompt_id, at, text, same_as, 0 AS is_stray FROM library.prompts WHERE seq > ? AND seq <= ?";
        let caught = sqlx::query(caught).bind(from.prompts).bind(mark.position.prompts).fetch_all(&mut *db).await?;
        let caught: Vec<_> = caught.iter().map(sighting).collect::<Result<_>>()?;
        write::write_sightings(&mut db, caught.iter().collect()).await?;
        let edited = sqlx::query(
            "UPDATE sessions SET unsettled = 1 WHERE id IN (
                 SELECT t.session FROM library.changes c LEFT JOIN sightings g ON g.id = c.subject
                 JOIN turns t ON t.key = coalesce(g.turn_key, c.subject) WHERE c.seq > ?1 AND c.kind IN ('edit', 'note')
                 UNION SELECT session FROM turns WHERE ?1 = 0 AND extras != 0)",
        );
        edited.bind(from.changes).execute(&mut *db).await?;
        super::documents::follow_notes(&mut db, from.changes).await?;
        sqlx::query("UPDATE progress SET library = ?, revision = revision + ?")
            .bind(sql::json(&mark))
            .bind(from == Position::default())
            .execute(&mut *db)
            .await?;
        Ok(db.commit().await?)
    }

    /// The prompts that the hook caught and the library no longer has, because an earlier copy of it was put back.
    pub async fn prompts_missing_from_library(&self) -> Result<Rows> {
        let missing = format!(
            "SELECT {PROMPTS} FROM (
                SELECT g.*, s.session_id, NULL AS response FROM sightings g JOIN sessions s ON s.id = g.session
                WHERE source = '{HOOK}' AND g.id NOT IN (SELECT id FROM library.prompts))"
        );
        let missing: String =
            sqlx::query_scalar(sqlx::AssertSqlSafe(missing)).fetch_one(&mut *self.connect().await?).await?;
        Ok(Rows { prompts: sql::parse(&missing)?, ..Rows::default() })
    }

    /// Has the sessions settled again whose folders were never looked into, or not when they were last settled.
    pub async fn unsettle_unseen_folders(&self) -> Result<()> {
        let unseen = "UPDATE sessions SET unsettled = 1 WHERE id IN (
            SELECT session FROM turns t JOIN sessions s ON s.id = t.session
            WHERE NOT EXISTS (SELECT 1 FROM library.facts WHERE kind = 'folder' AND subject = t.cwd AND value = s.project))";
        sqlx::query(unseen).execute(&mut *self.connect().await?).await?;
        Ok(())
    }

    /// Some of the sessions that changed. None means that all are settled.
    pub async fn unsettled(&self) -> Result<Vec<SessionState>> {
        let mut db = self.connect().await?;
        if sqlx::query("SELECT 1 FROM sessions WHERE unsettled LIMIT 1").fetch_optional(&mut *db).await?.is_none() {
            return Ok(Vec::new());
        }
        adopt_strays(&mut db).await?;
        let sessions = "SELECT s.id, agent, session_id, titles.title,
                (SELECT json_group_array(value) FROM secrets WHERE secrets.session = s.id) AS secrets
            FROM sessions s LEFT JOIN titles ON titles.session = s.id WHERE unsettled LIMIT ?";
        let mut states = HashMap::new();
        for row in sqlx::query(sessions).bind(SESSIONS_AT_ONCE).fetch_all(&mut *db).await? {
            let state = SessionState {
                key: session_key(&row)?,
                listed_title: row.try_get("title")?,
                secrets: sql::from_json(row.try_get("secrets")?)?,
                transcripts: Vec::new(),
                turns: Vec::new(),
                sightings: Vec::new(),
            };
            states.insert(row.try_get::<i64, _>("id")?, state);
        }
        let ids = sql::json(&states.keys().collect::<Vec<_>>());
        let transcripts = "SELECT session, f.key, length, subagent_id, cwd, first_at, title, title_is_custom, forked_from,
                undoes_from, rewound, words IS NOT NULL AS has_words, turn_key
            FROM transcripts JOIN files f ON f.id = file WHERE session IN (SELECT value FROM json_each(?)) ORDER BY first_at, length, f.key";
        for row in sqlx::query(transcripts).bind(&ids).fetch_all(&mut *db).await? {
            owner(&mut states, &row)?.transcripts.push(transcript(&row)?);
        }
        let turns = "SELECT session, key, id, machine, at, ended_at, file, ordinal, rewound, prompt_id, cwd, subagents,
                own_project, is_typed_elsewhere, substr(prompt, 1, ?) AS text
            FROM turns JOIN texts USING (slot) WHERE session IN (SELECT value FROM json_each(?)) ORDER BY session, sort_at, key";
        for row in sqlx::query(turns).bind(COMPARED_CHARS).bind(&ids).fetch_all(&mut *db).await? {
            owner(&mut states, &row)?.turns.push(turn(&row)?);
        }
        let sightings = "SELECT g.*, s.session_id FROM sightings g JOIN sessions s ON s.id = g.session
            WHERE session IN (SELECT value FROM json_each(?)) ORDER BY at, g.id";
        for row in sqlx::query(sightings).bind(&ids).fetch_all(&mut *db).await? {
            let join = row
                .try_get::<Option<String>, _>("turn_key")?
                .map(TurnId::stored)
                .zip(row.try_get::<Option<&str>, _>("matched_by")?.and_then(|name| name.parse().ok()));
            owner(&mut states, &row)?.sightings.push((sighting(&row)?, join));
        }
        Ok(states.into_values().collect())
    }

    pub async fn settle(&self, settlement: Settlement, tokenizer: &mut Tokenizer) -> Result<()> {
        let mut db = self.connect().await?;
        let mut db = db.begin_with("BEGIN IMMEDIATE").await?;
        write::remove_turns(&mut db, &settlement.removed_turns.iter().collect::<Vec<_>>()).await?;
        write::write_turns(&mut db, settlement.new_turns).await?;
        let sessions: Vec<_> =
            settlement.sessions.iter().map(|(key, settled)| (session_number(key), settled)).collect();
        let updates = [
            (
                "UPDATE turns SET id = value ->> 'shown_id', rewound = value ->> 'rewound',
                    own_project = value ->> 'own_project', is_typed_elsewhere = value ->> 'is_typed_elsewhere'
                FROM json_each(?) WHERE turns.key = value ->> 'key'",
                sql::json(&settlement.turns),
            ),
            (
                "UPDATE sightings SET turn_key = value ->> 1, matched_by = value ->> 2 FROM json_each(?) WHERE sightings.id = value ->> 0",
                sql::json(&settlement.joins),
            ),
            (
                "UPDATE transcripts SET turn_key = value ->> 1 FROM json_each(?) WHERE file = value ->> 0",
                sql::json(&settlement.subagents),
            ),
            (
                "UPDATE sessions SET unsettled = 0, project = value ->> '$[1].project', title = value ->> '$[1].title',
                     started_at = value ->> '$[1].started_at', ended_at = value ->> '$[1].ended_at',
                     has_chosen_title = value ->> '$[1].has_chosen_title',
                    turn_count = value ->> '$[1].turn_count', forked_from = value ->> '$[1].forked_from'
                 FROM json_each(?) WHERE sessions.id = value ->> 0",
                sql::json(&sessions),
            ),
        ];
        for (statement, rows) in updates {
            sqlx::query(statement).bind(rows).execute(&mut *db).await?;
        }
        sqlx::query("UPDATE progress SET revision = revision + 1").execute(&mut *db).await?;
        extras::refresh(&mut db, &sql::json(&sessions.iter().map(|(id, _)| id).collect::<Vec<_>>()), tokenizer).await?;
        Ok(db.commit().await?)
    }
}

/// Moves each history line that names no session into a session that was running in its folder then.
async fn adopt_strays(db: &mut SqliteConnection) -> Result<()> {
    let covered = sqlx::query_as(
        "SELECT g.id, g.session, min(x.session) FROM sightings g INDEXED BY stray_sightings
         JOIN transcripts x ON x.cwd = g.cwd AND x.agent = g.agent AND x.first_at <= g.at + ?1 AND x.last_at >= g.at - ?1
         WHERE g.is_stray AND x.subagent_id IS NULL GROUP BY g.id",
    );
    let covered: Vec<(String, i64, i64)> = covered.bind(MINUTE).fetch_all(&mut *db).await?;
    for statement in [
        "UPDATE sessions SET unsettled = 1 WHERE id IN (SELECT value ->> 1 FROM json_each(?1) UNION SELECT value ->> 2 FROM json_each(?1))",
        "UPDATE sightings SET is_stray = 0, session = value ->> 2 FROM json_each(?) WHERE sightings.id = value ->> 0",
    ] {
        if !covered.is_empty() {
            sqlx::query(statement).bind(sql::json(&covered)).execute(&mut *db).await?;
        }
    }
    Ok(())
}

fn owner<'a>(states: &'a mut HashMap<i64, SessionState>, row: &SqliteRow) -> Result<&'a mut SessionState> {
    Ok(states.get_mut(&row.try_get("session")?).ok_or(sqlx::Error::RowNotFound)?)
}

fn session_key(row: &SqliteRow) -> Result<SessionKey> {
    Ok(SessionKey { agent: sql::agent(row)?, session_id: row.try_get("session_id")? })
}

fn prompt(row: &SqliteRow, id_column: &str) -> Result<Prompt> {
    Ok(Prompt {
        id: TurnId::stored(row.try_get::<String, _>(id_column)?),
        text: row.try_get("text")?,
        at: row.try_get("at")?,
        prompt_id: row.try_get("prompt_id")?,
        cwd: row.try_get("cwd")?,
    })
}

fn sighting(row: &SqliteRow) -> Result<Sighting> {
    let source: &str = row.try_get("source")?;
    Ok(Sighting {
        source: Source::ALL.into_iter().find(|known| known.key() == source).unwrap_or(Source::OlderCopy),
        same_as: row.try_get::<Option<String>, _>("same_as")?.map(TurnId::stored),
        session: session_key(row)?,
        is_stray: row.try_get("is_stray")?,
        machine: row.try_get("machine")?,
        prompt: prompt(row, "id")?,
    })
}

fn transcript(row: &SqliteRow) -> Result<TranscriptState> {
    Ok(TranscriptState {
        file: FileKey::stored(row.try_get("key")?),
        length: row.try_get("length")?,
        subagent_id: row.try_get("subagent_id")?,
        cwd: row.try_get("cwd")?,
        first_at: row.try_get("first_at")?,
        title: row.try_get("title")?,
        title_is_custom: row.try_get("title_is_custom")?,
        forked_from: row.try_get("forked_from")?,
        undoes_from: row.try_get("undoes_from")?,
        rewound: sql::from_json(row.try_get("rewound")?)?,
        has_words: row.try_get("has_words")?,
        turn: row.try_get::<Option<String>, _>("turn_key")?.map(TurnId::stored),
    })
}

fn turn(row: &SqliteRow) -> Result<TurnState> {
    Ok(TurnState {
        prompt: prompt(row, "key")?,
        standing: TurnUpdate {
            key: TurnId::stored(row.try_get::<String, _>("key")?),
            shown_id: TurnId::stored(row.try_get::<String, _>("id")?),
            rewound: row.try_get("rewound")?,
            own_project: row.try_get("own_project")?,
            is_typed_elsewhere: row.try_get("is_typed_elsewhere")?,
        },
        machine: row.try_get("machine")?,
        ended_at: row.try_get("ended_at")?,
        has_transcript: row.try_get::<Option<i64>, _>("file")?.is_some(),
        ordinal: row.try_get("ordinal")?,
        subagents: row.try_get::<Option<&str>, _>("subagents")?.map(sql::from_json).transpose()?,
    })
}
