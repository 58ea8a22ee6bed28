//! Writes the settling of a session: how its sightings, subagents and edits join its turns.
//! What joins what is decided by the caller.

use recall_model::{Millis, SessionKey, TurnId};
use serde::Serialize;
use sqlx::{Connection, SqliteConnection};

use super::{
    Index, MatchedBy, TurnRow, extras, session_number,
    turns::{remove_turns, write_turns},
    write::advance_revision,
};
use crate::{Result, search::Tokenizer, sql};

/// Takes a list of [`TurnUpdate`].
const UPDATE_TURNS: &str = "
    UPDATE turns
    SET id = value ->> 'shown_id',
        rewound = value ->> 'rewound',
        own_project = value ->> 'own_project',
        is_typed_elsewhere = value ->> 'is_typed_elsewhere'
    FROM json_each(?)
    WHERE turns.key = value ->> 'key'";

/// Takes a list of [`SightingUpdate`].
const JOIN_SIGHTINGS: &str = "
    UPDATE sightings SET turn_key = value ->> 'turn', matched_by = value ->> 'matched_by', part = value ->> 'part'
    FROM json_each(?)
    WHERE sightings.id = value ->> 'id'";

/// Takes a list of [`SubagentUpdate`].
const JOIN_SUBAGENTS: &str = "
    UPDATE transcripts SET turn_key = value ->> 'turn'
    FROM json_each(?)
    WHERE file = value ->> 'file'";

/// Takes a list of [`SessionUpdate`].
const UPDATE_SESSIONS: &str = "
    UPDATE sessions
    SET unsettled = 0,
        project = value ->> 'project',
        title = value ->> 'title',
        started_at = value ->> 'started_at',
        ended_at = value ->> 'ended_at',
        has_chosen_title = value ->> 'has_chosen_title',
        turn_count = value ->> 'turn_count',
        forked_from = value ->> 'forked_from'
    FROM json_each(?)
    WHERE sessions.id = value ->> 'id'";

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

/// What settling decides of a sighting.
#[derive(Serialize)]
pub struct SightingUpdate {
    pub id: TurnId,
    pub turn: Option<TurnId>,
    pub matched_by: MatchedBy,
    /// Set if it is of a message that nobody typed, and so of only this part of the turn.
    pub part: Option<i64>,
}

/// What settling decides of a subagent's transcript.
#[derive(Serialize)]
pub struct SubagentUpdate {
    pub file: i64,
    pub turn: Option<TurnId>,
}

/// What settling decides of a session.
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

pub struct SettledSession {
    pub key: SessionKey,
    pub settled: Settled,
}

#[derive(Default)]
pub struct Settlement {
    pub sessions: Vec<SettledSession>,
    pub new_turns: Vec<TurnRow>,
    pub removed_turns: Vec<TurnId>,
    pub turns: Vec<TurnUpdate>,
    pub joins: Vec<SightingUpdate>,
    pub subagents: Vec<SubagentUpdate>,
}

#[derive(Serialize)]
struct SessionUpdate<'a> {
    id: i64,
    #[serde(flatten)]
    settled: &'a Settled,
}

impl Index {
    pub async fn settle(&self, settlement: Settlement, tokenizer: &mut Tokenizer) -> Result<()> {
        let mut sessions = Vec::new();
        for SettledSession { key, settled } in &settlement.sessions {
            sessions.push(SessionUpdate { id: session_number(key), settled });
        }
        let session_ids: Vec<_> = sessions.iter().map(|session| session.id).collect();
        let removed_turns: Vec<_> = settlement.removed_turns.iter().collect();

        let mut db = self.connect().await?;
        let mut transaction = db.begin_with("BEGIN IMMEDIATE").await?;
        remove_turns(&mut transaction, &removed_turns).await?;
        write_turns(&mut transaction, settlement.new_turns).await?;

        update(&mut transaction, UPDATE_TURNS, sql::json(&settlement.turns)).await?;
        update(&mut transaction, JOIN_SIGHTINGS, sql::json(&settlement.joins)).await?;
        update(&mut transaction, JOIN_SUBAGENTS, sql::json(&settlement.subagents)).await?;
        update(&mut transaction, UPDATE_SESSIONS, sql::json(&sessions)).await?;
        advance_revision(&mut transaction).await?;

        extras::refresh(&mut transaction, &session_ids, tokenizer).await?;
        Ok(transaction.commit().await?)
    }
}

async fn update(db: &mut SqliteConnection, statement: &'static str, json_list: String) -> Result<()> {
    sqlx::query(statement).bind(json_list).execute(db).await?;
    Ok(())
}
