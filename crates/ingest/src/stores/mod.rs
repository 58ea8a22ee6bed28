//! Finds the stores whose sessions go into journals: agents' databases, and the files that they rewrite.

mod disk;
mod journaling;
mod projects;

use std::{
    collections::{HashMap, HashSet},
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use disk::RealDisk;
pub(crate) use journaling::Journaled;
use recall_agents::{
    Json,
    journal::{self, Holds, Journals, Keeper, Session, Store},
};
use recall_archive::{ArchiveReader, FileKey, IMPORTED, portable_path};
use recall_config::{Config, Locations, dates, private};
use recall_history::roots::{roots, short_hash};
use recall_model::{Agent, Millis, stable_number, text::file_name};

use crate::{
    Problem,
    sources::{NANOS_PER_MILLI, modified},
};

/// The name of the one journal that all exports of a session share.
const EXPORT: &str = "export";

#[derive(Clone)]
pub struct FoundStore {
    pub(crate) agent: Agent,
    pub(crate) store: Store,
    /// Changes whenever any of its files does. It is taken before they are read.
    pub(crate) stamp: i64,
    journals: &'static dyn Journals,
    /// Its agent's folder in the archive.
    root: String,
    /// A hash of its path, by which its journals are named.
    name: String,
    modified: Millis,
    disk: Arc<RealDisk>,
}

/// Looks for stores.
pub(crate) struct Finder {
    disk: Arc<RealDisk>,
    config: Config,
}

impl Finder {
    /// `known_projects` are those of the sessions that are indexed.
    pub fn new(locations: &Locations, config: &Config, known_projects: &[String]) -> Self {
        let projects = projects::to_look_in(locations, config, known_projects);
        Self { disk: Arc::new(RealDisk::new(locations, projects)), config: config.clone() }
    }

    pub fn all(&self, problems: &mut Vec<Problem>) -> Vec<FoundStore> {
        let mut found = Vec::new();
        for root in roots(&self.disk.locations, &self.config).iter().filter(|root| root.path.exists()) {
            let Some(journals) = recall_agents::of(root.agent).journals() else { continue };
            let stores = journals.stores(&root.path, self.disk.as_ref());
            found.extend(stores.into_iter().filter_map(|store| self.found(root.agent, &root.name, &root.path, store)));
        }
        found.extend(self.in_projects());

        let mut seen = HashSet::new();
        found.retain(|found| seen.insert((found.agent, found.store.path.clone())));
        problems.extend(self.disk.take_problems());
        found
    }

    pub fn in_projects(&self) -> Vec<FoundStore> {
        let mut found = Vec::new();
        for (agent, journals) in journaled().filter(|(agent, _)| !self.config.skip_agents.contains(agent)) {
            let stores =
                self.disk.projects.iter().filter_map(|project| journals.store_in_project(project, self.disk.as_ref()));
            found.extend(stores.filter_map(|store| self.found(agent, agent.key(), &self.disk.locations.home, store)));
        }
        found
    }

    /// `None` if it is not there, or is empty.
    fn found(&self, agent: Agent, root: &str, root_path: &Path, store: Store) -> Option<FoundStore> {
        let own = store.path.metadata().ok().filter(|own| own.is_dir() || (own.is_file() && own.len() > 0))?;
        // Opening a database can leave an empty log beside it, which is no change.
        let companions = store.companions.iter().filter_map(|file| file.metadata().ok()).filter(|file| file.len() > 0);
        let states: Vec<(u64, i64)> =
            [own].into_iter().chain(companions).map(|file| (file.len(), modified(&file))).collect();

        // The name outlasts a move of the home folder.
        let inside = store.path.strip_prefix(root_path).ok().filter(|_| store.project.is_none());
        let path = inside.map_or_else(|| self.disk.locations.abbreviate(&store.path), portable_path);
        Some(FoundStore {
            agent,
            stamp: stable_number(&[format!("{states:?}").as_bytes()]),
            journals: recall_agents::of(agent).journals()?,
            root: root.to_owned(),
            name: short_hash(Path::new(&path)),
            modified: states.iter().map(|(_, nanos)| nanos / NANOS_PER_MILLI).max().unwrap_or(0),
            disk: Arc::clone(&self.disk),
            store,
        })
    }
}

fn journaled() -> impl Iterator<Item = (Agent, &'static dyn Journals)> {
    Agent::ALL.into_iter().filter_map(|agent| Some((agent, recall_agents::of(agent).journals()?)))
}

impl FoundStore {
    /// Every store on this machine.
    pub fn discover(locations: &Locations, config: &Config, known_projects: &[String]) -> Vec<Self> {
        Finder::new(locations, config, known_projects).all(&mut Vec::new())
    }

    /// The store at a path that a person named, if it is one.
    pub fn named(path: &Path, locations: &Locations, config: &Config) -> Option<Self> {
        let finder = Finder::new(locations, config, &[]);
        let known = finder.all(&mut Vec::new()).into_iter().find(|found| found.store.path == path);
        known.or_else(|| {
            let recognised = |(agent, journals): (Agent, &dyn Journals)| {
                Some((agent, journals.recognises(path, finder.disk.as_ref())?))
            };
            let (agent, store) = journaled().find_map(recognised)?;
            finder.found(agent, &format!("{IMPORTED}/{agent}"), &locations.home, store)
        })
    }

    pub fn path(&self) -> &Path {
        &self.store.path
    }

    /// Those that may hold its sessions' words.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        let side_files = self.journals.side_files(&self.store, self.disk.as_ref());
        [vec![self.store.path.clone()], self.store.companions.clone(), side_files].concat()
    }

    /// The name under which the index remembers its stamp. No such file is archived.
    pub(crate) fn key(&self, archive: &ArchiveReader) -> FileKey {
        archive.key(&self.root, &format!("stores/{}", self.name))
    }

    pub(crate) fn journal_key(&self, archive: &ArchiveReader, session_id: &str) -> FileKey {
        archive.key(&self.root, &journal::path_of(session_id, self.journal_name()))
    }

    fn journal_name(&self) -> &str {
        if self.store.holds == Holds::Export { EXPORT } else { &self.name }
    }

    /// Whether the archived file with this key is one of its journals, on whichever machine.
    pub(crate) fn wrote(&self, key: &FileKey) -> bool {
        let name = file_name(key.path()).strip_suffix(".jsonl");
        key.root() == self.root && name == Some(self.journal_name())
    }

    /// Those of `journals` whose sessions it still has. Only a store of many sessions is opened.
    pub(crate) fn still_has<'a>(&self, journals: &[&'a FileKey]) -> Vec<&'a FileKey> {
        let mut own: Vec<&FileKey> = journals.iter().copied().filter(|key| self.wrote(key)).collect();
        if self.store.holds == Holds::One || own.is_empty() {
            return own;
        }
        let mut present = HashSet::new();
        let mut note = |id: &str| {
            present.insert(journal::path_of(id, self.journal_name()));
            false
        };
        // A store that cannot be read now is not known to have lost anything.
        if self.each_session(&mut note, &mut |_| Ok(())).is_ok() {
            own.retain(|key| present.contains(key.path()));
        }
        own
    }

    pub(crate) fn gather(&self, keeper: &mut dyn Keeper) -> io::Result<()> {
        self.journals.gather(&self.store, self.disk.as_ref(), keeper)
    }

    /// Whether a session has a journal from another store of this agent's folder, on any machine.
    pub(crate) fn is_kept_from_elsewhere(&self, archive: &ArchiveReader, session_id: &str) -> bool {
        let own = self.journal_key(archive, session_id);
        let is_on = |machine: &String| {
            let path = archive.path(&own.on_machine(machine));
            let journals = private::list(private::parent(&path)).unwrap_or_default();
            journals.iter().any(|journal| *journal != path)
        };
        archive.machines().unwrap_or_default().iter().any(is_on)
    }

    pub(crate) fn each_kept_record(&self, archive: &ArchiveReader, visit: &mut dyn FnMut(Json<'_>)) -> io::Result<()> {
        for key in archive.file_keys()?.iter().filter(|key| key.root() == self.root) {
            journal::Journal::read(&archive.read(key)?.read_all()?).each_record(visit);
        }
        Ok(())
    }

    /// For a look at what it holds. A session that cannot be read is passed over.
    pub(crate) fn each_session(
        &self,
        wants: &mut dyn FnMut(&str) -> bool,
        visit: &mut dyn FnMut(Session) -> io::Result<()>,
    ) -> io::Result<()> {
        self.gather(&mut Visitor { wants, visit, archive: None })
    }

    /// The same, for keeping them in `archive`.
    pub(crate) fn each_session_for(
        &self,
        archive: &ArchiveReader,
        visit: &mut dyn FnMut(Session) -> io::Result<()>,
    ) -> io::Result<()> {
        self.gather(&mut Visitor { wants: &mut |_| true, visit, archive: Some((self, archive)) })
    }
}

