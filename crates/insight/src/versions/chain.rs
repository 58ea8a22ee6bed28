//! Replays a file's edits between its whole copies, and says of each version whether it is proven.

use recall_model::{Before, Change, FileEdit};
use recall_secrets::{MASK, MIN_FORGOTTEN_BYTES};

use super::{apply, events::Event};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Version {
    /// There was no such file.
    Missing,
    Exact(Vec<u8>),
    /// On Windows the agent records a file without saying which line endings it had.
    ExactButForLineEnds(Vec<u8>),
    /// It has asterisks that `forget` may have put in place of a text.
    ExactButForErased(Vec<u8>),
    #[default]
    Unknown,
}

pub struct Link {
    pub turn: usize,
    pub edit: FileEdit,
    pub before: Version,
    pub after: Version,
}

#[derive(Clone, Default)]
struct State {
    content: Before,
    /// Otherwise it is what the file would hold if nothing else had changed it.
    is_proven: bool,
}

struct Replayed {
    event: Event,
    before: State,
    after: State,
    /// `before` is only taken over from the edit before.
    is_carried: bool,
}

/// `events` are of one file, in order.
pub fn replay(events: Vec<Event>) -> Vec<Link> {
    let mut chain = forwards(events);
    backwards(&mut chain);
    chain.into_iter().map(Replayed::into_link).collect()
}

fn forwards(events: Vec<Event>) -> Vec<Replayed> {
    let mut chain: Vec<Replayed> = Vec::new();
    for event in events {
        // Edits on two branches that are merged later add up to a true copy, though no step on the way was true.
        let previous = chain.last().filter(|last| last.event.sitting == event.sitting);
        let carried = previous.map(|last| last.after.clone()).unwrap_or_default();
        let copy = whole_copy(&event);
        let is_carried = copy == Before::Untold;
        let before = if is_carried {
            State { is_proven: carried.is_proven && event.is_undisturbed, ..carried }
        } else {
            check_against(&mut chain, &copy, event.is_undisturbed);
            State { content: copy, is_proven: true }
        };
        chain.push(Replayed::new(event, before, is_carried));
    }
    chain
}

fn whole_copy(event: &Event) -> Before {
    let backup = event.backup.clone().and_then(|bytes| String::from_utf8(bytes).ok());
    match (backup, &event.record.before) {
        (Some(text), Before::Untold) => Before::Text(text),
        // The backup has the line endings too.
        (Some(text), Before::Text(recorded)) if text.replace("\r\n", "\n") == *recorded => Before::Text(text),
        (_, recorded) => recorded.clone(),
    }
}

/// A replay that arrives at the next whole copy was right all along. One that should have and did not was not.
fn check_against(chain: &mut [Replayed], copy: &Before, should_agree: bool) {
    let Some(last) = chain.last() else { return };
    let agrees = last.after.content == *copy;
    if last.after.content == Before::Untold || !(agrees || should_agree) {
        return;
    }
    for link in chain.iter_mut().rev() {
        link.after.is_proven = agrees;
        if !link.is_carried || link.writes_whole_file() {
            break;
        }
        link.before.is_proven = agrees;
    }
}

/// A whole copy also proves what led straight to it.
fn backwards(chain: &mut [Replayed]) {
    for later in (1..chain.len()).rev() {
        let found = chain[later].before.clone();
        let is_undisturbed = chain[later].event.is_undisturbed;
        let link = &mut chain[later - 1];
        if found.is_proven && is_undisturbed && link.after.content == Before::Untold {
            let undone = apply::backwards(&found.content, &link.event.record);
            if undone != Before::Untold {
                link.before = State { content: undone, is_proven: true };
                link.after = found;
            }
        }
    }
}

impl Replayed {
    fn new(event: Event, mut before: State, is_carried: bool) -> Self {
        let content = apply::forwards(&before.content, &event.record);
        // An edit that was made, and does not fit, shows that the file was another.
        let does_not_fit = content == Before::Untold && !event.record.changes.is_empty();
        if (does_not_fit || !apply::fits(&before.content, &event.edit.change)) && (is_carried || event.backup.is_some())
        {
            before = State::default();
        }

        let after = State { content: apply::forwards(&before.content, &event.record), is_proven: before.is_proven };
        let mut link = Self { event, before, after, is_carried };
        link.after.is_proven |= link.writes_whole_file();
        link
    }

