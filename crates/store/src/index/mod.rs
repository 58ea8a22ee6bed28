//! The index: turns, where their bytes are, and their full text. All of it is derived.
//!
//! `index/v7/current` names the database in use. A rebuild fills a new one and then moves that
//! pointer; every connection is taken through it, so running readers follow. Each version has its
//! own folder, since a `recall mcp` can outlive an upgrade.

mod checkpoints;
mod documents;
mod extras;
mod files;
mod follow;
mod former_ids;
mod imports;
mod opening;
pub(crate) mod output;
mod recorded_folders;
mod remnants;
mod responses;
mod rows;
mod sessions;
mod settle;
mod slots;
mod text;
mod turns;
mod unsettled;
mod write;

use std::{ops::Deref, path::PathBuf, sync::Arc};

use futures::future::BoxFuture;
use recall_config::{DataFolder, private};
use sqlx::{Connection, Sqlite, SqlitePool, pool::PoolConnection, sqlite::SqliteSynchronous};
use tokio::sync::Mutex;

use crate::{
    Error, Result,
    sql::{self, Access, SchemaChange},
};

pub use checkpoints::CheckpointRow;
pub use documents::StampedDocument;
pub(crate) use opening::{are_alike, opening};
pub use output::Output;
pub use recorded_folders::RecordedFolder;
pub use remnants::{RESCUED, Remnant};
pub(crate) use rows::session_number;
pub use rows::{
    FileRow, FileState, MatchedBy, ResponseRow, SessionTitle, Sighting, SightingSource, Trace, TranscriptRow, TurnRow,
};
pub(crate) use sessions::SESSION_PROJECTS;
pub use settle::{Settled, SettledSession, Settlement, SightingUpdate, SubagentUpdate, TurnUpdate};
pub(crate) use text::decompress;
pub use text::{ResponseText, Searchable, SegmentText};
pub use unsettled::{Join, SessionState, SightingState, TranscriptState, TurnState};
pub use write::{Batch, BatchWriter, SessionSecret};

/// Raise this when the schema, the tokens or the parsers change: the index is then built again.
const VERSION: u32 = 7;
const MIGRATIONS: &[SchemaChange] =
    &[SchemaChange { name: "index", sql: include_str!("../../migrations/index/0001_index.sql") }];

/// The file that names the database in use.
const POINTER: &str = "current";
/// Held by whoever creates a database or moves the pointer.
const CREATION_LOCK: &str = "index";
/// The size that a write-ahead log is cut back to: 4 MiB.
const LOG_SIZE_LIMIT: &str = "4194304";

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
    open: Arc<Mutex<Option<OpenDatabase>>>,
}

/// The database that was last connected to.
struct OpenDatabase {
    name: String,
    pool: SqlitePool,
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

    /// Fails if something is in the way of the index's folder, which [`Self::exists`] takes for no index.
    pub fn check_folder(&self) -> Result<()> {
        private::if_present(fs_err::read(self.path(POINTER)))?;
        Ok(())
    }

    /// What SQLite finds wrong with it.
    pub async fn verify(&self) -> Result<Vec<String>> {
        match self.connect().await {
            Err(error) if error.is_corruption() => Ok(vec![error.to_string()]),
            Err(error) => Err(error),
            Ok(mut db) => sql::integrity(&mut db).await,
        }
    }

