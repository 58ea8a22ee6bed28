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
use recall_agents::journal::Journal;
use recall_archive::{ArchiveReader, Rule};
use recall_config::{DataFolder, private};
use recall_secrets::{ESCAPE_LEVELS, MASK, SlowPrint};

use crate::{FoundStore, SourceFile, Sources, stores::whole_draft};

/// The slow prints that nobody has looked for yet.
pub fn missing(rule: &Rule) -> Vec<SlowPrint> {
    rule.slow_prints().filter(|print| !rule.shortcuts.contains_key(&print.name())).cloned().collect()
}

pub fn make(folder: &DataFolder, archive: &ArchiveReader, prints: &[SlowPrint], sources: &Sources) -> io::Result<()> {
    // A source that cannot be read offers no candidate.
    let in_files = sources.files.par_iter().map(|file| masked_words(archive, file));
    let in_stores = sources.stores.par_iter().map(|store| masked_words_in_store(archive, store));
    let found: Vec<_> = in_files.chain(in_stores).map(Result::unwrap_or_default).collect();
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
        words.extend(words_under_masks(&masked?, &whole?));
    }
    Ok(words)
}

fn masked_words_in_store(archive: &ArchiveReader, store: &FoundStore) -> io::Result<BTreeSet<String>> {
    let mut words = BTreeSet::new();
    store.each_session(&mut |_| true, &mut |session| {
        let Some(journal) = private::if_present(archive.read(&store.journal_key(archive, &session.id)))? else {
            return Ok(());
        };
        let (masked, whole) = (journal.read_all()?, whole_draft(&session));
        for (masked, whole) in Journal::read(&masked).counterparts(&Journal::read(whole.as_bytes())) {
            words.extend(words_under_masks(masked.as_bytes(), whole.as_bytes()));
        }
        Ok(())
    })?;
    Ok(words)
}

fn words_under_masks(masked: &[u8], whole: &[u8]) -> Vec<String> {
    if masked == whole {
        return Vec::new();
    }
    let differing =
        masks_in(masked).into_iter().filter_map(|mask| whole.get(mask.clone()).filter(|under| **under != masked[mask]));
    differing.map(|under| String::from_utf8_lossy(under).into_owned()).collect()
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
