//! Recall's two databases, and the only SQL on them.
//!
//! - The [`library`] holds what a person did. It is small and precious.
//! - The [`index`] is derived from that and the archive, and can be deleted at any time.
//! - The [`spool`] holds prompts on their way from the hook to the library.
//!
//! A [`Store`] writes, and a [`Reader`] only reads. Text comes only through a [`View`].

mod curate;
mod error;
mod exclusions;
pub mod foreign;
pub mod index;
pub mod library;
mod merges;
pub mod older;
mod query;
mod reader;
pub mod repository;
pub mod search;
pub mod spool;
mod sql;
pub mod vectors;
mod view;

pub use curate::{MAX_TEXT_BYTES, tag_names};
pub use error::{Error, Result, if_found};
pub use exclusions::{EXCLUSIONS_FILE, Exclusions, Verdict};
pub use query::{
    Billing, ChosenPlaces, DeedsWanted, Hidden, Page, Place, Prompts, QUARTER_HOUR, Resolved, Response, SessionFacts,
    SessionFile, SessionWork, Spent, Stats, SubagentFile, ToolCalls, TurnDeeds, TurnSource, TurnTime, Typed, UsageRows,
};
pub use reader::Reader;
pub use view::{Veil, View};

use recall_archive::{Archive, ArchiveReader};
use recall_config::{DataFolder, Locations};

use crate::{index::Index, library::Library};

/// An open data folder. Clones share their connections.
#[derive(Clone)]
pub struct Store {
    pub locations: Locations,
    pub archive: Archive,
    pub library: Library,
    pub index: Index,
    reader: Reader,
}

impl Store {
    /// Creates whatever is missing, and migrates an older library.
    pub async fn open(locations: Locations) -> Result<Self> {
        let archive = Archive::open(&locations.data)?;
        let library = Library::open(&locations.data, archive.machine()).await?;
        Ok(Self::new(locations, archive, library))
    }

    /// The same, but sooner for a command that may only read: one connection then serves for both databases.
    pub async fn open_to_read(locations: Locations) -> Result<Self> {
        let archive = Archive::open(&locations.data)?;
        let reader = reader_of(&locations, &archive);
        match Library::if_current(&locations.data, archive.machine(), &reader.index).await {
            Some(library) => Ok(Self { index: Index::new(&locations.data), locations, archive, library, reader }),
            None => {
                // The library's file may have to be replaced.
                reader.close().await;
                Self::open(locations).await
            }
        }
    }

    /// For the hook, which creates nothing, migrates nothing and barely waits.
    pub async fn open_if_ready(locations: Locations) -> Result<Option<Self>> {
        let Some(library) = Library::open_if_ready(&locations.data).await? else { return Ok(None) };
        let archive = Archive::open(&locations.data)?;
        Ok(Some(Self::new(locations, archive, library)))
    }

    fn new(locations: Locations, archive: Archive, library: Library) -> Self {
        let reader = reader_of(&locations, &archive);
        Self { index: Index::new(&locations.data), locations, archive, library, reader }
    }

    /// The same folder, through connections of its own that cannot write.
    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    /// Returns once neither database is open, so that their files can be replaced.
    pub async fn close(self) {
        self.reader.close().await;
        self.index.close().await;
        self.library.close().await;
    }

    pub fn folder(&self) -> &DataFolder {
        &self.locations.data
    }
}

fn reader_of(locations: &Locations, archive: &Archive) -> Reader {
    Reader::new(locations, ArchiveReader::clone(archive), sql::Access::Read)
}