    // Boxed, or each crate that awaits it would compile all of it again.
    pub(crate) fn connect(&self) -> BoxFuture<'_, Result<PoolConnection<Sqlite>>> {
        Box::pin(async move {
            let pool = self.pool_in_use().await?;
            let mut db = sql::acquire(&pool).await?;
            self.attach_library(&mut db).await?;
            Ok(db)
        })
    }

    /// The version of the library that is attached to it.
    pub(crate) async fn library_version(&self) -> Result<i64> {
        let mut db = self.connect().await?;
        Ok(sqlx::query_scalar("PRAGMA library.user_version").fetch_one(&mut *db).await?)
    }

    pub(crate) async fn close(&self) {
        if let Some(database) = self.open.lock().await.take() {
            database.pool.close().await;
        }
    }

    /// The pool of the draft, or else of the current database. After a rebuild it is a new one.
    async fn pool_in_use(&self) -> Result<SqlitePool> {
        let mut open = self.open.lock().await;
        let name = self.draft.clone().or_else(|| self.current()).ok_or(Error::NoIndex)?;
        if let Some(database) = open.as_ref()
            && database.name == name
        {
            return Ok(database.pool.clone());
        }

        let pool = self.new_pool(&name);
        *open = Some(OpenDatabase { name, pool: pool.clone() });
        Ok(pool)
    }

    fn new_pool(&self, name: &str) -> SqlitePool {
        // A power cut may lose the last commits, and the next sweep makes them again.
        let options = sql::options_for(&self.path(name), self.access)
            .synchronous(SqliteSynchronous::Normal)
            .pragma("temp_store", "MEMORY")
            .pragma("journal_size_limit", LOG_SIZE_LIMIT);
        sql::pool().connect_lazy_with(options)
    }

    /// Read-only, or every index transaction would lock the library too.
    async fn attach_library(&self, db: &mut PoolConnection<Sqlite>) -> Result<()> {
        // Neither statement here is cached, so a connection that has cached any has been through this before.
        if db.cached_statements_size() > 0 {
            return Ok(());
        }
        let attached = sqlx::query("SELECT 1 FROM pragma_database_list WHERE name = 'library'").persistent(false);
        if attached.fetch_optional(&mut **db).await?.is_none() {
            let library = sql::read_only_uri(&self.folder.library(), self.access);
            sqlx::query("ATTACH ? AS library").bind(library).persistent(false).execute(&mut **db).await?;
        }
        Ok(())
    }

    /// The folder that holds the indexes of all versions.
    fn root(&self) -> PathBuf {
        self.folder.join("index")
    }

    fn version_folder(&self) -> PathBuf {
        self.root().join(format!("v{VERSION}"))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.version_folder().join(name)
    }

    /// The database in use. It is another after every rebuild.
    pub fn current_path(&self) -> Option<PathBuf> {
        self.current().map(|name| self.path(&name))
    }

    /// The name of the database in use. `None` if the pointer is missing or leads nowhere, so that a new one is made.
    fn current(&self) -> Option<String> {
        let name = fs_err::read_to_string(self.path(POINTER)).ok()?;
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
        let _only_creator = self.folder.wait_for_lock(CREATION_LOCK).await?;
        let name = self.create().await?;
        Ok(Self(IndexReader { draft: Some(name), ..IndexReader::new(&self.folder, Access::Write) }))
    }

    pub async fn publish(&self) -> Result<()> {
        let _only_creator = self.folder.wait_for_lock(CREATION_LOCK).await?;
        if let Some(name) = &self.draft {
            self.point_to(name)?;
        }
        Ok(())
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
        for path in private::list(&self.root())? {
            if !path.is_dir() {
                private::remove(&path)?;
            } else if !self.version_folder().starts_with(&path) {
                fs_err::remove_dir_all(&path)?;
            }
        }
        Ok(())
    }

    /// Gives up a damaged index. The next use starts an empty one, and the next sweep fills it.
    pub fn discard(&self) -> Result<()> {
        Ok(private::remove(&self.path(POINTER))?)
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
        let _only_creator = self.folder.wait_for_lock(CREATION_LOCK).await?;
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

    /// Makes this database the current one, and removes the others.
    fn point_to(&self, name: &str) -> Result<()> {
        private::write(&self.path(POINTER), name.as_bytes())?;
        for entry in fs_err::read_dir(self.version_folder())? {
            let entry = entry?;
            let found = entry.file_name().to_string_lossy().into_owned();
            if found != POINTER && !found.starts_with(name) {
                // Windows keeps a file that a reader has open. The next rebuild tries again.
                let _ = private::remove(&entry.path());
            }
        }
        Ok(())
    }
}
