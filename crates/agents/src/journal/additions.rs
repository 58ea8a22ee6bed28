//! Works out what to append to a journal.

use std::collections::BTreeMap;

use recall_model::Millis;

use super::{
    contents::Journal,
    draft::{Draft, optional},
    line::{Line, State, kind},
    raw::{self, quoted},
};

/// The keys of the records whose state has changed, by their turn and their new state.
type Changes<'a> = BTreeMap<(&'a str, State), Vec<String>>;

impl Journal<'_> {
    /// The lines that bring this journal up to date. `sifted` is the draft's text after the sieve, and nothing that
    /// was blanked in it is added.
    pub fn additions(&self, draft: &Draft, sifted: &[u8]) -> String {
        let present = Journal::read(sifted);
        let kept: Vec<&Line<'_>> = present.lines().filter(|line| !line.is_blanked()).collect();
        if self.records.is_empty() && kept.iter().all(|line| line.turn.is_empty() && line.subagent.is_empty()) {
            return String::new();
        }

        // As when an old export is imported after a newer one.
        let is_outdated = draft.is_partial && present.last_at() < self.last_at();
        let mut lines: Vec<&str> = Vec::new();
        let mut changes = Changes::new();
        for line in kept {
            let held = self.find(&line.name());
            if held.is_none_or(|held| !is_outdated && is_revised(&held.line, line)) {
                lines.push(line.source);
            }
            if held.is_none() {
                note_change(line, State::Standing, draft, &mut changes);
            }
        }
        for held in self.records.iter().filter(|_| !is_outdated) {
            note_change(&held.line, held.state, draft, &mut changes);
        }

        let marks: Vec<String> = changes.iter().map(|((turn, state), keys)| mark(turn, *state, keys)).collect();
        lines.extend(marks.iter().map(String::as_str));
        if self.ends_mid_line && !lines.is_empty() {
            lines.insert(0, "");
        }
        lines.into_iter().flat_map(|line| [line, "\n"]).collect()
    }

    fn last_at(&self) -> Option<Millis> {
        self.lines().filter_map(Line::at).max()
    }
}

/// A record that was forgotten stays so, even if the agent no longer has what it was forgotten for.
fn is_revised(held: &Line<'_>, present: &Line<'_>) -> bool {
    held.source != present.source && (!held.is_blanked() || held.kind == kind::TITLE)
}

fn note_change<'a>(line: &'a Line<'_>, before: State, draft: &Draft, changes: &mut Changes<'a>) {
    // A subagent's work stands or falls with its turn. Its own file may be cleaned away sooner.
    if line.is_aside() || !line.subagent.is_empty() {
        return;
    }
    let if_missing = if draft.is_partial { before } else { State::Deleted };
    let state = draft.states.get(&line.name()).copied().unwrap_or(if_missing);
    if state != before {
        changes.entry((&line.turn, state)).or_default().push(quoted(&line.key));
    }
}

fn mark(turn: &str, state: State, keys: &[String]) -> String {
    raw::object([("kind", quoted(state.name()).as_str()), ("turn", &optional(Some(turn))), ("keys", &raw::array(keys))])
}
