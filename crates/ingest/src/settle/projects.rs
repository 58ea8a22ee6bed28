//! Which project a folder belongs to. Git tells while the folder exists, and the library remembers.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use recall_store::{
    Folder, Result, Store,
    library::{Fact, Kind},
    repository::{checkout_of, owner_of_worktree, remote_of},
};

#[derive(Clone, Default)]
pub struct Project {
    pub path: String,
    pub is_repository: bool,
}

pub struct Projects<'a> {
    store: &'a Store,
    /// By machine and folder.
    remembered: HashMap<(String, String), String>,
    repositories: HashSet<String>,
    /// By machine and folder.
    found: HashMap<(String, String), Project>,
    /// What was learned about folders, which may not last.
    learned: Vec<Fact>,
}

impl<'a> Projects<'a> {
    pub async fn load(store: &'a Store) -> Result<Self> {
        let mut repositories = HashSet::new();
        for kind in [Kind::Repository, Kind::Remote] {
            repositories.extend(store.library.facts(kind).await?.into_iter().map(|fact| fact.subject));
        }
        let remembered = store.library.folder_projects().await?;
        Ok(Self { store, remembered, repositories, found: HashMap::new(), learned: Vec::new() })
    }

    pub async fn save(&mut self) -> Result<()> {
        self.store.library.record(&std::mem::take(&mut self.learned)).await
    }

    pub fn of(&mut self, machine: &str, folder: &str) -> Project {
        let key = (machine.to_owned(), folder.to_owned());
        if let Some(project) = self.found.get(&key) {
            return project.clone();
        }
        let is_here = machine == self.store.archive.machine();
        let project = match self.remembered.get(&key).cloned() {
            Some(path) => {
                let has_git = is_here && Path::new(&path).join(".git").exists();
                let is_repository = has_git || self.repositories.contains(&path);
                // The first release remembered a worktree that was gone as a project of its own.
                let is_worktree = !is_repository && owner_of_worktree(&path).is_some();
                if is_worktree { by_name(&path) } else { Project { path, is_repository } }
            }
            None => is_here.then(|| self.ask_disk(machine, folder)).flatten().unwrap_or_else(|| by_name(folder)),
        };
        self.found.insert(key, project.clone());
        project
    }

    /// `None` if the folder is gone or the look was denied. Neither is an answer, so neither is remembered.
    fn ask_disk(&mut self, machine: &str, folder: &str) -> Option<Project> {
        let project = match checkout_of(Path::new(folder), &self.store.locations.home).ok()? {
            Some(checkout) => Project { path: Folder::at(checkout.main).shown(), is_repository: true },
            None if Path::new(folder).is_absolute() && Path::new(folder).is_dir() => {
                by_name(&Folder::at(folder).shown())
            }
            None => return None,
        };
        self.learned.push(Fact::new(Kind::Folder, folder, machine, Some(&project.path)));
        if project.is_repository && self.repositories.insert(project.path.clone()) {
            self.learned.push(Fact::new(Kind::Repository, &project.path, machine, Some("")));
            let remote = remote_of(project.path.as_ref());
            self.learned.extend(remote.map(|remote| Fact::new(Kind::Remote, &project.path, machine, Some(&remote))));
        }
        Some(project)
    }
}

fn by_name(folder: &str) -> Project {
    let owner = owner_of_worktree(folder);
    Project { path: Folder::named(owner.unwrap_or(folder)).shown(), is_repository: owner.is_some() }
}
