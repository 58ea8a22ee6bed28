//! Makes the summaries that lists and searches show of turns.

use std::collections::BTreeMap;

use recall_model::{Tokens, TurnId, TurnSummary, Work};
use serde::Deserialize;
use sqlx::{AssertSqlSafe, Row, SqliteConnection, sqlite::SqliteRow};

use super::{
    fragments::{HANDLE, SECRETS, SUBAGENTS_WORK, TURNS_PROJECT, WAS_DELETED_WITH_FORMER},
    hidden::Hidden,
    project_names::ProjectNames,
    withdrawn,
};
use crate::{
    Result, Veil, View,
    library::{Fact, Kind},
    sql,
};

impl View {
    /// In the order of `slots`.
    pub(crate) async fn summaries(
        &self,
        db: &mut SqliteConnection,
        hidden: &Hidden,
        slots: &[i64],
    ) -> Result<Vec<TurnSummary>> {
        if slots.is_empty() {
            return Ok(Vec::new());
        }
        let rows = summary_rows(db, slots).await?;
        let sessions: Vec<i64> = rows.iter().map(|row| row.try_get("session")).collect::<Result<_, _>>()?;
        let safe_titles = withdrawn::titles(db, hidden, &sessions).await?;

        let names = ProjectNames::load(db).await?;

        let mut turns = Vec::new();
        for (row, session) in rows.iter().zip(sessions) {
            let mut turn = summary(row, &names)?;
            let secrets: &str = row.try_get("secrets")?;
            if row.try_get("has_own_project")? {
                // The session's title speaks of another project.
                turn.session_title = withdrawn::title_from(&turn.prompt, sql::from_json(secrets)?);
            } else if let Some(title) = safe_titles.get(&session) {
                turn.session_title.clone_from(title);
            }
            veil_texts(&mut turn, &self.veil(secrets)?);
            turns.push(turn);
        }
        Ok(turns)
    }
}

fn veil_texts(turn: &mut TurnSummary, veil: &Veil) {
    veil.apply(&mut turn.prompt);
    veil.apply(&mut turn.session_title);
    for text in turn.note.iter_mut().chain(&mut turn.branch).chain(&mut turn.pull_requests) {
        veil.apply(text);
    }
    for commit in &mut turn.commits {
        veil.apply(&mut commit.subject);
    }
}

async fn summary_rows(db: &mut SqliteConnection, slots: &[i64]) -> Result<Vec<SqliteRow>> {
    let prompt_key = Fact::PROMPT;
    let query = format!(
        "SELECT t.id, t.machine, t.at, t.ended_at, t.cwd, t.branch, t.model, t.tokens, t.changed_files, t.work,
            t.rewound, t.session, t.is_typed_elsewhere, x.prompt, s.agent, s.session_id, s.title,
            t.has_prompt, t.file IS NOT NULL OR NOT t.has_prompt AS has_transcript,
            {WAS_DELETED_WITH_FORMER} AS was_deleted_with_former,
            t.own_project IS NOT NULL AS has_own_project,
            {SECRETS} AS secrets, {HANDLE} AS handle, {TURNS_PROJECT} AS project,
            iif(t.machine LIKE 'push-%', t.machine,
                (SELECT value FROM library.facts WHERE kind = 'machine' AND subject = t.machine)) AS machine_name,
            (SELECT json_group_array(json_array(json(tokens), json(changed_files), json(work)))
                FROM ({SUBAGENTS_WORK})) AS subagents,
            (SELECT json_group_array(json_array(kind, name, value, part) ORDER BY clock)
                FROM (SELECT t.key AS id, NULL AS part, 1 AS is_own
                        UNION ALL SELECT id, part, matched_by != 'nearest' FROM sightings WHERE turn_key = t.key)
                CROSS JOIN library.facts ON subject = id
                WHERE value IS NOT NULL AND (kind != 'deleted' OR is_own)
                    AND (kind != 'edit' OR (name = '{prompt_key}' AND part IS NULL))) AS facts
        FROM json_each(?) wanted
        CROSS JOIN turns t ON t.slot = wanted.value
        JOIN texts x ON x.slot = t.slot
        JOIN sessions s ON s.id = t.session
        ORDER BY wanted.key"
    );
    Ok(sqlx::query(AssertSqlSafe(query)).bind(sql::json(slots)).fetch_all(db).await?)
}

