//! Sessions, projects and tags, with their counts.

use std::collections::HashMap;

use recall_config::Folder;
use recall_model::{Filter, MachineCount, MergedFolder, ProjectCount, SessionKey, SessionSummary, TagCount};
use serde::Deserialize;
use sqlx::{AssertSqlSafe, Row, SqliteConnection, sqlite::SqliteRow};

use super::{
    Clause, Hidden, Page, Selection,
    fragments::{EDITED_PROMPT, HANDLE, PROJECT, TURNS_PROJECT, clones_of, merged, turns_with},
    project_names::ProjectNames,
    withdrawn,
};
use crate::{
    Error, Reader, Result, View,
    index::{SESSION_PROJECTS, session_number},
    library::Kind,
    sql,
};

#[derive(Deserialize)]
struct TurnCounts {
    all: i64,
    prompts: i64,
    answered: i64,
}

#[derive(Default, Deserialize)]
struct FirstTurn {
    prompt: String,
    /// `None` if it is the session's.
    own_project: Option<String>,
}

impl View {
    /// Sessions that have a turn which passes `filter`, most recently active first.
    pub async fn sessions(&self, filter: &Filter, page: Page) -> Result<Vec<SessionSummary>> {
        let selection = self.select(filter).await?;
        let mut sql = select_sessions(&selection, page).into_sql();

        let mut db = self.index.connect().await?;
        let rows = sql.build().fetch_all(&mut *db).await?;
        let numbers: Vec<i64> = rows.iter().map(|row| row.try_get("id")).collect::<Result<_, _>>()?;
        let mut safe_titles = withdrawn::titles(&mut db, &selection.hidden, &numbers).await?;
        let names = ProjectNames::load(&mut db).await?;

        let mut sessions = Vec::new();
        for (row, number) in rows.iter().zip(numbers) {
            sessions.push(self.session_from(row, safe_titles.remove(&number), &names)?);
        }
        Ok(sessions)
    }

    fn session_from(
        &self,
        row: &SqliteRow,
        safe_title: Option<String>,
        names: &ProjectNames,
    ) -> Result<SessionSummary> {
        let turns: TurnCounts = sql::from_json(row.try_get("counts")?)?;
        let first_turn: FirstTurn = match row.try_get::<Option<&str>, _>("first_turn")? {
            Some(json) => sql::from_json(json)?,
            None => FirstTurn::default(),
        };
        let prompt_elsewhere = first_turn.own_project.is_some().then_some(first_turn.prompt.as_str());
        let title = title_of(row, safe_title, prompt_elsewhere)?;
        let project = match first_turn.own_project {
            Some(own_project) => own_project,
            None => row.try_get("project")?,
        };

        let veil = self.veil(row.try_get("secrets")?)?;
        Ok(SessionSummary {
            session_id: row.try_get("session_id")?,
            handle: row.try_get("handle")?,
            agent: sql::agent(row)?,
            project_name: names.of(&project),
            project,
            title: veil.shown(title),
            started_at: row.try_get("started_at")?,
            ended_at: row.try_get("ended_at")?,
            turn_count: turns.all,
            message_count: turns.prompts + turns.answered,
            first_user_message: veil.shown(first_turn.prompt),
            forked_from: row.try_get("forked_from")?,
            planned_in: row.try_get("planned_in")?,
            carried_out_in: row.try_get("carried_out_in")?,
        })
    }

    /// Those that [`Self::sessions`] gives in the projects of `filter`, for far less work.
    pub async fn session_titles(&self, filter: &Filter) -> Result<HashMap<SessionKey, String>> {
        let selection = self.select(filter).await?;
        let mut sql = select_titles(&selection).into_sql();

        let mut db = self.index.connect().await?;
        let rows = sql.build().fetch_all(&mut *db).await?;
        let numbers: Vec<i64> = rows.iter().map(|row| row.try_get("id")).collect::<Result<_, _>>()?;
        let mut safe_titles = withdrawn::titles(&mut db, &selection.hidden, &numbers).await?;

        let mut titles = HashMap::new();
        for (row, number) in rows.iter().zip(numbers) {
            let key = SessionKey::new(sql::agent(row)?, row.try_get::<String, _>("session_id")?);
            let title = title_of(row, safe_titles.remove(&number), row.try_get("prompt_elsewhere")?)?;
            titles.insert(key, self.veil(row.try_get("secrets")?)?.shown(title));
        }
        Ok(titles)
    }

    pub async fn count_sessions(&self, filter: &Filter) -> Result<usize> {
        let selection = self.select(filter).await?;
        let count =
            Clause::new("SELECT count(*) FROM sessions s WHERE <listed>").with("<listed>", is_listed(&selection));
        self.count_rows(count.into_sql()).await
    }

    pub async fn session(&self, session: &SessionKey) -> Result<SessionSummary> {
        let found = self.sessions(&Filter::of_session(session), Page::new(0, 1)).await?.pop();
        found.ok_or_else(|| Error::NotFound(session.session_id.clone()))
    }

