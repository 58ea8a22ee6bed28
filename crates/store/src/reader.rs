//! A data folder that is open for reading alone.

use std::{path::Path, time::SystemTime};

use recall_archive::ArchiveReader;
use recall_config::{DataFolder, Locations};

use crate::{
    Result,
    index::IndexReader,
    library::LibraryReader,
    sql::{self, Access},
};

/// It can neither create, migrate nor delete anything: SQLite itself refuses a write. Clones share their connections.
#[derive(Clone)]
pub struct Reader {
    pub locations: Locations,
    pub archive: ArchiveReader,
    pub library: LibraryReader,
    pub index: IndexReader,
}

/// Changes whenever its file is written.
#[derive(PartialEq)]
struct Stamp {
    size: u64,
    modified: SystemTime,
}

impl Reader {
    /// `None` until something has been imported. A library from a newer Recall is an error.
    pub async fn open(locations: &Locations) -> Result<Option<Self>> {
        let reader = Self::new(locations, ArchiveReader::open(&locations.data)?, Access::Read);
        let is_ready = reader.library.is_ready().await? && reader.index.exists();
        Ok(is_ready.then_some(reader))
    }

    /// For a check that must leave the data folder exactly as it is, without even SQLite's side files. Either database
    /// may be missing. If someone wrote meanwhile, `look` runs again as an ordinary reader.
    pub async fn inspect<T>(locations: &Locations, look: impl AsyncFn(&Self) -> Result<T>) -> Result<T> {
        let archive = ArchiveReader::open(&locations.data)?;
        let inspector = Self::new(locations, archive.clone(), Access::Inspect);

        let before = inspector.stamps();
        let outcome = look(&inspector).await;
        inspector.close().await;
        if inspector.stamps() == before {
            return outcome;
        }
        look(&Self::new(locations, archive, Access::Read)).await
    }

    pub(crate) fn new(locations: &Locations, archive: ArchiveReader, access: Access) -> Self {
        Self {
            locations: locations.clone(),
            archive,
            library: LibraryReader::new(&locations.data, access),
            index: IndexReader::new(&locations.data, access),
        }
    }

    pub fn folder(&self) -> &DataFolder {
        &self.locations.data
    }

    pub(crate) async fn close(&self) {
        self.index.close().await;
        self.library.close().await;
    }

    /// The stamps of both databases and their logs.
    fn stamps(&self) -> Vec<Option<Stamp>> {
        let mut databases = vec![self.folder().library()];
        databases.extend(self.index.current_path());

        let mut stamps = Vec::new();
        for database in databases {
            stamps.push(Stamp::of(&database));
            stamps.push(Stamp::of(&sql::log_of(&database)));
        }
        stamps
    }
}

impl Stamp {
    /// `None` if the file is not there.
    fn of(file: &Path) -> Option<Self> {
        let metadata = file.metadata().ok()?;
        Some(Self { size: metadata.len(), modified: metadata.modified().ok()? })
    }
}
