//! Pieces of SQL that several queries share. They speak of `turns t` and `sessions s`.

use crate::library::Kind;

/// A turn's edits, as a JSON object by segment key. Of two for one key, the later comes last, and so wins.
pub const EDITS: &str = "(SELECT json_group_object(name, value ORDER BY clock) FROM library.facts
    WHERE +kind = 'edit' AND value IS NOT NULL
    AND subject IN (SELECT t.key UNION ALL SELECT id FROM sightings WHERE turn_key = t.key))";

/// A turn's prompt as it was edited. `texts` must be joined.
pub const EDITED_PROMPT: &str = "coalesce((SELECT value FROM library.facts
    WHERE kind = 'edit' AND name = 'prompt' AND value IS NOT NULL
    AND subject IN (SELECT t.key UNION ALL SELECT id FROM sightings WHERE turn_key = t.key)
    ORDER BY clock DESC), prompt)";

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

/// The key of each turn that has a fact of this kind under any of its ids, with the fact as `f`.
pub fn turns_with(kind: Kind) -> String {
    // An id that merely leads to the nearest turn must not hide that turn.
    let only_own_ids = if kind == Kind::Deleted { "AND g.matched_by != 'nearest'" } else { "" };
    format!(
        "SELECT coalesce(g.turn_key, f.subject) FROM library.facts f
         LEFT JOIN sightings g ON g.id = f.subject {only_own_ids}
         WHERE f.kind = '{}' AND f.value IS NOT NULL",
        kind.key()
    )
}
