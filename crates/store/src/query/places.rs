//! What a person means by `-p`: a folder, a project's name, or part of one.

use std::{collections::BTreeSet, path::Path};

use recall_config::{Folder, Platform};
use recall_model::text::{dashed, file_name};
use serde::Deserialize;
use sqlx::SqliteConnection;
use unicode_normalization::UnicodeNormalization;

use super::{
    fragments::{alias_of, merged},
    project_names::ProjectNames,
};
use crate::{Error, Result, View, index::SESSION_PROJECTS, repository::project_of, sql};

/// Where the turns are that `-p` chose.
#[derive(Clone, Debug, Default)]
pub struct ChosenPlaces {
    /// As the index names them, before any merge.
    pub projects: BTreeSet<String>,
    /// Folders whose turns are chosen, whatever their project.
    pub folders: BTreeSet<String>,
    /// Sessions that `import-file` gave this name.
    pub(super) labelled: BTreeSet<i64>,
}

impl ChosenPlaces {
    fn is_empty(&self) -> bool {
        self.projects.is_empty() && self.folders.is_empty() && self.labelled.is_empty()
    }
}

#[derive(Deserialize)]
pub(super) struct KnownProject {
    /// As the index names it.
    pub own_path: String,
    /// What it counts as, after merges.
    pub path: String,
    pub alias: Option<String>,
}

/// The name that `import-file` gave a session.
struct Label {
    session: i64,
    name: String,
}

impl KnownProject {
    fn names(&self) -> Vec<String> {
        let mut names =
            vec![file_name(&self.path).to_owned(), file_name(&self.own_path).to_owned(), dashed(&self.own_path)];
        names.extend(self.alias.clone());
        names
    }

    fn mentions(&self, part: &str) -> bool {
        let wanted = folded(part);
        let holds_part = |text: &str| folded(text).contains(&wanted);
        if holds_part(&self.own_path) || holds_part(&self.path) || self.alias.as_deref().is_some_and(holds_part) {
            return true;
        }
        // Scripts for older tools name a project by its path with dashes.
        folded(&dashed(&self.own_path)).contains(&folded(&part.replace('/', "-")))
    }
}

fn folded(text: &str) -> String {
    text.nfc().collect::<String>().to_lowercase().replace('\\', "/")
}

pub(super) async fn known_projects(db: &mut SqliteConnection) -> Result<Vec<KnownProject>> {
    let alias = alias_of("path");
    let path = merged("own_path");
    let query = format!(
        "SELECT json_group_array(json_array(own_path, path, {alias})) FROM (
            SELECT own_path, {path} AS path FROM (
                SELECT project AS own_path FROM ({SESSION_PROJECTS})
                UNION SELECT own_project FROM turns WHERE own_project IS NOT NULL
                UNION SELECT project FROM documents WHERE project != ''))"
    );
    let projects: String = sqlx::query_scalar(sqlx::AssertSqlSafe(query)).fetch_one(db).await?;
    sql::from_json(&projects)
}

async fn known_labels(db: &mut SqliteConnection) -> Result<Vec<Label>> {
    let query = sqlx::query_as(
        "SELECT s.id, f.value FROM library.facts f
        JOIN sessions s ON f.subject IN (s.session_id, s.agent || ':' || s.session_id)
        WHERE f.kind = 'label' AND f.value IS NOT NULL",
    );
    let rows: Vec<(i64, String)> = query.fetch_all(db).await?;
    Ok(rows.into_iter().map(|(session, name)| Label { session, name }).collect())
}

pub(super) async fn known_folders(db: &mut SqliteConnection) -> Result<Vec<String>> {
    let folders = sqlx::query_scalar("SELECT json_group_array(path) FROM (SELECT DISTINCT path FROM folders)");
    let folders: String = folders.fetch_one(db).await?;
    sql::from_json(&folders)
}

