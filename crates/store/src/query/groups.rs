//! Sessions, projects and tags, with their counts.

use recall_config::Folder;
use recall_model::{Filter, ProjectCount, SessionKey, SessionSummary, TagCount};
use sqlx::{AssertSqlSafe, Row, sqlite::SqliteRow};

use super::{
    Page, Selection,
    fragments::{EDITED_PROMPT, HANDLE, PROJECT, TURNS_PROJECT, alias_of, clones_of, merged, turns_with},
    turns::project_name,
    withdrawn,
};
use crate::{
    Error, Reader, Result, View,
    index::session_number,
    library::Kind,
    sql::{self, Sql},
};

impl View {
    /// Sessions that have a turn which passes `filter`, most recently active first.
    pub async fn sessions(&self, filter: &Filter, page: Page) -> Result<Vec<SessionSummary>> {
        let selection = self.select(filter).await?;
        // A session that moved between projects is told of only by the turns of the one that was asked for.
        let in_places = Selection { places: selection.places.clone(), ..selection.unfiltered() };
        let mut sql = Sql::new(format!(
            "SELECT s.id, s.agent, s.session_id, {HANDLE} AS handle, s.title, s.started_at, s.ended_at, s.forked_from,
                {PROJECT} AS project, {} AS alias, (SELECT json_group_array(value) FROM secrets WHERE session = s.id) AS secrets,
                (SELECT json_array(count(*), count(*) FILTER (WHERE segment_count > 0)) FROM turns t WHERE t.session = s.id",
            alias_of(PROJECT),
        ));
        in_places.push_to(&mut sql).push(format_args!(
            ") AS counts, (SELECT json_array({EDITED_PROMPT}, iif(t.own_project IS NULL, NULL, {TURNS_PROJECT}))
                FROM turns t JOIN texts USING (slot) WHERE t.session = s.id"
        ));
        in_places.push_to(&mut sql).push(" ORDER BY t.sort_at, t.key LIMIT 1) AS first_turn");
        push_sessions(&mut sql, &selection).push(" ORDER BY s.ended_at DESC, s.session_id DESC");

        let mut db = self.index.connect().await?;
        let rows = page.push_to(&mut sql).build().fetch_all(&mut *db).await?;
        let numbers: Vec<i64> = rows.iter().map(|row| row.try_get("id")).collect::<Result<_, _>>()?;
        let mut titles = withdrawn::titles(&mut db, &selection.hidden, &numbers).await?;
        rows.iter().zip(numbers).map(|(row, number)| self.session_from(row, titles.remove(&number))).collect()
    }

    fn session_from(&self, row: &SqliteRow, safe_title: Option<String>) -> Result<SessionSummary> {
        let (turns, answered): (i64, i64) = sql::from_json(row.try_get("counts")?)?;
        let first_turn: Option<&str> = row.try_get("first_turn")?;
        let (first_prompt, own_project): (String, Option<String>) =
            first_turn.map(sql::from_json).transpose()?.unwrap_or_default();
        let secrets: &str = row.try_get("secrets")?;
        let (project, alias, title) = match own_project {
            Some(project) => (project, None, withdrawn::title_from(&first_prompt, sql::from_json(secrets)?)),
            None => {
                (row.try_get("project")?, row.try_get("alias")?, safe_title.map_or_else(|| row.try_get("title"), Ok)?)
            }
        };
        let veil = self.veil(secrets)?;
        Ok(SessionSummary {
            session_id: row.try_get("session_id")?,
            handle: row.try_get("handle")?,
            agent: sql::agent(row)?,
            project_name: project_name(alias, &project),
            project,
            title: veil.shown(title),
            started_at: row.try_get("started_at")?,
            ended_at: row.try_get("ended_at")?,
            turn_count: turns,
            message_count: turns + answered,
            first_user_message: veil.shown(first_prompt),
            forked_from: row.try_get("forked_from")?,
        })
    }

    pub async fn count_sessions(&self, filter: &Filter) -> Result<usize> {
        let mut sql = Sql::new("SELECT count(*)");
        push_sessions(&mut sql, &self.select(filter).await?);
        let count: i64 = sql.build_query_scalar().fetch_one(&mut *self.index.connect().await?).await?;
        Ok(count as usize)
    }

    pub async fn session(&self, session: &SessionKey) -> Result<SessionSummary> {
        let found = self.sessions(&Filter::of_session(session), Page::new(0, 1)).await?.pop();
        found.ok_or_else(|| Error::NotFound(session.session_id.clone()))
    }

    /// Most recently active first.
    pub async fn projects(&self) -> Result<Vec<ProjectCount>> {
        // Sessions know their counts, so only the turns that differ from their session are looked at.
        let mut sql =
            Sql::new(format!("WITH gone AS ({} UNION SELECT key FROM turns t WHERE ", turns_with(Kind::Deleted)));
        self.hidden().await?.push_condition(&mut sql).push(format_args!(
            ") SELECT path, {}, sum(turns) FROM (
                SELECT {PROJECT} AS path, sum(turn_count) AS turns, max(ended_at) AS ended_at FROM sessions s GROUP BY s.project
                UNION ALL SELECT {PROJECT}, -1, 0 FROM turns t JOIN sessions s ON s.id = t.session WHERE t.own_project IS NOT NULL
                UNION ALL SELECT {TURNS_PROJECT}, 1, t.ended_at FROM turns t JOIN sessions s ON s.id = t.session WHERE t.own_project IS NOT NULL
                UNION ALL SELECT {TURNS_PROJECT}, -1, 0 FROM turns t JOIN sessions s ON s.id = t.session WHERE t.key IN gone)
            GROUP BY path HAVING sum(turns) > 0 ORDER BY max(ended_at) DESC, path",
            alias_of("path"),
        ));
        let rows: Vec<(String, _, _)> = sql.build_query_as().fetch_all(&mut *self.index.connect().await?).await?;
        Ok(rows
            .into_iter()
            .map(|(path, alias, turns)| ProjectCount { name: project_name(alias, &path), path, turns })
            .collect())
    }

