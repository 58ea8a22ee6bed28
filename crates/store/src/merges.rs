//! Merging projects, and separating them again.
//!
//! A merged folder has two facts. The one with no name says which project it counts as, so that a query takes one
//! step. The other says which project the person chose, so that a folder can leave with what was merged into it.

use std::{collections::HashMap, iter};

use crate::{
    Error, Result, Store,
    library::{Fact, Kind},
};

const CHOSEN: &str = "chosen";

impl Store {
    /// Makes `project`, and whatever was merged into it, part of `into`.
    pub async fn merge_project(&self, project: &str, into: &str) -> Result<()> {
        let merges = self.reader().merges().await?;

        // `into` may itself be part of another project.
        let merge_of_target = merges.iter().find(|merge| merge.path == into);
        let whole = merge_of_target.map_or(into, |merge| &merge.project);
        if project == whole || project == into {
            return Err(Error::refused("a project cannot be merged into itself", "Choose another project."));
        }

        let chosen = self.chosen_projects().await?;
        let mut changes = Vec::new();
        for merge in merges.iter().filter(|merge| merge.project == project) {
            changes.push(Fact::new(Kind::Merge, &merge.path, "", Some(whole)));
            // The first release did not record the choice.
            if !chosen.contains_key(&merge.path) {
                changes.push(Fact::new(Kind::Merge, &merge.path, CHOSEN, Some(project)));
            }
        }
        changes.push(Fact::new(Kind::Merge, project, "", Some(whole)));
        changes.push(Fact::new(Kind::Merge, project, CHOSEN, Some(into)));
        self.library.record(&changes).await
    }

    /// Whatever was merged into `project` stays part of it.
    pub async fn unmerge_project(&self, project: &str) -> Result<()> {
        let chosen = self.chosen_projects().await?;
        let mut changes =
            vec![Fact::new(Kind::Merge, project, "", None), Fact::new(Kind::Merge, project, CHOSEN, None)];
        for folder in chosen.keys().filter(|folder| *folder != project) {
            // Choices made on two machines can form a ring.
            let mut way_up = iter::successors(chosen.get(folder), |above| chosen.get(*above)).take(chosen.len());
            if way_up.any(|above| above == project) {
                changes.push(Fact::new(Kind::Merge, folder, "", Some(project)));
            }
        }
        self.library.record(&changes).await
    }

    /// By the path of each merged folder.
    async fn chosen_projects(&self) -> Result<HashMap<String, String>> {
        let mut facts = self.library.facts(Kind::Merge).await?;
        facts.retain(|fact| fact.name == CHOSEN);
        Ok(facts.into_iter().filter_map(|fact| Some((fact.subject, fact.value?))).collect())
    }
}
