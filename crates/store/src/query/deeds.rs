//! The commands that turns ran, and the decisions that were made in them.

use std::collections::HashSet;

use recall_model::{Agent, Deeds, Filter, Millis, Run, TurnId};
use sqlx::{Row, sqlite::SqliteRow};

use super::{
    Clause,
    fragments::{EDITS, SECRETS, TURNS_PROJECT},
};
use crate::{Result, Veil, View, index::decompress, sql};

/// Joins a turn `t` to its own deeds and its subagents', each as `d`.
const DEEDS_OF_TURN: &str = "
    CROSS JOIN outputs o ON o.slot = t.slot OR o.file IN (SELECT file FROM transcripts WHERE turn_key = t.key)
    CROSS JOIN deeds d ON d.number = o.number";
/// The turns that have an output among those `<chosen>`.
const HOLDERS: &str = "
    SELECT coalesce(o.slot, (SELECT slot FROM turns WHERE key = (SELECT turn_key FROM transcripts WHERE file = o.file)))
    FROM outputs o WHERE o.number IN (<chosen>)";

/// Which turns' deeds to read.
pub enum DeedsWanted<'a> {
    All,
    WithDecision,
    WithFailure,
    /// Turns with a failure, whose output has all the words of one of these lists.
    WithFailureSaying(&'a [Vec<String>]),
    /// Every turn of the sessions that have such a turn.
    AroundFailureSaying(&'a [Vec<String>]),
}

pub struct TurnDeeds {
    pub id: TurnId,
    /// Tells sessions apart.
    pub session: i64,
    pub agent: Agent,
    pub project: String,
    pub cwd: String,
    pub at: Millis,
    /// Among the turns of its transcript.
    pub position: i64,
    pub rewound: bool,
    /// The person has edited it or deleted a part, which `deeds` knows nothing of.
    pub is_edited: bool,
    /// As they were written. Their text must pass `veil` before it is shown or matched.
    pub deeds: Deeds,
    pub veil: Veil,
}

impl View {
    /// Oldest first.
    pub async fn indexed_deeds(&self, filter: &Filter, wanted: DeedsWanted<'_>) -> Result<Vec<TurnDeeds>> {
        let selection = self.select(filter).await?;
        let text = format!(
            "SELECT t.id, t.session, s.agent, t.cwd, t.at, t.position, t.rewound, d.deeds, {TURNS_PROJECT} AS project,
                {SECRETS} AS secrets, {EDITS} != '{{}}' AS is_edited,
                (SELECT subagent_id FROM transcripts WHERE file = o.file) AS subagent
            FROM turns t CROSS JOIN sessions s ON s.id = t.session {DEEDS_OF_TURN}
            WHERE <wanted> AND <selected>
            ORDER BY t.slot, o.file IS NOT NULL, o.file"
        );
        let mut sql =
            Clause::new(text).with("<wanted>", wanted.condition()).with("<selected>", selection.condition()).into_sql();
        let rows = sql.build().fetch_all(&mut *self.index.connect().await?).await?;

        let mut turns: Vec<TurnDeeds> = Vec::new();
        for row in rows {
            let id: &str = row.try_get("id")?;
            if turns.last().is_none_or(|last| last.id.as_str() != id) {
                let session: i64 = row.try_get("session")?;
                let same_session = turns.last().filter(|last| last.session == session);
                let veil =
                    same_session.map_or_else(|| self.veil(row.try_get("secrets")?), |last| Ok(last.veil.clone()))?;
                turns.push(without_deeds(&row, veil)?);
            }
            if let Some(turn) = turns.last_mut() {
                // If it is not text, it is not sound JSON either.
                let json = String::from_utf8(decompress(row.try_get("deeds")?)?).unwrap_or_default();
                let deeds = sql::from_json(&json)?;
                turn.add(deeds, row.try_get("subagent")?);
            }
        }
        Ok(turns)
    }
}

fn without_deeds(row: &SqliteRow, veil: Veil) -> Result<TurnDeeds> {
    Ok(TurnDeeds {
        id: TurnId::stored(row.try_get::<String, _>("id")?),
        session: row.try_get("session")?,
        agent: sql::agent(row)?,
        project: row.try_get("project")?,
        cwd: row.try_get("cwd")?,
        at: row.try_get("at")?,
        position: row.try_get("position")?,
        rewound: row.try_get("rewound")?,
        is_edited: row.try_get("is_edited")?,
        deeds: Deeds::default(),
        veil,
    })
}

impl TurnDeeds {
    /// The folder that one of its runs began in.
    pub fn folder_of<'a>(&'a self, run: &'a Run) -> &'a str {
        if run.folder.is_empty() { &self.cwd } else { &run.folder }
    }

    /// A subagent's own account replaces any other of the same calls.
    fn add(&mut self, deeds: Deeds, subagent: Option<String>) {
        let Some(subagent) = subagent else {
            self.deeds = deeds;
            return;
        };
        let told_again: HashSet<&str> = deeds.runs.iter().map(|run| run.call_id.as_str()).collect();
        self.deeds.runs.retain(|run| run.subagent.is_empty() || !told_again.contains(run.call_id.as_str()));
        self.deeds.runs.extend(deeds.runs.into_iter().map(|run| Run { subagent: subagent.clone(), ..run }));
    }
}

impl DeedsWanted<'_> {
    fn condition(&self) -> Clause {
        let among = |chosen: Clause| Clause::new(HOLDERS).with("<chosen>", chosen);
        let one_of = |turns: Clause| Clause::new("t.slot IN (<turns>)").with("<turns>", turns);
        match self {
            Self::All => Clause::new("1"),
            Self::WithDecision => one_of(among(Clause::new("SELECT number FROM deeds WHERE has_decision"))),
            Self::WithFailure => one_of(among(Clause::new("SELECT number FROM deeds WHERE has_failure"))),
            Self::WithFailureSaying(lists) => one_of(among(failures_saying(lists))),
            Self::AroundFailureSaying(lists) => {
                Clause::new("t.session IN (SELECT session FROM turns WHERE slot IN (<turns>))")
                    .with("<turns>", among(failures_saying(lists)))
            }
        }
    }
}

fn failures_saying(lists: &[Vec<String>]) -> Clause {
    let all_of = |words: &Vec<String>| {
        let quoted: Vec<String> = words.iter().map(|word| format!("\"{}\"", word.replace('"', ""))).collect();
        format!("({})", quoted.join(" AND "))
    };
    let choices: Vec<String> = lists.iter().filter(|words| !words.is_empty()).map(all_of).collect();
    if choices.is_empty() {
        return Clause::new("SELECT NULL");
    }
    Clause::new(
        "SELECT d.number FROM output_words CROSS JOIN deeds d ON d.number = output_words.rowid
        WHERE output_words MATCH <expression> AND has_failure",
    )
    .with_text("<expression>", choices.join(" OR "))
}
