//! Makes one turn of an original and the copy that another agent imported. They share only their text and their time.

use recall_model::TurnId;
use serde::{Deserialize, Serialize};
use sqlx::{Connection, SqliteConnection};

use super::turns::remove_turns;
use crate::{Result, sql};

/// Each imported turn beside its best twin: the original, or else an earlier import, or else a bare prompt.
/// An import keeps its time only to the second.
const TWINS: &str = "
    SELECT json_group_array(json_array(copy, copy_session, twin, twin_session, json(is_bare))) FROM (
        SELECT c.key AS copy, c.session AS copy_session, o.key AS twin, o.session AS twin_session,
            iif(o.file IS NULL, 'true', 'false') AS is_bare,
            row_number() OVER (PARTITION BY c.key ORDER BY o.file IS NULL, o.is_imported, o.claim) AS rank
        FROM turns c INDEXED BY imported_turns
        CROSS JOIN turns o ON o.sort_at BETWEEN c.at - 1000 AND c.at + 2000
        WHERE c.is_imported AND o.session != c.session AND (o.is_imported, o.claim) < (1, c.claim)
            AND (SELECT prompt FROM texts WHERE slot = o.slot) = (SELECT prompt FROM texts WHERE slot = c.slot))
    WHERE rank = 1";

/// Here and below, the parameter is a list of [`Move`].
const KEEP_IDS: &str = "
    INSERT OR REPLACE INTO sightings (id, source, session, is_stray, agent, machine, at, cwd, turn_key, matched_by, text)
    SELECT t.key, 'former', t.session, 0, s.agent, t.machine, t.at, t.cwd, t.key, 'id', ''
    FROM json_each(?) JOIN turns t ON t.key = value ->> 'from' JOIN sessions s ON s.id = t.session
    WHERE t.file IS NOT NULL";
const MOVE_SIGHTINGS: &str = "
    UPDATE sightings SET turn_key = value ->> 'to', session = value ->> 'session', is_stray = 0
    FROM json_each(?)
    WHERE turn_key = value ->> 'from'";
const UNSETTLE: &str = "UPDATE sessions SET unsettled = 1 WHERE id IN (SELECT value ->> 'session' FROM json_each(?))";

#[derive(Deserialize)]
struct Twins {
    copy: TurnId,
    copy_session: i64,
    twin: TurnId,
    twin_session: i64,
    /// No transcript holds the twin.
    is_bare: bool,
}

/// A turn that goes, and the turn and session that take its ids.
#[derive(Serialize)]
struct Move {
    from: TurnId,
    to: TurnId,
    session: i64,
}

pub(super) async fn merge(db: &mut SqliteConnection) -> Result<()> {
    let twins: String = sqlx::query_scalar(TWINS).fetch_one(&mut *db).await?;
    let twins: Vec<Twins> = sql::from_json(&twins)?;
    if twins.is_empty() {
        return Ok(());
    }
    let moves: Vec<Move> = twins.into_iter().map(Twins::into_move).collect();

    let mut transaction = db.begin_with("BEGIN IMMEDIATE").await?;
    for statement in [KEEP_IDS, MOVE_SIGHTINGS, UNSETTLE] {
        sqlx::query(statement).bind(sql::json(&moves)).execute(&mut *transaction).await?;
    }
    let leaving: Vec<&TurnId> = moves.iter().map(|one| &one.from).collect();
    remove_turns(&mut transaction, &leaving).await?;
    Ok(transaction.commit().await?)
}

impl Twins {
    fn into_move(self) -> Move {
        if self.is_bare {
            Move { from: self.twin, to: self.copy, session: self.copy_session }
        } else {
            Move { from: self.copy, to: self.twin, session: self.twin_session }
        }
    }
}
