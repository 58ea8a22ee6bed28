//! Where turns' bytes are in the archive, and the text that the index and the library hold of them.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
};

use recall_archive::FileKey;
use recall_model::{Filter, Segment, SessionKey, TurnId};
use sqlx::{Row, SqliteConnection, sqlite::SqliteRow};

use super::{
    fragments::{EDITS, SECRETS},
    hidden::Hidden,
    turns::{TURNS, slot_of},
    withdrawn,
};
use crate::{
    Reader, Result, Veil, View,
    index::{ResponseText, session_number},
    library::Fact,
    sql::{self, Sql},
};

/// All that it takes to read a turn from the archive, and to show it as its handle would.
#[derive(Clone)]
pub struct TurnSource {
    pub id: TurnId,
    pub session: SessionKey,
    /// `None` if no transcript holds the turn.
    pub file: Option<FileKey>,
    /// As it was typed. Where many turns are asked for, it is empty unless no transcript holds the turn.
    pub prompt: String,
    pub span: Range<u64>,
    /// Each subagent's id and file.
    pub subagents: Vec<(String, FileKey)>,
    /// A person's edits, by segment key.
    pub edits: BTreeMap<String, String>,
    /// Something before it was deleted, edited or excluded, which a summary in it may retell.
    pub follows_withdrawn: bool,
    pub veil: Veil,
}

/// An archived transcript of a session, or of one of its subagents.
#[derive(Clone, Debug)]
pub struct SessionFile {
    pub file: FileKey,
    pub length: i64,
    pub is_subagent: bool,
    pub cwd: String,
    pub forked_from: Option<String>,
    pub last_at: recall_model::Millis,
}

/// The indexed text of a response, as it was edited. Each part goes through the veil only when it is asked for.
pub struct Response {
    text: ResponseText,
    veil: Veil,
}

impl Response {
    pub fn prose(&self) -> String {
        self.veil.shown(self.text.prose.clone())
    }

    pub fn tools(&self) -> String {
        self.veil.shown(self.text.tools.clone())
    }

    pub fn subagents(&self) -> String {
        self.veil.shown(format!("{}{}", self.text.subagents, self.text.subagent_files))
    }
}

/// In the order of `slots`.
pub(crate) async fn responses(view: &View, db: &mut SqliteConnection, slots: &[i64]) -> Result<Vec<Response>> {
    let responses = format!(
        "SELECT response, {EDITS}, {SECRETS} FROM json_each(?) wanted
        CROSS JOIN turns t ON t.slot = wanted.value JOIN texts x ON x.slot = t.slot ORDER BY wanted.key"
    );
    let rows = sqlx::query_as(sqlx::AssertSqlSafe(responses)).bind(sql::json(slots)).fetch_all(db).await?;
    let response = |(packed, edits, secrets): (Vec<u8>, String, String)| {
        let mut edits: BTreeMap<String, String> = sql::from_json(&edits)?;
        edits.remove(Fact::PROMPT);
        Ok(Response { text: ResponseText::unpack(&packed)?.edited(&edits), veil: view.veil(&secrets)? })
    };
    rows.into_iter().map(response).collect()
}

fn select_sources(has_prompt: &str) -> Sql {
    Sql::new(format!(
        "SELECT t.id, t.session, t.sort_at, s.agent, s.session_id, t.span_start, t.span_end, t.generation,
            (SELECT key FROM files WHERE id = t.file) AS file, {EDITS} AS edits, {SECRETS} AS secrets,
            coalesce((SELECT prompt FROM texts WHERE slot = t.slot AND {has_prompt}), '') AS prompt,
            (SELECT json_group_array(json_array(subagent_id, f.key) ORDER BY first_at, file)
                FROM transcripts x JOIN files f ON f.id = x.file WHERE x.turn_key = t.key) AS subagents {TURNS}"
    ))
}

impl View {
    pub async fn source(&self, id: &TurnId) -> Result<TurnSource> {
        let hidden = self.hidden().await?;
        let slot = slot_of(&mut *self.index.connect().await?, &hidden, id).await?;
        let mut sql = select_sources("1");
        sql.push(" AND t.slot = ").push_bind(slot);
        self.read_sources(sql, &hidden).await?.pop().ok_or_else(|| crate::Error::NotFound(id.to_string()))
    }

