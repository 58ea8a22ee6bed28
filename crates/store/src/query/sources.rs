//! Where turns' bytes are in the archive, and the text that the index and the library hold of them.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::Range,
};

use recall_archive::FileKey;
use recall_model::{Filter, Millis, Part, Segment, SessionKey, TurnId, TurnSummary};
use sqlx::{AssertSqlSafe, Row, SqliteConnection, sqlite::SqliteRow};

use super::{
    Clause,
    fragments::{EDITS, IS_SUPERSEDED, SECRETS},
    hidden::{Hidden, sessions_begun_in},
    turns::slot_of,
    withdrawn,
};
use crate::{
    Error, Reader, Result, Veil, View,
    index::{ResponseText, session_number},
    library::Fact,
    sql::{self, Sql},
};

/// A subagent, and its transcript.
#[derive(Clone)]
pub struct SubagentFile {
    pub id: String,
    pub file: FileKey,
}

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
    pub subagents: Vec<SubagentFile>,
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
    pub last_at: Millis,
    /// A newer copy of it names another folder, as after a project was renamed.
    pub is_superseded: bool,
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

    /// What the person typed during it.
    pub fn typed(&self) -> String {
        self.veil.shown(self.text.typed.trim_end().to_owned())
    }

    /// The text of one part for each segment that has some, with that segment's position.
    pub(crate) fn by_segment(&self, part: Part) -> impl Iterator<Item = (usize, String)> {
        let texts = self.text.by_segment().map(move |(position, text)| match part {
            Part::Prompt => (position, text.typed),
            Part::Response => (position, text.prose),
            Part::Tools => (position, text.tools),
            Part::Subagent | Part::Output => (position, text.subagents),
        });
        texts.filter(|(_, text)| !text.is_empty())
    }

    pub fn subagents(&self) -> String {
        self.veil.shown(format!("{}{}", self.text.subagents, self.text.subagent_files))
    }
}

/// In the order of `slots`.
pub(crate) async fn responses(view: &View, db: &mut SqliteConnection, slots: &[i64]) -> Result<Vec<Response>> {
    let query = format!(
        "SELECT response, {EDITS} AS edits, {SECRETS} AS secrets
        FROM json_each(?) wanted
        CROSS JOIN turns t ON t.slot = wanted.value
        JOIN texts x ON x.slot = t.slot
        ORDER BY wanted.key"
    );
    let rows = sqlx::query(AssertSqlSafe(query)).bind(sql::json(slots)).fetch_all(db).await?;
    rows.iter().map(|row| response_from(view, row)).collect()
}

fn response_from(view: &View, row: &SqliteRow) -> Result<Response> {
    let mut edits: BTreeMap<String, String> = sql::from_json(row.try_get("edits")?)?;
    edits.remove(Fact::PROMPT);
    let packed: &[u8] = row.try_get("response")?;
    Ok(Response { text: ResponseText::unpack(packed)?.edited(&edits), veil: view.veil(row.try_get("secrets")?)? })
}

/// Which turns come with their prompt.
#[derive(Clone, Copy)]
enum WithPrompt {
    All,
    WithoutTranscript,
}

/// `choice` is all that follows `WHERE`.
fn select_sources(with_prompt: WithPrompt, choice: Clause) -> Sql {
    let has_prompt = match with_prompt {
        WithPrompt::All => "1",
        WithPrompt::WithoutTranscript => "t.file IS NULL",
    };
    let text = format!(
        "SELECT t.id, t.session, t.sort_at, s.agent, s.session_id, t.span_start, t.span_end, t.generation,
            {EDITS} AS edits, {SECRETS} AS secrets,
            (SELECT key FROM files WHERE id = t.file) AS file,
            coalesce((SELECT prompt FROM texts WHERE slot = t.slot AND {has_prompt}), '') AS prompt,
            (SELECT json_group_array(json_array(subagent_id, f.key) ORDER BY first_at, file)
                FROM transcripts x JOIN files f ON f.id = x.file WHERE x.turn_key = t.key) AS subagents
        FROM turns t JOIN sessions s ON s.id = t.session
        WHERE <choice>"
    );
    Clause::new(text).with("<choice>", choice).into_sql()
}

impl View {
    pub async fn source(&self, id: &TurnId) -> Result<TurnSource> {
        let hidden = self.hidden().await?;
        let slot = slot_of(&mut *self.index.connect().await?, &hidden, id).await?;
        let choice = Clause::new("t.slot = <slot>").with_number("<slot>", slot);
        let mut found = self.read_sources(select_sources(WithPrompt::All, choice), &hidden).await?;
        found.pop().ok_or_else(|| Error::NotFound(id.to_string()))
    }

