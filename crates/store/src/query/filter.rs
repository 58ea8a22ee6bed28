//! SQL fragments. A filter is over `turns t`, and a project is of `sessions s`.

use recall_model::Filter;

use crate::{library::Kind, sql::Sql};

/// A session's project, after merges.
pub const PROJECT: &str =
    "coalesce((SELECT value FROM library.facts WHERE kind = 'merge' AND subject = s.project AND name = ''), s.project)";

pub fn alias_of(project: &str) -> String {
    format!("(SELECT value FROM library.facts WHERE kind = 'alias' AND subject = {project} AND name = '')")
}

/// The key of each turn that has a fact of this kind under any of its ids, with the fact as `f`.
pub fn turns_with(kind: Kind) -> String {
    // An id that merely leads to the nearest turn must not hide that turn.
    let joined = if kind == Kind::Deleted { "AND g.matched_by != 'nearest'" } else { "" };
    format!(
        "SELECT coalesce(g.turn_key, f.subject) FROM library.facts f LEFT JOIN sightings g ON g.id = f.subject {joined}
         WHERE f.kind = '{}' AND f.value IS NOT NULL",
        kind.key()
    )
}

/// Appends ` AND …` for each condition.
pub fn push_filter<'a>(sql: &'a mut Sql, filter: &Filter) -> &'a mut Sql {
    sql.push(format_args!(
        " AND t.key {} ({})",
        if filter.deleted { "IN" } else { "NOT IN" },
        turns_with(Kind::Deleted)
    ));
    if let Some(part) = &filter.project {
        let names = format!("s.project || char(10) || {PROJECT} || char(10) || coalesce({}, '')", alias_of(PROJECT));
        sql.push(format_args!(" AND t.session IN (SELECT id FROM sessions s WHERE instr(lower({names}), lower("));
        sql.push_bind(part.trim_end_matches(['/', '\\'])).push(")))");
    }
    if let Some(path) = &filter.exact_project {
        sql.push(format_args!(" AND t.session IN (SELECT id FROM sessions s WHERE {PROJECT} = "))
            .push_bind(path)
            .push(")");
    }
    if let Some(agent) = filter.agent {
        sql.push(" AND (SELECT agent FROM sessions WHERE id = t.session) = ").push_bind(agent.key());
    }
    if let Some(session_id) = &filter.session_id {
        sql.push(" AND t.session IN (SELECT id FROM sessions WHERE session_id = ").push_bind(session_id).push(")");
    }
    if let Some(since) = filter.since {
        sql.push(" AND t.at >= ").push_bind(since);
    }
    if let Some(before) = filter.before {
        sql.push(" AND t.at < ").push_bind(before);
    }
    for tag in &filter.tags {
        sql.push(format_args!(" AND t.key IN ({} AND f.name = ", turns_with(Kind::Tag))).push_bind(tag).push(")");
    }
    if filter.bookmarked {
        sql.push(format_args!(" AND t.key IN ({})", turns_with(Kind::Bookmark)));
    }
    if let Some(machine) = &filter.machine {
        sql.push(" AND instr(t.machine, ").push_bind(machine).push(") = 1");
    }
    if let Some(part) = &filter.file {
        sql.push(
            " AND EXISTS (SELECT 1 FROM (
                  SELECT value FROM json_each(t.changed_files)
                  UNION ALL SELECT value FROM transcripts x, json_each(x.changed_files) WHERE x.turn_key = t.key)
              WHERE instr(lower(replace(value, '\\', '/')), lower(",
        );
        sql.push_bind(part.replace('\\', "/")).push(")))");
    }
    sql
}