    /// Those of `ids` that are found, in any order.
    pub async fn sources_of(&self, ids: &[TurnId]) -> Result<Vec<TurnSource>> {
        let hidden = self.hidden().await?;
        let mut sql = select_sources("1");
        sql.push(" AND t.key IN (SELECT coalesce(turn_key, value) FROM json_each(").push_bind(sql::json(ids));
        hidden.push_condition(sql.push(") LEFT JOIN sightings g ON g.id = value) AND NOT "));
        self.read_sources(sql, &hidden).await
    }

    /// Newest first.
    pub async fn sources(&self, filter: &Filter) -> Result<Vec<TurnSource>> {
        let selection = self.select(filter).await?;
        let mut sql = select_sources("t.file IS NULL");
        selection.push_to(&mut sql).push(" ORDER BY t.sort_at DESC, t.key DESC");
        self.read_sources(sql, &selection.hidden).await
    }

    async fn read_sources(&self, mut sql: Sql, hidden: &Hidden) -> Result<Vec<TurnSource>> {
        let mut db = self.index.connect().await?;
        let withdrawn_since = withdrawn::since(&mut db, hidden).await?;
        let mut places: HashMap<(FileKey, u32), FileKey> = HashMap::new();
        let mut sources = Vec::new();
        for row in sql.build().fetch_all(&mut *db).await? {
            let mut source = self.source_from(&row)?;
            let sort_at: i64 = row.try_get("sort_at")?;
            source.follows_withdrawn =
                withdrawn_since.get(&row.try_get("session")?).is_some_and(|since| *since <= sort_at);
            if let Some(file) = source.file.take() {
                let place = places.entry((file, row.try_get("generation")?));
                let now_at =
                    place.or_insert_with_key(|(file, generation)| self.archive.generation_key(file, *generation));
                source.file = Some(now_at.clone());
            }
            sources.push(source);
        }
        Ok(sources)
    }

    fn source_from(&self, row: &SqliteRow) -> Result<TurnSource> {
        let subagents: Vec<(String, String)> = sql::from_json(row.try_get("subagents")?)?;
        Ok(TurnSource {
            id: TurnId::stored(row.try_get::<String, _>("id")?),
            session: SessionKey::new(sql::agent(row)?, row.try_get::<String, _>("session_id")?),
            file: row.try_get::<Option<String>, _>("file")?.map(FileKey::stored),
            prompt: row.try_get("prompt")?,
            span: row.try_get("span_start")?..row.try_get("span_end")?,
            subagents: subagents.into_iter().map(|(id, key)| (id, FileKey::stored(key))).collect(),
            edits: sql::from_json(row.try_get("edits")?)?,
            follows_withdrawn: false,
            veil: self.veil(row.try_get("secrets")?)?,
        })
    }

    pub async fn response(&self, id: &TurnId) -> Result<Response> {
        let hidden = self.hidden().await?;
        let mut db = self.index.connect().await?;
        let slot = slot_of(&mut db, &hidden, id).await?;
        responses(self, &mut db, &[slot]).await?.pop().ok_or_else(|| crate::Error::NotFound(id.to_string()))
    }

    /// The fullest response that the library holds: an older tool's, or one that was rescued. It has yet to be veiled.
    pub async fn kept_response(&self, source: &TurnSource) -> Result<Vec<Segment>> {
        let response = sqlx::query_scalar::<_, String>(
            "SELECT response FROM library.prompts WHERE response IS NOT NULL AND id IN (SELECT value FROM json_each(?))
            ORDER BY length(response) DESC, id",
        );
        let response = response.bind(sql::json(&self.all_ids(std::slice::from_ref(&source.id)).await?));
        let response = response.fetch_optional(&mut *self.index.connect().await?).await?;
        Ok(response.as_deref().map(sql::kept_segments).unwrap_or_default())
    }
}

