//! Writes a session out as a journal of its own.

use std::collections::{HashMap, HashSet};

use recall_model::{MINUTE, Millis};

use super::{
    contents::{Journal, Name},
    line::{State, kind},
    raw::{self, quoted},
    session::{Entry, Session},
};

/// A record that has been streaming for this long was cut off, and will not change again.
const SETTLES_WITHIN: Millis = 15 * MINUTE;

/// A session's present records as lines, and what the archived journal needs to know of the rest.
#[derive(Default)]
pub struct Draft {
    pub text: String,
    /// Some records are still streaming, and were left out.
    pub is_unsettled: bool,
    /// Of every record that the agent has, streaming or not.
    pub(super) states: HashMap<Name, State>,
    pub(super) is_partial: bool,
}

impl Session {
    /// Takes what it no longer tells from its archived journal.
    pub fn inherit(&mut self, held: &Journal<'_>) {
        let Some(header) = held.header() else { return };
        self.started_at = self.started_at.filter(|_| !self.has_local_times).or(header.at());
        if self.folder.is_empty()
            && !header.is_blanked()
            && let Some(folder) = header.folder()
        {
            self.folder = folder;
            self.untold = None;
        }
    }

    /// `held` is its archived journal, whose choices stand where the agent tells no time or turn.
    pub fn draft(&self, held: &Journal<'_>, now: Millis) -> Draft {
        let mut writer = Writer::new(self, held);
        writer.header();

        let last_at = self.entries.iter().filter_map(|entry| entry.at).chain(self.updated_at).max();
        let is_recent = |at: Millis| now.abs_diff(at) < SETTLES_WITHIN.unsigned_abs();
        let may_still_write = last_at.is_none_or(is_recent);
        let is_too_early = self.is_provisional && self.entries.iter().find_map(|entry| entry.at).is_some_and(is_recent);
        // What follows a streaming record waits too, or it would come before it.
        let mut waiting: HashSet<(&str, &Option<String>)> = HashSet::new();
        for entry in &self.entries {
            let turn = writer.turn_of(entry);
            let state = if entry.is_undone { State::Undone } else { State::Standing };
            writer.draft.states.insert((turn.to_owned(), entry.key.clone()), state);
            if is_too_early || (entry.is_streaming && may_still_write) {
                waiting.insert((turn, &entry.subagent));
            }
            if !waiting.contains(&(turn, &entry.subagent)) {
                writer.entry(entry, turn);
            }
        }

        writer.title();
        Draft { is_unsettled: !waiting.is_empty(), is_partial: self.is_partial || self.is_abridged, ..writer.draft }
    }
}

struct Writer<'a> {
    session: &'a Session,
    held: &'a Journal<'a>,
    /// By key, the turn in which the archived journal has each record of a subagent.
    subagents_turns: HashMap<&'a str, &'a str>,
    /// The folder of each turn's first record.
    folders: HashMap<&'a str, &'a str>,
    /// The latest time so far.
    clock: Option<Millis>,
    draft: Draft,
}

impl<'a> Writer<'a> {
    fn new(session: &'a Session, held: &'a Journal<'a>) -> Self {
        let delegated = held.lines().filter(|line| !line.subagent.is_empty());
        let first_time = session.entries.iter().find_map(|entry| entry.at);
        Self {
            session,
            held,
            subagents_turns: delegated.map(|line| (line.key.as_ref(), line.turn.as_ref())).collect(),
            folders: HashMap::new(),
            clock: session.started_at.or(first_time).or(session.updated_at),
            draft: Draft::default(),
        }
    }

    /// A subagent whose caller could only be guessed stays with the first guess.
    fn turn_of(&self, entry: &'a Entry) -> &'a str {
        let is_placed = self.held.find(&(entry.turn.clone(), entry.key.clone())).is_some();
        let guessed = self.subagents_turns.get(entry.key.as_str()).filter(|_| !is_placed && entry.at.is_none());
        guessed.copied().unwrap_or(&entry.turn)
    }

    fn header(&mut self) {
        let Session { id, branch, remote, forked_from, path, is_abridged, is_provisional, .. } = self.session;
        let record = raw::object([
            ("branch", optional(branch.as_deref()).as_str()),
            ("remote", &optional(remote.as_deref())),
            ("path", &optional(path.as_deref())),
        ]);
        self.line([
            ("kind", quoted(kind::SESSION).as_str()),
            ("session", &quoted(id)),
            ("forked_from", &optional(forked_from.as_deref())),
            ("abridged", flag(*is_abridged)),
            ("provisional", flag(*is_provisional)),
            ("timestamp", &number(self.clock)),
            ("cwd", &optional(Some(self.session.folder_or_stand_in()))),
            ("record", &record),
        ]);
    }

    fn title(&mut self) {
        let Some(title) = &self.session.title else { return };
        let record = raw::object([("text", quoted(&title.text).as_str()), ("is_chosen", flag(title.is_chosen))]);
        let kind = quoted(kind::TITLE);
        self.line([("kind", kind.as_str()), ("key", &kind), ("record", &record)]);
    }

    fn entry(&mut self, entry: &'a Entry, turn: &'a str) {
        let at = if entry.opens { self.time_for(entry) } else { entry.at };
        self.clock = self.clock.max(at);

        let folder = entry.folder.as_deref().unwrap_or(self.session.folder_or_stand_in());
        let is_first = !self.folders.contains_key(turn);
        let has_moved = *self.folders.entry(turn).or_insert(folder) != folder;
        self.line([
            ("kind", quoted(entry.kind).as_str()),
            ("key", &quoted(&entry.key)),
            ("turn", &optional(Some(turn))),
            ("opens", flag(entry.opens)),
            ("subagent", &optional(entry.subagent.as_deref())),
            ("timestamp", &number(at)),
            ("cwd", &optional(Some(folder).filter(|_| is_first || has_moved))),
            ("record", &entry.record),
        ]);
    }

    /// A prompt that has no time, and is new in a known session, was typed about when that last changed.
    fn time_for(&self, prompt: &Entry) -> Option<Millis> {
        match self.held.find(&(prompt.turn.clone(), prompt.key.clone())) {
            Some(known) if prompt.at.is_none() || self.session.has_local_times => known.line.at(),
            _ if prompt.at.is_some() => prompt.at,
            _ if self.held.records.is_empty() => self.clock,
            _ => self.clock.max(self.session.updated_at),
        }
    }

    fn line<'f>(&mut self, fields: impl IntoIterator<Item = (&'f str, &'f str)>) {
        self.draft.text.push_str(&raw::object(fields));
        self.draft.text.push('\n');
    }
}

/// Each of these gives an empty text for a field that is left out.
pub(super) fn optional(text: Option<&str>) -> String {
    text.filter(|text| !text.is_empty()).map(quoted).unwrap_or_default()
}

fn number(at: Option<Millis>) -> String {
    at.map(|at| at.to_string()).unwrap_or_default()
}

fn flag(is_set: bool) -> &'static str {
    if is_set { "true" } else { "" }
}
