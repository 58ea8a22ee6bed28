//! `library.db`: what a person did, and the prompts that the hook caught. It cannot be rebuilt.

mod erase;
mod exchange;
mod facts;
mod mark;
mod prompts;
mod recalls;
mod recovery;
mod snapshot;

use std::{
    ops::Deref,
    path::{Path, PathBuf},
    time::Duration,
};

use recall_config::DataFolder;
use sqlx::{
    Sqlite, SqlitePool,
    pool::PoolConnection,
    sqlite::{SqliteConnectOptions, SqliteSynchronous},
};

use crate::{
    Error, Result,
    index::IndexReader,
    sql::{self, Access, SchemaChange},
};

pub(crate) use exchange::PROMPTS_AS_JSON;
pub use exchange::{ChangeRow, Position, PromptRow, Rows};
pub use facts::{Fact, Kind, MachineFolder};
pub use mark::Mark;
pub use recalls::{Digest, Recall, RecallKind};
pub use recovery::Recovery;
pub use snapshot::{Occasion, Snapshot, SnapshotFile};

/// A released migration is never edited. Each ends by setting `user_version` to its number.
const MIGRATIONS: &[SchemaChange] = &[
    SchemaChange { name: "library", sql: include_str!("../../migrations/library/0001_library.sql") },
    SchemaChange { name: "memory", sql: include_str!("../../migrations/library/0002_memory.sql") },
    SchemaChange { name: "agents", sql: include_str!("../../migrations/library/0003_agents.sql") },
];
const VERSION: i64 = MIGRATIONS.len() as i64;
/// The version of a file that is missing, or that no migration has touched.
const NO_VERSION: i64 = 0;

/// The source of the prompts that the hook caught.
pub(crate) const HOOK: &str = "hook";
const HOOK_BUSY_TIMEOUT: Duration = Duration::from_millis(250);

/// Held by whoever creates, migrates or replaces the library.
const MIGRATION_LOCK: &str = "library";
/// Held by whoever makes or changes a snapshot.
const SNAPSHOT_LOCK: &str = "snapshot";

/// A library that can be changed.
#[derive(Clone)]
pub struct Library {
    reader: LibraryReader,
    machine: String,
}

/// A library that can only be read.
#[derive(Clone)]
pub struct LibraryReader {
    pool: SqlitePool,
    path: PathBuf,
    folder: DataFolder,
}

impl Deref for Library {
    type Target = LibraryReader;

    fn deref(&self) -> &LibraryReader {
        &self.reader
    }
}

impl LibraryReader {
    pub(crate) fn new(folder: &DataFolder, access: Access) -> Self {
        Self::connect(folder, sql::options_for(&folder.library(), access))
    }

    fn connect(folder: &DataFolder, options: SqliteConnectOptions) -> Self {
        let path = options.get_filename().to_owned();
        Self { pool: sql::pool().connect_lazy_with(options), path, folder: folder.clone() }
    }

    /// False if it has yet to be made or migrated. One from a newer Recall is an error.
    pub async fn is_ready(&self) -> Result<bool> {
        Ok(self.version().await? == VERSION)
    }

    pub(crate) async fn close(&self) {
        self.pool.close().await;
    }

    async fn connection(&self) -> Result<PoolConnection<Sqlite>> {
        sql::acquire(&self.pool).await.map_err(|error| self.own_error(error))
    }

    /// A library from a newer Recall is an error.
    async fn version(&self) -> Result<i64> {
        if !self.path.exists() {
            return Ok(NO_VERSION);
        }
        let answer = sqlx::query_scalar("PRAGMA user_version").fetch_one(&self.pool).await;
        let found: i64 = answer.map_err(|error| self.own_error(error))?;
        if found > VERSION {
            return Err(Error::NewerLibrary { path: self.path.clone(), found, known: VERSION });
        }
        Ok(found)
    }

    /// Names the library as what is damaged. Any other damage is taken for the index's.
    fn own_error(&self, error: impl Into<Error>) -> Error {
        let error: Error = error.into();
        if error.is_corruption() {
            return Error::DamagedLibrary { path: self.path.clone(), cause: error.to_string() };
        }
        error
    }

    /// An error if SQLite finds the file damaged.
    pub async fn verify(&self) -> Result<()> {
        let mut db = self.connection().await?;
        let cause = sql::integrity(&mut db).await?.join("; ");
        if cause.is_empty() {
            return Ok(());
        }
        Err(Error::DamagedLibrary { path: self.path.clone(), cause })
    }
}

impl Library {
    /// A library that has gone missing comes back from its newest snapshot.
    pub(crate) async fn open(folder: &DataFolder, machine: &str) -> Result<Self> {
        let path = folder.library();
        let library = Self::connect(folder, machine, options(&path));
        if library.version().await? < VERSION {
            let _only_migrator = folder.wait_for_lock(MIGRATION_LOCK).await?;
            return library.bring_up_to_date().await;
        }

        if !sql::log_of(&path).exists() {
            // A backup that was put back has no write-ahead log, so its readers would hold up the hook. If it cannot
            // be changed now, it still works.
            let _ = sqlx::query("PRAGMA journal_mode = WAL").execute(&library.pool).await;
        }
        Ok(library)
    }

    /// `None` unless `index` finds it in no need of what [`Self::open`] does. It makes no connection until it is used.
    pub(crate) async fn if_current(folder: &DataFolder, machine: &str, index: &IndexReader) -> Option<Self> {
        let path = folder.library();
        // Whatever went wrong, `open` meets it again and says what it is.
        let version = index.library_version().await.ok()?;
        let is_current = version == VERSION && sql::log_of(&path).exists();
        is_current.then(|| Self::connect(folder, machine, options(&path)))
    }

    /// Restores, creates or migrates the library. The caller holds [`MIGRATION_LOCK`].
    async fn bring_up_to_date(self) -> Result<Self> {
        // Another process may have done it while this one waited for the lock.
        let version = self.version().await?;

        if version == NO_VERSION && !SnapshotFile::list(&self.folder)?.is_empty() {
            self.pool.close().await;
            recovery::restore(&self.folder).await?;
            return Ok(Self::connect(&self.folder, &self.machine, options(&self.path)));
        }

        if version != NO_VERSION && version != VERSION {
            self.snapshot(Occasion::BeforeChange).await?;
        }
        sql::migrate(&self.path, MIGRATIONS).await?;
        Ok(self)
    }

    /// For the hook, which creates and migrates no database, and barely waits.
    pub async fn open_if_ready(folder: &DataFolder) -> Result<Option<Self>> {
        let impatient = options(&folder.library()).busy_timeout(HOOK_BUSY_TIMEOUT);
        let library = Self::connect(folder, &folder.machine()?, impatient);
        Ok(library.is_ready().await?.then_some(library))
    }

    fn connect(folder: &DataFolder, machine: &str, options: SqliteConnectOptions) -> Self {
        Self { reader: LibraryReader::connect(folder, options), machine: machine.to_owned() }
    }

    pub fn machine(&self) -> &str {
        &self.machine
    }
}

fn options(path: &Path) -> SqliteConnectOptions {
    sql::options(path).synchronous(SqliteSynchronous::Full)
}
