//! What `recall doctor` finds. It needs no open service, and changes no database.

use std::collections::{BTreeSet, HashSet};

use recall_agents::is_transcript;
use recall_archive::FileKey;
use recall_config::{Config, Locations};
use recall_history::{Redacted, roots::roots};
use recall_ingest::{FoundStore, SourceFile, damage, journals_in_stores, known_projects};
use recall_model::{Agent, SessionKey};
use recall_setup::{
    health::{self, Code, Problem},
    install::{Installed, Installer, ShortRetention},
};
use recall_store::{Reader, Result, Stats};
use serde::Serialize;
use tokio::task::spawn_blocking;

use crate::forget::count_excluded;

pub struct Checkup {
    pub problems: Vec<Problem>,
    /// What only the person can do.
    pub to_do: Vec<String>,
    /// The agents that delete their own sessions soon.
    pub short_retentions: Vec<ShortRetention>,
    /// `None` if the history cannot be read, which is then the first of the problems.
    pub inventory: Option<Inventory>,
}

/// An account of the whole history.
#[derive(Default, Serialize)]
pub struct Inventory {
    pub transcripts_found: usize,
    /// Of those found.
    pub transcripts_archived: usize,
    /// Including those that the agents have deleted.
    pub transcripts_kept: usize,
    /// Kept from before their project was excluded.
    pub excluded_turns: usize,
    /// Their keys. Only a [`checkup`] looks for them.
    #[serde(skip)]
    pub damaged_files: Vec<String>,
    #[serde(skip)]
    has_old_index: bool,
    #[serde(flatten)]
    pub stats: Stats,
}

pub async fn checkup(locations: &Locations) -> Checkup {
    let mut problems = health::problems(locations);
    let inventory = match Reader::inspect(locations, take_thorough_inventory).await {
        Ok(inventory) => Some(inventory),
        Err(error) => {
            problems.insert(0, Problem::of_error(&error));
            None
        }
    };

    let installed = Installed::find(locations);
    // With another problem, the hook may be another folder's, or fail for a cause that is already named.
    if let Some(installed) = &installed
        && problems.is_empty()
    {
        problems.extend(installed.failure(locations));
    }

    let mut to_do = match installed {
        Some(installed) => installed.to_do(locations),
        None => vec!["Run `recall install` to capture prompts while Recall is closed.".to_owned()],
    };

    if let Some(inventory) = &inventory {
        // Every byte has just been read, which outranks what a sweep once found.
        problems.retain(|problem| problem.code != Code::ArchiveDamaged);
        problems.extend(health::damaged_archive(&locations.data, &inventory.damaged_files));
        if inventory.has_old_index {
            to_do.push(
                "Run `recall import` to finish the upgrade. Until then, the counts below are too low.".to_owned(),
            );
        }
    }
    // Settings that cannot be read are among the problems already.
    let short_retentions =
        Installer { locations, is_dry_run: true, report: &|_| {} }.short_retentions().unwrap_or_default();
    Checkup { problems, to_do, short_retentions, inventory }
}

async fn take_thorough_inventory(reader: &Reader) -> Result<Inventory> {
    reader.index.check_folder()?;
    if reader.library.is_ready().await? {
        reader.library.verify().await?;
    }
    let mut inventory = take_inventory(reader).await?;
    let damaged = damage::find(reader, damage::Scope::All).await?;
    inventory.damaged_files = damaged.iter().map(|file| file.key.as_str().to_owned()).collect();
    Ok(inventory)
}

/// The counts alone, for which no archived file is read.
pub async fn take_inventory(reader: &Reader) -> Result<Inventory> {
    let mut inventory = count_transcripts(reader).await?;
    inventory.has_old_index = reader.index.has_predecessor();
    if reader.library.is_ready().await? && reader.index.exists() {
        inventory.excluded_turns = count_excluded(reader).await?;
        inventory.stats = Redacted::of(reader)?.stats().await?;
    }
    Ok(inventory)
}

/// The keys of the transcripts, and of the journals, whose sessions this machine's agents still have.
async fn transcripts_found(reader: &Reader) -> Result<HashSet<FileKey>> {
    let projects = known_projects(reader).await;
    let reader = reader.clone();
    let walk = move || -> Result<HashSet<FileKey>> {
        let config = Config::load_leniently(&reader.locations);
        let sources = SourceFile::discover(&roots(&reader.locations, &config), &reader.archive, &mut Vec::new());
        let mut found: HashSet<FileKey> = sources.into_iter().map(|file| file.key).filter(is_transcript).collect();
        found
            .extend(journals_in_stores(&FoundStore::discover(&reader.locations, &config, &projects), &reader.archive)?);
        Ok(found)
    };
    spawn_blocking(walk).await?
}

/// The sessions that were kept on this machine, and of which its agents have no transcript left.
pub async fn sessions_held_alone(reader: &Reader) -> Result<Vec<SessionKey>> {
    let (transcripts, mut found) = tokio::try_join!(reader.main_transcripts(), transcripts_found(reader))?;
    let before_move: Vec<FileKey> = found.iter().flat_map(|key| reader.archive.earlier_keys(key)).collect();
    found.extend(before_move);

    let mut alone = BTreeSet::new();
    let mut still_there = BTreeSet::new();
    for (session, file) in transcripts {
        if found.contains(&file) {
            still_there.insert(session);
        } else if reader.archive.is_own(file.machine()) {
            alone.insert(session);
        }
    }
    Ok(alone.difference(&still_there).cloned().collect())
}

async fn count_transcripts(reader: &Reader) -> Result<Inventory> {
    let found = transcripts_found(reader).await?;
    let kept: HashSet<FileKey> = reader.archive.file_keys()?.into_iter().filter(is_transcript).collect();
    let is_kept = |key: &FileKey| kept.contains(key) || reader.archive.earlier_keys(key).any(|key| kept.contains(&key));
    Ok(Inventory {
        transcripts_found: found.len(),
        transcripts_archived: found.iter().filter(|key| is_kept(key)).count(),
        transcripts_kept: kept.len(),
        stats: Stats { turns_by_agent: Agent::ALL.map(|agent| (agent, 0)).into(), ..Stats::default() },
        ..Inventory::default()
    })
}
