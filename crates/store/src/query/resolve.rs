//! From an id, or the start of one, to its turn or session.

use recall_model::{Agent, Filter, SessionKey, TurnId, TurnSummary, text::one_line};
use serde::Deserialize;
use sqlx::Row;

use super::{Clause, Hidden, hidden::sessions_begun_in};
use crate::{Error, Page, Reader, Result, View, sql};

const DESCRIPTION_CHARS: usize = 50;
const LISTED_CANDIDATES: usize = 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resolved {
    Turn(TurnId),
    Session(SessionKey),
}

/// Which of a turn's ids are asked for.
#[derive(Clone, Copy)]
enum Ids {
    Own,
    OwnAndParts,
    /// Also those that lead to it for want of a turn of their own.
    All,
}

impl Ids {
    /// Holds for their rows of `sightings`.
    fn condition(self) -> &'static str {
        match self {
            Self::Own => "matched_by != 'nearest'",
            Self::OwnAndParts => "(matched_by != 'nearest' OR part IS NOT NULL)",
            Self::All => "1",
        }
    }
}

/// An id that names one part of a turn.
#[derive(Deserialize)]
pub(crate) struct PartId {
    pub id: String,
    pub part: usize,
}

impl Resolved {
    fn id(&self) -> &str {
        match self {
            Self::Turn(id) => id.as_str(),
            Self::Session(session) => &session.session_id,
        }
    }
}

impl View {
    /// The turn or session whose id is `start`, or is the only one to start with it. `AGENT:ID` names a session too.
    pub async fn resolve(&self, start: &str) -> Result<Resolved> {
        let mut found = self.candidates(start).await?;
        if found.len() < 2 {
            return found.pop().ok_or_else(|| Error::NotFound(start.to_owned()));
        }

        let mut candidates = Vec::new();
        for candidate in found.iter().take(LISTED_CANDIDATES) {
            candidates.push(self.describe(candidate).await?);
        }
        if found.len() > LISTED_CANDIDATES {
            candidates.push("and more".to_owned());
        }
        Err(Error::Ambiguous { id: start.to_owned(), candidates })
    }

    async fn candidates(&self, start: &str) -> Result<Vec<Resolved>> {
        let named = SessionKey::parse(start);
        let start = named.as_ref().map_or(start, |session| &session.session_id);
        if start.is_empty() {
            return Ok(Vec::new());
        }
        let hidden = self.hidden().await?;
        let mut sql = select_candidates(start, &hidden).into_sql();
        let mut db = self.index.connect().await?;
        let rows = sql.build().fetch_all(&mut *db).await?;

        let mut found = Vec::new();
        for row in rows {
            let id: String = row.try_get("id")?;
            let agent: Option<&str> = row.try_get("agent")?;
            let agent: Option<Agent> = agent.and_then(|agent| agent.parse().ok());
            if named.as_ref().is_some_and(|named| agent != Some(named.agent)) {
                continue;
            }
            found.push(match agent {
                Some(agent) => Resolved::Session(SessionKey::new(agent, id)),
                None => Resolved::Turn(TurnId::stored(id)),
            });
        }

        // A whole id is not ambiguous, even if it is the start of another.
        if found.iter().any(|candidate| candidate.id() == start) {
            found.retain(|candidate| candidate.id() == start);
        }
        Ok(found)
    }

    async fn describe(&self, candidate: &Resolved) -> Result<String> {
        match candidate {
            Resolved::Turn(id) => {
                let turn = self.turn(id).await?;
                let prompt =
                    if turn.deleted { "(deleted)".to_owned() } else { one_line(turn.caption(), DESCRIPTION_CHARS) };
                Ok(format!("turn {id}  {prompt}"))
            }
            Resolved::Session(key) => match self.session(key).await {
                Ok(session) => {
                    Ok(format!("session {}  {}", session.handle, one_line(&session.title, DESCRIPTION_CHARS)))
                }
                Err(Error::NotFound(_)) => Ok(format!("session {key}")),
                Err(error) => Err(error),
            },
        }
    }

    /// The session with that id, or the session of the turn with it.
    pub async fn resolve_session(&self, start: &str) -> Result<SessionKey> {
        match self.resolve(start).await? {
            Resolved::Turn(id) => Ok(self.turn(&id).await?.session()),
            Resolved::Session(session) => Ok(session),
        }
    }

