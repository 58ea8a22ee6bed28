//! Finds the JSON records in a stream of lines, whatever a crash or an editor did to it.

use std::{
    io::{self, BufRead, Read},
    ops::Range,
};

use recall_model::Account;

use crate::json::Object;

/// A longer line is counted and passed over.
pub const MAX_LINE_BYTES: u64 = 128 << 20;

/// Each failed try can scan to the end of the line, so their number is bounded.
const MAX_RETRIES: usize = 32;

/// One JSON object in a file.
pub struct Record<'a> {
    pub fields: &'a Object<'a>,
    pub source: &'a str,
    pub offset: u64,
}

/// Calls `visit` with each record. Returns what was lost, and the stream's length.
pub fn each(mut input: impl BufRead, visit: &mut dyn FnMut(&Record<'_>)) -> io::Result<(Account, u64)> {
    let (mut losses, mut offset, mut line) = (Account::default(), 0, Vec::new());
    loop {
        line.clear();
        let length = input.by_ref().take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut line)? as u64;
        if length == 0 {
            return Ok((losses, offset));
        }
        if length > MAX_LINE_BYTES && !line.ends_with(b"\n") {
            losses.oversized += 1;
            offset += input.skip_until(b'\n')? as u64;
        } else if !each_on_line(repaired(&mut line), offset, visit) {
            losses.damaged += 1;
        }
        offset += length;
    }
}

/// Where the whole records are on one line. Whatever lies between them is torn.
pub fn records_on(line: &[u8]) -> Vec<Range<usize>> {
    let mut places = Vec::new();
    each_on_line(repaired(&mut line.to_vec()), 0, &mut |record| {
        places.push(record.offset as usize..record.offset as usize + record.source.len());
    });
    places
}

/// Blanks a BOM, NULs and invalid UTF-8 in place, so that offsets hold.
fn repaired(line: &mut [u8]) -> &str {
    if line.starts_with(b"\xef\xbb\xbf") {
        line[..3].fill(b' ');
    }
    if memchr::memchr(0, line).is_some() {
        line.iter_mut().filter(|byte| **byte == 0).for_each(|byte| *byte = b' ');
    }
    let mut checked = 0;
    while let Err(error) = simdutf8::compat::from_utf8(&line[checked..]) {
        checked += error.valid_up_to();
        line[checked] = b'?';
    }
    simdutf8::basic::from_utf8(line).unwrap_or_default()
}

/// Returns whether the whole line was records.
fn each_on_line(line: &str, offset: u64, visit: &mut dyn FnMut(&Record<'_>)) -> bool {
    let (mut start, mut failures) = (0, 0);
    while failures <= MAX_RETRIES {
        let mut stream = serde_json::Deserializer::from_str(&line[start..]).into_iter::<Object<'_>>();
        match stream.next() {
            None => break,
            Some(Ok(record)) => {
                let end = start + stream.byte_offset();
                if failures == 0 || is_whole_record(&record, &line[end..]) {
                    let source = line[start..end].trim_start();
                    visit(&Record { fields: &record, source, offset: offset + (end - source.len()) as u64 });
                }
                start = end;
            }
            Some(Err(_)) => {
                failures += 1;
                start = line.ceil_char_boundary(start + 1);
            }
        }
        if failures > 0 {
            start = line[start..].find("{\"").map_or(line.len(), |next| start + next);
        }
    }
    failures == 0
}

/// Tells a record that follows a torn one from an object nested inside the torn one.
fn is_whole_record(record: &Object<'_>, after: &str) -> bool {
    record.has("timestamp") && after.trim_start().chars().next().is_none_or(|next| next == '{')
}
