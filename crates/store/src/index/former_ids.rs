//! Keeps the ids alive that the first release gave to records which no longer start a turn under them.

use recall_agents::is_blanked;
use recall_model::{Prompt, TurnId};
use sqlx::SqliteConnection;

use super::{TurnRow, session_number};
use crate::{Result, sql::upsert};

const INSERT: &str = "
    INSERT INTO sightings
        (id, source, session, is_stray, agent, machine, at, prompt_id, cwd, turn_key, matched_by, part, claim, text)";
/// Copies of a turn give the same ids.
const LOWEST_CLAIM_WINS: &str = "
    ON CONFLICT DO UPDATE
    SET (session, turn_key, part, claim) = (excluded.session, excluded.turn_key, excluded.part, excluded.claim)
    WHERE excluded.claim <= claim";

struct FormerId<'a> {
    id: &'a TurnId,
    prompt: &'a Prompt,
    /// `None` if it named the whole turn.
    part: Option<i64>,
    turn: &'a TurnRow,
}

pub(super) async fn write(db: &mut SqliteConnection, turns: &[TurnRow]) -> Result<()> {
    let ids: Vec<FormerId<'_>> = turns.iter().flat_map(former_ids).collect();
    upsert(db, INSERT, LOWEST_CLAIM_WINS, ids, |mut row, FormerId { id, prompt, part, turn }| {
        row.push_bind(id.as_str())
            .push("'former'")
            .push_bind(session_number(&turn.session))
            .push("0")
            .push_bind(turn.session.agent.key())
            .push_bind(&turn.machine)
            .push_bind(prompt.at)
            .push_bind(&prompt.prompt_id)
            .push_bind(&prompt.cwd)
            .push_bind(turn.prompt.id.as_str())
            .push("'nearest'")
            .push_bind(part)
            .push_bind(&turn.claim)
            .push_bind(&prompt.text);
    })
    .await
}

fn former_ids(turn: &TurnRow) -> Vec<FormerId<'_>> {
    let mut ids = Vec::new();
    if turn.lineage.is_renamed
        && let Some(id) = &turn.lineage.former_id
    {
        ids.push(FormerId { id, prompt: &turn.prompt, part: None, turn });
    }
    for (part, demoted) in (1..).zip(&turn.lineage.demoted) {
        if !is_blanked(&demoted.prompt.text) {
            ids.push(FormerId { id: &demoted.prompt.id, prompt: &demoted.prompt, part: Some(part), turn });
        }
    }
    ids
}
