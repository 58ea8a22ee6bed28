use std::collections::HashMap;

use recall_model::{Filter, Millis, SessionKey, Tokens, TurnId, TurnSummary, Work, text::file_name};
use sqlx::{Connection, Row, SqliteConnection, sqlite::SqliteRow};

use super::{
    Page,
    fragments::{HANDLE, SECRETS, TURNS_PROJECT, alias_of},
    hidden::Hidden,
    withdrawn,
};
use crate::{
    Error, Result, View,
    library::{Fact, Kind},
    sql::{self, Sql},
};

pub(super) const TURNS: &str = "FROM turns t JOIN sessions s ON s.id = t.session WHERE 1";

/// Where a turn stands in its session.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place {
    /// Counted from 1.
    pub number: usize,
    pub count: usize,
    pub previous: Option<TurnId>,
    pub next: Option<TurnId>,
}

impl View {
    /// Newest first.
    pub async fn turns(&self, filter: &Filter, page: Page) -> Result<Vec<TurnSummary>> {
        self.ordered_turns(filter, "DESC", page).await
    }

    /// In the order that they were typed.
    pub async fn session_turns(&self, session: &SessionKey, page: Page) -> Result<Vec<TurnSummary>> {
        self.ordered_turns(&Filter::of_session(session), "ASC", page).await
    }

    async fn ordered_turns(&self, filter: &Filter, direction: &str, page: Page) -> Result<Vec<TurnSummary>> {
        let selection = self.select(filter).await?;
        let mut db = self.index.connect().await?;
        let mut db = db.begin().await?;
        let mut sql = Sql::new("SELECT t.slot FROM turns t WHERE 1");
        selection.push_to(&mut sql).push(format_args!(" ORDER BY t.sort_at {direction}, t.key {direction}"));
        let slots: Vec<i64> = page.push_to(&mut sql).build_query_scalar().fetch_all(&mut *db).await?;
        self.summaries(&mut db, &selection.hidden, &slots).await
    }

    pub async fn count_turns(&self, filter: &Filter) -> Result<usize> {
        if *filter == Filter::default() && self.hides_nothing() {
            // SQLite counts a whole table without looking at its rows.
            let all: i64 =
                sqlx::query_scalar("SELECT count(*) FROM turns").fetch_one(&mut *self.index.connect().await?).await?;
            let deleted = self.count_passing(&Filter { deleted: true, ..Filter::default() }).await?;
            return Ok((all as usize).saturating_sub(deleted));
        }
        self.count_passing(filter).await
    }

    async fn count_passing(&self, filter: &Filter) -> Result<usize> {
        let mut sql = Sql::new("SELECT count(*) FROM turns t WHERE 1");
        self.select(filter).await?.push_to(&mut sql);
        let count: i64 = sql.build_query_scalar().fetch_one(&mut *self.index.connect().await?).await?;
        Ok(count as usize)
    }

    /// The turn that answers to `id`, which is whole. It may be a deleted one.
    pub async fn turn(&self, id: &TurnId) -> Result<TurnSummary> {
        let hidden = self.hidden().await?;
        let mut db = self.index.connect().await?;
        let mut db = db.begin().await?;
        let slot = slot_of(&mut db, &hidden, id).await?;
        self.summaries(&mut db, &hidden, &[slot]).await?.pop().ok_or_else(|| Error::NotFound(id.to_string()))
    }

    /// Turns typed before `before` that nothing answered, newest first. An agent answers a prompt together with
    /// the next one, so only those count that were rewound, or that only their like follow.
    pub async fn unanswered_turns(&self, before: Millis) -> Result<Vec<TurnId>> {
        let mut sql = Sql::new(
            "SELECT json_group_array(t.id ORDER BY t.sort_at DESC) FROM turns t
            WHERE t.file IS NOT NULL AND t.segment_count = 0 AND t.at > 0 AND (t.rewound OR NOT EXISTS (
                SELECT 1 FROM turns later WHERE later.session = t.session AND later.sort_at > t.sort_at AND later.segment_count > 0))",
        );
        self.select(&Filter { before: Some(before), ..Filter::default() }).await?.push_to(&mut sql);
        self.json_value(sql).await
    }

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
        let titles = withdrawn::titles(db, hidden, &sessions).await?;
        let mut turns = Vec::new();
        for (row, session) in rows.iter().zip(sessions) {
            let mut turn = summary(row)?;
            let secrets: &str = row.try_get("secrets")?;
            if row.try_get("has_own_project")? {
                // The session's title speaks of another project.
                turn.session_title = withdrawn::title_from(&turn.prompt, sql::from_json(secrets)?);
            } else if let Some(title) = titles.get(&session) {
                turn.session_title.clone_from(title);
            }
            let veil = self.veil(secrets)?;
            let subjects = turn.commits.iter_mut().map(|commit| &mut commit.subject);
            for text in [&mut turn.prompt, &mut turn.session_title].into_iter().chain(&mut turn.note).chain(subjects) {
                veil.apply(text);
            }
            turns.push(turn);
        }
        Ok(turns)
    }

    pub async fn place(&self, turn: &TurnSummary) -> Result<Place> {
        let mut sql = Sql::new("SELECT json_group_array(t.id ORDER BY t.sort_at, t.key) FROM turns t WHERE 1");
        self.select(&Filter { deleted: turn.deleted, ..Filter::of_session(&turn.session()) }).await?.push_to(&mut sql);
        let ids: Vec<TurnId> = self.json_value(sql).await?;
        let at = ids.iter().position(|id| *id == turn.id).unwrap_or(0);
        Ok(Place {
            number: at + 1,
            count: ids.len(),
            previous: ids[..at].last().cloned(),
            next: ids.get(at + 1).cloned(),
        })
    }
}

