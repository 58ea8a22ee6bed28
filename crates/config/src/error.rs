//! Why the settings or the folders cannot be used.

use std::{io, path::PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{path} cannot be used: {cause}")]
    Settings { path: PathBuf, cause: String },
    #[error("there is no home folder")]
    NoHome,
}

impl Error {
    /// The way out, if there is a known one.
    pub fn hint(&self) -> Option<&'static str> {
        match self {
            Self::Io(error) => Self::hint_for(error.kind()),
            Self::Settings { .. } => {
                Some("Correct the file; what was excluded stays so meanwhile. `recall config --help` lists the keys.")
            }
            Self::NoHome => Some("Set HOME."),
        }
    }

    /// The way out of a failure in the data folder.
    pub fn hint_for(kind: io::ErrorKind) -> Option<&'static str> {
        use io::ErrorKind::{
            AlreadyExists, NotADirectory, PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull,
        };
        match kind {
            StorageFull | QuotaExceeded => {
                Some("Free some disk space, then try again. Nothing that was already kept is lost.")
            }
            PermissionDenied | ReadOnlyFilesystem | NotADirectory | AlreadyExists => {
                Some("Make the data folder writable, or set RECALL_HOME to one that is.")
            }
            _ => None,
        }
    }
}
