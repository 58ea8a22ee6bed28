//! A filter with its project looked up and the excluded projects left out.
//! Every list, search and total goes through one.

use recall_model::Filter;
use unicode_normalization::UnicodeNormalization;

use super::{
    Clause,
    fragments::{SUBAGENTS_WORK, turns_with},
    hidden::Hidden,
    places::{ChosenPlaces, known_projects},
};
use crate::{Result, View, index::session_number, library::Kind, sql};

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
        if filter.exact_project.is_some() || filter.except_project.is_some() {
            places.push(self.exact_places(filter).await?);
        }
        Ok(Selection { filter: filter.clone(), hidden: self.hidden().await?, places })
    }

    /// The projects that pass the filter's `exact_project` and `except_project`.
    async fn exact_places(&self, filter: &Filter) -> Result<ChosenPlaces> {
        let mut db = self.index.connect().await?;
        let mut known = known_projects(&mut db).await?;
        if let Some(wanted) = &filter.exact_project {
            known.retain(|project| project.path == *wanted);
        }
        if let Some(unwanted) = &filter.except_project {
            known.retain(|project| project.path != *unwanted);
        }
        let projects = known.into_iter().map(|project| project.own_path).collect();
        Ok(ChosenPlaces { projects, ..ChosenPlaces::default() })
    }
}

impl Selection {
    /// Every turn that may be shown.
    pub fn unfiltered(&self) -> Self {
        Self { hidden: self.hidden.clone(), ..Self::default() }
    }

    /// Holds for a `turns t` that is selected.
    pub fn condition(&self) -> Clause {
        let among = if self.filter.deleted { "IN" } else { "NOT IN" };
        let deleted = turns_with(Kind::Deleted);
        let mut conditions = vec![Clause::new(format!("t.key {among} ({deleted})"))];
        conditions.extend(self.conditions_besides_trash());
        Clause::all(conditions)
    }

    /// The same, but a turn in the trash counts like any other.
    pub fn condition_with_trash(&self) -> Clause {
        Clause::all(self.conditions_besides_trash())
    }

    fn conditions_besides_trash(&self) -> Vec<Clause> {
        let mut conditions = Vec::new();
        if !self.hidden.is_empty() {
            conditions.push(Clause::new("NOT <hidden>").with("<hidden>", self.hidden.condition()));
        }
        conditions.extend(self.places.iter().map(is_in_places));
        conditions.extend(on_origin(&self.filter));
        conditions.extend(on_marks(&self.filter));
        conditions.extend(on_work(&self.filter));
        conditions
    }
}

fn is_in_places(places: &ChosenPlaces) -> Clause {
    // The first condition only lets SQLite start from the sessions.
    Clause::new(
        "t.session IN (
            SELECT id FROM sessions WHERE project IN <projects> OR id IN <labelled>
            UNION SELECT session FROM turns WHERE own_project IS NOT NULL AND own_project IN <projects>
            UNION SELECT session FROM folders WHERE path IN <folders>)
        AND (coalesce(t.own_project, (SELECT project FROM sessions WHERE id = t.session)) IN <projects>
            OR t.cwd IN <folders>
            OR t.session IN <labelled>)",
    )
    .with_list("<projects>", &places.projects)
    .with_list("<labelled>", &places.labelled)
    .with_list("<folders>", &places.folders)
}