    /// Most recently active first.
    pub async fn projects(&self) -> Result<Vec<ProjectCount>> {
        let hidden = self.hidden().await?;
        let mut sql = select_projects(&hidden).into_sql();
        let mut db = self.index.connect().await?;
        let rows = sql.build().fetch_all(&mut *db).await?;
        let names = ProjectNames::load(&mut db).await?;
        rows.iter().map(|row| project_from(row, &names)).collect()
    }

    /// By name.
    pub async fn tags(&self) -> Result<Vec<TagCount>> {
        let selection = self.select(&Filter::default()).await?;
        let mut sql = Clause::new(
            "SELECT tag.name, count(DISTINCT t.key) FROM library.facts tag
            LEFT JOIN sightings seen ON seen.id = tag.subject
            JOIN turns t ON t.key = coalesce(seen.turn_key, tag.subject)
            WHERE tag.kind = 'tag' AND tag.value IS NOT NULL AND <selected>
            GROUP BY tag.name ORDER BY tag.name",
        )
        .with("<selected>", selection.condition())
        .into_sql();
        let mut db = self.index.connect().await?;
        let rows = sql.build_query_as().fetch_all(&mut *db).await?;
        Ok(rows.into_iter().map(|(name, turns)| TagCount { name, turns }).collect())
    }
}

impl Reader {
    /// The project that the repository or folder at `path` counts as.
    pub async fn project_at(&self, path: &str) -> Result<String> {
        let known = self.index.session_projects().await?;

        let folder = Folder::at(path);
        let as_written = known.iter().find(|known| *known == path);
        let in_index = as_written.or_else(|| known.iter().find(|known| folder.is(&Folder::named(known))));
        let spelling = in_index.cloned().unwrap_or_else(|| folder.shown());

        let project = format!("SELECT {}", merged("?1"));
        let mut db = self.index.connect().await?;
        Ok(sqlx::query_scalar(AssertSqlSafe(project)).bind(spelling).fetch_one(&mut *db).await?)
    }

    /// Each merged project, and the one that it is part of.
    pub async fn merges(&self) -> Result<Vec<MergedFolder>> {
        let mut merges = Vec::new();
        for fact in self.library.facts(Kind::Merge).await? {
            if let Some(project) = fact.value.filter(|_| fact.name.is_empty()) {
                merges.push(MergedFolder { path: fact.subject, project });
            }
        }
        Ok(merges)
    }

    /// Every path, on any machine, that counts as `project`.
    pub async fn paths_of(&self, project: &str) -> Result<Vec<String>> {
        let clones = clones_of("?1");
        let paths = format!("SELECT project FROM ({SESSION_PROJECTS}) s WHERE {PROJECT} = ?1 UNION {clones}");
        let mut db = self.index.connect().await?;
        Ok(sqlx::query_scalar(AssertSqlSafe(paths)).bind(project).fetch_all(&mut *db).await?)
    }

    /// Empty unless another machine's files are here.
    pub async fn machines(&self) -> Result<Vec<MachineCount>> {
        if self.archive.machines()?.iter().all(|machine| self.archive.is_own(machine)) {
            return Ok(Vec::new());
        }
        let deleted = turns_with(Kind::Deleted);
        let query = format!(
            "SELECT machine,
                coalesce((SELECT value FROM library.facts WHERE kind = 'machine' AND subject = t.machine), machine)
                    AS name,
                count(*) FILTER (WHERE has_prompt) AS prompts
            FROM turns t WHERE t.key NOT IN ({deleted})
            GROUP BY machine ORDER BY name"
        );
        let mut db = self.index.connect().await?;
        let rows = sqlx::query(AssertSqlSafe(query)).fetch_all(&mut *db).await?;
        rows.iter().map(machine_count).collect()
    }
}

fn machine_count(row: &SqliteRow) -> Result<MachineCount> {
    Ok(MachineCount { id: row.try_get("machine")?, name: row.try_get("name")?, prompts: row.try_get("prompts")? })
}

pub(crate) async fn project_turns(db: &mut SqliteConnection, project: &str) -> Result<i64> {
    let turns = format!(
        "SELECT coalesce(sum(turns), 0)
        FROM (SELECT project, sum(turn_count) AS turns FROM sessions GROUP BY project) s
        WHERE {PROJECT} = ?"
    );
    Ok(sqlx::query_scalar(AssertSqlSafe(turns)).bind(project).fetch_one(db).await?)
}

/// `prompt_elsewhere` is set if the first turn is in another project, which the session's own title does not speak of.
fn title_of(row: &SqliteRow, safe_title: Option<String>, prompt_elsewhere: Option<&str>) -> Result<String> {
    Ok(match (prompt_elsewhere, safe_title) {
        (Some(prompt), _) => withdrawn::title_from(prompt, sql::from_json(row.try_get("secrets")?)?),
        (None, Some(title)) => title,
        (None, None) => row.try_get("title")?,
    })
}

/// A session that moved between projects is described only by its turns in the project that was asked for.
fn in_places(selection: &Selection) -> Selection {
    Selection { places: selection.places.clone(), ..selection.unfiltered() }
}

