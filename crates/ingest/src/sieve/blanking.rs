//! The readers that take words out of a file. Every byte comes out at the offset where it went in.

use std::{
    io::{self, BufRead, BufReader, Read},
    ops::Range,
};

use memchr::memmem;
use recall_agents::{RecordShape, blank, records_on};
use recall_secrets::{Masker, Shape, keep_shape};

use super::{Bytes, plan::Plan};

/// Blanks and masks a file of JSON records.
pub struct Blanking {
    input: BufReader<Bytes>,
    plan: Plan,
    shape: &'static RecordShape,
    masker: Masker,
    /// Set for a source, whose agent may be halfway through a line: how much of it is archived already.
    archived: Option<u64>,
    /// Judges the folder that a torn record names.
    is_excluded: Box<dyn Fn(&str) -> bool>,
    line: io::Cursor<Vec<u8>>,
    offset: u64,
    has_ended: bool,
}

impl Blanking {
    pub fn new(
        input: Bytes,
        plan: Plan,
        shape: &'static RecordShape,
        masker: Masker,
        archived: Option<u64>,
        is_excluded: Box<dyn Fn(&str) -> bool>,
    ) -> Self {
        let line = io::Cursor::default();
        Self {
            input: BufReader::new(input),
            plan,
            shape,
            masker,
            archived,
            is_excluded,
            line,
            offset: 0,
            has_ended: false,
        }
    }

    fn next_line(&mut self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        if self.has_ended {
            return Ok(line);
        }
        self.input.read_until(b'\n', &mut line)?;
        let start = self.offset;
        self.offset += line.len() as u64;
        let mut ready = self.plan.judged_to.unwrap_or(u64::MAX);
        if !line.ends_with(b"\n") {
            self.has_ended = true;
            let whole_records_end = records_on(&line).last().map_or(0, |record| record.end as u64);
            ready = ready.min(start + whole_records_end);
        }
        self.sift(&mut line, start);
        if let Some(archived) = self.archived {
            // What is archived already must come out again, or the source would seem to have shrunk.
            let end = ready.max(archived);
            self.has_ended |= self.offset > end;
            line.truncate(usize::try_from(end.saturating_sub(start)).unwrap_or(usize::MAX));
        }
        Ok(line)
    }

    fn sift(&self, line: &mut [u8], start: u64) {
        let has_blanks = self.plan.blanked.range(start..start + line.len() as u64).next().is_some();
        if has_blanks || self.plan.blanks_torn || self.names_excluded_folder(line) {
            self.blank(line, start);
        }
        if self.masker.is_empty() {
            return;
        }
        let original = line.to_vec();
        if self.masker.mask(line) {
            let shape = Shape { structure: self.shape.structure, payloads: self.shape.payloads };
            for record in records_on(&original) {
                keep_shape(&original[record.clone()], &mut line[record], shape);
            }
        }
    }

    fn blank(&self, line: &mut [u8], start: u64) {
        let mut done = 0;
        for record in records_on(line) {
            self.blank_torn(line, done..record.start);
            done = record.end;
            if let Some(depth) = self.plan.blanked.get(&(start + record.start as u64)) {
                blank(&mut line[record], *depth, self.shape);
            }
        }
        self.blank_torn(line, done..line.len());
    }

    fn blank_torn(&self, line: &mut [u8], place: Range<usize>) {
        if self.plan.blanks_torn || self.names_excluded_folder(&line[place.clone()]) {
            for byte in &mut line[place] {
                if !byte.is_ascii_whitespace() {
                    *byte = b' ';
                }
            }
        }
    }

    fn names_excluded_folder(&self, bytes: &[u8]) -> bool {
        let field = format!("\"{}\":", self.shape.folder);
        memmem::find_iter(bytes, &field).any(|at| {
            let mut values = serde_json::Deserializer::from_slice(&bytes[at + field.len()..]).into_iter::<String>();
            values.next().is_some_and(|folder| folder.is_ok_and(|folder| (self.is_excluded)(&folder)))
        })
    }
}

impl Read for Blanking {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.line.fill_buf()?.is_empty() {
            self.line = io::Cursor::new(self.next_line()?);
        }
        self.line.read(into)
    }
}

/// Turns a whole file into spaces.
pub struct Spaces(pub Bytes);

impl Read for Spaces {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(into)?;
        for byte in &mut into[..length] {
            if *byte != b'\n' {
                *byte = b' ';
            }
        }
        Ok(length)
    }
}
