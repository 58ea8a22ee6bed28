//! Finds the project of a folder that was gone before git could be asked: by the remote that its agent recorded, or
//! else by where it lay. What is found goes into the library, as git's answers do.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use recall_model::text::file_name;
use recall_store::{
    Exclusions, Result, Store,
    index::{Index, RecordedFolder},
    library::{Fact, Kind},
    repository::{LooseWorktree, owner_of_worktree},
};

use super::projects::Projects;

/// Returns whether anything was learned. The sessions that it bears on are then unsettled.
pub async fn place(store: &Store, index: &Index, projects: &mut Projects<'_>) -> Result<bool> {
    let mut folders = index.recorded_folders().await?;
    folders.retain(|folder| !projects.was_placed(&folder.machine, &folder.path) && is_gone(store, folder));
    if folders.is_empty() {
        return Ok(false);
    }
    let exclusions = Exclusions::load(&store.locations);
    folders.retain(|folder| !exclusions.hold(&folder.path));

    let mut known = Known::load(store, index).await?;
    let mut facts = Vec::new();
    let mut placed = Vec::new();
    // Repositories come first, so that their subfolders and worktrees find them.
    let paths: HashSet<String> = folders.iter().map(|folder| folder.path.clone()).collect();
    let is_subfolder = |path: &str| path.match_indices(['/', '\\']).any(|(end, _)| paths.contains(&path[..end]));
    folders.sort_by_cached_key(|folder| (loose_worktree(&folder.path).is_some(), is_subfolder(&folder.path)));
    for folder in folders {
        if let Some(fact) = known.learn(&folder, projects) {
            facts.push(fact);
            placed.push(folder.path);
        }
    }
    if facts.is_empty() {
        return Ok(false);
    }

    // In this order, a sweep that is killed in between learns the same again.
    index.unsettle_under(&placed).await?;
    store.library.record(&facts).await?;
    Ok(true)
}

/// A look that is denied, or that would raise a dialog, is no answer.
fn is_gone(store: &Store, folder: &RecordedFolder) -> bool {
    let path = Path::new(&folder.path);
    let may_look = folder.machine == store.archive.machine() && store.locations.can_look_unasked(path);
    may_look && !folder.path.is_empty() && path.try_exists().is_ok_and(|exists| !exists)
}

fn loose_worktree(folder: &str) -> Option<LooseWorktree> {
    if owner_of_worktree(folder).is_some() { None } else { LooseWorktree::at(folder) }
}

struct Known {
    /// Those that are no worktrees, sorted.
    projects: Vec<String>,
    /// By project.
    remotes: HashMap<String, String>,
}

impl Known {
    async fn load(store: &Store, index: &Index) -> Result<Self> {
        let mut remotes = HashMap::new();
        for fact in store.library.facts(Kind::Remote).await? {
            remotes.extend(fact.value.map(|remote| (fact.subject, remote)));
        }
        let mut projects = index.session_projects().await?;
        projects.extend(remotes.keys().cloned());
        projects.retain(|project| !project.contains("worktrees"));
        projects.sort();
        projects.dedup();
        Ok(Self { projects, remotes })
    }

    fn learn(&mut self, folder: &RecordedFolder, projects: &mut Projects<'_>) -> Option<Fact> {
        let worktree = loose_worktree(&folder.path);
        if let Some(worktree) = &worktree
            && let Some(owner) = self.owner_of(worktree, folder)
        {
            return Some(Fact::new(Kind::Folder, &folder.path, &folder.machine, Some(owner)));
        }
        // The first path that has a remote names the project, which an agent's worktree must not do.
        if worktree.is_some_and(|worktree| worktree.shared_path.is_some()) {
            return None;
        }

        let remote = folder.remote.as_ref()?;
        let project = projects.of(&folder.machine, &folder.path).path;
        if self.remotes.contains_key(&project) {
            return None;
        }
        self.remotes.insert(project.clone(), remote.clone());
        Some(Fact::new(Kind::Remote, &project, &folder.machine, Some(remote)))
    }

    /// One with its remote. Failing that, the nearest with its name, unless that has another remote.
    fn owner_of(&self, worktree: &LooseWorktree, folder: &RecordedFolder) -> Option<&str> {
        let recorded = folder.remote.as_ref();
        if recorded.is_some()
            && let Some(clone) = self.projects.iter().find(|project| self.remotes.get(*project) == recorded)
        {
            return Some(clone);
        }

        let may_be_same = |project: &&String| recorded.is_none() || !self.remotes.contains_key(*project);
        let has_name = |project: &&String| worktree.names.iter().any(|name| name == file_name(project));
        let namesakes = self.projects.iter().filter(has_name).filter(may_be_same);
        let mut by_nearness: Vec<(usize, &str)> =
            namesakes.map(|project| (shared_parts(project, &folder.path), project.as_str())).collect();
        by_nearness.sort_unstable();
        match by_nearness[..] {
            // Two that are equally near leave it open.
            [.., (second, _), (first, _)] if first == second => None,
            [.., (_, nearest)] => Some(nearest),
            [] => None,
        }
    }
}

/// How many folders two paths share from their start.
fn shared_parts(one: &str, other: &str) -> usize {
    let pairs = one.split(['/', '\\']).zip(other.split(['/', '\\']));
    pairs.take_while(|(a, b)| a == b).count()
}