impl View {
    /// With `never_guesses`, a name must be that of exactly one project.
    pub async fn places(&self, asked: &str, never_guesses: bool) -> Result<ChosenPlaces> {
        let mut db = self.index.connect().await?;
        let mut projects = known_projects(&mut db).await?;
        let listed = ProjectNames::among(&projects);
        projects.retain(|project| !self.exclusions.hold(&project.own_path));

        let is_listed_so = |project: &KnownProject| asked.ends_with(')') && listed.of(&project.path) == asked;
        if projects.iter().any(is_listed_so) {
            return Ok(whole_projects(&projects, never_guesses, is_listed_so));
        }

        let name = asked.trim_end_matches(['/', '\\']);
        if name == "." {
            let here = std::env::current_dir()?;
            let folder = Folder::at(project_of(&here, &self.locations.home).unwrap_or(here));
            let is_here = |project: &KnownProject| folder.is(&Folder::named(&project.own_path));
            return Ok(whole_projects(&projects, never_guesses, is_here));
        }

        let is_relative_folder = name.contains(['/', '\\']) && Path::new(name).is_dir();
        if Folder::is_path(asked) || is_relative_folder {
            let folder = self.folder_at(asked)?;
            let folders = known_folders(&mut db).await?;
            return Ok(inside(&folder, &projects, folders, never_guesses));
        }

        let labels = known_labels(&mut db).await?;
        named(name, &projects, &labels, never_guesses)
    }

    /// Every folder that belongs to `places`: one that was named, or whose nearest project was chosen.
    pub async fn folders_in(&self, places: &ChosenPlaces) -> Result<BTreeSet<String>> {
        let mut db = self.index.connect().await?;
        let projects = known_projects(&mut db).await?;
        let projects: Vec<ProjectFolder> = projects.into_iter().map(ProjectFolder::of).collect();

        // A session that began in the home folder does not make all that is under it one project.
        let home = Folder::at(&self.locations.home);
        let mut chosen = places.projects.clone();
        chosen.retain(|project| !Folder::at(project).contains(&home));

        let mut folders = &chosen | &places.folders;
        for path in known_folders(&mut db).await? {
            let nearest = nearest_project(&path, &projects, &self.locations.home);
            if nearest.is_some_and(|project| chosen.contains(&project.path)) {
                folders.insert(path);
            }
        }
        folders.remove("");
        Ok(folders)
    }

    /// A folder as a person typed it.
    pub fn folder_at(&self, typed: &str) -> Result<Folder> {
        // A path with a drive letter is from a Windows machine, and cannot be looked up here.
        let is_foreign = Platform::HERE != Platform::Windows && typed.as_bytes().get(1) == Some(&b':');
        if is_foreign {
            return Ok(Folder::named(typed));
        }
        let expanded = self.locations.expand(Path::new(typed));
        Ok(Folder::at(std::path::absolute(expanded)?))
    }
}

struct ProjectFolder {
    /// As the index names it.
    path: String,
    folder: Folder,
}

impl ProjectFolder {
    fn of(project: KnownProject) -> Self {
        Self { folder: Folder::named(&project.own_path), path: project.own_path }
    }
}

/// The project of the repository that `path` is in. Outside a repository, the innermost project around it.
fn nearest_project<'a>(path: &str, projects: &'a [ProjectFolder], home: &Path) -> Option<&'a ProjectFolder> {
    let folder = Folder::at(path);
    let repository = project_of(Path::new(path), home).map(Folder::at);
    let around = projects.iter().filter(|project| match &repository {
        Some(repository) => project.folder.is(repository),
        None => project.folder.contains(&folder),
    });
    around.max_by_key(|project| project.path.len())
}

/// The projects that pass, with their clones and what was merged with them. With `never_guesses`, another folder that
/// is still on this machine has to pass by itself.
fn whole_projects(
    projects: &[KnownProject],
    never_guesses: bool,
    passes: impl Fn(&KnownProject) -> bool,
) -> ChosenPlaces {
    let paths: BTreeSet<&String> =
        projects.iter().filter(|project| passes(project)).map(|project| &project.path).collect();
    let is_spared = |project: &KnownProject| never_guesses && !passes(project) && Path::new(&project.own_path).is_dir();
    let parts = projects.iter().filter(|project| paths.contains(&project.path) && !is_spared(project));
    ChosenPlaces { projects: parts.map(|project| project.own_path.clone()).collect(), ..ChosenPlaces::default() }
}