    fn writes_whole_file(&self) -> bool {
        matches!(self.event.record.changes.first(), Some(Change::Write { .. } | Change::Delete))
    }

    fn into_link(self) -> Link {
        let is_on_windows = self.event.path.get(1..2) == Some(":");
        let has_true_ends = self.event.backup.is_some() || self.before.content == Before::Missing;
        let version = |state: State| match state.content {
            _ if !state.is_proven => Version::Unknown,
            Before::Untold => Version::Unknown,
            Before::Missing => Version::Missing,
            Before::Text(text) if is_on_windows && !has_true_ends && !text.contains('\r') => {
                Version::ExactButForLineEnds(text.into_bytes())
            }
            Before::Text(text) => Version::Exact(text.into_bytes()),
        };
        Link { turn: self.event.turn, edit: self.event.edit, before: version(self.before), after: version(self.after) }
    }
}

impl Version {
    pub fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Exact(bytes) | Self::ExactButForLineEnds(bytes) | Self::ExactButForErased(bytes) => Some(bytes),
            Self::Missing | Self::Unknown => None,
        }
    }

    /// For a history from which some text has been erased.
    pub(super) fn doubt_masks(&mut self) {
        let has_mask = |bytes: &&[u8]| bytes.windows(MIN_FORGOTTEN_BYTES).any(|run| run == [MASK; MIN_FORGOTTEN_BYTES]);
        if let Some(bytes) = self.bytes().filter(has_mask) {
            *self = Self::ExactButForErased(bytes.to_vec());
        }
    }
}

#[cfg(test)]
mod tests {
    use recall_model::FileRecord;

    use super::*;

    fn edit(before: Option<&str>, old: &str, new: &str, is_undisturbed: bool) -> Event {
        let change = Change::Replace { old: old.to_owned(), new: new.to_owned() };
        let before = before.map_or(Before::Untold, |text| Before::Text(text.to_owned()));
        Event {
            turn: 0,
            path: "/a".to_owned(),
            sitting: String::new(),
            edit: FileEdit { path: "/a".to_owned(), change: change.clone() },
            record: FileRecord { before, changes: vec![change], replaces_all: false },
            backup: None,
            is_undisturbed,
        }
    }

    /// Each edit as `before>after`, with `?` for what is not proven.
    #[track_caller]
    fn check(events: Vec<Event>, expected: &str) {
        let text = |version: &Version| version.bytes().map_or("?".into(), String::from_utf8_lossy).into_owned();
        let links: Vec<_> =
            replay(events).iter().map(|link| format!("{}>{}", text(&link.before), text(&link.after))).collect();
        assert_eq!(links.join(" "), expected);
    }

    #[test]
    fn a_replay_across_a_command_is_a_guess_until_a_whole_copy_agrees() {
        let first = || edit(Some("abc"), "a", "A", false);
        let second = || edit(None, "b", "B", false);

        check(vec![first(), second()], "abc>Abc ?>?");
        check(vec![first(), second(), edit(Some("ABc"), "c", "C", false)], "abc>Abc Abc>ABc ABc>ABC");
        check(vec![first(), second(), edit(Some("ABc!"), "c", "C", false)], "abc>Abc ?>? ABc!>ABC!");
    }

    #[test]
    fn a_later_copy_proves_no_edit_that_was_made_on_another_branch() {
        let elsewhere = Event { sitting: "other".to_owned(), ..edit(None, "b", "B", false) };

        check(
            vec![edit(Some("abc"), "a", "A", false), elsewhere, edit(Some("ABc"), "c", "C", false)],
            "abc>Abc ?>? ABc>ABC",
        );
    }

    #[test]
    fn with_nothing_in_between_edits_are_followed_both_ways() {
        check(
            vec![edit(None, "a", "A", false), edit(Some("Abc"), "b", "B", true), edit(None, "c", "C", true)],
            "abc>Abc Abc>ABc ABc>ABC",
        );
    }

    #[test]
    fn an_edit_that_does_not_fit_ends_the_chain() {
        check(vec![edit(Some("abc"), "a", "A", false), edit(None, "x", "X", true)], "abc>Abc ?>?");
    }
}
