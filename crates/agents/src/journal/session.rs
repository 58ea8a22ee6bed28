//! A session as its agent has it now: its records in order, each in its turn.

use std::collections::{HashMap, HashSet};

use recall_model::{Millis, stable_number};

use super::{line::kind, raw};
use crate::{Json, records_on};

/// Stands between a key and a count, when several records of a turn have that key.
pub(super) const REPEAT_SIGN: char = '~';
/// How far back a result's call is looked for.
const CALL_WITHIN_RECORDS: usize = 1000;

#[derive(Debug, Default)]
pub struct Session {
    pub id: String,
    pub started_at: Option<Millis>,
    pub updated_at: Option<Millis>,
    /// Where it began. Empty if it has no folder, or that is `untold`.
    pub folder: String,
    /// Other folders that were open in it.
    pub other_folders: Vec<String>,
    pub untold: Option<Untold>,
    pub branch: Option<String>,
    pub remote: Option<String>,
    pub title: Option<Title>,
    /// Its title may be of a turn, in another folder, that its records have yet to tell or no longer tell.
    pub has_loose_title: bool,
    pub forked_from: Option<String>,
    /// Its store's path under the agent's home, if it is needed to put the session back.
    pub path: Option<String>,
    /// It is a poorer telling, which counts only where there is no other.
    pub is_abridged: bool,
    /// A fuller telling with other ids may be about to come, so it waits while it is new.
    pub is_provisional: bool,
    /// Its times were read in this machine's zone, which may have changed. So those that are archived stand.
    pub has_local_times: bool,
    /// A record that it lacks was left out, and not undone.
    pub is_partial: bool,

    pub(super) entries: Vec<Entry>,
    /// The position in `entries` of each turn's prompt.
    prompts: Vec<usize>,
    turn: String,
    /// By turn, the folder that it had moved to by its prompt.
    turn_folders: HashMap<String, Option<String>>,
    /// By turn and key.
    uses: HashMap<(String, String), usize>,
    moved_to: Option<String>,
}

/// A session has a folder, and its agent does not say which.
#[derive(Debug, PartialEq)]
pub enum Untold {
    /// But for this, which is spelled as [`recall_model::text::dashed`] does.
    Dashed(String),
    Wholly,
}

#[derive(Debug)]
pub struct Title {
    pub text: String,
    /// By a person.
    pub is_chosen: bool,
}

/// One of the agent's records.
#[derive(Debug, Default)]
pub struct Entry {
    /// Tells the agent's reader what form the record has.
    pub kind: &'static str,
    /// The agent's id for it. Without one, it is known by its place in its turn.
    pub key: String,
    pub at: Option<Millis>,
    /// A JSON object.
    pub record: String,
    /// The agent is still writing it.
    pub is_streaming: bool,
    pub is_undone: bool,
    /// It is a prompt. In a subagent's work, it is a task.
    pub opens: bool,
    pub subagent: Option<String>,
    pub(crate) turn: String,
    pub(crate) folder: Option<String>,
}

impl Entry {
    pub fn new(kind: &'static str, key: &str, at: Option<Millis>, record: &str) -> Self {
        let record = if record.starts_with('{') {
            raw::on_one_line(record)
        } else {
            raw::object([("value", raw::on_one_line(record).as_str())])
        };
        // To the rest of Recall, a slash in a key would name a part of a turn.
        Self { kind, key: key.replace(['/', REPEAT_SIGN], "_"), at, record, ..Self::default() }
    }
}

impl Session {
    pub fn new(id: impl Into<String>) -> Self {
        Self { id: id.into(), ..Self::default() }
    }

    pub fn name(&mut self, title: Option<String>, is_chosen: bool) {
        if let Some(text) = title.filter(|text| !text.trim().is_empty()) {
            self.title = Some(Title { text, is_chosen });
        }
    }

    /// For when some folders are excluded, since nothing says which one a loose title is about.
    pub fn drop_loose_title(&mut self) {
        if self.has_loose_title && self.title.take_if(|title| !title.is_chosen).is_some() {
            self.entries.pop_if(|last| last.kind == kind::ABOUT);
        }
    }

