use std::collections::BTreeMap;

use recall_archive::FileKey;
use recall_model::{Account, Agent, Filter, Millis};
use serde::Serialize;

use crate::{Reader, Result, View, sql};

/// An account of the whole history.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Stats {
    pub turns: usize,
    pub sessions: usize,
    pub projects: usize,
    pub turns_by_agent: BTreeMap<Agent, usize>,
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
        let mut stats = Stats {
            turns: self.count_turns(&all).await?,
            sessions: self.count_sessions(&all).await?,
            projects: self.projects().await?.len(),
            deleted_turns: self.count_turns(&Filter { deleted: true, ..all }).await?,
            index_bytes: self.folder().size_of("index"),
            library_bytes: self.folder().size_of("library.db") + self.folder().size_of("library.db-wal"),
            ..Stats::default()
        };
        for agent in Agent::ALL {
            stats
                .turns_by_agent
                .insert(agent, self.count_turns(&Filter { agent: Some(agent), ..Filter::default() }).await?);
        }
        for (_, account) in self.accounts().await? {
            stats.lines += &account;
        }
        let mut db = self.index.connect().await?;
        let turns = "SELECT min(nullif(at, 0)), max(at), count(*) FILTER (WHERE file IS NULL) FROM turns";
        (stats.first_at, stats.last_at, stats.turns_without_transcript) =
            sqlx::query_as(turns).fetch_one(&mut *db).await?;
        let files = "SELECT (SELECT count(*) FROM transcripts), count(*), coalesce(sum(length), 0), coalesce(sum(stored_size), 0) FROM files WHERE stored_size > 0";
        (stats.transcripts, stats.archived_files, stats.source_bytes, stats.archive_bytes) =
            sqlx::query_as(files).fetch_one(&mut *db).await?;
        let sightings = |source: &'static str| {
            sqlx::query_as(
                "SELECT count(*), count(*) FILTER (WHERE matched_by IN ('id', 'text')) FROM sightings WHERE source = ?",
            )
            .bind(source)
        };
        (stats.hook_prompts, stats.hook_prompts_joined) = sightings("hook").fetch_one(&mut *db).await?;
        (stats.history_prompts, stats.history_prompts_joined) = sightings("history").fetch_one(&mut *db).await?;
        Ok(stats)
    }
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
            "SELECT account FROM accounts WHERE file IN (SELECT file FROM transcripts WHERE agent = ? ORDER BY last_at DESC LIMIT ?)",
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
