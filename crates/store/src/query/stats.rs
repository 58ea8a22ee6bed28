//! Totals over the whole history, and the figures by which its health is judged.

use std::collections::BTreeMap;

use recall_archive::FileKey;
use recall_model::{Account, Agent, Filter, Millis};
use serde::Serialize;
use sqlx::{Row, SqliteConnection};

use super::{Clause, Selection};
use crate::{Reader, Result, View, sql};

/// An account of the whole history.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Stats {
    pub turns: usize,
    pub sessions: usize,
    pub projects: usize,
    pub turns_by_agent: BTreeMap<Agent, usize>,
    /// Work that no prompt started. `turns` leaves it out.
    pub turns_without_prompt: usize,
    pub turns_without_transcript: i64,
    pub deleted_turns: usize,
    #[serde(skip)]
    pub first_at: Option<Millis>,
    #[serde(skip)]
    pub last_at: Option<Millis>,
    pub transcripts: i64,
    pub archived_files: i64,
    pub source_bytes: i64,
    pub archive_bytes: i64,
    pub index_bytes: u64,
    pub library_bytes: u64,
    pub hook_prompts: i64,
    pub hook_prompts_joined: i64,
    pub history_prompts: i64,
    pub history_prompts_joined: i64,
    pub lines: Account,
}

impl View {
    pub async fn stats(&self) -> Result<Stats> {
        let all = Filter::default();
        let prompts = Filter { only_prompts: true, ..Filter::default() };
        let mut stats = Stats {
            turns: self.count_turns(&prompts).await?,
            sessions: self.count_sessions(&all).await?,
            projects: self.projects().await?.len(),
            deleted_turns: self.count_turns(&Filter { deleted: true, ..all }).await?,
            index_bytes: self.folder().size_of("index"),
            library_bytes: self.folder().size_of("library.db") + self.folder().size_of("library.db-wal"),
            ..Stats::default()
        };
        stats.turns_without_prompt = self.count_turns(&Filter::default()).await?.saturating_sub(stats.turns);
        stats.turns_by_agent = Agent::ALL.map(|agent| (agent, 0)).into();
        for agent in self.index.agents().await? {
            let of_agent = Filter { agent: Some(agent), ..prompts.clone() };
            let turns = self.count_turns(&of_agent).await?;
            stats.turns_by_agent.insert(agent, turns);
        }
        for (_, account) in self.accounts().await? {
            stats.lines += &account;
        }

        let listed = self.select(&Filter::default()).await?;
        let mut db = self.index.connect().await?;
        stats.read_turn_totals(&mut db, &listed).await?;
        stats.read_file_totals(&mut db).await?;

        let from_hook = count_sightings(&mut db, "hook").await?;
        stats.hook_prompts = from_hook.all;
        stats.hook_prompts_joined = from_hook.joined;
        let from_history = count_sightings(&mut db, "history").await?;
        stats.history_prompts = from_history.all;
        stats.history_prompts_joined = from_history.joined;
        Ok(stats)
    }
}

impl Stats {
    async fn read_turn_totals(&mut self, db: &mut SqliteConnection, listed: &Selection) -> Result<()> {
        let mut sql = Clause::new(
            "SELECT min(nullif(at, 0)) AS first_at, max(at) AS last_at,
                count(*) FILTER (WHERE file IS NULL AND has_prompt) AS without_transcript
            FROM turns t WHERE <selected>",
        )
        .with("<selected>", listed.condition())
        .into_sql();
        let row = sql.build().fetch_one(db).await?;
        self.first_at = row.try_get("first_at")?;
        self.last_at = row.try_get("last_at")?;
        self.turns_without_transcript = row.try_get("without_transcript")?;
        Ok(())
    }

    async fn read_file_totals(&mut self, db: &mut SqliteConnection) -> Result<()> {
        let query = sqlx::query(
            "SELECT (SELECT count(*) FROM transcripts) AS transcripts, count(*) AS archived_files,
                coalesce(sum(length), 0) AS source_bytes, coalesce(sum(stored_size), 0) AS archive_bytes
            FROM files WHERE stored_size > 0",
        );
        let row = query.fetch_one(db).await?;
        self.transcripts = row.try_get("transcripts")?;
        self.archived_files = row.try_get("archived_files")?;
        self.source_bytes = row.try_get("source_bytes")?;
        self.archive_bytes = row.try_get("archive_bytes")?;
        Ok(())
    }
}

/// The prompts that one source told of.
struct SightingCounts {
    all: i64,
    /// Those that were matched to a turn by their id or their text.
    joined: i64,
}

async fn count_sightings(db: &mut SqliteConnection, source: &str) -> Result<SightingCounts> {
    let query = sqlx::query_as(
        "SELECT count(*), count(*) FILTER (WHERE matched_by IN ('id', 'text')) FROM sightings WHERE source = ?",
    );
    let (all, joined): (i64, i64) = query.bind(source).fetch_one(db).await?;
    Ok(SightingCounts { all, joined })
}

impl Reader {
    /// Differs whenever any answer might, whichever process made the change.
    pub async fn revision(&self) -> Result<String> {
        let revision = sqlx::query_scalar(
            "SELECT revision || '-' || (SELECT coalesce(max(seq), 0) FROM library.changes)
                || '-' || (SELECT coalesce(max(seq), 0) FROM library.recalls) FROM progress",
        );
        Ok(revision.fetch_one(&mut *self.index.connect().await?).await?)
    }

    /// What became of the lines of each file that is parsed.
    pub async fn accounts(&self) -> Result<Vec<(FileKey, Account)>> {
        let accounts = sqlx::query_as("SELECT key, account FROM accounts JOIN files ON id = file ORDER BY key");
        let accounts: Vec<(String, String)> = accounts.fetch_all(&mut *self.index.connect().await?).await?;
        accounts.into_iter().map(|(key, account)| Ok((FileKey::stored(key), sql::from_json(&account)?))).collect()
    }

    /// The lines of an agent's most recent transcripts.
    pub async fn latest_lines(&self, agent: Agent, transcripts: i64) -> Result<Account> {
        let accounts = sqlx::query_scalar(
            "SELECT account FROM accounts
            WHERE file IN (SELECT file FROM transcripts WHERE agent = ? ORDER BY last_at DESC LIMIT ?)",
        );
        let accounts: Vec<String> =
            accounts.bind(agent.key()).bind(transcripts).fetch_all(&mut *self.index.connect().await?).await?;
        let mut lines = Account::default();
        for account in &accounts {
            lines += &sql::from_json(account)?;
        }
        Ok(lines)
    }

    /// How many of the last prompts that an agent's hook caught are in no transcript.
    pub async fn unjoined_among_latest(&self, agent: Agent, prompts: i64) -> Result<i64> {
        let unjoined = sqlx::query_scalar(
            "SELECT count(*) FROM sightings WHERE matched_by = 'alone'
             AND id IN (SELECT id FROM library.prompts WHERE agent = ? ORDER BY seq DESC LIMIT ?)",
        );
        Ok(unjoined.bind(agent.key()).bind(prompts).fetch_one(&mut *self.index.connect().await?).await?)
    }
}