fn summary(row: &SqliteRow, names: &ProjectNames) -> Result<TurnSummary> {
    let facts: Vec<TurnFact> = sql::from_json(row.try_get("facts")?)?;
    let effort = Effort::with_subagents(row)?;
    let project: String = row.try_get("project")?;
    let edited_prompt = latest(&facts, Kind::Edit);
    let prompt: String = match edited_prompt {
        Some(edited) => edited.clone(),
        None => row.try_get("prompt")?,
    };

    Ok(TurnSummary {
        id: TurnId::stored(row.try_get::<String, _>("id")?),
        session_id: row.try_get("session_id")?,
        session_handle: row.try_get("handle")?,
        is_typed_elsewhere: row.try_get("is_typed_elsewhere")?,
        session_title: row.try_get("title")?,
        agent: sql::agent(row)?,
        project_name: names.of(&project),
        project,
        cwd: row.try_get("cwd")?,
        machine: row.try_get("machine")?,
        at: row.try_get("at")?,
        ended_at: row.try_get("ended_at")?,
        has_prompt: row.try_get("has_prompt")?,
        edited: edited_prompt.is_some(),
        prompt,
        branch: row.try_get("branch")?,
        model: row.try_get("model")?,
        machine_name: row.try_get("machine_name")?,
        commits: effort.work.commits,
        pull_requests: effort.work.pull_requests,
        outcome: effort.work.outcome,
        tokens: effort.tokens,
        files: effort.changed_files,
        has_transcript: row.try_get("has_transcript")?,
        rewound: row.try_get("rewound")?,
        bookmarked: latest(&facts, Kind::Bookmark).is_some(),
        deleted: latest(&facts, Kind::Deleted).is_some() || row.try_get("was_deleted_with_former")?,
        tags: tags(&facts),
        note: note(&facts),
    })
}

/// What the library says of a turn, under any of its ids.
#[derive(Deserialize)]
struct TurnFact {
    kind: String,
    name: String,
    value: String,
    /// Set if it was said of a demoted prompt.
    part: Option<i64>,
}

/// `facts` are oldest first.
fn latest(facts: &[TurnFact], kind: Kind) -> Option<&String> {
    facts.iter().rfind(|fact| fact.kind == kind.key()).map(|fact| &fact.value)
}

/// Each part may bring a note of its own.
fn note(facts: &[TurnFact]) -> Option<String> {
    let notes = facts.iter().filter(|fact| fact.kind == Kind::Note.key());
    let latest_by_part: BTreeMap<Option<i64>, &str> = notes.map(|fact| (fact.part, fact.value.as_str())).collect();
    let mut texts: Vec<&str> = latest_by_part.into_values().collect();
    texts.dedup();
    if texts.is_empty() { None } else { Some(texts.join("\n\n")) }
}

fn tags(facts: &[TurnFact]) -> Vec<String> {
    let tagged = facts.iter().filter(|fact| fact.kind == Kind::Tag.key());
    let mut names: Vec<String> = tagged.map(|fact| fact.name.clone()).collect();
    names.sort();
    names.dedup();
    names
}

/// What a turn or a subagent used and did.
#[derive(Deserialize)]
struct Effort {
    tokens: Tokens,
    changed_files: Vec<String>,
    work: Work,
}

impl Effort {
    /// A turn's own, with the tokens, files and commits of its subagents added.
    fn with_subagents(row: &SqliteRow) -> Result<Self> {
        let mut total = Self {
            tokens: sql::from_json(row.try_get("tokens")?)?,
            changed_files: sql::from_json(row.try_get("changed_files")?)?,
            work: sql::from_json(row.try_get("work")?)?,
        };
        let subagents: Vec<Self> = sql::from_json(row.try_get("subagents")?)?;
        for subagent in subagents {
            total.tokens += subagent.tokens;
            total.work.pull_requests.extend(subagent.work.pull_requests);
            total.changed_files.extend(subagent.changed_files);
            for commit in subagent.work.commits {
                if !total.work.commits.contains(&commit) {
                    total.work.commits.push(commit);
                }
            }
        }
        total.changed_files.sort();
        total.changed_files.dedup();
        total.work.pull_requests.dedup();
        Ok(total)
    }
}