    /// Those of `ids` that are found, in any order.
    pub async fn sources_of(&self, ids: &[TurnId]) -> Result<Vec<TurnSource>> {
        let hidden = self.hidden().await?;
        let choice = Clause::new(
            "t.key IN (SELECT coalesce(turn_key, value) FROM json_each(<ids>) LEFT JOIN sightings g ON g.id = value)
            AND NOT <hidden>",
        )
        .with_text("<ids>", sql::json(ids))
        .with("<hidden>", hidden.condition());
        self.read_sources(select_sources(WithPrompt::All, choice), &hidden).await
    }

    /// Newest first.
    pub async fn sources(&self, filter: &Filter) -> Result<Vec<TurnSource>> {
        let selection = self.select(filter).await?;
        let choice =
            Clause::new("<selected> ORDER BY t.sort_at DESC, t.key DESC").with("<selected>", selection.condition());
        self.read_sources(select_sources(WithPrompt::WithoutTranscript, choice), &selection.hidden).await
    }

    async fn read_sources(&self, mut sql: Sql, hidden: &Hidden) -> Result<Vec<TurnSource>> {
        let mut db = self.index.connect().await?;
        let withdrawn_since = withdrawn::since(&mut db, hidden).await?;
        let rows = sql.build().fetch_all(&mut *db).await?;

        // Many turns share a generation of a file, so the archive is asked for its key only once.
        let mut generation_keys: HashMap<(FileKey, u32), FileKey> = HashMap::new();
        let mut sources = Vec::new();
        for row in rows {
            let mut source = self.source_from(&row)?;
            let session: i64 = row.try_get("session")?;
            let sort_at: Millis = row.try_get("sort_at")?;
            source.follows_withdrawn = withdrawn_since.get(&session).is_some_and(|since| *since <= sort_at);
            if let Some(file) = source.file.take() {
                let generation: u32 = row.try_get("generation")?;
                let key = generation_keys
                    .entry((file, generation))
                    .or_insert_with_key(|(file, _)| self.archive.generation_key(file, generation));
                source.file = Some(key.clone());
            }
            sources.push(source);
        }
        Ok(sources)
    }

    fn source_from(&self, row: &SqliteRow) -> Result<TurnSource> {
        let subagents: Vec<(String, String)> = sql::from_json(row.try_get("subagents")?)?;
        let subagents = subagents.into_iter().map(|(id, key)| SubagentFile { id, file: FileKey::stored(key) });
        Ok(TurnSource {
            id: TurnId::stored(row.try_get::<String, _>("id")?),
            session: SessionKey::new(sql::agent(row)?, row.try_get::<String, _>("session_id")?),
            file: row.try_get::<Option<String>, _>("file")?.map(FileKey::stored),
            prompt: row.try_get("prompt")?,
            span: row.try_get("span_start")?..row.try_get("span_end")?,
            subagents: subagents.collect(),
            edits: sql::from_json(row.try_get("edits")?)?,
            follows_withdrawn: false,
            veil: self.veil(row.try_get("secrets")?)?,
        })
    }

    pub async fn response(&self, id: &TurnId) -> Result<Response> {
        let hidden = self.hidden().await?;
        let mut db = self.index.connect().await?;
        let slot = slot_of(&mut db, &hidden, id).await?;
        responses(self, &mut db, &[slot]).await?.pop().ok_or_else(|| Error::NotFound(id.to_string()))
    }

    /// In the order of `turns`.
    pub async fn responses_of(&self, turns: &[TurnSummary]) -> Result<Vec<Response>> {
        let hidden = self.hidden().await?;
        let mut db = self.index.connect().await?;
        let mut slots = Vec::new();
        for turn in turns {
            slots.push(slot_of(&mut db, &hidden, &turn.id).await?);
        }
        responses(self, &mut db, &slots).await
    }

    /// The fullest response that the library holds: an older tool's, or one that was rescued. It has yet to be veiled.
    pub async fn kept_response(&self, source: &TurnSource) -> Result<Vec<Segment>> {
        let ids = self.all_ids(std::slice::from_ref(&source.id)).await?;
        let query = sqlx::query_scalar(
            "SELECT response FROM library.prompts
            WHERE response IS NOT NULL AND id IN (SELECT value FROM json_each(?))
            ORDER BY length(response) DESC, id",
        );
        let mut db = self.index.connect().await?;
        let response: Option<String> = query.bind(sql::json(&ids)).fetch_optional(&mut *db).await?;
        Ok(response.as_deref().map(sql::kept_segments).unwrap_or_default())
    }

