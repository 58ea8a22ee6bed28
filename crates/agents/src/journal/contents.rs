//! What a journal holds once its revisions and marks are applied.

use std::{collections::HashMap, ops::Range};

use super::line::{Line, State, kind};
use crate::Json;

/// A record is known by its turn and its key.
pub(super) type Name = (String, String);

#[derive(Default)]
pub struct Journal<'a> {
    /// In the order in which they first came.
    pub(super) records: Vec<Revised<'a>>,
    /// The lines that say what became of records.
    pub(super) marks: Vec<Line<'a>>,
    pub(super) damaged_lines: u64,
    pub(super) ends_mid_line: bool,
    positions: HashMap<Name, usize>,
}

/// One record, with all that it has been.
pub(super) struct Revised<'a> {
    pub line: Line<'a>,
    pub earlier: Vec<Line<'a>>,
    pub state: State,
}

/// The records of one turn, or those before the first.
#[derive(Default)]
pub(super) struct Group<'j, 'a> {
    pub records: Vec<&'j Revised<'a>>,
    /// It starts with one of their lines, and holds them all with their marks. Other turns' lines may stand between.
    pub span: Range<u64>,
}

impl Line<'_> {
    pub(super) fn name(&self) -> Name {
        (self.turn.to_string(), self.key.to_string())
    }
}

impl<'a> Journal<'a> {
    pub fn read(bytes: &'a [u8]) -> Self {
        let mut journal = Self { ends_mid_line: bytes.last().is_some_and(|last| *last != b'\n'), ..Self::default() };
        let mut offset = 0;
        for text in bytes.split_inclusive(|byte| *byte == b'\n') {
            match Line::parse(text, offset) {
                Some(line) => journal.add(line),
                None if text.trim_ascii().is_empty() => {}
                None => journal.damaged_lines += 1,
            }
            offset += text.len() as u64;
        }
        journal
    }

    /// The latest revision of each of the agent's records.
    pub fn each_record(&self, visit: &mut dyn FnMut(Json<'_>)) {
        self.lines().for_each(|line| visit(line.record));
    }

    fn add(&mut self, line: Line<'a>) {
        if let Some(state) = State::named(&line.kind) {
            return self.add_mark(line, state);
        }
        match self.positions.get(&line.name()) {
            Some(position) => {
                let record = &mut self.records[*position];
                let earlier = std::mem::replace(&mut record.line, line);
                record.earlier.push(earlier);
            }
            None => {
                self.positions.insert(line.name(), self.records.len());
                self.records.push(Revised { line, earlier: Vec::new(), state: State::Standing });
            }
        }
    }

    fn add_mark(&mut self, mark: Line<'a>, state: State) {
        for key in mark.fields.get("keys").array() {
            if let Some(position) = self.positions.get(&(mark.turn.to_string(), key.text().into_owned())) {
                self.records[*position].state = state;
            }
        }
        self.marks.push(mark);
    }

    pub(super) fn find(&self, name: &Name) -> Option<&Revised<'a>> {
        self.positions.get(name).map(|position| &self.records[*position])
    }

    pub(super) fn header(&self) -> Option<&Line<'a>> {
        self.lines().find(|line| line.kind == kind::SESSION)
    }

    /// The last revision of each record.
    pub(super) fn lines(&self) -> impl Iterator<Item = &Line<'a>> {
        self.records.iter().map(|record| &record.line)
    }

    /// The turns, in the order in which they began.
    pub(super) fn groups(&self) -> Vec<Group<'_, 'a>> {
        let mut groups: Vec<Group<'_, 'a>> = Vec::new();
        let mut positions: HashMap<&str, usize> = HashMap::new();
        for record in self.records.iter().filter(|record| !record.line.is_aside()) {
            let position = *positions.entry(&record.line.turn).or_insert(groups.len());
            if position == groups.len() {
                // From its first revision, so that the records of a turn come in the same order when it is read alone.
                let start = record.earlier.first().unwrap_or(&record.line).offset;
                groups.push(Group { records: Vec::new(), span: start..start });
            }
            let group = &mut groups[position];
            group.records.push(record);
            group.span.end = group.span.end.max(record.line.end());
        }

        for mark in &self.marks {
            if let Some(position) = positions.get(mark.turn.as_ref()) {
                let span = &mut groups[*position].span;
                span.end = span.end.max(mark.end());
            }
        }
        groups
    }

    /// Each record here that `other` has too, and that one.
    pub fn counterparts<'b>(&self, other: &Journal<'b>) -> Vec<(&'a str, &'b str)> {
        self.lines()
            .filter_map(|line| Some((line.record.source(), other.find(&line.name())?.line.record.source())))
            .collect()
    }
}
