//! What both databases share: connecting, migrating, inserting in bulk, and values kept as JSON.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use recall_config::{Platform, private};
use recall_model::{Agent, Segment, SegmentKind, notice};
use serde::Serialize;
use sqlx::{
    Connection, QueryBuilder, Row, SqlSafeStr, Sqlite, SqliteConnection, SqlitePool,
    migrate::{Migration, MigrationType, Migrator},
    pool::PoolConnection,
    query_builder::Separated,
    sqlite::{SqliteConnectOptions, SqlitePoolOptions, SqliteRow},
};

use crate::{Error, Result};

pub type Sql = QueryBuilder<Sqlite>;

/// The values of one row of an `INSERT`, which are bound in the order of its columns.
pub type Values<'a> = Separated<'a, Sqlite, &'static str>;

/// Transactions are short, so only a stuck process makes anyone wait this long.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
/// A little less than it takes to open a connection and read both schemas.
const RETURN_TIME: Duration = Duration::from_millis(2);
const MAX_CONNECTIONS: u32 = 8;
/// How many rows SQLite's thread may read ahead of the task that takes them.
const ROW_BUFFER_SIZE: usize = 512;
/// SQLite takes 32,766 values in one statement, so a table may have 65 columns.
const ROWS_PER_INSERT: usize = 500;
const LOG_BYTES_WORTH_EMPTYING: u64 = 200_000;

/// One step of a database's schema.
pub struct SchemaChange {
    pub name: &'static str,
    pub sql: &'static str,
}

/// What a connection may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Write,
    /// SQLite still makes its two side files, by which readers and writers keep out of each other's way.
    Read,
    /// Reads without side files. That is right only while nobody writes, which the caller must check afterwards.
    Inspect,
}

pub fn options(path: &Path) -> SqliteConnectOptions {
    options_for(path, Access::Write)
}

pub fn options_for(path: &Path, access: Access) -> SqliteConnectOptions {
    let is_immutable = is_immutable(path, access);
    let options = SqliteConnectOptions::new()
        .filename(path)
        .busy_timeout(BUSY_TIMEOUT)
        .row_buffer_size(ROW_BUFFER_SIZE)
        .read_only(is_immutable || access != Access::Write)
        .immutable(is_immutable);
    // On macOS, a plain fsync stops at the drive's cache.
    if Platform::HERE == Platform::MacOs { options.pragma("fullfsync", "ON") } else { options }
}

/// Whether to promise SQLite that nothing changes the database, so that it needs no side files. That is the only way to
/// open one where they cannot be made, as inside an agent's sandbox.
fn is_immutable(database: &Path, access: Access) -> bool {
    // SQLite removes the shared memory, and then the log, only once the log is merged.
    let is_whole = database.exists() && !with_side_files(database).iter().all(|file| file.exists());
    is_whole && (access == Access::Inspect || refuses_new_files(private::parent(database)))
}

fn refuses_new_files(folder: &Path) -> bool {
    use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
    let trial = tempfile::tempfile_in(folder);
    trial.is_err_and(|error| matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem))
}

pub fn pool() -> SqlitePoolOptions {
    SqlitePoolOptions::new().max_connections(MAX_CONNECTIONS).test_before_acquire(false).idle_timeout(IDLE_TIMEOUT)
}

/// A connection that was just dropped takes a moment to get back to its pool, most of all while the cores are busy.
pub async fn acquire(pool: &SqlitePool) -> sqlx::Result<PoolConnection<Sqlite>> {
    let started = Instant::now();
    while pool.size() > 0 && pool.num_idle() == 0 && started.elapsed() < RETURN_TIME {
        tokio::task::yield_now().await;
    }
    pool.acquire().await
}

/// Creates the database if need be and applies `migrations`, which are numbered from 1.
pub async fn migrate(path: &Path, migrations: &[SchemaChange]) -> Result<()> {
    // SQLite gives its side files the mode of the database. Closing a file that SQLite has open
    // would drop its locks, so an existing one is not touched.
    if !path.exists() {
        private::open(path)?;
    }

    let mut numbered = Vec::new();
    for (version, change) in (1..).zip(migrations) {
        let sql = change.sql.into_sql_str();
        numbered.push(Migration::new(version, change.name.into(), MigrationType::Simple, sql, false));
    }

    let mut db = SqliteConnection::connect_with(&options(path).pragma("journal_mode", "WAL")).await?;
    Migrator::with_migrations(numbered).run_direct(None, &mut db, false).await?;
    Ok(db.close().await?)
}