    /// Edits and notes that lost to another, made on a machine that had not seen them. One is
    /// shown until its own machine changes that text again.
    pub async fn outvoted_edits(&self, id: &TurnId) -> Result<Vec<String>> {
        let ids = self.all_ids(std::slice::from_ref(id)).await?;
        let query = sqlx::query_scalar(
            "WITH made AS (
                SELECT * FROM library.changes
                WHERE kind IN ('edit', 'note') AND subject IN (SELECT value FROM json_each(?)))
            SELECT DISTINCT c.value FROM made c JOIN library.facts f USING (kind, subject, name)
            WHERE c.value IS NOT f.value AND c.value IS NOT NULL
                AND c.machine || ':' || c.clock NOT IN (SELECT coalesce(replaces, '') FROM made)
                AND NOT EXISTS (
                    SELECT 1 FROM made later
                    WHERE (later.kind, later.subject, later.name) = (c.kind, c.subject, c.name)
                        AND later.machine = c.machine AND later.clock > c.clock)",
        );
        let lost: Vec<String> = query.bind(sql::json(&ids)).fetch_all(&mut *self.index.connect().await?).await?;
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
        let shown = Clause::new(
            "SELECT json_group_object(value, t.id) FROM json_each(<ids>)
            LEFT JOIN sightings g ON g.id = value
            JOIN turns t ON t.key = coalesce(g.turn_key, value)",
        )
        .with_text("<ids>", sql::json(ids));
        self.json_value(shown.into_sql()).await
    }

    /// Oldest first.
    pub async fn session_files(&self, session: &SessionKey) -> Result<Vec<SessionFile>> {
        let mut files = self.files_by_session(std::slice::from_ref(session)).await?;
        Ok(files.remove(session).unwrap_or_default())
    }

    /// As [`Self::session_files`], for each of `sessions` that has any.
    pub async fn files_by_session(&self, sessions: &[SessionKey]) -> Result<HashMap<SessionKey, Vec<SessionFile>>> {
        let by_number: HashMap<i64, &SessionKey> = sessions.iter().map(|key| (session_number(key), key)).collect();
        let text = format!(
            "SELECT x.session, f.key AS key, length, subagent_id IS NOT NULL AS is_subagent, cwd,
                x.forked_from AS forked_from, last_at, {IS_SUPERSEDED} AS is_superseded
            FROM transcripts x JOIN files f ON f.id = file
            WHERE x.session IN <sessions>
            ORDER BY first_at, f.key",
        );
        let mut sql = Clause::new(text).with_list("<sessions>", &Vec::from_iter(by_number.keys())).into_sql();
        let rows = sql.build().fetch_all(&mut *self.index.connect().await?).await?;

        let mut files: HashMap<SessionKey, Vec<SessionFile>> = HashMap::new();
        for row in rows {
            let number: i64 = row.try_get("session")?;
            files.entry(by_number[&number].clone()).or_default().push(session_file_from(&row)?);
        }
        Ok(files)
    }

    /// Those of `folders` in which a turn was typed that is not among `turns`.
    pub async fn folders_of_other_turns(&self, turns: &[TurnId], folders: &BTreeSet<String>) -> Result<Vec<String>> {
        let query = Clause::new(
            "SELECT json_group_array(DISTINCT cwd) FROM turns WHERE cwd IN <folders> AND NOT id IN <turns>",
        )
        .with_list("<folders>", folders)
        .with_list("<turns>", &turns);
        self.json_value(query.into_sql()).await
    }

    /// Pairs each of `sessions` with itself, with its forks, and with theirs.
    pub async fn heirs(&self, sessions: &[SessionKey]) -> Result<Vec<(SessionKey, SessionKey)>> {
        let names: Vec<(&str, &str)> = sessions.iter().map(|key| (key.agent.key(), key.session_id.as_str())).collect();
        let pairs = Clause::new(
            "WITH RECURSIVE family (agent, ancestor, heir) AS (
                SELECT value ->> 0, value ->> 1, value ->> 1 FROM json_each(<sessions>)
                UNION SELECT fork.agent, family.ancestor, fork.session_id FROM family
                    JOIN sessions fork ON fork.forked_from = family.heir AND fork.agent = family.agent)
            SELECT json_group_array(json_array(json_array(agent, ancestor), json_array(agent, heir))) FROM family",
        )
        .with_text("<sessions>", sql::json(&names));
        self.json_value(pairs.into_sql()).await
    }

    /// The sessions that began in one of `places`, which are folders or projects, whether or not they hold a prompt.
    pub async fn sessions_begun_in(&self, places: &BTreeSet<String>) -> Result<Vec<SessionKey>> {
        let sessions =
            Clause::new("SELECT json_group_array(json_array(agent, session_id)) FROM sessions WHERE id IN (<begun>)")
                .with("<begun>", sessions_begun_in(places));
        self.json_value(sessions.into_sql()).await
    }
}

fn session_file_from(row: &SqliteRow) -> Result<SessionFile> {
    Ok(SessionFile {
        file: FileKey::stored(row.try_get::<String, _>("key")?),
        length: row.try_get("length")?,
        is_subagent: row.try_get("is_subagent")?,
        cwd: row.try_get("cwd")?,
        forked_from: row.try_get("forked_from")?,
        last_at: row.try_get("last_at")?,
        is_superseded: row.try_get("is_superseded")?,
    })
}