    /// The folder of the records from here on.
    pub fn move_to(&mut self, folder: Option<String>) {
        let Some(folder) = folder else { return };
        if self.folder.is_empty() {
            self.folder.clone_from(&folder);
        }
        self.moved_to = Some(folder);
    }

    /// Starts a turn. Its id is made from `key`, which must be the same in every copy of the prompt, and in no other.
    pub fn open_turn(&mut self, key: &str, prompt: Entry) {
        self.turn = key.replace(['/', REPEAT_SIGN], "_");
        let opens = !self.turn_folders.contains_key(&self.turn);
        if opens {
            self.turn_folders.insert(self.turn.clone(), self.moved_to.clone());
            self.prompts.push(self.entries.len());
        }
        self.push(Entry { key: self.turn.clone(), opens, ..prompt });
    }

    /// The same, for a prompt that has no lasting id. It is known by its session, and by a print of its text.
    pub fn open_turn_by_text(&mut self, text: &str, prompt: Entry) {
        let print = format!("{}:{}", self.id, print_of(text));
        let count = self.count_use(String::new(), print.clone());
        self.open_turn(&format!("{print}:{count}"), prompt);
    }

    /// The key of the current turn. Empty before the first.
    pub fn turn(&self) -> &str {
        &self.turn
    }

    /// Adds a record to the current turn.
    pub fn push(&mut self, entry: Entry) {
        self.push_in(&self.turn.clone(), entry);
    }

    /// Adds a record to the turn that made a call. A prompt that was typed meanwhile may have ended that turn.
    pub fn push_after_call(&mut self, call_id: &str, entry: Entry) {
        let mention = raw::quoted(call_id);
        let mut recent = self.entries.iter().rev().take(CALL_WITHIN_RECORDS);
        let call = recent.find(|earlier| !call_id.is_empty() && earlier.record.contains(&mention));
        let turn = call.map_or(&self.turn, |call| &call.turn).clone();
        self.push_in(&turn, entry);
    }

    pub fn push_in(&mut self, turn: &str, mut entry: Entry) {
        let is_numbered = entry.key.is_empty();
        let own_key = if is_numbered { entry.kind } else { &entry.key };
        let key = match &entry.subagent {
            Some(subagent) => format!("{subagent}:{own_key}"),
            None => own_key.to_owned(),
        };
        entry.key = match self.count_use(turn.to_owned(), key.clone()) {
            count if is_numbered => format!("{key}{count}"),
            1 => key,
            count => format!("{key}{REPEAT_SIGN}{count}"),
        };
        entry.turn = turn.to_owned();
        let earlier_folder = self.turn_folders.get(turn).filter(|_| turn != self.turn);
        entry.folder = entry.folder.or_else(|| earlier_folder.unwrap_or(&self.moved_to).clone());
        self.entries.push(entry);
    }

    /// Returns how often the key has now been used in the turn.
    fn count_use(&mut self, turn: String, key: String) -> usize {
        let count = self.uses.entry((turn, key)).or_default();
        *count += 1;
        *count
    }

    /// Adds the agent's own record of the session as a whole.
    pub fn describe(&mut self, record: &str) {
        self.push_in("", Entry::new(kind::ABOUT, "", None, record));
    }

    /// Keeps text that should have been a record.
    pub fn push_damaged(&mut self, text: &str) {
        self.push_in("", Entry::new(kind::DAMAGED, "", None, &raw::text_record(text)));
    }