/// This machine's journals whose sessions `stores` still have.
pub fn journals_in_stores(stores: &[FoundStore], archive: &ArchiveReader) -> io::Result<Vec<FileKey>> {
    if stores.is_empty() {
        return Ok(Vec::new());
    }
    let keys = archive.file_keys()?;
    let mut by_name: HashMap<&str, Vec<&FileKey>> = HashMap::new();
    for key in keys.iter().filter(|key| archive.is_own(key.machine()) && key.generation().is_none()) {
        by_name.entry(file_name(key.path()).trim_end_matches(".jsonl")).or_default().push(key);
    }
    let held_by = |found: &FoundStore| by_name.get(found.journal_name()).map(|journals| found.still_has(journals));
    Ok(stores.iter().filter_map(held_by).flatten().cloned().collect())
}

/// A session as a journal of its own, without any streaming record held back.
pub(crate) fn whole_draft(session: &Session) -> String {
    session.draft(&journal::Journal::default(), dates::now() + recall_model::DAY).text
}

struct Visitor<'a> {
    wants: &'a mut dyn FnMut(&str) -> bool,
    visit: &'a mut dyn FnMut(Session) -> io::Result<()>,
    archive: Option<(&'a FoundStore, &'a ArchiveReader)>,
}

impl Keeper for Visitor<'_> {
    fn wants(&mut self, session_id: &str, _stamp: &str) -> bool {
        (self.wants)(session_id)
    }

    fn has_from_elsewhere(&self, session_id: &str) -> bool {
        self.archive.is_some_and(|(store, archive)| store.is_kept_from_elsewhere(archive, session_id))
    }

    fn each_kept_record(&self, visit: &mut dyn FnMut(Json<'_>)) -> io::Result<()> {
        self.archive.map_or(Ok(()), |(store, archive)| store.each_kept_record(archive, visit))
    }

    fn keep(&mut self, session: Session) -> io::Result<()> {
        (self.visit)(session)
    }

    fn pass_over(&mut self, _session_id: &str, _cause: io::Error) {}
}
