//! Makes a forgotten text quick to recognise again, after a backup was put back.
//!
//! A rule holds only a slow hash of its text, its "slow print", so that a backup does not help to guess it. A sweep
//! needs quick hashes, the "shortcuts", and making those takes the text itself. It can still be found where the
//! archive has a mask and the agent's own file has words.

use std::{
    collections::BTreeSet,
    io::{self, BufRead, BufReader},
    ops::Range,
};

use rayon::prelude::*;
use recall_archive::{ArchiveReader, Rule};
use recall_config::{DataFolder, private};
use recall_secrets::{ESCAPE_LEVELS, MASK, SlowPrint};

use crate::SourceFile;

/// The slow prints that nobody has looked for yet.
pub fn missing(rule: &Rule) -> Vec<SlowPrint> {
    rule.slow_prints().filter(|print| !rule.shortcuts.contains_key(&print.name())).cloned().collect()
}

pub fn make(
    folder: &DataFolder,
    archive: &ArchiveReader,
    prints: &[SlowPrint],
    sources: &[SourceFile],
) -> io::Result<()> {
    // A source that cannot be read offers no candidate.
    let found: Vec<_> = sources.par_iter().map(|source| masked_words(archive, source).unwrap_or_default()).collect();
    let candidates: BTreeSet<String> = found.into_iter().flatten().flat_map(spellings).collect();
    for print in prints {
        let mut fingerprints = Vec::new();
        if let Some(text) = candidates.iter().find(|text| print.is(text.as_bytes())) {
            fingerprints = Rule::load(folder)?.quick_masker().fingerprints(text, &private::random_hex(16)?);
        }
        Rule::save_shortcut(folder, print, &fingerprints)?;
    }
    Ok(())
}

fn masked_words(archive: &ArchiveReader, source: &SourceFile) -> io::Result<BTreeSet<String>> {
    let masked = archive.read(&source.key)?.whole_reader().split(b'\n');
    let mut words = BTreeSet::new();
    for (masked, whole) in masked.zip(BufReader::new(source.open_raw()?).split(b'\n')) {
        let masked = masked?;
        let whole = whole?;
        if masked == whole {
            continue;
        }
        for mask in masks_in(&masked) {
            if let Some(under) = whole.get(mask.clone())
                && *under != masked[mask]
            {
                words.insert(String::from_utf8_lossy(under).into_owned());
            }
        }
    }
    Ok(words)
}

/// Where each run of the mask's byte lies.
fn masks_in(line: &[u8]) -> Vec<Range<usize>> {
    let mut masks = Vec::new();
    let mut start = 0;
    for same_bytes in line.chunk_by(|left, right| left == right) {
        let end = start + same_bytes.len();
        if same_bytes[0] == MASK {
            masks.push(start..end);
        }
        start = end;
    }
    masks
}

/// As it stands, and with each level of JSON's escapes undone.
fn spellings(text: String) -> impl Iterator<Item = String> {
    let unescaped = |text: &String| serde_json::from_str(&format!("\"{text}\"")).ok();
    std::iter::successors(Some(text), unescaped).take(ESCAPE_LEVELS + 1)
}
