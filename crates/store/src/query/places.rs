//! What a person means by `-p`: a folder, a project's name, or part of one.

use std::{collections::BTreeSet, path::Path};

use recall_config::Folder;
use recall_model::text::{dashed, file_name};
use serde::Deserialize;
use sqlx::SqliteConnection;
use unicode_normalization::UnicodeNormalization;

use super::fragments::{alias_of, merged};
use crate::{Error, Result, View, repository::project_of, sql};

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

#[derive(Deserialize)]
pub(super) struct KnownProject {
    /// As the index names it.
    pub own_path: String,
    /// What it counts as, after merges.
    pub path: String,
    alias: Option<String>,
}

impl KnownProject {
    fn names(&self) -> Vec<String> {
        let names = [file_name(&self.path), file_name(&self.own_path), &dashed(&self.own_path)].map(str::to_owned);
        names.into_iter().chain(self.alias.clone()).collect()
    }

    /// Scripts for older tools name a project by its path with dashes.
    fn mentions(&self, part: &str) -> bool {
        let texts = [&self.own_path, &self.path].into_iter().chain(&self.alias);
        texts.map(|text| folded(text)).any(|text| text.contains(&folded(part)))
            || folded(&dashed(&self.own_path)).contains(&folded(&part.replace('/', "-")))
    }
}

fn folded(text: &str) -> String {
    text.nfc().collect::<String>().to_lowercase().replace('\\', "/")
}

pub(super) async fn known_projects(db: &mut SqliteConnection) -> Result<Vec<KnownProject>> {
    let projects = format!(
        "SELECT json_group_array(json_array(own_path, path, {})) FROM (SELECT own_path, {} AS path FROM (
            SELECT project AS own_path FROM sessions UNION SELECT own_project FROM turns WHERE own_project IS NOT NULL
            UNION SELECT project FROM documents WHERE project != ''))",
        alias_of("path"),
        merged("own_path"),
    );
    let projects: String = sqlx::query_scalar(sqlx::AssertSqlSafe(projects)).fetch_one(db).await?;
    sql::from_json(&projects)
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
        projects.retain(|project| !self.exclusions.hold(&project.own_path));
        let name = asked.trim_end_matches(['/', '\\']);
        if name == "." {
            let here = std::env::current_dir()?;
            let project = project_of(&here, &self.locations.home).unwrap_or(here);
            return Ok(whole_projects(&projects, never_guesses, |known| {
                Folder::at(&project).is(&Folder::named(&known.own_path))
            }));
        }
        let is_relative_folder = name.contains(['/', '\\']) && Path::new(name).is_dir();
        if Folder::is_path(asked) || is_relative_folder {
            return Ok(inside(&self.folder_at(asked)?, &projects, known_folders(&mut db).await?, never_guesses));
        }
        let labels = sqlx::query_as(
            "SELECT s.id, f.value FROM library.facts f JOIN sessions s ON f.subject IN (s.session_id, s.agent || ':' || s.session_id)
            WHERE f.kind = 'label' AND f.value IS NOT NULL",
        );
        named(name, &projects, &labels.fetch_all(&mut *db).await?, never_guesses)
    }

    /// Every folder that belongs to `places`: one that was named, or whose nearest project was chosen.
    pub async fn folders_in(&self, places: &ChosenPlaces) -> Result<BTreeSet<String>> {
        let mut db = self.index.connect().await?;
        let projects = known_projects(&mut db).await?;
        let projects: Vec<_> =
            projects.iter().map(|project| (Folder::named(&project.own_path), &project.own_path)).collect();
        // A session that began in the home folder does not make all that is under it one project.
        let home = Folder::at(&self.locations.home);
        let mut chosen = places.projects.clone();
        chosen.retain(|project| !Folder::at(project).contains(&home));
        let mut folders = &chosen | &places.folders;
        for path in known_folders(&mut db).await? {
            let folder = Folder::at(&path);
            let repository = project_of(Path::new(&path), &self.locations.home).map(Folder::at);
            let around = projects.iter().filter(|(project, _)| match &repository {
                Some(repository) => project.is(repository),
                None => project.contains(&folder),
            });
            if around.max_by_key(|(_, path)| path.len()).is_some_and(|(_, path)| chosen.contains(*path)) {
                folders.insert(path);
            }
        }
        folders.remove("");
        Ok(folders)
    }

    /// A folder as a person typed it.
    pub fn folder_at(&self, typed: &str) -> Result<Folder> {
        let is_foreign =
            recall_config::Platform::HERE != recall_config::Platform::Windows && typed.as_bytes().get(1) == Some(&b':');
        if is_foreign {
            return Ok(Folder::named(typed));
        }
        Ok(Folder::at(std::path::absolute(self.locations.expand(Path::new(typed)))?))
    }
}

/// The projects that pass, with their clones and what was merged with them. With `never_guesses`, another folder that is
/// still on this machine has to pass by itself.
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

fn named(name: &str, projects: &[KnownProject], labels: &[(i64, String)], never_guesses: bool) -> Result<ChosenPlaces> {
    let labelled = |passes: &dyn Fn(&str) -> bool| -> BTreeSet<i64> {
        labels.iter().filter(|(_, label)| passes(label)).map(|(session, _)| *session).collect()
    };
    let as_typed = |known: &str| known.nfc().eq(name.nfc());
    let in_any_case = |known: &str| folded(known) == folded(name);
    for is_name in [&as_typed as &dyn Fn(&str) -> bool, &in_any_case] {
        let mut chosen =
            whole_projects(projects, never_guesses, |project| project.names().iter().any(|known| is_name(known)));
        chosen.labelled = labelled(is_name);
        let paths = paths_of(&chosen, projects);
        if never_guesses && paths.len() > 1 {
            return Err(refusal(&format!("{name:?} is the name of {} projects", paths.len()), &paths));
        }
        if !paths.is_empty() || !chosen.labelled.is_empty() {
            return Ok(chosen);
        }
    }
    let mut chosen = whole_projects(projects, never_guesses, |project| project.mentions(name));
    chosen.labelled = labelled(&|label| folded(label).contains(&folded(name)));
    if never_guesses && !(chosen.projects.is_empty() && chosen.labelled.is_empty()) {
        let mut candidates = paths_of(&chosen, projects);
        candidates.extend(
            labels.iter().filter(|(session, _)| chosen.labelled.contains(session)).map(|(_, label)| label.as_str()),
        );
        return Err(refusal(&format!("no project is called {name:?}"), &candidates));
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
