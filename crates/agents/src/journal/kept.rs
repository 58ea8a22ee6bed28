//! A session as it can be given back to its agent.

use std::collections::HashSet;

use super::{
    contents::Journal,
    line::{Line, State, kind},
};
use crate::Json;

pub struct KeptSession<'a> {
    pub id: &'a str,
    /// Where it began.
    pub folder: String,
    pub title: Option<String>,
    /// Where its store was under the agent's home, if the agent's folder noted that.
    pub path: Option<String>,
    /// The agent's own record of it, unless that was forgotten.
    pub about: Option<Json<'a>>,
    /// In the agent's order, without those that the agent deleted or that were forgotten.
    pub lines: Vec<&'a Line<'a>>,
}

impl<'a> KeptSession<'a> {
    pub fn new(id: &'a str, journal: &'a Journal<'a>) -> Self {
        // The agent's own note of an undo is bookkeeping, which goes when anything is forgotten.
        let has_lost_notes = journal.lines().any(Line::is_blanked);
        let is_gone = |state: State| state == State::Deleted || (state == State::Undone && has_lost_notes);
        let deleted = journal.records.iter().filter(|record| is_gone(record.state));
        let deleted_turns: HashSet<&str> =
            deleted.filter(|record| record.line.opens).map(|prompt| prompt.line.turn.as_ref()).collect();

        let present = journal.records.iter().filter(|record| !is_gone(record.state));
        let lines = present.map(|record| &record.line).filter(|line| !line.is_blanked());
        let (asides, mut lines): (Vec<&Line<'a>>, Vec<&Line<'a>>) = lines.partition(|line| line.is_aside());
        lines.retain(|line| line.subagent.is_empty() || !deleted_turns.contains(line.turn.as_ref()));

        let aside = |kind: &str| asides.iter().find(|line| line.kind == kind);
        let header = aside(kind::SESSION);
        Self {
            id,
            folder: header.and_then(|header| header.folder()).unwrap_or_default(),
            title: aside(kind::TITLE).and_then(|title| title.record.get("text").string()),
            path: header.and_then(|header| header.record.get("path").string()),
            about: aside(kind::ABOUT).map(|about| about.record),
            lines,
        }
    }

    /// The records that pass, one to a line.
    pub fn json_lines(&self, is_wanted: impl Fn(&Line<'_>) -> bool) -> String {
        self.lines.iter().filter(|line| is_wanted(line)).flat_map(|line| [line.record.source(), "\n"]).collect()
    }

    /// Whether any of its own records is of this kind.
    pub fn has(&self, kind: &str) -> bool {
        self.lines.iter().any(|line| line.kind == kind)
    }
}