    /// One turn, or a session's turns that are not deleted, newest first.
    pub async fn named_turns(&self, start: &str) -> Result<Vec<TurnSummary>> {
        let session = match self.resolve(start).await? {
            Resolved::Turn(id) => return Ok(vec![self.turn(&id).await?]),
            Resolved::Session(session) => Filter::of_session(&session),
        };
        let turns = self.turns(&session, Page::ALL).await?;
        if !turns.is_empty() {
            Ok(turns)
        } else if self.count_turns(&Filter { deleted: true, ..session }).await? > 0 {
            Err(Error::refused(format!("{start} is in the trash"), "`recall undelete` brings it back."))
        } else {
            Err(Error::refused(format!("{start} holds no turn"), "`recall restore` puts its transcript back."))
        }
    }

    pub async fn resolve_turn(&self, start: &str) -> Result<TurnSummary> {
        match self.resolve(start).await? {
            Resolved::Turn(id) => self.turn(&id).await,
            Resolved::Session(session) => Err(Error::refused(
                format!("{} is a session, not a turn", session.session_id),
                "`recall show` with that id lists its turns.",
            )),
        }
    }
}

/// Selects the turns, and then the sessions, whose id has this start. A turn's row has no agent.
///
/// One more is selected than is listed, to tell whether there are more.
fn select_candidates(start: &str, hidden: &Hidden) -> Clause {
    // A turn's id is hexadecimal, so 'g' sorts after any rest of it. For a session's, the last code point does.
    let text = format!(
        "WITH asked AS (SELECT <start> AS start)
        SELECT * FROM (
            SELECT NULL AS agent, t.id AS id FROM turns t
            WHERE t.key IN (
                    SELECT key FROM turns, asked WHERE key >= lower(start) AND key < lower(start) || 'g'
                    UNION SELECT turn_key FROM sightings, asked WHERE id >= lower(start) AND id < lower(start) || 'g')
                AND NOT <hidden>
            LIMIT {LISTED_CANDIDATES} + 1)
        UNION ALL SELECT * FROM (
            SELECT agent, session_id FROM sessions s, asked
            WHERE session_id >= start AND session_id < start || char(1114111)
                AND (turn_count > 0 OR EXISTS (SELECT 1 FROM transcripts WHERE session = s.id AND subagent_id IS NULL))
                AND s.id NOT IN (<hidden_sessions>)
            ORDER BY session_id, agent
            LIMIT {LISTED_CANDIDATES} + 1)"
    );
    Clause::new(text)
        .with_text("<start>", start)
        .with("<hidden>", hidden.condition())
        .with("<hidden_sessions>", sessions_begun_in(&hidden.folders))
}

impl Reader {
    /// Every id that these turns answer to.
    pub async fn all_ids(&self, turns: &[TurnId]) -> Result<Vec<String>> {
        self.ids_of(turns, Ids::All).await
    }

    /// As [`Self::all_ids`], without those that only lead to a turn for want of one of their own.
    pub async fn own_ids(&self, turns: &[TurnId]) -> Result<Vec<String>> {
        self.ids_of(turns, Ids::Own).await
    }

    /// Their own ids, and those of their parts.
    pub async fn ids_with_parts(&self, turns: &[TurnId]) -> Result<Vec<String>> {
        self.ids_of(turns, Ids::OwnAndParts).await
    }

    async fn ids_of(&self, turns: &[TurnId], wanted: Ids) -> Result<Vec<String>> {
        let ids = format!(
            "SELECT json_group_array(key) FROM (
                SELECT key FROM given UNION SELECT id FROM sightings WHERE turn_key IN given AND {})",
            wanted.condition()
        );
        self.json_value(with_given(turns, &ids)).await
    }

    pub(crate) async fn part_ids(&self, turn: &TurnId) -> Result<Vec<PartId>> {
        let ids =
            "SELECT json_group_array(json_array(id, part)) FROM sightings WHERE turn_key IN given AND part IS NOT NULL";
        self.json_value(with_given(std::slice::from_ref(turn), ids)).await
    }

    /// The ids under which the first release showed these turns' records, where those were not their own.
    pub(crate) async fn former_ids(&self, turns: &[TurnId]) -> Result<Vec<String>> {
        let ids = "SELECT json_group_array(former_id) FROM turns WHERE key IN given AND former_id IS NOT NULL";
        self.json_value(with_given(turns, ids)).await
    }
}

/// `select`, in which `given` holds the keys of `turns`.
fn with_given(turns: &[TurnId], select: &str) -> sql::Sql {
    let text = format!(
        "WITH given AS (
            SELECT coalesce(turn_key, value) AS key FROM json_each(<turns>) LEFT JOIN sightings g ON g.id = value)
        {select}"
    );
    Clause::new(text).with_text("<turns>", sql::json(turns)).into_sql()
}
