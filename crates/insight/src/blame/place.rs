//! Tells whether a path in an old turn is a given file, in any worktree or clone of its project.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use recall_config::Folder;
use recall_history::History;
use recall_model::{
    ProjectCount, TurnSummary,
    text::{file_name, is_full_path, joined},
};
use recall_store::{
    Result,
    repository::{checkout_of, owner_of_worktree, project_of},
};

use super::renames::{FormerName, former_names};

#[derive(Clone)]
pub struct Place {
    pub path: PathBuf,
    file: Folder,
    /// Its path inside its checkout.
    pub inside: String,
    former: Vec<FormerName>,
    project: String,
    /// Every folder that is, or was, a clone of the project.
    clones: Vec<Folder>,
    /// The same path in other projects, for a file that was named only by its ending.
    pub(super) twins: Vec<Folder>,
    home: PathBuf,
}

impl Place {
    /// `path` is whole, and may be another system's. The file need not exist any more.
    pub async fn of(history: &History, path: &str) -> Result<Self> {
        let home = history.locations.home.clone();
        let file = history.folder_at(path)?;
        let path = PathBuf::from(file.shown());

        let top = match checkout_of(&path, &home) {
            Ok(Some(checkout)) => checkout.top.to_string_lossy().into_owned(),
            // The checkout may be gone, or unreadable.
            _ => innermost_holding(history.projects().await?, &file).unwrap_or_else(|| parent_of(&file)),
        };

        let own = project_of(top.as_ref(), &home).map_or(top.clone(), |main| main.to_string_lossy().into_owned());
        let project = history.project_at(&own).await?;
        let clones = history.paths_of(&project).await?.iter().chain([&own]).map(Folder::at).collect();

        let inside = Folder::at(&top).path_to(&file).unwrap_or(file.spellings()[1]).to_owned();
        let former = former_names(top.as_ref(), &inside);
        Ok(Self { path, file, inside, former, project, clones, twins: Vec::new(), home })
    }

    /// Every name that the file has had.
    pub(super) fn names(&self) -> BTreeSet<&str> {
        let mut names = BTreeSet::from([file_name(&self.inside)]);
        names.extend(self.former.iter().map(|former| file_name(&former.inside)));
        names
    }

    /// `edited` is a path as the turn's tool was given it.
    pub fn is(&self, edited: &str, turn: &TurnSummary) -> bool {
        let edited = full_path(edited, turn);
        let edited_file = Folder::at(&edited);
        if self.file.is(&edited_file) || self.twins.iter().any(|twin| twin.is(&edited_file)) {
            return true;
        }
        if self.is_inside(&edited, &self.inside, turn) {
            return true;
        }
        self.former.iter().any(|former| turn.at < former.until && self.is_inside(&edited, &former.inside, turn))
    }

    /// Whether `edited` is the path `inside` of one of the project's checkouts.
    fn is_inside(&self, edited: &str, inside: &str, turn: &TurnSummary) -> bool {
        let Some(top) = edited.strip_suffix(inside).and_then(|top| top.strip_suffix('/')) else { return false };
        self.is_clone(top) || self.is_worktree(top, turn)
    }

    fn is_clone(&self, path: impl AsRef<Path>) -> bool {
        let folder = Folder::at(path);
        self.clones.iter().any(|clone| clone.is(&folder))
    }

    fn is_worktree(&self, top: &str, turn: &TurnSummary) -> bool {
        if Path::new(top).join(".git").exists() {
            return project_of(top.as_ref(), &self.home).is_some_and(|project| self.is_clone(project));
        }
        if let Some(repository) = owner_of_worktree(top) {
            // A worktree's name may have several parts, as a branch's does.
            let has_plain_name = top.rsplit('/').nth(1).is_some_and(|parent| parent.ends_with("worktrees"));
            return self.is_clone(repository) && (has_plain_name || Folder::named(top).is(&Folder::named(&turn.cwd)));
        }
        // A worktree that is gone is known by the session that worked in it.
        let top = Folder::named(top);
        let overlaps_clone = self.clones.iter().any(|clone| clone.contains(&top) || top.contains(clone));
        turn.project == self.project && top.contains(&Folder::named(&turn.cwd)) && !overlaps_clone
    }
}

fn innermost_holding(projects: Vec<ProjectCount>, file: &Folder) -> Option<String> {
    let paths = projects.into_iter().map(|project| project.path);
    paths.filter(|path| is_full_path(path) && Folder::at(path).contains(file)).max_by_key(String::len)
}

fn parent_of(file: &Folder) -> String {
    let (parent, _) = file.spellings()[1].rsplit_once('/').unwrap_or_default();
    parent.to_owned()
}

/// An agent may give a path from the turn's folder.
pub fn full_path(edited: &str, turn: &TurnSummary) -> String {
    Folder::named(&joined(&turn.cwd, edited)).spellings()[0].to_owned()
}