fn select_titles(selection: &Selection) -> Clause {
    let in_places = in_places(selection);
    let text = format!(
        "SELECT s.id, s.agent, s.session_id, s.title,
            (SELECT json_group_array(value) FROM secrets WHERE session = s.id) AS secrets,
            (SELECT iif(t.own_project IS NULL, NULL, (SELECT {EDITED_PROMPT} FROM texts WHERE slot = t.slot))
                FROM turns t WHERE t.session = s.id AND <in_places>
                ORDER BY NOT t.has_prompt, t.sort_at, t.key LIMIT 1) AS prompt_elsewhere
        FROM sessions s WHERE <listed>"
    );
    Clause::new(text).with("<in_places>", in_places.condition()).with("<listed>", is_listed(&in_places))
}

fn select_sessions(selection: &Selection, page: Page) -> Clause {
    let text = format!(
        "SELECT s.id, s.agent, s.session_id, s.title, s.started_at, s.ended_at, s.forked_from,
            {HANDLE} AS handle, {PROJECT} AS project,
            (SELECT other.session_id FROM turns own
                CROSS JOIN turns t ON t.proposed_plan = own.followed_plan AND t.at <= own.at
                JOIN sessions other ON other.id = t.session
                WHERE own.session = s.id AND other.id != s.id AND <in_places> ORDER BY t.at DESC) AS planned_in,
            (SELECT other.session_id FROM turns own
                CROSS JOIN turns t ON t.followed_plan = own.proposed_plan AND t.at >= own.at
                JOIN sessions other ON other.id = t.session
                WHERE own.session = s.id AND other.id != s.id AND <in_places> ORDER BY t.at) AS carried_out_in,
            (SELECT json_group_array(value) FROM secrets WHERE session = s.id) AS secrets,
            (SELECT json_array(count(*), count(*) FILTER (WHERE has_prompt), count(*) FILTER (WHERE segment_count > 0))
                FROM turns t WHERE t.session = s.id AND <in_places>) AS counts,
            (SELECT json_array({EDITED_PROMPT}, iif(t.own_project IS NULL, NULL, {TURNS_PROJECT}))
                FROM turns t JOIN texts USING (slot) WHERE t.session = s.id AND <in_places>
                ORDER BY NOT t.has_prompt, t.sort_at, t.key LIMIT 1) AS first_turn
        FROM sessions s WHERE <listed>
        ORDER BY s.ended_at DESC, s.session_id DESC <page>"
    );
    Clause::new(text)
        .with("<in_places>", in_places(selection).condition())
        .with("<listed>", is_listed(selection))
        .with("<page>", page.clause())
}

/// Holds for a `sessions s` that has a selected turn.
fn is_listed(selection: &Selection) -> Clause {
    let mut conditions = vec![Clause::new("s.turn_count > 0")];
    if let Some(session) = &selection.filter.session {
        conditions.push(Clause::new("s.id = <session>").with_number("<session>", session_number(session)));
    }
    let has_turn = Clause::new("EXISTS (SELECT 1 FROM turns t WHERE t.session = s.id AND <selected>)");
    conditions.push(has_turn.with("<selected>", selection.condition()));
    Clause::all(conditions)
}

/// Sessions know their counts, so only the exceptions among turns are looked at: one with a project of its own moves
/// from its session's count to that project's, and one that is deleted or hidden is taken off.
fn select_projects(hidden: &Hidden) -> Clause {
    let deleted = turns_with(Kind::Deleted);
    let text = format!(
        "WITH gone AS ({deleted} UNION SELECT key FROM turns t WHERE <hidden>)
        SELECT path, sum(turns) AS turn_total, sum(turns - unprompted) AS prompt_total FROM (
            SELECT {PROJECT} AS path, sum(turn_count) AS turns, 0 AS unprompted, max(ended_at) AS ended_at
                FROM sessions s GROUP BY s.project
            UNION ALL SELECT {PROJECT}, -1, 0, 0
                FROM turns t JOIN sessions s ON s.id = t.session WHERE t.own_project IS NOT NULL
            UNION ALL SELECT {TURNS_PROJECT}, 1, 0, t.ended_at
                FROM turns t JOIN sessions s ON s.id = t.session WHERE t.own_project IS NOT NULL
            UNION ALL SELECT {TURNS_PROJECT}, -1, 0, 0
                FROM turns t JOIN sessions s ON s.id = t.session WHERE t.key IN gone
            UNION ALL SELECT {TURNS_PROJECT}, 0, 1, 0
                FROM turns t JOIN sessions s ON s.id = t.session WHERE NOT t.has_prompt AND t.key NOT IN gone)
        GROUP BY path HAVING sum(turns) > 0
        ORDER BY max(ended_at) DESC, path"
    );
    Clause::new(text).with("<hidden>", hidden.condition())
}

fn project_from(row: &SqliteRow, names: &ProjectNames) -> Result<ProjectCount> {
    let path: String = row.try_get("path")?;
    let name = names.of(&path);
    Ok(ProjectCount { name, path, turns: row.try_get("turn_total")?, prompts: row.try_get("prompt_total")? })
}
