//! A filter with its project looked up and the excluded projects left out. Every list, search and total goes through one.

use recall_model::Filter;
use unicode_normalization::UnicodeNormalization;

use super::{
    fragments::turns_with,
    hidden::Hidden,
    places::{ChosenPlaces, known_projects},
};
use crate::{
    Result, View,
    index::session_number,
    library::Kind,
    sql::{Sql, push_among},
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    pub filter: Filter,
    pub hidden: Hidden,
    /// A turn must be in each of these.
    pub places: Vec<ChosenPlaces>,
}

impl View {
    pub(crate) async fn select(&self, filter: &Filter) -> Result<Selection> {
        let mut places = Vec::new();
        if let Some(asked) = &filter.project {
            places.push(self.places(asked, filter.never_guesses).await?);
        }
        let (wanted, unwanted) = (filter.exact_project.as_ref(), filter.except_project.as_ref());
        if wanted.is_some() || unwanted.is_some() {
            let mut known = known_projects(&mut *self.index.connect().await?).await?;
            known.retain(|project| wanted.is_none_or(|path| project.path == *path) && Some(&project.path) != unwanted);
            places.push(ChosenPlaces {
                projects: known.into_iter().map(|project| project.own_path).collect(),
                ..ChosenPlaces::default()
            });
        }
        Ok(Selection { filter: filter.clone(), hidden: self.hidden().await?, places })
    }
}

impl Selection {
    /// Every turn that may be shown.
    pub fn unfiltered(&self) -> Self {
        Self { hidden: self.hidden.clone(), ..Self::default() }
    }

    /// Appends ` AND …` for each condition on `turns t`.
    pub fn push_to<'a>(&self, sql: &'a mut Sql) -> &'a mut Sql {
        let among = if self.filter.deleted { "IN" } else { "NOT IN" };
        sql.push(format_args!(" AND t.key {among} ({})", turns_with(Kind::Deleted)));
        self.push_with_trash_to(sql)
    }

    /// The same, but a turn in the trash counts like any other.
    pub fn push_with_trash_to<'a>(&self, sql: &'a mut Sql) -> &'a mut Sql {
        if !self.hidden.is_empty() {
            self.hidden.push_condition(sql.push(" AND NOT "));
        }
        for places in &self.places {
            push_places(sql, places);
        }
        push_origin(sql, &self.filter);
        push_marks(sql, &self.filter);
        push_work(sql, &self.filter);
        sql
    }
}

fn push_places(sql: &mut Sql, places: &ChosenPlaces) {
    // The first condition only lets SQLite start from the sessions.
    push_among(sql.push(" AND t.session IN (SELECT id FROM sessions WHERE project"), &places.projects);
    push_among(sql.push(" OR id"), &places.labelled);
    push_among(
        sql.push(" UNION SELECT session FROM turns WHERE own_project IS NOT NULL AND own_project"),
        &places.projects,
    );
    push_among(sql.push(" UNION SELECT session FROM folders WHERE path"), &places.folders).push(")");

    push_among(
        sql.push(" AND (coalesce(t.own_project, (SELECT project FROM sessions WHERE id = t.session))"),
        &places.projects,
    );
    push_among(sql.push(" OR t.cwd"), &places.folders);
    push_among(sql.push(" OR t.session"), &places.labelled).push(")");
}

fn push_origin(sql: &mut Sql, filter: &Filter) {
    if let Some(agent) = filter.agent {
        sql.push(" AND (SELECT agent FROM sessions WHERE id = t.session) = ").push_bind(agent.key());
    }
    if let Some(session) = &filter.session {
        sql.push(" AND t.session = ").push_bind(session_number(session));
    }
    if let Some(session) = &filter.except_session {
        sql.push(" AND t.session != ").push_bind(session_number(session));
    }
    if let Some(since) = filter.since {
        sql.push(" AND t.at >= ").push_bind(since);
    }
    if let Some(before) = filter.before {
        sql.push(" AND t.at < ").push_bind(before);
    }
    if let Some(machine) = &filter.machine {
        sql.push(" AND (instr(t.machine, ").push_bind(machine).push(") = 1");
        sql.push(
            " OR t.machine IN (SELECT subject FROM library.facts WHERE kind = 'machine' AND lower(value) = lower(",
        );
        sql.push_bind(machine).push(")))");
    }
}

fn push_marks(sql: &mut Sql, filter: &Filter) {
    for tag in &filter.tags {
        sql.push(format_args!(" AND t.key IN ({} AND f.name = ", turns_with(Kind::Tag))).push_bind(tag).push(")");
    }
    if filter.bookmarked {
        sql.push(format_args!(" AND t.key IN ({})", turns_with(Kind::Bookmark)));
    }
}

fn push_work(sql: &mut Sql, filter: &Filter) {
    if let Some(model) = &filter.model {
        sql.push(" AND t.key IN (SELECT coalesce(r.turn_key, (SELECT turn_key FROM transcripts WHERE file = r.file)) FROM responses r WHERE model = ");
        sql.push_bind(model).push(")");
    }
    for (tool, count) in [(&filter.tool, "value ->> 0"), (&filter.failed_tool, "value ->> 1")] {
        if let Some(tool) = tool {
            sql.push(format_args!(
                " AND EXISTS (SELECT 1 FROM (SELECT t.work UNION ALL SELECT work FROM transcripts WHERE turn_key = t.key) done,
                    json_each(done.work, '$.tools') tool WHERE {count} > 0 AND tool.key = "
            ));
            sql.push_bind(tool).push(")");
        }
    }
    if let Some(part) = &filter.file {
        sql.push(
            " AND EXISTS (SELECT 1 FROM (
                SELECT value FROM json_each(t.changed_files)
                UNION ALL SELECT value FROM transcripts x, json_each(x.changed_files) WHERE x.turn_key = t.key)
            WHERE EXISTS (SELECT 1 FROM (SELECT value AS spelling FROM json_each(",
        );
        // A tool writes a path in whichever Unicode form it was given.
        let composed = recall_config::composed(part);
        let spellings = [composed.nfd().collect(), composed];
        sql.push_bind(crate::sql::json(&spellings))
            .push(")) WHERE instr(lower(replace(value, '\\', '/')), lower(spelling))))");
    }
}