/// Conditions on where and when a turn was typed.
fn on_origin(filter: &Filter) -> Vec<Clause> {
    let mut conditions = Vec::new();
    if let Some(agent) = filter.agent {
        let is_of_agent = Clause::new("(SELECT agent FROM sessions WHERE id = t.session) = <agent>");
        conditions.push(is_of_agent.with_text("<agent>", agent.key()));
    }
    if let Some(session) = &filter.session {
        conditions.push(Clause::new("t.session = <session>").with_number("<session>", session_number(session)));
    }
    if let Some(session) = &filter.except_session {
        conditions.push(Clause::new("t.session != <session>").with_number("<session>", session_number(session)));
    }
    if let Some(sessions) = &filter.among_sessions {
        let numbers: Vec<i64> = sessions.iter().map(session_number).collect();
        conditions.push(Clause::new("t.session IN <sessions>").with_list("<sessions>", &numbers));
    }
    if let Some(since) = filter.since {
        conditions.push(Clause::new("t.at >= <since>").with_number("<since>", since));
    }
    if let Some(before) = filter.before {
        conditions.push(Clause::new("t.at < <before>").with_number("<before>", before));
    }
    if let Some(branch) = &filter.branch {
        conditions.push(Clause::new("t.branch = <branch>").with_text("<branch>", branch));
    }
    if filter.only_prompts {
        conditions.push(Clause::new("t.has_prompt"));
    }
    if let Some(machine) = &filter.machine {
        conditions.push(is_from_machine(machine));
    }
    conditions
}

/// `machine` is the start of a machine's id, or its name.
fn is_from_machine(machine: &str) -> Clause {
    Clause::new(
        "(instr(t.machine, <machine>) = 1
        OR t.machine IN (
            SELECT subject FROM library.facts WHERE kind = 'machine' AND lower(value) = lower(<machine>)))",
    )
    .with_text("<machine>", machine)
}

/// Conditions on how a person marked a turn.
fn on_marks(filter: &Filter) -> Vec<Clause> {
    let mut conditions = Vec::new();
    for tag in &filter.tags {
        let tagged = turns_with(Kind::Tag);
        conditions.push(Clause::new(format!("t.key IN ({tagged} AND f.name = <tag>)")).with_text("<tag>", tag));
    }
    if filter.bookmarked {
        let bookmarked = turns_with(Kind::Bookmark);
        conditions.push(Clause::new(format!("t.key IN ({bookmarked})")));
    }
    conditions
}

/// Conditions on what a turn or its subagents did.
fn on_work(filter: &Filter) -> Vec<Clause> {
    const CALLS: &str = "value ->> 0";
    const FAILED_CALLS: &str = "value ->> 1";

    let mut conditions = Vec::new();
    if let Some(model) = &filter.model {
        conditions.push(used_model(model));
    }
    if let Some(tool) = &filter.tool {
        conditions.push(used_tool(tool, CALLS));
    }
    if let Some(tool) = &filter.failed_tool {
        conditions.push(used_tool(tool, FAILED_CALLS));
    }
    if let Some(part) = &filter.file {
        conditions.push(changed_file(part));
    }
    conditions
}

fn used_model(model: &str) -> Clause {
    Clause::new(
        "t.key IN (
            SELECT coalesce(r.turn_key, (SELECT turn_key FROM transcripts WHERE file = r.file))
            FROM responses r WHERE model = <model>)",
    )
    .with_text("<model>", model)
}

/// `count` is the SQL for the kind of calls of which there must be one.
fn used_tool(tool: &str, count: &str) -> Clause {
    let text = format!(
        "EXISTS (
            SELECT 1
            FROM (SELECT t.work UNION ALL SELECT work FROM ({SUBAGENTS_WORK})) done,
                json_each(done.work, '$.tools') tool
            WHERE {count} > 0 AND tool.key = <tool> COLLATE NOCASE)"
    );
    Clause::new(text).with_text("<tool>", tool)
}

fn changed_file(part_of_path: &str) -> Clause {
    // A tool writes a path in whichever Unicode form it was given.
    let composed = recall_config::composed(part_of_path);
    let decomposed: String = composed.nfd().collect();
    Clause::new(
        r"EXISTS (
            SELECT 1 FROM (
                SELECT value FROM json_each(t.changed_files)
                UNION ALL SELECT value FROM transcripts x, json_each(x.changed_files) WHERE x.turn_key = t.key)
            WHERE EXISTS (
                SELECT 1 FROM (SELECT value AS spelling FROM json_each(<spellings>))
                WHERE instr(lower(replace(value, '\', '/')), lower(spelling))))",
    )
    .with_text("<spellings>", sql::json(&[decomposed, composed]))
}
