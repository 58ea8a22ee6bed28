//! The folders in which to look for history that agents keep inside projects.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use recall_config::{Config, Locations};

/// Deep enough for `~/code/<host>/<owner>/<repository>`.
const MAX_DEPTH: usize = 3;

/// The projects that are known already, and those in and under `project_folders`.
pub fn to_look_in(locations: &Locations, config: &Config, known_projects: &[String]) -> Vec<PathBuf> {
    let known = known_projects.iter().map(PathBuf::from);
    let mut projects: BTreeSet<PathBuf> = known.filter(|project| project.is_absolute()).collect();
    for folder in &config.project_folders {
        add_under(folder, MAX_DEPTH, locations, &mut projects);
    }
    projects.into_iter().collect()
}

/// It does not look inside a repository.
fn add_under(folder: &Path, depth: usize, locations: &Locations, projects: &mut BTreeSet<PathBuf>) {
    projects.insert(folder.to_owned());
    let is_named = depth == MAX_DEPTH;
    if depth == 0 || !locations.can_look_unasked(folder) || (!is_named && folder.join(".git").exists()) {
        return;
    }
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let is_passed_over = name.as_encoded_bytes().starts_with(b".") || name == "node_modules";
        if !is_passed_over && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            add_under(&entry.path(), depth - 1, locations, projects);
        }
    }
}
