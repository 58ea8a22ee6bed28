//! Finds the JSON records in a stream of lines, whatever a crash or an editor did to it.

use std::{
    io::{self, BufRead, Read},
    ops::Range,
};

use recall_model::Account;
use serde::{Deserialize, Serialize};

use crate::json::Object;

/// A longer line is counted and passed over.
pub const MAX_LINE_BYTES: u64 = 128 << 20;

/// Each failed try can scan to the end of the line, so their number is bounded.
const MAX_RETRIES: usize = 32;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// One JSON object in a file.
pub struct Record<'a> {
    pub fields: &'a Object<'a>,
    pub source: &'a str,
    pub offset: u64,
}

impl Record<'_> {
    /// Where it is in the file.
    pub(crate) fn bytes(&self) -> Range<u64> {
        self.offset..self.offset + self.source.len() as u64
    }
}

/// What is known of a stream, as far as it has been read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scan {
    /// The lines that were damaged or too long.
    pub losses: Account,
    pub length: u64,
    /// The latest line has no end, so more of it may follow.
    pub is_mid_line: bool,
}

/// Reads a stream one line at a time.
pub struct Lines<R> {
    input: R,
    line: Vec<u8>,
    pub scan: Scan,
}

impl<R: BufRead> Lines<R> {
    /// `input` goes on from where `scan` ended.
    pub fn new(input: R, scan: Scan) -> Self {
        Self { input, line: Vec::new(), scan }
    }

    /// Calls `visit` with each record of the next line. Returns false if there is none.
    pub fn read(&mut self, visit: &mut dyn FnMut(&Record<'_>)) -> io::Result<bool> {
        let Self { input, line, scan } = self;
        line.clear();
        let length = input.take(MAX_LINE_BYTES + 1).read_until(b'\n', line)? as u64;
        if length == 0 {
            return Ok(false);
        }

        scan.is_mid_line = !line.ends_with(b"\n");
        let is_oversized = length > MAX_LINE_BYTES && scan.is_mid_line;
        if is_oversized {
            scan.losses.oversized += 1;
            scan.length += input.skip_until(b'\n')? as u64;
        } else {
            let is_intact = each_on_line(repaired(line), scan.length, visit);
            if !is_intact {
                scan.losses.damaged += 1;
            }
        }
        scan.length += length;
        Ok(true)
    }
}

/// Calls `visit` with each record.
pub fn each(input: impl BufRead, visit: &mut dyn FnMut(&Record<'_>)) -> io::Result<Scan> {
    let mut lines = Lines::new(input, Scan::default());
    while lines.read(visit)? {}
    Ok(lines.scan)
}

/// Where the whole records are on one line. Whatever lies between them is torn.
pub fn records_on(line: &[u8]) -> Vec<Range<usize>> {
    let mut copy = line.to_vec();
    let mut places = Vec::new();
    each_on_line(repaired(&mut copy), 0, &mut |record| {
        let start = record.offset as usize;
        places.push(start..start + record.source.len());
    });
    places
}

/// Blanks a BOM, NULs and invalid UTF-8 in place, so that offsets hold.
fn repaired(line: &mut [u8]) -> &str {
    if line.starts_with(BYTE_ORDER_MARK) {
        line[..BYTE_ORDER_MARK.len()].fill(b' ');
    }
    if memchr::memchr(0, line).is_some() {
        for nul in line.iter_mut().filter(|byte| **byte == 0) {
            *nul = b' ';
        }
    }

    let mut checked = 0;
    while let Err(error) = simdutf8::compat::from_utf8(&line[checked..]) {
        checked += error.valid_up_to();
        line[checked] = b'?';
    }
    // Every invalid byte is gone by now.
    simdutf8::basic::from_utf8(line).unwrap_or_default()
}

/// Returns whether the whole line was records.
fn each_on_line(line: &str, offset: u64, visit: &mut dyn FnMut(&Record<'_>)) -> bool {
    let mut start = 0;
    let mut failures = 0;
    while failures <= MAX_RETRIES {
        let mut stream = serde_json::Deserializer::from_str(&line[start..]).into_iter::<Object<'_>>();
        match stream.next() {
            None => break,
            Some(Ok(record)) => {
                let end = start + stream.byte_offset();
                if failures == 0 || is_whole_record(&record, &line[end..]) {
                    let source = line[start..end].trim_start();
                    let source_start = end - source.len();
                    visit(&Record { fields: &record, source, offset: offset + source_start as u64 });
                }
                start = end;
            }
            Some(Err(_)) => {
                failures += 1;
                start = line.ceil_char_boundary(start + 1);
            }
        }
        if failures > 0 {
            start = next_object(line, start);
        }
    }
    failures == 0
}

/// The first place at or after `from` where an object may start, or else the end of the line.
fn next_object(line: &str, from: usize) -> usize {
    match line[from..].find("{\"") {
        Some(distance) => from + distance,
        None => line.len(),
    }
}

/// Tells a record that follows a torn one from an object nested inside the torn one.
fn is_whole_record(record: &Object<'_>, after: &str) -> bool {
    let after = after.trim_start();
    record.has("timestamp") && (after.is_empty() || after.starts_with('{'))
}