/// The row of the turn that answers to `id`. Every read of one turn starts here.
pub(super) async fn slot_of(db: &mut SqliteConnection, hidden: &Hidden, id: &TurnId) -> Result<i64> {
    let mut sql = Sql::new("SELECT slot FROM turns t WHERE key = coalesce((SELECT turn_key FROM sightings WHERE id = ");
    sql.push_bind(id.as_str()).push("), ").push_bind(id.as_str()).push(") AND NOT ");
    let slot = hidden.push_condition(&mut sql).build_query_scalar().fetch_optional(db).await?;
    slot.ok_or_else(|| Error::NotFound(id.to_string()))
}

pub(super) fn project_name(alias: Option<String>, path: &str) -> String {
    alias.unwrap_or_else(|| file_name(path).to_owned())
}

async fn summary_rows(db: &mut SqliteConnection, slots: &[i64]) -> Result<Vec<SqliteRow>> {
    let mut sql = Sql::new(format!(
        "SELECT t.id, t.machine, t.at, t.ended_at, t.cwd, t.branch, t.model, t.tokens, t.changed_files, t.work,
            iif(t.machine LIKE 'push-%', t.machine, (SELECT value FROM library.facts WHERE kind = 'machine' AND subject = t.machine)) AS machine_name,
             t.file IS NOT NULL AS has_transcript, t.rewound, x.prompt,
             t.session, t.is_typed_elsewhere, t.own_project IS NOT NULL AS has_own_project, {SECRETS} AS secrets,
            s.agent, s.session_id, {HANDLE} AS handle, s.title, {TURNS_PROJECT} AS project, {} AS alias,
             (SELECT json_group_array(json_array(json(tokens), json(changed_files), json(work))) FROM transcripts WHERE turn_key = t.key) AS subagents,
             (SELECT json_group_array(json_array(kind, name, value) ORDER BY clock) FROM library.facts
              WHERE subject IN (SELECT t.key UNION ALL SELECT id FROM sightings WHERE turn_key = t.key AND (kind != 'deleted' OR matched_by != 'nearest'))
                AND value IS NOT NULL AND (kind != 'edit' OR name = '{}')) AS facts
         FROM json_each(",
        alias_of(TURNS_PROJECT),
        Fact::PROMPT,
    ));
    sql.push_bind(sql::json(slots)).push(
        ") wanted CROSS JOIN turns t ON t.slot = wanted.value JOIN texts x ON x.slot = t.slot
         JOIN sessions s ON s.id = t.session ORDER BY wanted.key",
    );
    Ok(sql.build().fetch_all(db).await?)
}

fn summary(row: &SqliteRow) -> Result<TurnSummary> {
    let facts: Vec<(String, String, String)> = sql::from_json(row.try_get("facts")?)?;
    let of_kind = |kind: Kind| -> HashMap<&String, &String> {
        facts.iter().filter(|fact| fact.0 == kind.key()).map(|(_, name, value)| (name, value)).collect()
    };
    let value = |kind: Kind| of_kind(kind).into_values().next().cloned();
    let mut tags: Vec<String> = of_kind(Kind::Tag).into_keys().cloned().collect();
    tags.sort();
    let mut tokens: Tokens = sql::from_json(row.try_get("tokens")?)?;
    let mut files: Vec<String> = sql::from_json(row.try_get("changed_files")?)?;
    let Work { outcome, mut commits, .. } = sql::from_json(row.try_get("work")?)?;
    for (more_tokens, more_files, work) in
        sql::from_json::<Vec<(Tokens, Vec<String>, Work)>>(row.try_get("subagents")?)?
    {
        commits.extend(work.commits);
        tokens += more_tokens;
        files.extend(more_files);
    }
    files.sort();
    files.dedup();
    let (project, edit): (String, _) = (row.try_get("project")?, value(Kind::Edit));
    Ok(TurnSummary {
        id: TurnId::stored(row.try_get::<String, _>("id")?),
        session_id: row.try_get("session_id")?,
        session_handle: row.try_get("handle")?,
        is_typed_elsewhere: row.try_get("is_typed_elsewhere")?,
        session_title: row.try_get("title")?,
        agent: sql::agent(row)?,
        project_name: project_name(row.try_get("alias")?, &project),
        project,
        cwd: row.try_get("cwd")?,
        machine: row.try_get("machine")?,
        at: row.try_get("at")?,
        ended_at: row.try_get("ended_at")?,
        edited: edit.is_some(),
        prompt: edit.map_or_else(|| row.try_get("prompt"), Ok)?,
        branch: row.try_get("branch")?,
        model: row.try_get("model")?,
        machine_name: row.try_get("machine_name")?,
        commits,
        outcome,
        tokens,
        files,
        has_transcript: row.try_get("has_transcript")?,
        rewound: row.try_get("rewound")?,
        bookmarked: value(Kind::Bookmark).is_some(),
        deleted: value(Kind::Deleted).is_some(),
        tags,
        note: value(Kind::Note),
    })
}
