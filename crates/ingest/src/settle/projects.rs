//! Which project a folder belongs to. Git tells while the folder exists, and the library remembers.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use recall_config::{Folder, Locations, private};
use recall_store::{
    Result, Store,
    index::Index,
    library::{Fact, Kind, Library, MachineFolder},
    repository::{LooseWorktree, checkout_of, owner_of_worktree, remote_of},
};

/// Says that a sweep under launchd has passed over folders that macOS guards.
const UNSEEN: &str = "folders-unseen";

#[derive(Clone, Default)]
pub struct Project {
    pub path: String,
    pub is_repository: bool,
}

pub struct Projects<'a> {
    store: &'a Store,
    remembered: HashMap<MachineFolder, String>,
    repositories: HashSet<String>,
    found: HashMap<MachineFolder, Project>,
    /// What was learned about folders, which may not last.
    learned: Vec<Fact>,
    has_passed_over_folders: bool,
}

impl<'a> Projects<'a> {
    pub async fn load(store: &'a Store) -> Result<Self> {
        let mut repositories = HashSet::new();
        for kind in [Kind::Repository, Kind::Remote] {
            repositories.extend(store.library.facts(kind).await?.into_iter().map(|fact| fact.subject));
        }
        let remembered = store.library.folder_projects().await?;
        Ok(Self {
            store,
            remembered,
            repositories,
            found: HashMap::new(),
            learned: Vec::new(),
            has_passed_over_folders: false,
        })
    }

    pub async fn save(&mut self) -> Result<()> {
        if std::mem::take(&mut self.has_passed_over_folders) {
            private::open(&self.store.folder().state(UNSEEN))?;
        }
        self.store.library.record(&std::mem::take(&mut self.learned)).await
    }

    pub fn of(&mut self, machine: &str, folder: &str) -> Project {
        let key = MachineFolder { machine: machine.to_owned(), folder: folder.to_owned() };
        if let Some(project) = self.found.get(&key) {
            return project.clone();
        }
        let is_here = machine == self.store.archive.machine();
        let project = match self.remembered.get(&key) {
            Some(path) => self.remembered_project(path, is_here),
            None if is_here => self.ask_disk(machine, folder).unwrap_or_else(|| self.without_disk(folder)),
            None => self.without_disk(folder),
        };
        self.found.insert(key, project.clone());
        project
    }

    /// Whether the library knows which repository the folder was in.
    pub fn was_placed(&self, machine: &str, folder: &str) -> bool {
        let key = MachineFolder { machine: machine.to_owned(), folder: folder.to_owned() };
        self.remembered.get(&key).is_some_and(|project| project != folder || self.repositories.contains(project))
    }

    /// By its path, and by the repositories that are known.
    fn without_disk(&self, folder: &str) -> Project {
        let project = by_name(folder);
        if project.is_repository {
            return project;
        }
        if let Some(shared_path) = LooseWorktree::at(folder).and_then(|worktree| worktree.shared_path) {
            return Project { path: Folder::named(&shared_path).shown(), is_repository: true };
        }

        let path = project.path.as_str();
        let above = path.rmatch_indices(['/', '\\']).map(|(end, _)| &path[..end]);
        let repository = [path].into_iter().chain(above).find(|folder| self.repositories.contains(*folder));
        Project { path: repository.unwrap_or(path).to_owned(), is_repository: repository.is_some() }
    }

    fn remembered_project(&self, path: &str, is_here: bool) -> Project {
        let may_look = is_here && self.store.locations.can_look_unasked(path.as_ref());
        let is_repository = self.repositories.contains(path) || (may_look && Path::new(path).join(".git").exists());
        // The first release remembered a worktree that was gone as a project of its own.
        let is_worktree = !is_repository && owner_of_worktree(path).is_some();
        if is_worktree { by_name(path) } else { Project { path: path.to_owned(), is_repository } }
    }

    fn ask_disk(&mut self, machine: &str, folder: &str) -> Option<Project> {
        if !self.store.locations.can_look_unasked(folder.as_ref()) {
            self.has_passed_over_folders = true;
            return None;
        }
        let project = on_disk(folder, &self.store.locations.home)?;
        let is_new_repository = project.is_repository && self.repositories.insert(project.path.clone());
        let facts = facts_of(&project, folder, machine);
        self.learned.extend(facts.into_iter().filter(|fact| is_new_repository || fact.kind == Kind::Folder));
        Some(project)
    }
}

/// For the hook, which runs with the terminal's permissions, and while the folder is still there.
pub async fn note_project(library: &Library, locations: &Locations, folder: &str) -> Result<()> {
    if library.has_fact(Kind::Folder, folder, library.machine()).await? {
        return Ok(());
    }
    let Some(project) = on_disk(folder, &locations.home) else { return Ok(()) };
    library.record(&facts_of(&project, folder, library.machine())).await
}

/// A sweep from the terminal looks into the folders that those under launchd passed over.
pub async fn look_again(store: &Store, index: &Index) -> Result<()> {
    let mark = store.folder().state(UNSEEN);
    if !store.locations.is_unattended && mark.exists() {
        index.unsettle_unseen_folders().await?;
        private::remove(&mark)?;
    }
    Ok(())
}

/// `None` if the folder is gone or the look was denied. Neither is an answer, so neither is remembered.
fn on_disk(folder: &str, home: &Path) -> Option<Project> {
    let path = Path::new(folder);
    match checkout_of(path, home).ok()? {
        Some(checkout) => Some(Project { path: Folder::at(checkout.main).shown(), is_repository: true }),
        None if path.is_absolute() && path.is_dir() => Some(by_name(&Folder::at(folder).shown())),
        None => None,
    }
}

fn facts_of(project: &Project, folder: &str, machine: &str) -> Vec<Fact> {
    let mut facts = vec![Fact::new(Kind::Folder, folder, machine, Some(&project.path))];
    if project.is_repository {
        facts.push(Fact::new(Kind::Repository, &project.path, machine, Some("")));
        let remote = remote_of(project.path.as_ref());
        facts.extend(remote.map(|remote| Fact::new(Kind::Remote, &project.path, machine, Some(&remote))));
    }
    facts
}

fn by_name(folder: &str) -> Project {
    let owner = owner_of_worktree(folder);
    Project { path: Folder::named(owner.unwrap_or(folder)).shown(), is_repository: owner.is_some() }
}
