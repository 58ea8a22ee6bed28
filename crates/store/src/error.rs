use std::{io, path::PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the database failed: {0}")]
    Database(sqlx::Error),
    #[error("a database could not be upgraded: {0}")]
    Migration(sqlx::migrate::MigrateError),
    #[error("{path} was written by a newer Recall (format {found}; this one reads up to {known})")]
    NewerLibrary { path: PathBuf, found: i64, known: i64 },
    #[error("{path} is damaged: {cause}")]
    DamagedLibrary { path: PathBuf, cause: String },
    #[error("{path} cannot be used: {cause}")]
    Config { path: PathBuf, cause: String },
    #[error("there is no home folder")]
    NoHome,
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
        const SQLITE_READONLY: i32 = 8;
        const SQLITE_FULL: i32 = 13;
        const SQLITE_CANTOPEN: i32 = 14;
        const SQLITE_IOERR_SHMSIZE: i32 = 4874;
        const NO_ROOM: &str = "Free some disk space, then try again. Nothing that was already kept is lost.";
        const NO_ACCESS: &str = "Make the data folder writable, or set RECALL_HOME to one that is.";
        Some(match self {
            Self::Refused { hint, .. } => hint,
            Self::NewerLibrary { .. } => "Upgrade Recall. The file was left as it is.",
            Self::DamagedLibrary { .. } => {
                "Run `recall recover`. It sets the file aside, and starts again from the newest snapshot in backups/."
            }
            Self::Config { .. } => {
                "Correct the file; what was excluded stays so meanwhile. `recall config --help` lists the keys."
            }
            Self::NoHome => "Set HOME.",
            Self::NotFound(_) => "Run `recall prompts` or `recall list` to see ids.",
            Self::Ambiguous { .. } => "Type more of the id.",
            Self::Io(error) => match error.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => NO_ROOM,
                io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => NO_ACCESS,
                io::ErrorKind::NotADirectory | io::ErrorKind::AlreadyExists => NO_ACCESS,
                _ => return None,
            },
            _ if self.is_corruption() => "Run `recall import --rebuild`.",
            // SQLite cannot tell why it could not grow its shared memory, and there is one usual cause.
            _ if self.extended_sqlite_code() == Some(SQLITE_IOERR_SHMSIZE) => NO_ROOM,
            _ => match self.sqlite_code()? {
                SQLITE_FULL => NO_ROOM,
                SQLITE_READONLY | SQLITE_CANTOPEN => NO_ACCESS,
                _ => return None,
            },
        })
    }

    pub fn is_corruption(&self) -> bool {
        const SQLITE_CORRUPT: i32 = 11;
        const SQLITE_NOTADB: i32 = 26;
        matches!(self.sqlite_code(), Some(SQLITE_CORRUPT | SQLITE_NOTADB))
    }

    pub(crate) fn is_interrupt(&self) -> bool {
        const SQLITE_INTERRUPT: i32 = 9;
        self.sqlite_code() == Some(SQLITE_INTERRUPT)
    }

    fn sqlite_code(&self) -> Option<i32> {
        Some(self.extended_sqlite_code()? & 0xff)
    }

    fn extended_sqlite_code(&self) -> Option<i32> {
        let Self::Database(error) = self else { return None };
        error.as_database_error()?.code()?.parse().ok()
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
