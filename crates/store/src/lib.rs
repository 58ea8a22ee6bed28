//! Everything that Recall keeps, and the only SQL.
//!
//! - The [`archive`] holds the agents' files byte for byte.
//! - The [`library`] holds what a person did. It is small and precious.
//! - The [`index`] is derived from those two, and can be deleted at any time.
//! - The [`spool`] holds prompts on their way from the hook to the library.
//!
//! Text is read through a [`Redacted`] handle or a [`Verbatim`] one.

mod error;
mod exclusions;
mod history;
pub mod index;
pub mod library;
pub mod older;
mod query;
pub mod repository;
pub mod search;
pub mod spool;
mod sql;

pub use error::{Error, Result};
pub use exclusions::{EXCLUSIONS_FILE, Exclusions, Verdict};
pub use history::{History, Redacted, Veil, Verbatim};
pub use query::{
    Billing, ChosenPlaces, Hidden, MAX_TEXT_BYTES, Page, Place, Prompts, Resolved, Response, SessionFacts, SessionFile,
    Spent, Stats, TurnSource, Typed, UsageRows, tag_names,
};

use recall_archive::Archive;
use recall_config::{DataFolder, Locations};

use crate::{index::Index, library::Library};

/// An open data folder. Clones share their connections.
#[derive(Clone)]
pub struct Store {
    pub locations: Locations,
    pub archive: Archive,
    pub library: Library,
    pub index: Index,
}

impl Store {
    /// Creates whatever is missing, and migrates an older library.
    pub async fn open(locations: Locations) -> Result<Self> {
        let archive = Archive::open(&locations.data)?;
        let library = Library::open(&locations.data, archive.machine()).await?;
        let index = Index::new(&locations.data);
        Ok(Self { locations, archive, library, index })
    }

    /// For the hook, which creates nothing, migrates nothing and barely waits.
    pub async fn open_if_ready(locations: Locations) -> Result<Option<Self>> {
        let Some(library) = Library::open_if_ready(&locations.data).await? else { return Ok(None) };
        let (archive, index) = (Archive::open(&locations.data)?, Index::new(&locations.data));
        Ok(Some(Self { locations, archive, library, index }))
    }

    /// Returns once neither database is open, so that their files can be replaced.
    pub async fn close(self) {
        self.index.close().await;
        self.library.close().await;
    }

    pub fn folder(&self) -> &DataFolder {
        &self.locations.data
    }
}