    /// By name.
    pub async fn tags(&self) -> Result<Vec<TagCount>> {
        let mut sql = Sql::new(
            "SELECT tag.name, count(DISTINCT t.key) FROM library.facts tag LEFT JOIN sightings seen ON seen.id = tag.subject
            JOIN turns t ON t.key = coalesce(seen.turn_key, tag.subject) WHERE tag.kind = 'tag' AND tag.value IS NOT NULL",
        );
        self.select(&Filter::default()).await?.push_to(&mut sql).push(" GROUP BY tag.name ORDER BY tag.name");
        let rows = sql.build_query_as().fetch_all(&mut *self.index.connect().await?).await?;
        Ok(rows.into_iter().map(|(name, turns)| TagCount { name, turns }).collect())
    }
}

impl Reader {
    /// The project that the repository or folder at `path` counts as.
    pub async fn project_at(&self, path: &str) -> Result<String> {
        let mut db = self.index.connect().await?;
        let known: Vec<String> =
            sqlx::query_scalar("SELECT DISTINCT project FROM sessions").fetch_all(&mut *db).await?;
        let folder = Folder::at(path);
        let as_written = known.iter().find(|known| *known == path);
        let spelling = as_written.or_else(|| known.iter().find(|known| folder.is(&Folder::named(known))));
        let project = sqlx::query_scalar(AssertSqlSafe(format!("SELECT {}", merged("?1"))));
        Ok(project.bind(spelling.cloned().unwrap_or_else(|| folder.shown())).fetch_one(&mut *db).await?)
    }

    /// Each merged project, and the one that it is part of.
    pub async fn merges(&self) -> Result<Vec<(String, String)>> {
        Ok(self
            .library
            .facts(Kind::Merge)
            .await?
            .into_iter()
            .filter_map(|fact| Some((fact.subject, fact.value?)))
            .collect())
    }

    /// Every path, on any machine, that counts as `project`.
    pub async fn paths_of(&self, project: &str) -> Result<Vec<String>> {
        let paths = format!(
            "SELECT project FROM (SELECT DISTINCT project FROM sessions) s WHERE {PROJECT} = ?1 UNION {}",
            clones_of("?1")
        );
        Ok(sqlx::query_scalar(AssertSqlSafe(paths)).bind(project).fetch_all(&mut *self.index.connect().await?).await?)
    }

    /// Each machine's id, name and turns. Empty unless another machine's files are here.
    pub async fn machines(&self) -> Result<Vec<(String, String, i64)>> {
        if self.archive.machines()?.iter().all(|machine| self.archive.is_own(machine)) {
            return Ok(Vec::new());
        }
        let machines = format!(
            "SELECT machine, coalesce((SELECT value FROM library.facts WHERE kind = 'machine' AND subject = t.machine), machine), count(*)
             FROM turns t WHERE t.key NOT IN ({}) GROUP BY machine ORDER BY 2",
            turns_with(Kind::Deleted)
        );
        Ok(sqlx::query_as(AssertSqlSafe(machines)).fetch_all(&mut *self.index.connect().await?).await?)
    }
}

pub(crate) async fn project_turns(db: &mut sqlx::SqliteConnection, project: &str) -> Result<i64> {
    let turns = format!(
        "SELECT coalesce(sum(turns), 0) FROM (SELECT project, sum(turn_count) AS turns FROM sessions GROUP BY project) s WHERE {PROJECT} = ?"
    );
    Ok(sqlx::query_scalar(AssertSqlSafe(turns)).bind(project).fetch_one(db).await?)
}

fn push_sessions<'a>(sql: &'a mut Sql, selection: &Selection) -> &'a mut Sql {
    sql.push(" FROM sessions s WHERE s.turn_count > 0");
    if let Some(session) = &selection.filter.session {
        sql.push(" AND s.id = ").push_bind(session_number(session));
    }
    selection.push_to(sql.push(" AND EXISTS (SELECT 1 FROM turns t WHERE t.session = s.id")).push(")")
}