impl View {
    /// Edits and notes that lost to another, made on a machine that had not seen them. One is
    /// shown until its own machine changes that text again.
    pub async fn outvoted_edits(&self, id: &TurnId) -> Result<Vec<String>> {
        let lost = sqlx::query_scalar(
            "WITH made AS (SELECT * FROM library.changes WHERE kind IN ('edit', 'note') AND subject IN (SELECT value FROM json_each(?)))
            SELECT DISTINCT c.value FROM made c JOIN library.facts f USING (kind, subject, name)
            WHERE c.value IS NOT f.value AND c.value IS NOT NULL AND c.machine || ':' || c.clock NOT IN (SELECT coalesce(replaces, '') FROM made)
                AND NOT EXISTS (SELECT 1 FROM made later WHERE (later.kind, later.subject, later.name) = (c.kind, c.subject, c.name)
                    AND later.machine = c.machine AND later.clock > c.clock)",
        );
        let lost = lost.bind(sql::json(&self.all_ids(std::slice::from_ref(id)).await?));
        let lost: Vec<String> = lost.fetch_all(&mut *self.index.connect().await?).await?;
        if lost.is_empty() {
            return Ok(lost);
        }
        let veil = self.source(id).await?.veil;
        Ok(lost.into_iter().map(|text| veil.shown(text)).collect())
    }
}

impl Reader {
    /// For each of `ids` that leads to a turn, the id under which that turn is shown.
    pub async fn shown_ids(&self, ids: &[&TurnId]) -> Result<HashMap<TurnId, TurnId>> {
        let mut sql = Sql::new("SELECT json_group_object(value, t.id) FROM json_each(");
        sql.push_bind(sql::json(ids));
        sql.push(") LEFT JOIN sightings g ON g.id = value JOIN turns t ON t.key = coalesce(g.turn_key, value)");
        self.json_value(sql).await
    }

    /// Oldest first.
    pub async fn session_files(&self, session: &SessionKey) -> Result<Vec<SessionFile>> {
        let files = sqlx::query_as(
            "SELECT f.key, length, subagent_id IS NOT NULL, cwd, x.forked_from, last_at FROM transcripts x JOIN files f ON f.id = file
            WHERE session = ? ORDER BY first_at, f.key",
        );
        let file = |(key, length, is_subagent, cwd, forked_from, last_at)| SessionFile {
            file: FileKey::stored(key),
            length,
            is_subagent,
            cwd,
            forked_from,
            last_at,
        };
        let files = files.bind(session_number(session)).fetch_all(&mut *self.index.connect().await?).await?;
        Ok(files.into_iter().map(file).collect())
    }

    /// Those of `folders` in which a turn was typed that is not among `turns`.
    pub async fn folders_of_other_turns(
        &self,
        turns: &[TurnId],
        folders: &std::collections::BTreeSet<String>,
    ) -> Result<Vec<String>> {
        let mut sql = Sql::new("SELECT json_group_array(DISTINCT cwd) FROM turns WHERE cwd");
        sql::push_among(&mut sql, folders).push(" AND NOT id");
        sql::push_among(&mut sql, &turns);
        self.json_value(sql).await
    }

    /// A session, its forks, and theirs.
    pub async fn session_and_forks(&self, session: &SessionKey) -> Result<Vec<SessionKey>> {
        let mut sql = Sql::new("WITH RECURSIVE family (agent, session_id) AS (SELECT ");
        sql.push_bind(session.agent.key()).push(", ").push_bind(&session.session_id).push(
            " UNION SELECT fork.agent, fork.session_id FROM family
                JOIN sessions fork ON fork.forked_from = family.session_id AND fork.agent = family.agent)
            SELECT json_group_array(json_array(agent, session_id)) FROM family",
        );
        self.json_value(sql).await
    }

    /// The sessions that began in one of `places`, which are folders or projects, whether or not they hold a prompt.
    pub async fn sessions_begun_in(&self, places: &std::collections::BTreeSet<String>) -> Result<Vec<SessionKey>> {
        let mut sql = Sql::new("SELECT json_group_array(json_array(agent, session_id)) FROM sessions WHERE id IN (");
        Hidden { folders: places.clone(), ..Hidden::default() }.push_sessions(&mut sql).push(")");
        self.json_value(sql).await
    }
}
