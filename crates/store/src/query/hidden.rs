//! What was kept of a project before it was excluded. No handle shows it, unless it is asked to.

use std::collections::BTreeSet;

use recall_model::TurnId;

use super::places::{known_folders, known_projects};
use crate::{
    Exclusions, Reader, Result, View,
    sql::{self, Sql},
};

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

    /// Appends a condition that holds for a hidden `turns t`.
    pub(crate) fn push_condition<'a>(&self, sql: &'a mut Sql) -> &'a mut Sql {
        if self.is_empty() {
            return sql.push("0");
        }
        self.push_typed_there(sql.push("("));
        sql::push_among(sql.push(" OR t.key"), &self.forgotten);
        sql.push(" OR EXISTS (SELECT 1 FROM json_each(t.visited) visit WHERE visit.value");
        sql::push_among(sql, &self.folders);
        sql.push(") OR t.key IN (SELECT turn_key FROM transcripts WHERE turn_key IS NOT NULL AND cwd");
        sql::push_among(sql, &self.folders).push("))")
    }

    fn push_typed_there<'a>(&self, sql: &'a mut Sql) -> &'a mut Sql {
        for column in ["t.cwd", " OR coalesce(t.own_project, '')"] {
            sql::push_among(sql.push(column), &self.folders);
        }
        self.push_sessions(sql.push(" OR t.session IN (")).push(")")
    }

    /// The sessions that began in an excluded project.
    pub(crate) fn push_sessions<'a>(&self, sql: &'a mut Sql) -> &'a mut Sql {
        sql::push_among(sql.push("SELECT id FROM sessions WHERE project"), &self.folders);
        sql::push_among(
            sql.push(" UNION SELECT session FROM transcripts WHERE subagent_id IS NULL AND cwd"),
            &self.folders,
        )
    }
}

impl View {
    pub(crate) async fn hidden(&self) -> Result<Hidden> {
        Ok(Hidden { forgotten: self.forgetting.turns.clone(), ..self.hidden_by(&self.exclusions).await? })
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
        let mut sql = Sql::new("SELECT json_quote(count(*)) FROM turns t WHERE ");
        hidden.push_condition(&mut sql);
        self.json_value(sql).await
    }

    /// The turns that belong to an excluded project, deleted or not. One that only visited it does not.
    pub async fn turns_of(&self, hidden: &Hidden) -> Result<Vec<TurnId>> {
        let mut sql = Sql::new("SELECT json_group_array(t.id ORDER BY t.slot DESC) FROM turns t WHERE ");
        hidden.push_typed_there(&mut sql);
        self.json_value(sql).await
    }
}
