//! Says of each line of a journal what it belongs to, for the sieve.

use std::{
    cell::RefCell,
    io::{self, BufRead},
    sync::Arc,
};

use recall_model::{Agent, Millis, Turn};

use super::{
    Journals, Use,
    contents::{Journal, Revised},
    line::kind,
    read::{Seen, read_head, read_turns, show_records},
};
use crate::{
    Entry, Head, Onlooker, Purpose, Survey, SurveyAndParse, SurveyedTurn,
    builder::{Builder, Mode},
};

/// The turn of an entry that is in none.
const NO_TURN: usize = usize::MAX - 1;
/// The sieve takes out a summary that follows anything barred.
const RETELLING: Purpose = Purpose::Summary { after: None };

pub(crate) fn survey(
    agent: Agent,
    journals: &dyn Journals,
    path: &str,
    mut input: impl BufRead,
    onlooker: &mut dyn Onlooker,
) -> io::Result<SurveyAndParse> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes)?;
    let journal = Journal::read(&bytes);
    let length = bytes.len() as u64;

    // The parser calls back for records and for turns, though never for both at once.
    let surveyor = RefCell::new(Surveyor::default());
    let onlooker = RefCell::new(onlooker);
    let mut sink = |head: &Head, turn: Turn| {
        surveyor.borrow_mut().end_turn(&turn);
        onlooker.borrow_mut().turn(head, turn);
    };
    let mut builder = Builder::new(agent, Mode::Outline(&mut sink));
    read_head(&journal, path, &mut builder);
    show_records(&journal, &builder.head, &mut |head, record| onlooker.borrow_mut().record(head, record));
    let parsed = read_turns(journals, &journal, length, builder, &mut |seen| surveyor.borrow_mut().add_turn(seen));

    let survey = surveyor.into_inner().finish(&journal, &parsed.head, length);
    Ok(SurveyAndParse { survey, parsed })
}

#[derive(Default)]
struct Surveyor {
    entries: Vec<Entry>,
    /// Where the entries of the latest turn start.
    turn_start: usize,
    /// What may repeat any turn. It is listed last, so that it follows them all.
    last: Vec<Entry>,
    turns: Vec<SurveyedTurn>,
}

impl Surveyor {
    fn add_turn(&mut self, seen: Vec<Seen<'_, '_>>) {
        self.turn_start = self.entries.len();
        for Seen { record, used, at, folder } in seen {
            let (list, purpose) = match used {
                Use::Conversation => (&mut self.entries, Purpose::Conversation),
                Use::Header => (&mut self.entries, Purpose::Header),
                Use::Summary => (&mut self.entries, RETELLING),
                Use::Bookkeeping | Use::Unknown(_) => (&mut self.last, RETELLING),
            };
            list.extend(entries_of(record, &purpose, at, &folder));
        }
    }

    fn end_turn(&mut self, turn: &Turn) {
        for entry in &mut self.entries[self.turn_start..] {
            entry.turn = self.turns.len();
        }
        self.turns.push(SurveyedTurn { prompt: turn.prompt.clone(), ..SurveyedTurn::default() });
    }

    fn finish(self, journal: &Journal<'_>, head: &Head, length: u64) -> Survey {
        let Self { mut entries, mut last, turns, .. } = self;
        for record in journal.records.iter().filter(|record| record.line.is_aside()) {
            if record.line.kind == kind::SESSION {
                entries.splice(..0, entries_of(record, &Purpose::Header, head.first_at.unwrap_or(0), &head.cwd));
            } else {
                last.extend(asides_of(record, head));
            }
        }
        for entry in &mut last {
            entry.at = head.last_at;
            entry.may_be_later = true;
        }
        entries.extend(last);
        Survey { head: head.clone(), entries, turns, length }
    }
}

/// Each revision of a title is judged by its own words.
fn asides_of(record: &Revised<'_>, head: &Head) -> Vec<Entry> {
    let mut entries = entries_of(record, &RETELLING, head.last_at, &head.cwd);
    if record.line.kind == kind::TITLE {
        for (entry, line) in entries.iter_mut().zip(record.earlier.iter().chain([&record.line])) {
            let text = line.record.get("text").text().into_owned();
            entry.purpose = Purpose::Title { text, is_chosen: line.record.get("is_chosen").is_true(), of: None };
        }
    }
    entries
}

/// One for each revision of the record.
fn entries_of(record: &Revised<'_>, purpose: &Purpose, at: Millis, folder: &str) -> Vec<Entry> {
    let mut entries = Vec::new();
    for line in record.earlier.iter().chain([&record.line]) {
        entries.push(Entry {
            bytes: line.offset..line.end(),
            at,
            may_be_later: false,
            folder: line.folder().map_or_else(|| Arc::from(folder), Arc::from),
            purpose: purpose.clone(),
            id: None,
            turn: NO_TURN,
            report: None,
            spills: Vec::new(),
        });
    }
    entries
}
