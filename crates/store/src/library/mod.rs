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
    SqlitePool,
    sqlite::{SqliteConnectOptions, SqliteSynchronous},
};

use crate::{
    Error, Result,
    sql::{self, Access},
};

pub(crate) use exchange::PROMPTS;
pub use exchange::{ChangeRow, Position, PromptRow, Rows};
pub use facts::{Fact, Kind};
pub use mark::Mark;
pub use recalls::{Digest, Recall, RecallKind};
pub use recovery::Recovery;
pub use snapshot::{Occasion, Snapshot, SnapshotFile};

/// A released migration is never edited. Each ends by setting `user_version` to its number.
const MIGRATIONS: &[(&str, &str)] = &[
    ("library", include_str!("../../migrations/library/0001_library.sql")),
    ("memory", include_str!("../../migrations/library/0002_memory.sql")),
];
/// The source of the prompts that the hook caught.
pub(crate) const HOOK: &str = "hook";
const VERSION: i64 = MIGRATIONS.len() as i64;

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

    async fn connection(&self) -> Result<sqlx::pool::PoolConnection<sqlx::Sqlite>> {
        self.pool.acquire().await.map_err(|error| self.own_error(error))
    }

    /// 0 if there is no library yet. One from a newer Recall is an error.
    async fn version(&self) -> Result<i64> {
        let path = self.path.clone();
        if !path.exists() {
            return Ok(0);
        }
        let version = sqlx::query_scalar("PRAGMA user_version").fetch_one(&self.pool).await;
        match version.map_err(|error| self.own_error(error))? {
            found if found > VERSION => Err(Error::NewerLibrary { path, found, known: VERSION }),
            found => Ok(found),
        }
    }

    fn own_error(&self, error: impl Into<Error>) -> Error {
        match error.into() {
            error if error.is_corruption() => {
                Error::DamagedLibrary { path: self.path.clone(), cause: error.to_string() }
            }
            error => error,
        }
    }

    /// An error if SQLite finds the file damaged.
    pub async fn verify(&self) -> Result<()> {
        let mut db = self.connection().await?;
        match sql::integrity(&mut db).await?.join("; ") {
            cause if cause.is_empty() => Ok(()),
            cause => Err(Error::DamagedLibrary { path: self.path.clone(), cause }),
        }
    }
}

impl Library {
    /// A library that has gone missing comes back from its newest snapshot.
    pub(crate) async fn open(folder: &DataFolder, machine: &str) -> Result<Self> {
        let path = folder.library();
        let library = Self::connect(folder, machine, options(&path));
        if library.version().await? < VERSION {
            let _only_migrator = folder.wait_for_lock("library").await?;
            match library.version().await? {
                0 if !SnapshotFile::list(folder)?.is_empty() => {
                    library.pool.close().await;
                    recovery::restore(folder).await?;
                    return Ok(Self::connect(folder, machine, options(&path)));
                }
                0 | VERSION => {}
                _ => _ = library.snapshot(Occasion::BeforeChange).await?,
            }
            sql::migrate(&path, MIGRATIONS).await?;
        } else if !sql::with_side_files(&path)[1].exists() {
            // A backup that was put back has no write-ahead log, so its readers would hold up the hook. If it cannot
            // be changed now, it still works.
            let _ = sqlx::query("PRAGMA journal_mode = WAL").execute(&library.pool).await;
        }
        Ok(library)
    }

    /// For the hook, which creates nothing, migrates nothing and barely waits.
    pub async fn open_if_ready(folder: &DataFolder) -> Result<Option<Self>> {
        let impatient = options(&folder.library()).busy_timeout(Duration::from_millis(250));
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
