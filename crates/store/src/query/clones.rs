//! Finds projects that are plainly copies of one repository, though no git remote says so.

use std::collections::{HashMap, HashSet};

use recall_config::Folder;
use recall_model::{
    Filter, LikelyClone, ProjectCount,
    text::{file_name, joined},
};
use serde::Deserialize;

use super::{Clause, fragments::TURNS_PROJECT};
use crate::{Result, View};

/// With fewer, two projects may only follow the same conventions.
const MIN_SHARED_FILES: usize = 3;
/// The fewest folders above a file that make its path telling. Any project may have a `README.md` or a `src/main.rs`.
const TELLING_DEPTH: usize = 2;

#[derive(Deserialize)]
struct ChangedFile {
    project: String,
    /// Before any merge.
    own_project: String,
    cwd: String,
    path: String,
}

/// Paths from the top of a project.
type Files = HashSet<String>;

impl View {
    /// Each project once, beside the largest that it looks like.
    pub async fn likely_clones(&self) -> Result<Vec<LikelyClone>> {
        let files = self.changed_files_by_project().await?;
        let mut projects = self.projects().await?;
        projects.sort_by_key(|project| std::cmp::Reverse(project.turns));

        let mut clones = Vec::new();
        let mut originals: Vec<(ProjectCount, &Files)> = Vec::new();
        for project in projects {
            let Some(own) = files.get(&project.path) else { continue };
            let original = originals.iter().find(|(other, theirs)| are_clones(&project, own, other, theirs));
            match original {
                Some((of, theirs)) => {
                    clones.push(LikelyClone {
                        project,
                        of: of.clone(),
                        shared_files: own.intersection(theirs).count(),
                    });
                }
                None => originals.push((project, own)),
            }
        }
        Ok(clones)
    }

    async fn changed_files_by_project(&self) -> Result<HashMap<String, Files>> {
        let selection = self.select(&Filter::default()).await?;
        let text = format!(
            "SELECT json_group_array(json_array(project, own_project, cwd, path)) FROM (
                SELECT DISTINCT {TURNS_PROJECT} AS project, coalesce(t.own_project, s.project) AS own_project, t.cwd,
                    file.value AS path
                FROM turns t JOIN sessions s ON s.id = t.session, json_each(t.changed_files) file
                WHERE <selected>)"
        );
        let changed: Vec<ChangedFile> =
            self.json_value(Clause::new(text).with("<selected>", selection.condition()).into_sql()).await?;

        let mut files: HashMap<String, Files> = HashMap::new();
        for file in changed {
            let path = Folder::named(&joined(&file.cwd, &file.path));
            if let Some(inside) = Folder::named(&file.own_project).path_to(&path) {
                files.entry(file.project).or_default().insert(inside.to_owned());
            }
        }
        Ok(files)
    }
}

fn are_clones(one: &ProjectCount, its_files: &Files, other: &ProjectCount, their_files: &Files) -> bool {
    let shared: Vec<&String> = its_files.intersection(their_files).collect();
    let telling = shared.iter().filter(|path| path.matches('/').count() >= TELLING_DEPTH).count();
    let is_much_of_one = 2 * shared.len() >= its_files.len().min(their_files.len());
    if bare_name(&one.path) == bare_name(&other.path) {
        telling > 0 || (is_much_of_one && !shared.is_empty())
    } else {
        is_much_of_one && telling >= MIN_SHARED_FILES
    }
}

/// Without case and punctuation.
fn bare_name(path: &str) -> String {
    file_name(path).to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}
