//! What can go wrong between a request and the databases, each with its way out.

use std::{io, path::PathBuf};

use recall_archive::KeepError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

const SQLITE_READONLY: i32 = 8;
const SQLITE_INTERRUPT: i32 = 9;
const SQLITE_CORRUPT: i32 = 11;
const SQLITE_FULL: i32 = 13;
const SQLITE_CANTOPEN: i32 = 14;
const SQLITE_NOTADB: i32 = 26;
const SQLITE_IOERR_SHMSIZE: i32 = 4874;
/// The low byte of an extended result code is its primary one.
const PRIMARY_CODE_MASK: i32 = 0xff;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Config(recall_config::Error),
    #[error("the database failed: {0}")]
    Database(sqlx::Error),
    #[error("a database could not be upgraded: {0}")]
    Migration(sqlx::migrate::MigrateError),
    #[error("{path} was written by a newer Recall (format {found}; this one reads up to {known})")]
    NewerLibrary { path: PathBuf, found: i64, known: i64 },
    #[error("{path} is damaged: {cause}")]
    DamagedLibrary { path: PathBuf, cause: String },
    #[error("the index is damaged: {0}")]
    DamagedIndex(String),
    #[error("there is no index")]
    NoIndex,
    #[error("no turn or session has the id {0:?}")]
    NotFound(String),
    #[error("{id:?} matches more than one:\n  {}", candidates.join("\n  "))]
    Ambiguous { id: String, candidates: Vec<String> },
    /// What was asked for cannot be done as asked.
    #[error("{problem}")]
    Refused { problem: String, hint: String },
}

impl Error {
    pub fn refused(problem: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Refused { problem: problem.into(), hint: hint.into() }
    }

    /// The way out, if there is a known one.
    pub fn hint(&self) -> Option<&str> {
        match self {
            Self::Refused { hint, .. } => Some(hint),
            Self::Config(error) => error.hint(),
            Self::NewerLibrary { .. } => Some("Upgrade Recall. The file was left as it is."),
            Self::DamagedLibrary { .. } => Some(
                "Run `recall recover`. It sets the file aside, and starts again from the newest snapshot in backups/.",
            ),
            Self::NotFound(_) => Some("Run `recall prompts` or `recall list` to see ids."),
            Self::Ambiguous { .. } => Some("Type more of the id."),
            _ if self.is_corruption() => Some("Run `recall import --rebuild`."),
            _ => recall_config::Error::hint_for(self.io_kind()?),
        }
    }

    /// Whether a database is damaged or gone. Unless that is the library, a new index mends it.
    pub fn is_corruption(&self) -> bool {
        matches!(self, Self::DamagedIndex(_) | Self::NoIndex)
            || matches!(self.sqlite_code(), Some(SQLITE_CORRUPT | SQLITE_NOTADB))
    }

    pub(crate) fn is_interrupt(&self) -> bool {
        self.sqlite_code() == Some(SQLITE_INTERRUPT)
    }

    /// What the disk said, directly or through SQLite.
    fn io_kind(&self) -> Option<io::ErrorKind> {
        if let Self::Io(error) = self {
            return Some(error.kind());
        }
        // SQLite cannot tell why it could not grow its shared memory, and there is one usual cause.
        if self.extended_sqlite_code() == Some(SQLITE_IOERR_SHMSIZE) {
            return Some(io::ErrorKind::StorageFull);
        }
        match self.sqlite_code()? {
            SQLITE_FULL => Some(io::ErrorKind::StorageFull),
            SQLITE_READONLY | SQLITE_CANTOPEN => Some(io::ErrorKind::PermissionDenied),
            _ => None,
        }
    }

    fn sqlite_code(&self) -> Option<i32> {
        Some(self.extended_sqlite_code()? & PRIMARY_CODE_MASK)
    }

    fn extended_sqlite_code(&self) -> Option<i32> {
        let Self::Database(error) = self else { return None };
        error.as_database_error()?.code()?.parse().ok()
    }
}

/// Turns "there is no such thing" into `None`. A failure stays one, so that healing can start.
pub fn if_found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::NotFound(_) | Error::Ambiguous { .. } | Error::Refused { .. }) => Ok(None),
        other => other.map(Some),
    }
}

impl From<recall_config::Error> for Error {
    fn from(error: recall_config::Error) -> Self {
        match error {
            recall_config::Error::Io(error) => Self::Io(error),
            other => Self::Config(other),
        }
    }
}

impl From<KeepError> for Error {
    fn from(error: KeepError) -> Self {
        let (KeepError::Source(cause) | KeepError::Archive(cause)) = error;
        Self::Io(cause)
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::Io(io::Error::other(error))
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(error)
    }
}

impl From<sqlx::migrate::MigrateError> for Error {
    fn from(error: sqlx::migrate::MigrateError) -> Self {
        use sqlx::migrate::MigrateError::{Execute, ExecuteMigration};
        match error {
            Execute(error) | ExecuteMigration(error, _) => Self::Database(error),
            other => Self::Migration(other),
        }
    }
}
