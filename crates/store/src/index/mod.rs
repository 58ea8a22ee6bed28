//! The index: turns, where their bytes are, and their full text. All of it is derived.
//!
//! `index/v5/current` names the database in use. A rebuild fills a new one and then moves that
//! pointer; every connection is taken through it, so running readers follow. Each version has its
//! own folder, since a `recall mcp` can outlive an upgrade.

mod documents;
mod extras;
mod remnants;
mod responses;
mod rows;
mod settle;
mod slots;
mod text;
mod write;

use std::{ops::Deref, sync::Arc};

use recall_config::{DataFolder, private};
use sqlx::{Sqlite, SqlitePool, pool::PoolConnection, sqlite::SqliteSynchronous};
use tokio::sync::Mutex;

use crate::{
    Error, Result,
    sql::{self, Access},
};

pub use remnants::RESCUED;
pub use remnants::Remnant;
pub(crate) use rows::session_number;
pub use rows::{FileRow, FileState, MatchedBy, ResponseRow, Sighting, Source, TranscriptRow, TurnRow};
pub use settle::{SessionState, Settled, Settlement, TranscriptState, TurnState, TurnUpdate};
pub use text::ResponseText;
pub use write::Batch;

/// Raise this when the schema, the tokens or the parsers change: the index is then built again.
const VERSION: u32 = 5;
const MIGRATIONS: &[(&str, &str)] = &[("index", include_str!("../../migrations/index/0001_index.sql"))];

/// An index that can be written.
#[derive(Clone)]
pub struct Index(IndexReader);

/// An index that can only be read.
#[derive(Clone)]
pub struct IndexReader {
    folder: DataFolder,
    access: Access,
    /// The database being rebuilt, which is not yet the current one.
    draft: Option<String>,
    open: Arc<Mutex<Option<(String, SqlitePool)>>>,
}

impl Deref for Index {
    type Target = IndexReader;

    fn deref(&self) -> &IndexReader {
        &self.0
    }
}

impl IndexReader {
    pub(crate) fn new(folder: &DataFolder, access: Access) -> Self {
        Self { folder: folder.clone(), access, draft: None, open: Arc::default() }
    }

    pub fn exists(&self) -> bool {
        self.current().is_some()
    }

    /// What SQLite finds wrong with it.
    pub async fn verify(&self) -> Result<Vec<String>> {
        match self.connect().await {
            Err(error) if error.is_corruption() => Ok(vec![error.to_string()]),
            db => sql::integrity(&mut *db?).await,
        }
    }

    pub(crate) async fn connect(&self) -> Result<PoolConnection<Sqlite>> {
        let mut open = self.open.lock().await;
        let name = match self.draft.clone().or_else(|| self.current()) {
            Some(name) => name,
            None => return Err(Error::NoIndex),
        };
        let pool = match &*open {
            Some((open_name, pool)) if *open_name == name => pool.clone(),
            _ => open.insert((name.clone(), self.pool(&name))).1.clone(),
        };
        drop(open);
        let mut db = pool.acquire().await?;
        self.attach_library(&mut db).await?;
        Ok(db)
    }

    pub(crate) async fn close(&self) {
        if let Some((_, pool)) = self.open.lock().await.take() {
            pool.close().await;
        }
    }

    fn pool(&self, name: &str) -> SqlitePool {
        // A power cut may lose the last commits, and the next sweep makes them again.
        let options = sql::options_for(&self.path(name), self.access).synchronous(SqliteSynchronous::Normal);
        sql::pool().connect_lazy_with(options.pragma("temp_store", "MEMORY").pragma("journal_size_limit", "4194304"))
    }

    /// Read-only, or every index transaction would lock the library too.
    async fn attach_library(&self, db: &mut PoolConnection<Sqlite>) -> Result<()> {
        let is_attached = sqlx::query("SELECT 1 FROM pragma_database_list WHERE name = 'library'");
        if is_attached.fetch_optional(&mut **db).await?.is_none() {
            sqlx::query("ATTACH ? AS library")
                .bind(sql::read_only_uri(&self.folder.library(), self.access))
                .execute(&mut **db)
                .await?;
        }
        Ok(())
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.folder.join("index").join(format!("v{VERSION}")).join(name)
    }

    /// The database in use. It is another after every rebuild.
    pub fn current_path(&self) -> Option<std::path::PathBuf> {
        self.current().map(|name| self.path(&name))
    }

    fn current(&self) -> Option<String> {
        let name = fs_err::read_to_string(self.path("current")).ok()?;
        let is_usable = self.path(&name).metadata().is_ok_and(|file| file.len() > 0);
        (name.ends_with(".db") && is_usable).then_some(name)
    }
}

impl Index {
    pub(crate) fn new(folder: &DataFolder) -> Self {
        Self(IndexReader::new(folder, Access::Write))
    }

    /// An empty index that readers do not see until [`Self::publish`]. The caller holds the sweep's lock.
    pub async fn draft(&self) -> Result<Self> {
        let _only_creator = self.folder.wait_for_lock("index").await?;
        Ok(Self(IndexReader { draft: Some(self.create().await?), ..IndexReader::new(&self.folder, Access::Write) }))
    }

    pub async fn publish(&self) -> Result<()> {
        let _only_creator = self.folder.wait_for_lock("index").await?;
        self.draft.as_ref().map_or(Ok(()), |name| self.point_to(name))
    }

    /// Makes the next process's start quick, after much has been written.
    pub async fn tidy(&self) -> Result<()> {
        match self.current_path() {
            Some(path) => sql::shrink_log(&mut *self.connect().await?, &path).await,
            None => Ok(()),
        }
    }

    /// Removes the files of other versions. One that is still running makes its own again.
    pub fn remove_other_versions(&self) -> Result<()> {
        for path in private::list(&self.folder.join("index"))? {
            if !path.is_dir() {
                private::remove(&path)?;
            } else if !self.path("").starts_with(&path) {
                fs_err::remove_dir_all(&path)?;
            }
        }
        Ok(())
    }

    /// Gives up a damaged index. The next use starts an empty one, and the next sweep fills it.
    pub fn discard(&self) -> Result<()> {
        Ok(private::remove(&self.path("current"))?)
    }

    pub(crate) async fn connect(&self) -> Result<PoolConnection<Sqlite>> {
        self.start().await?;
        self.0.connect().await
    }

    /// Starts an empty index, if there is none.
    pub async fn start(&self) -> Result<()> {
        if self.draft.is_some() || self.exists() {
            return Ok(());
        }
        let _only_creator = self.folder.wait_for_lock("index").await?;
        if self.exists() {
            return Ok(());
        }
        let name = self.create().await?;
        self.point_to(&name)
    }

    async fn create(&self) -> Result<String> {
        let name = format!("{}.db", private::random_hex(4)?);
        sql::migrate(&self.path(&name), MIGRATIONS).await?;
        Ok(name)
    }

    fn point_to(&self, name: &str) -> Result<()> {
        private::write(&self.path("current"), name.as_bytes())?;
        for entry in fs_err::read_dir(self.path(""))? {
            let entry = entry?;
            let found = entry.file_name().to_string_lossy().into_owned();
            if found != "current" && !found.starts_with(name) {
                // Windows keeps a file that a reader has open. The next rebuild tries again.
                let _ = private::remove(&entry.path());
            }
        }
        Ok(())
    }
}
