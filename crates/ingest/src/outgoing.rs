//! What may leave the archive for an agent or another machine. It holds nothing of a project that was excluded after
//! it was imported.

use std::{collections::HashSet, io};

use recall_agents::owner;
use recall_archive::{ArchiveReader, FileKey, Rule};
use recall_history::Verbatim;
use recall_store::{Result, Store, library::Rows};

use crate::{
    Sieve,
    forget::{Doomed, rule_for},
    sieve::Bytes,
};

/// It applies the rule that erasing the excluded projects would leave.
#[derive(Default)]
pub struct Outgoing {
    sieve: Sieve,
    exclusions: recall_store::Exclusions,
    withheld: HashSet<FileKey>,
}

impl Outgoing {
    pub async fn load(store: &Store) -> Result<Self> {
        let exclusions = recall_store::Exclusions::load(&store.locations);
        if exclusions.is_empty() {
            return Ok(Self::default());
        }
        // The index tells what belongs to a project, so it must know all that is archived.
        crate::Sweep::default().run(store, &recall_config::Config::load_leniently(&store.locations)).await?;
        let history = Verbatim::with_excluded(store.reader());
        let doomed = Doomed::excluded(&history, &exclusions).await?;
        if doomed.is_empty() {
            return Ok(Self { exclusions, ..Self::default() });
        }
        let rule: Rule = rule_for(&history, &doomed).await?;
        let mut withheld = HashSet::new();
        let files = history.files_by_session(&Vec::from_iter(doomed.sessions.iter().cloned())).await?;
        withheld.extend(files.into_values().flatten().map(|file| file.file));
        for key in store.archive.file_keys()? {
            if rule.covers_file(key.path()) || owner(&key).is_some_and(|session| doomed.sessions.contains(&session)) {
                withheld.insert(key);
            }
        }
        Ok(Self { sieve: Sieve::of(rule), exclusions, withheld })
    }

    /// Whether everything may leave as it is.
    pub fn is_open(&self) -> bool {
        self.sieve.is_empty()
    }

    /// Whether not even the file's name may leave.
    pub fn withholds(&self, key: &FileKey) -> bool {
        self.withheld.contains(key)
    }

    /// A file's bytes as they may leave.
    pub fn open(&self, archive: &ArchiveReader, key: &FileKey) -> io::Result<Bytes> {
        self.sieve.sifted(key, &|| Ok(Box::new(archive.read(key)?.whole_reader())))
    }

    pub fn rows(&self, rows: &mut Rows) {
        rows.prompts.retain(|prompt| !self.exclusions.hold(&prompt.cwd));
        rows.changes.retain(|change| !change.folder().is_some_and(|folder| self.exclusions.hold(&folder)));
        self.sieve.rows(rows);
    }
}
