//! Pieces of SQL that several queries share. They speak of `turns t` and `sessions s`.

use crate::library::Kind;

/// A turn's edits, as a JSON object by segment key. Of two for one key, the later comes last, and so wins.
///
/// What was done to a demoted prompt's turn is done to that part: a deletion shows as an edit of the whole part.
pub const EDITS: &str = "(SELECT json_group_object(name, value ORDER BY clock) FROM (
    SELECT name, value, clock FROM library.facts WHERE +kind = 'edit' AND subject = t.key
    UNION ALL SELECT name, value, clock FROM library.facts
        WHERE +kind = 'edit' AND subject = t.former_id AND name != 'prompt'
    UNION ALL SELECT coalesce(g.part || '/', '') || name, value, clock
        FROM sightings g CROSS JOIN library.facts ON subject = g.id
        WHERE g.turn_key = t.key AND (+kind = 'edit' OR (+kind = 'deleted' AND g.part > 0)))
    WHERE value IS NOT NULL)";

/// A turn's prompt as it was edited. `texts` must be joined.
pub const EDITED_PROMPT: &str = "coalesce((SELECT value FROM library.facts
    WHERE kind = 'edit' AND name = 'prompt' AND value IS NOT NULL
    AND subject IN (SELECT t.key UNION ALL SELECT id FROM sightings WHERE turn_key = t.key AND part IS NULL)
    ORDER BY clock DESC), prompt)";

/// Holds for a turn whose records the first release showed as another turn's, and moved to the trash with that one.
/// Only that release left the value of a deletion empty.
pub const WAS_DELETED_WITH_FORMER: &str =
    "EXISTS (SELECT 1 FROM library.facts WHERE kind = 'deleted' AND subject = t.former_id AND value = '')";

/// Selects the `tokens`, `changed_files` and `work` of each of a turn's subagents, once.
pub const SUBAGENTS_WORK: &str = "
    SELECT tokens, changed_files, work FROM transcripts WHERE turn_key = t.key
    UNION ALL SELECT trace.value ->> 'tokens', '[]', trace.value ->> 'work' FROM json_each(t.traces) trace
        WHERE NOT EXISTS (SELECT 1 FROM transcripts WHERE subagent_id = trace.value ->> 'subagent_id')";

/// Holds for a `transcripts x`, joined to its `files f`, of which there is a newer copy that names another folder.
pub const IS_SUPERSEDED: &str = "(x.subagent_id IS NULL AND EXISTS (
    SELECT 1 FROM transcripts newer JOIN files its ON its.id = newer.file
    WHERE newer.session = x.session AND newer.subagent_id IS NULL
        AND newer.first_at = x.first_at AND newer.cwd NOT IN (x.cwd, '')
        AND (newer.last_at, its.source_modified) > (x.last_at, f.source_modified)))";

/// The secrets of a turn's session, as a JSON list.
pub const SECRETS: &str = "(SELECT json_group_array(value) FROM secrets WHERE secrets.session = t.session)";

/// What finds a session: its id, after its agent if another agent has that id too.
pub const HANDLE: &str =
    "iif(EXISTS (SELECT 1 FROM sessions twin WHERE twin.session_id = s.session_id AND twin.id != s.id),
    s.agent || ':' || s.session_id, s.session_id)";

/// A turn's project.
pub const TURNS_PROJECT: Project<'static> = merged("coalesce(t.own_project, s.project)");

/// A session's project.
pub const PROJECT: Project<'static> = merged("s.project");

/// Displays as the SQL for a project, given the SQL for a path.
pub struct Project<'a>(&'a str);

/// The project that a path counts as. Paths with one git remote count as the first of them that
/// was seen, which is the same on every machine. A person's merges come after that.
pub const fn merged(path: &str) -> Project<'_> {
    Project(path)
}

impl std::fmt::Display for Project<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let path = self.0;
        let clones = clones_of(path);
        write!(
            out,
            "(SELECT coalesce(
                (SELECT value FROM library.facts WHERE kind = 'merge' AND subject = clone AND name = ''), clone)
            FROM (SELECT coalesce(({clones} ORDER BY twin.clock, twin.machine), {path}) AS clone))"
        )
    }
}

/// The paths that share a git remote with this one.
pub fn clones_of(path: impl std::fmt::Display) -> String {
    format!(
        "SELECT twin.subject FROM library.facts own CROSS JOIN library.facts twin INDEXED BY remotes
         WHERE own.kind = 'remote' AND own.subject = {path} AND twin.kind = 'remote' AND twin.value = own.value"
    )
}

/// The name that a person last gave to a project, or to a clone of it.
pub fn alias_of(project: impl std::fmt::Display) -> String {
    let clones = clones_of(&project);
    format!(
        "(SELECT value FROM library.facts WHERE kind = 'alias' AND value IS NOT NULL
            AND subject IN (SELECT {project} UNION ALL {clones}) ORDER BY clock DESC)"
    )
}

/// The key of each turn that has a fact of this kind under any of its ids. Unless it is a deletion, the fact is `f`.
pub fn turns_with(kind: Kind) -> String {
    if kind != Kind::Deleted {
        return facts_by_turn(kind, "");
    }
    // An id that merely leads to a turn, or that names a part of it, must not hide that turn.
    let by_own_id = facts_by_turn(kind, "AND g.matched_by != 'nearest'");
    // Inside a `UNION`, SQLite would otherwise read every turn, to have them in the order of their keys.
    format!(
        "{by_own_id} UNION ALL SELECT key FROM turns t INDEXED BY turns_by_former_id
        WHERE former_id IS NOT NULL AND {WAS_DELETED_WITH_FORMER}"
    )
}

/// The key of each turn of which a part is in the trash.
pub fn turns_with_deleted_part() -> String {
    facts_by_turn(Kind::Deleted, "AND g.part > 0")
}

/// `only` narrows the sightings through which a fact reaches a turn.
fn facts_by_turn(kind: Kind, only: &str) -> String {
    format!(
        "SELECT coalesce(g.turn_key, f.subject) FROM library.facts f
         LEFT JOIN sightings g ON g.id = f.subject {only}
         WHERE f.kind = '{}' AND f.value IS NOT NULL",
        kind.key()
    )
}
