//! Everything that Recall keeps, and the only SQL.
//!
//! - The [`archive`] holds the agents' files byte for byte.
//! - The [`library`] holds what a person did. It is small and precious.
//! - The [`index`] is derived from those two, and can be deleted at any time.
//! - The [`spool`] holds prompts on their way from the hook to the library.

pub mod archive;
mod config;
pub mod dates;
mod error;
mod folder;
pub mod index;
pub mod library;
mod locations;
pub mod private;
mod query;
pub mod search;
pub mod spool;
mod sql;

pub use config::{Config, DEFAULT_PORT, Language, Source};
pub use error::{Error, Result};
pub use folder::{DataFolder, Lock};
pub use locations::Locations;
pub use query::{Page, Place, Resolved, Stats, TurnSource};

use crate::{archive::Archive, index::Index, library::Library};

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

    pub fn folder(&self) -> &DataFolder {
        &self.locations.data
    }
}
