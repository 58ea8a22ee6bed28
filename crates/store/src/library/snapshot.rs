//! Copies of the library in `backups/`, named `<occasion>-<time>.db`. Files with other names were
//! put there by a person, and are never pruned.

use std::{
    io,
    path::{Path, PathBuf},
};

use recall_config::{DataFolder, dates, durable, private};
use recall_model::{DAY, Millis};

use super::Library;
use crate::Result;

const TIME: &str = "%Y%m%dT%H%M%S%.3fZ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// Before a delete, a migration or a bulk change.
    BeforeChange,
    Daily,
    Weekly,
}

impl Occasion {
    const ALL: [Self; 3] = [Self::BeforeChange, Self::Daily, Self::Weekly];

    /// The start of its files' names, and how many are kept.
    fn rule(self) -> (&'static str, usize) {
        match self {
            Self::BeforeChange => ("before-", 10),
            Self::Daily => ("daily-", 7),
            Self::Weekly => ("weekly-", 8),
        }
    }

    /// When a snapshot was taken, if it is named for this occasion.
    fn time_in_name(self, path: &Path) -> Option<jiff::Timestamp> {
        let time = path.file_stem()?.to_str()?.strip_prefix(self.rule().0)?;
        jiff::tz::Offset::UTC.to_timestamp(jiff::civil::DateTime::strptime(TIME, time).ok()?).ok()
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
        for path in private::list(&folder.join("backups"))? {
            if let Some(file) = path.metadata().ok().filter(|_| path.extension() == Some("db".as_ref())) {
                let named = Occasion::ALL.iter().find_map(|occasion| occasion.time_in_name(&path));
                let modified = jiff::Timestamp::try_from(file.modified()?).unwrap_or_default();
                let at = named.unwrap_or(modified).as_millisecond();
                files.push(Self { path, at, size: file.len() });
            }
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
        let _only_copier = self.folder.wait_for_lock("snapshot").await?;
        let ((prefix, kept), backups) = (occasion.rule(), self.folder.join("backups"));
        let path = backups.join(format!("{prefix}{}.db", jiff::Timestamp::now().strftime(TIME)));
        self.copy_to(&path).await?;
        // The new one is spared by name, in case the clock has stepped back.
        let older =
            SnapshotFile::list(&self.folder)?.into_iter().filter(|file| file.is_for(occasion) && file.path != path);
        older.skip(kept - 1).try_for_each(|file| private::remove(&file.path))?;
        Ok(Snapshot(()))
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
            if !files.iter().any(|file| file.is_for(occasion) && (dates::now() - file.at).abs() < period) {
                self.snapshot(occasion).await?;
            }
        }
        Ok(())
    }
}