/// Inserts many rows per statement, since each statement is a trip to another thread.
/// `into` is the statement up to `VALUES`.
pub async fn insert<T>(
    db: &mut SqliteConnection,
    into: &str,
    rows: impl IntoIterator<Item = T>,
    bind: impl FnMut(Values<'_>, T),
) -> Result<()> {
    upsert(db, into, "", rows, bind).await
}

/// Like [`insert`], with an `ON CONFLICT` clause after the values.
pub async fn upsert<T>(
    db: &mut SqliteConnection,
    into: &str,
    on_conflict: &str,
    rows: impl IntoIterator<Item = T>,
    mut bind: impl FnMut(Values<'_>, T),
) -> Result<()> {
    let mut rows = rows.into_iter().peekable();
    while rows.peek().is_some() {
        let mut sql = Sql::new(into);
        sql.push(" ").push_values(rows.by_ref().take(ROWS_PER_INSERT), &mut bind);
        sql.push(" ").push(on_conflict);
        sql.build().persistent(false).execute(&mut *db).await?;
    }
    Ok(())
}

/// A value for `json_each`, which passes a list of any length as one parameter.
/// Should one ever fail to serialise, SQLite refuses the empty text.
pub fn json(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// For JSON from the index. If it is not sound, the index is built again.
pub fn from_json<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    // The error itself could quote the text.
    serde_json::from_str(text)
        .map_err(|error| Error::DamagedIndex(format!("a value is not sound at byte {}", error.column())))
}

/// A response that the library keeps. Nothing can make it again, so damage costs only that response, and is shown.
pub fn kept_segments(text: &str) -> Vec<Segment> {
    serde_json::from_str(text).unwrap_or_else(|_| {
        tracing::warn!("a response in the library is damaged");
        vec![Segment::new(SegmentKind::Notice, notice::ERROR, "This response is damaged in the library.")]
    })
}

/// For JSON from the library.
pub fn parse<T: serde::de::DeserializeOwned>(text: &str) -> std::io::Result<T> {
    Ok(serde_json::from_str(text)?)
}

/// What SQLite finds wrong with a database.
pub async fn integrity(db: &mut SqliteConnection) -> Result<Vec<String>> {
    let check = sqlx::query_scalar::<_, String>("PRAGMA main.integrity_check(5)");
    match check.fetch_all(db).await.map_err(Error::from) {
        Ok(findings) => Ok(findings.into_iter().filter(|finding| finding != "ok").collect()),
        Err(error) if error.is_corruption() => Ok(vec![error.to_string()]),
        Err(error) => Err(error),
    }
}

/// Reads a row's `agent` column.
pub fn agent(row: &SqliteRow) -> Result<Agent> {
    let name: &str = row.try_get("agent")?;
    name.parse().map_err(|cause: String| Error::Database(sqlx::Error::Decode(cause.into())))
}

pub fn read_only_uri(database: &Path, access: Access) -> String {
    let promise = if is_immutable(database, access) { "&immutable=1" } else { "" };
    format!("{}?mode=ro{promise}", file_uri(&database.to_string_lossy(), Platform::HERE))
}

fn file_uri(path: &str, platform: Platform) -> String {
    let path = if platform == Platform::Windows { format!("/{}", path.replace('\\', "/")) } else { path.to_owned() };
    format!("file:{}", path.replace('%', "%25").replace('?', "%3f").replace('#', "%23"))
}

/// Empties the write-ahead log if it has grown and no one is in the way. A process that starts with
/// no other connection open reads the whole log, and short-lived ones never reset it by themselves.
pub async fn shrink_log(db: &mut SqliteConnection, database: &Path) -> Result<()> {
    let has_grown = log_of(database).metadata().is_ok_and(|log| log.len() > LOG_BYTES_WORTH_EMPTYING);
    if !has_grown {
        return Ok(());
    }

    let usual_timeout: i64 = sqlx::query_scalar("PRAGMA busy_timeout").fetch_one(&mut *db).await?;
    let checkpoint = format!(
        "PRAGMA busy_timeout = 0;
         PRAGMA main.wal_checkpoint(TRUNCATE);
         PRAGMA busy_timeout = {usual_timeout}"
    );
    sqlx::raw_sql(sqlx::AssertSqlSafe(checkpoint)).execute(db).await?;
    Ok(())
}

/// A database's write-ahead log.
pub fn log_of(database: &Path) -> PathBuf {
    with_suffix(database, "-wal")
}

/// A database, its write-ahead log and its shared memory.
pub fn with_side_files(database: &Path) -> [PathBuf; 3] {
    [database.to_owned(), log_of(database), with_suffix(database, "-shm")]
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_becomes_the_uri_that_sqlite_expects() {
        assert_eq!(file_uri(r"C:\Users\kim #2\library.db", Platform::Windows), "file:/C:/Users/kim %232/library.db");
        assert_eq!(file_uri(r"/Users/a\b/100%?.db", Platform::MacOs), r"file:/Users/a\b/100%25%3f.db");
    }
}
