//! Copies of the library in `backups/`, named `<occasion>-<time>.db`. Files with other names were
//! put there by a person, and are never pruned.

use std::{
    io,
    path::{Path, PathBuf},
};

use jiff::{Timestamp, civil::DateTime, tz::Offset};
use recall_config::{DataFolder, dates, durable, private};
use recall_model::{DAY, Millis};

use super::{Library, SNAPSHOT_LOCK};
use crate::Result;

const BACKUPS: &str = "backups";
const TIME_IN_NAME: &str = "%Y%m%dT%H%M%S%.3fZ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// Before a delete, a migration or a bulk change.
    BeforeChange,
    Daily,
    Weekly,
}

impl Occasion {
    const ALL: [Self; 3] = [Self::BeforeChange, Self::Daily, Self::Weekly];

    /// The start of its files' names.
    fn prefix(self) -> &'static str {
        match self {
            Self::BeforeChange => "before-",
            Self::Daily => "daily-",
            Self::Weekly => "weekly-",
        }
    }

    fn snapshots_kept(self) -> usize {
        match self {
            Self::BeforeChange => 10,
            Self::Daily => 7,
            Self::Weekly => 8,
        }
    }

    /// When a snapshot was taken, if it is named for this occasion.
    fn time_in_name(self, path: &Path) -> Option<Timestamp> {
        let name = path.file_stem()?.to_str()?;
        let time = DateTime::strptime(TIME_IN_NAME, name.strip_prefix(self.prefix())?).ok()?;
        Offset::UTC.to_timestamp(time).ok()
    }
}

/// Evidence of a finished copy. Calls that change much at once ask for one.
pub struct Snapshot(());

#[derive(Clone, Debug)]
pub struct SnapshotFile {
    pub path: PathBuf,
    pub at: Millis,
    pub size: u64,
}

impl SnapshotFile {
    /// Newest first, by the time in their names, since a copy of the folder gives files new times.
    pub fn list(folder: &DataFolder) -> io::Result<Vec<Self>> {
        let mut files = Vec::new();
        for path in private::list(&folder.join(BACKUPS))? {
            if path.extension() != Some("db".as_ref()) {
                continue;
            }
            // Another process may have pruned it since the folder was listed.
            let Ok(file) = path.metadata() else { continue };

            let named = Occasion::ALL.iter().find_map(|occasion| occasion.time_in_name(&path));
            let modified = Timestamp::try_from(file.modified()?).unwrap_or_default();
            let at = named.unwrap_or(modified).as_millisecond();
            files.push(Self { path, at, size: file.len() });
        }
        files.sort_by(|a, b| (b.at, &b.path).cmp(&(a.at, &a.path)));
        Ok(files)
    }

    fn is_for(&self, occasion: Occasion) -> bool {
        occasion.time_in_name(&self.path).is_some()
    }
}

impl Library {
    pub async fn snapshot(&self, occasion: Occasion) -> Result<Snapshot> {
        let _only_copier = self.folder.wait_for_lock(SNAPSHOT_LOCK).await?;
        let name = format!("{}{}.db", occasion.prefix(), Timestamp::now().strftime(TIME_IN_NAME));
        let path = self.folder.join(BACKUPS).join(name);
        self.copy_to(&path).await?;
        self.prune_snapshots(occasion, &path)?;
        Ok(Snapshot(()))
    }

    /// The one that was just taken is spared by name, in case the clock has stepped back.
    fn prune_snapshots(&self, occasion: Occasion, just_taken: &Path) -> io::Result<()> {
        let mut older = SnapshotFile::list(&self.folder)?;
        older.retain(|file| file.is_for(occasion) && file.path != just_taken);
        for file in older.iter().skip(occasion.snapshots_kept() - 1) {
            private::remove(&file.path)?;
        }
        Ok(())
    }

    /// A consistent copy, which appears whole or not at all.
    pub async fn copy_to(&self, path: &Path) -> Result<()> {
        let draft = path.with_file_name(format!("{}library", private::DRAFT));
        private::remove(&draft)?;
        private::open(&draft)?;

        let copied = sqlx::query("VACUUM INTO ?").bind(draft.to_string_lossy().as_ref()).execute(&self.pool).await;
        copied.map_err(|error| self.own_error(error))?;

        durable::flush(private::open(&draft)?.file())?;
        fs_err::rename(&draft, path)?;
        Ok(durable::flush_folder(private::parent(path))?)
    }

    /// Takes the daily and weekly snapshots, if they are due.
    pub async fn routine_snapshots(&self) -> Result<()> {
        let files = SnapshotFile::list(&self.folder)?;
        for (occasion, period) in [(Occasion::Daily, DAY), (Occasion::Weekly, 7 * DAY)] {
            let has_recent = files.iter().any(|file| file.is_for(occasion) && (dates::now() - file.at).abs() < period);
            if !has_recent {
                self.snapshot(occasion).await?;
            }
        }
        Ok(())
    }
}