    /// The records in a file of JSON lines. What is damaged is kept, but for a last line that is still being written.
    pub fn records_in<'a>(&mut self, text: &'a str) -> Vec<Json<'a>> {
        let mut records = Vec::new();
        for line in text.split_inclusive('\n').filter(|line| !line.trim().is_empty()) {
            if let Some(record) = Json::parse(line).filter(|record| record.is_object()) {
                records.push(record);
                continue;
            }
            let mut torn = String::new();
            let mut done = 0;
            for place in records_on(line.as_bytes()) {
                let Some(record) = line.get(place.clone()).and_then(Json::parse) else { continue };
                records.push(record);
                torn.push_str(&line[done..place.start]);
                done = place.end;
            }
            torn.push_str(&line[done..]);
            if line.ends_with('\n') && !torn.trim().is_empty() {
                self.push_damaged(torn.trim());
            }
        }
        records
    }

    /// Adds a subagent's work. Each of its tasks goes to the turn that set it, whose records hold `mention`.
    pub fn add_subagent(&mut self, id: &str, mention: &str, work: Vec<Entry>) {
        let first_time = work.iter().find_map(|entry| entry.at);
        let is_streaming = id != self.id && self.is_behind(mention, first_time);
        let id = id.replace(['/', REPEAT_SIGN], "_");
        let mut turn = self.caller(mention, first_time);
        for entry in work {
            if entry.opens && entry.at > first_time {
                turn = self.caller(mention, entry.at);
            }
            let is_streaming = is_streaming || entry.is_streaming;
            self.push_in(&turn, Entry { subagent: Some(id.clone()), opens: false, is_streaming, ..entry });
        }
    }

    /// Whether its own records end before a subagent began, and without a word of it. Its caller may be yet to come.
    fn is_behind(&self, mention: &str, began_at: Option<Millis>) -> bool {
        let mut own = self.entries.iter().rev().filter(|entry| entry.subagent.is_none());
        began_at.is_some() && own.all(|entry| entry.at < began_at && !entry.record.contains(mention))
    }

    /// Of the turns that had begun by `at`, the last that holds `mention`, or else the last.
    fn caller(&self, mention: &str, at: Option<Millis>) -> String {
        let had_begun = |position: &&usize| at.is_none() || self.entries[**position].at <= at;
        let begun: Vec<&Entry> =
            self.prompts.iter().filter(had_begun).map(|position| &self.entries[*position]).collect();
        let turns: HashSet<&String> = begun.iter().map(|prompt| &prompt.turn).collect();
        let mut entries = self.entries.iter().rev();
        let mentioning = entries.find(|entry| turns.contains(&entry.turn) && entry.record.contains(mention));
        mentioning.or(begun.last().copied()).map_or(&self.turn, |entry| &entry.turn).clone()
    }

    /// The turn that was running at `at`. Empty before the first.
    pub fn turn_at(&self, at: Millis) -> String {
        let mut prompts = self.prompts.iter().map(|position| &self.entries[*position]);
        prompts.rfind(|prompt| prompt.at <= Some(at)).map(|prompt| prompt.turn.clone()).unwrap_or_default()
    }

    pub fn records(&self) -> impl Iterator<Item = Json<'_>> {
        self.entries.iter().map(|entry| raw::lenient(&entry.record))
    }

    /// How many records it has, which is also the position of the next.
    pub fn position(&self) -> usize {
        self.entries.len()
    }

    /// Marks the records from this position on as undone.
    pub fn undo_from(&mut self, position: usize) {
        for entry in self.entries.iter_mut().skip(position) {
            entry.is_undone = true;
        }
    }

    /// Marks the last `count` turns that stand as undone.
    pub fn undo_turns(&mut self, count: usize) {
        let standing = self.prompts.iter().rev().filter(|position| !self.entries[**position].is_undone);
        if let Some(first) = standing.take(count).last().copied() {
            self.undo_from(first);
        }
    }

    pub fn prompt_count(&self) -> usize {
        self.prompts.len()
    }

    /// Whether anything was said in it. An agent saves a session before its first prompt.
    pub fn has_conversation(&self) -> bool {
        !self.prompts.is_empty() || self.entries.iter().any(|entry| entry.subagent.is_some())
    }

    /// The name under which it is filed, by which it can be excluded or forgotten later.
    pub(super) fn folder_or_stand_in(&self) -> &str {
        match &self.untold {
            Some(Untold::Dashed(name)) => name,
            _ => &self.folder,
        }
    }

    /// Every folder that it worked in.
    pub fn folders(&self) -> HashSet<&String> {
        let visited = self.entries.iter().filter_map(|entry| entry.folder.as_ref());
        visited.chain([&self.folder]).chain(&self.other_folders).collect()
    }
}

/// Tells most texts apart, whatever their white space. It outlasts `forget`, so it is too short to give one away.
pub(crate) fn print_of(text: &str) -> String {
    let letters: String = text.split_whitespace().collect();
    let [last_byte, ..] = stable_number(&[letters.as_bytes()]).to_le_bytes();
    format!("{}.{last_byte:02x}", letters.len())
}
