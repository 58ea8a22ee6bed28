//! Names for projects, such that no two are listed alike.

use std::collections::{BTreeSet, HashMap};

use recall_model::text::file_name;
use sqlx::SqliteConnection;

use super::places::{KnownProject, known_projects};
use crate::Result;

/// By the path that each project counts as.
#[derive(Default)]
pub(super) struct ProjectNames(HashMap<String, String>);

impl ProjectNames {
    pub async fn load(db: &mut SqliteConnection) -> Result<Self> {
        Ok(Self::among(&known_projects(db).await?))
    }

    pub fn among(projects: &[KnownProject]) -> Self {
        let mut paths_by_name: HashMap<&str, BTreeSet<&str>> = HashMap::new();
        for project in projects {
            let name = project.alias.as_deref().unwrap_or(file_name(&project.path));
            paths_by_name.entry(name).or_default().insert(&project.path);
        }

        let mut names = HashMap::new();
        for (name, paths) in paths_by_name {
            let paths = Vec::from_iter(paths);
            if let [only] = paths[..] {
                names.insert(only.to_owned(), name.to_owned());
                continue;
            }
            for (path, mark) in paths.iter().zip(marks(&paths)) {
                names.insert((*path).to_owned(), format!("{name} ({mark})"));
            }
        }
        Self(names)
    }

    pub fn of(&self, path: &str) -> String {
        self.0.get(path).map_or(file_name(path), String::as_str).to_owned()
    }
}

/// For each path, the nearest folder that is in none of the others. Failing that, as much of its end as it takes.
fn marks(paths: &[&str]) -> Vec<String> {
    let parts: Vec<Vec<&str>> = paths.iter().map(|path| path.split(['/', '\\']).collect()).collect();
    let mut paths_with_part: HashMap<&str, usize> = HashMap::new();
    for part in parts.iter().flat_map(BTreeSet::from_iter) {
        *paths_with_part.entry(part).or_default() += 1;
    }

    let mut marks = Vec::new();
    for own in &parts {
        let own_folder = own.iter().rev().find(|part| !part.is_empty() && paths_with_part[*part] == 1);
        marks.push(own_folder.map_or_else(|| telling_end(own, &parts), |folder| (*folder).to_owned()));
    }
    marks
}

/// The shortest end of `own` that no other path has, without the name itself.
fn telling_end(own: &[&str], all: &[Vec<&str>]) -> String {
    let is_telling = |start: &usize| all.iter().filter(|other| other.ends_with(&own[*start..])).count() == 1;
    let name_at = own.len() - 1;
    let start = (0..name_at).rev().find(is_telling).unwrap_or(0);
    let end = own[start..name_at].join("/");
    if end.is_empty() { "/".to_owned() } else { end }
}

#[cfg(test)]
mod tests {
    #[test]
    fn namesakes_are_told_apart_by_as_little_as_will_do() {
        let paths = ["/home/kim/src/shop", "/home/sam/src/shop", "/home/sam/src/old/shop", r"D:\shop"];
        assert_eq!(super::marks(&paths), ["kim", "sam/src", "old", "D:"]);
    }
}
