//! Tells whether a path in an old turn is a given file, in any worktree or clone of its project.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use recall_config::Folder;
use recall_history::History;
use recall_model::{TurnSummary, text::file_name};
use recall_store::{
    Result,
    repository::{checkout_of, project_of},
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
    home: PathBuf,
}

impl Place {
    /// The file need not exist any more.
    pub async fn of(history: &History, path: &Path) -> Result<Self> {
        let given = std::path::absolute(path)?;
        let home = history.locations.home.clone();
        let file = Folder::at(&given);
        let path = dunce::canonicalize(&given).unwrap_or(given);

        let projects: Vec<_> =
            history.projects().await?.into_iter().map(|project| PathBuf::from(project.path)).collect();
        let top = match checkout_of(&path, &home) {
            Ok(Some(checkout)) => checkout.top,
            // The checkout may be gone, or unreadable.
            _ => innermost_holding(projects, &file).unwrap_or_else(|| path.with_file_name("")),
        };

        let repository = project_of(&top, &home).unwrap_or_else(|| top.clone());
        let own = repository.to_string_lossy().into_owned();
        let project = history.project_at(&own).await?;
        let clones = history.paths_of(&project).await?.iter().chain([&own]).map(Folder::at).collect();

        let inside = Folder::at(&top).path_to(&file).unwrap_or(file.spellings()[1]).to_owned();
        let former = former_names(&top, &inside);
        Ok(Self { path, file, inside, former, project, clones, home })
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
        if self.file.is(&Folder::at(&edited)) {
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
        if let Some(worktree) = recall_agents::split_worktree(top) {
            return self.is_clone(worktree.repository) && !worktree.rest.contains('/');
        }
        // A worktree that is gone is known by the session that worked in it.
        let top = Folder::named(top);
        let overlaps_clone = self.clones.iter().any(|clone| clone.contains(&top) || top.contains(clone));
        turn.project == self.project && top.contains(&Folder::named(&turn.cwd)) && !overlaps_clone
    }
}

fn innermost_holding(projects: Vec<PathBuf>, file: &Folder) -> Option<PathBuf> {
    projects.into_iter().filter(|project| project.is_absolute() && Folder::at(project).contains(file)).max()
}

/// An agent may give a path from the turn's folder.
pub fn full_path(edited: &str, turn: &TurnSummary) -> String {
    let has_drive_letter = edited.get(1..2) == Some(":");
    let is_full = edited.starts_with(['/', '\\']) || has_drive_letter;
    let full = if is_full { edited.to_owned() } else { format!("{}/{edited}", turn.cwd) };
    Folder::named(&full).spellings()[0].to_owned()
}
