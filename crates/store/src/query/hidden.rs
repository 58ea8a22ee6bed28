//! What was kept of a project before it was excluded. No handle shows it, unless it is asked to.

use std::collections::BTreeSet;

use recall_model::TurnId;

use super::{
    Clause,
    places::{known_folders, known_projects},
};
use crate::{Exclusions, Reader, Result, View};

/// The folders and projects in the index that are excluded now.
#[derive(Clone, Debug, Default)]
pub struct Hidden {
    pub folders: BTreeSet<String>,
    /// The turns that a `forget` has yet to erase.
    pub(crate) forgotten: BTreeSet<TurnId>,
}

impl Hidden {
    pub fn is_empty(&self) -> bool {
        self.folders.is_empty() && self.forgotten.is_empty()
    }

    /// Holds for a `turns t` that is hidden.
    pub(crate) fn condition(&self) -> Clause {
        if self.is_empty() {
            return Clause::new("0");
        }
        Clause::new(
            "(<belongs>
            OR t.key IN <forgotten>
            OR EXISTS (SELECT 1 FROM json_each(t.visited) visit WHERE visit.value IN <folders>)
            OR t.key IN (SELECT turn_key FROM transcripts WHERE turn_key IS NOT NULL AND cwd IN <folders>))",
        )
        .with("<belongs>", self.belongs())
        .with_list("<forgotten>", &self.forgotten)
        .with_list("<folders>", &self.folders)
    }

    /// Holds for a `turns t` that was typed in an excluded project, or whose session began in one.
    fn belongs(&self) -> Clause {
        Clause::new("(t.cwd IN <folders> OR coalesce(t.own_project, '') IN <folders> OR t.session IN (<sessions>))")
            .with_list("<folders>", &self.folders)
            .with("<sessions>", sessions_begun_in(&self.folders))
    }
}

/// Selects the ids of the sessions that began in one of `places`, which are folders or projects.
pub(super) fn sessions_begun_in(places: &BTreeSet<String>) -> Clause {
    Clause::new(
        "SELECT id FROM sessions WHERE project IN <places>
        UNION SELECT session FROM transcripts WHERE subagent_id IS NULL AND cwd IN <places>",
    )
    .with_list("<places>", places)
}

impl View {
    pub(crate) async fn hidden(&self) -> Result<Hidden> {
        let excluded = self.hidden_by(&self.exclusions).await?;
        Ok(Hidden { forgotten: self.forgetting.turns.clone(), ..excluded })
    }
}

impl Reader {
    pub async fn hidden_by(&self, exclusions: &Exclusions) -> Result<Hidden> {
        if exclusions.is_empty() {
            return Ok(Hidden::default());
        }
        let mut db = self.index.connect().await?;
        let mut folders = known_folders(&mut db).await?;
        folders.extend(known_projects(&mut db).await?.into_iter().map(|project| project.own_path));
        Ok(Hidden {
            folders: folders.into_iter().filter(|folder| exclusions.hold(folder)).collect(),
            ..Hidden::default()
        })
    }

    /// Those that only visited an excluded project count too.
    pub async fn count_hidden(&self, hidden: &Hidden) -> Result<usize> {
        let count = Clause::new("SELECT count(*) FROM turns t WHERE <hidden>").with("<hidden>", hidden.condition());
        self.count_rows(count.into_sql()).await
    }

    /// The turns that belong to an excluded project, deleted or not. One that only visited it does not.
    pub async fn turns_of(&self, hidden: &Hidden) -> Result<Vec<TurnId>> {
        let ids = Clause::new("SELECT json_group_array(t.id ORDER BY t.slot DESC) FROM turns t WHERE <belongs>")
            .with("<belongs>", hidden.belongs());
        self.json_value(ids.into_sql()).await
    }
}