fn inside(folder: &Folder, projects: &[KnownProject], folders: Vec<String>, never_guesses: bool) -> ChosenPlaces {
    let is_dashed = |path: &str| folder.spellings().iter().any(|spelling| dashed(spelling) == path);
    let holds = |path: &str| folder.contains(&Folder::at(path)) || is_dashed(path);
    let mut chosen = whole_projects(projects, never_guesses, |project| holds(&project.own_path));
    chosen.folders.extend(folders.into_iter().filter(|path| holds(path)));
    chosen
}

/// Tries the name as it was typed, then in any case, and last as a part of a name.
fn named(name: &str, projects: &[KnownProject], labels: &[Label], never_guesses: bool) -> Result<ChosenPlaces> {
    let as_typed = |known: &str| known.nfc().eq(name.nfc());
    let in_any_case = |known: &str| folded(known) == folded(name);

    let mut chosen = with_whole_name(projects, labels, never_guesses, as_typed);
    if chosen.is_empty() {
        chosen = with_whole_name(projects, labels, never_guesses, in_any_case);
    }
    if chosen.is_empty() {
        return with_part_of_name(name, projects, labels, never_guesses);
    }

    let paths = paths_of(&chosen, projects);
    if never_guesses && paths.len() > 1 {
        return Err(refusal(&format!("{name:?} is the name of {} projects", paths.len()), &paths));
    }
    Ok(chosen)
}

fn with_whole_name(
    projects: &[KnownProject],
    labels: &[Label],
    never_guesses: bool,
    is_name: impl Fn(&str) -> bool,
) -> ChosenPlaces {
    let has_name = |project: &KnownProject| project.names().iter().any(|known| is_name(known));
    let mut chosen = whole_projects(projects, never_guesses, has_name);
    chosen.labelled = labels.iter().filter(|label| is_name(&label.name)).map(|label| label.session).collect();
    chosen
}

/// Any match is a guess.
fn with_part_of_name(
    part: &str,
    projects: &[KnownProject],
    labels: &[Label],
    never_guesses: bool,
) -> Result<ChosenPlaces> {
    let mut chosen = whole_projects(projects, never_guesses, |project| project.mentions(part));
    let mentioning = labels.iter().filter(|label| folded(&label.name).contains(&folded(part)));
    chosen.labelled = mentioning.map(|label| label.session).collect();

    if never_guesses && !chosen.is_empty() {
        let mut candidates = paths_of(&chosen, projects);
        let chosen_labels = labels.iter().filter(|label| chosen.labelled.contains(&label.session));
        candidates.extend(chosen_labels.map(|label| label.name.as_str()));
        return Err(refusal(&format!("no project is called {part:?}"), &candidates));
    }
    Ok(chosen)
}

fn paths_of<'a>(chosen: &ChosenPlaces, projects: &'a [KnownProject]) -> BTreeSet<&'a str> {
    projects
        .iter()
        .filter(|project| chosen.projects.contains(&project.own_path))
        .map(|project| project.path.as_str())
        .collect()
}

fn refusal(problem: &str, candidates: &BTreeSet<&str>) -> Error {
    let listed: String = candidates.iter().flat_map(|path| ["\n  ", path]).collect();
    Error::refused(format!("{problem}. It could mean:{listed}"), "Give one of those folders to -p.")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(name: &str, never_guesses: bool) -> String {
        let project = |path: &str| KnownProject { own_path: path.into(), path: path.into(), alias: None };
        let projects = ["/a/shop", "/a/workshop", "/a/blog", "/b/blog", "/a/caf\u{e9}"].map(project);
        match named(name, &projects, &[], never_guesses) {
            Ok(places) => Vec::from_iter(places.projects).join(" "),
            Err(error) => format!("refused: {}", error.to_string().split_whitespace().last().unwrap()),
        }
    }

    #[test]
    fn a_whole_name_means_that_project_alone() {
        assert_eq!([chosen("shop", false), chosen("Shop", true)], ["/a/shop", "/a/shop"]);
        assert_eq!(chosen("cafe\u{301}", true), "/a/caf\u{e9}");
    }

    #[test]
    fn what_destroys_never_guesses() {
        assert_eq!([chosen("sho", false), chosen("blog", false)], ["/a/shop /a/workshop", "/a/blog /b/blog"]);
        assert_eq!([chosen("works", true), chosen("blog", true)], ["refused: /a/workshop", "refused: /b/blog"]);
    }
}
