//! Searches the archive itself, on all cores, newest first.

use std::{
    collections::{BTreeMap, HashMap},
    io::{self, BufRead},
    sync::{Mutex, MutexGuard, PoisonError},
};

use rayon::prelude::*;
use recall_archive::{ByteReader, FileKey};
use recall_config::Config;
use recall_model::{Hit, Part, TurnId, Via};
use recall_store::{Result, SubagentFile, TurnSource};
use tokio::task::spawn_blocking;

use crate::{
    History,
    originals::Originals,
    pattern::{BestMatch, MAX_CLUE_BYTES, Pattern},
    read::from_archive,
    texts::texts,
};

/// So that one large file is shared among the cores.
const TURNS_PER_RUN: usize = 48;

/// The first `wanted` hits among `turns`, and one more if there are more.
pub async fn scan(
    history: &History,
    config: &Config,
    pattern: Pattern,
    turns: Vec<TurnSource>,
    wanted: usize,
) -> Result<Vec<Hit>> {
    let scan = Scan {
        originals: Originals::of(history, config),
        turns,
        pattern,
        wanted: wanted.saturating_add(1),
        found: Mutex::default(),
    };
    let found = spawn_blocking(move || scan.newest_matches()).await??;

    let mut hits = Vec::new();
    for (id, BestMatch { part, place, excerpt }) in found {
        let turn = history.turn(&id).await?;
        let via = if part == Part::Output { Via::Output } else { Via::Words };
        hits.push(Hit { via, part, place, excerpt, ..Hit::new(turn) });
    }
    Ok(hits)
}

struct Scan {
    originals: Originals,
    /// Newest first.
    turns: Vec<TurnSource>,
    pattern: Pattern,
    wanted: usize,
    /// By position in `turns`.
    found: Mutex<BTreeMap<usize, BestMatch>>,
}

impl Scan {
    fn newest_matches(self) -> io::Result<Vec<(TurnId, BestMatch)>> {
        self.run()?;
        let found = std::mem::take(&mut *self.found());
        let newest = found.into_iter().take(self.wanted);
        Ok(newest.map(|(position, best)| (self.turns[position].id.clone(), best)).collect())
    }

    fn found(&self) -> MutexGuard<'_, BTreeMap<usize, BestMatch>> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run(&self) -> io::Result<()> {
        let mut by_file: HashMap<Option<&FileKey>, Vec<usize>> = HashMap::new();
        for (position, turn) in self.turns.iter().enumerate() {
            by_file.entry(turn.file.as_ref()).or_default().push(position);
        }
        let mut runs: Vec<&[usize]> = by_file.values().flat_map(|turns| turns.chunks(TURNS_PER_RUN)).collect();
        runs.sort_unstable();

        let search = |run: &&[usize]| if self.has_enough_before(run[0]) { Ok(()) } else { self.search(run) };
        // The bridge hands them out in order, so the scan can stop once the newest turns have given enough.
        runs.iter().par_bridge().try_for_each(search)
    }

    fn has_enough_before(&self, position: usize) -> bool {
        let found = self.found();
        found.len() >= self.wanted && found.range(..position).count() >= self.wanted
    }

    /// The turns of a run share a file.
    fn search(&self, run: &[usize]) -> io::Result<()> {
        let mut reader = None;
        if let Some(file) = &self.turns[run[0]].file {
            let Some(opened) = self.originals.open(file)? else { return Ok(()) };
            reader = Some(opened);
        }

        for position in run.iter().rev() {
            let turn = &self.turns[*position];
            // An edit is not in the archive, so the raw bytes cannot rule out an edited turn.
            if turn.edits.is_empty()
                && let Some(reader) = &mut reader
                && !self.may_match(turn, reader)?
            {
                continue;
            }
            let mut content = from_archive(&self.originals.archive, turn, reader.as_mut())?.edited(turn);
            content.drop_withdrawn();
            if let Some(best) = self.pattern.best(texts(&content), &turn.veil) {
                self.found().insert(*position, best);
            }
        }
        Ok(())
    }

    fn may_match(&self, turn: &TurnSource, reader: &mut ByteReader) -> io::Result<bool> {
        let Some(clue) = &self.pattern.clue else { return Ok(true) };
        reader.move_to(turn.span.clone());
        if holds(reader, clue)? {
            return Ok(true);
        }
        for SubagentFile { file, .. } in &turn.subagents {
            if let Some(mut subagent) = self.originals.open(file)?
                && holds(&mut subagent, clue)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn holds(reader: &mut ByteReader, clue: &regex::bytes::Regex) -> io::Result<bool> {
    // The end of one chunk and the start of the next, since a clue may lie across them.
    let mut seam = Vec::new();
    loop {
        let chunk = reader.fill_buf()?;
        if chunk.is_empty() {
            return Ok(false);
        }
        seam.extend_from_slice(&chunk[..chunk.len().min(MAX_CLUE_BYTES)]);
        if clue.is_match(&seam) || clue.is_match(chunk) {
            return Ok(true);
        }

        if chunk.len() > MAX_CLUE_BYTES {
            seam = chunk[chunk.len() - MAX_CLUE_BYTES..].to_vec();
        }
        seam.drain(..seam.len().saturating_sub(MAX_CLUE_BYTES));
        let length = chunk.len();
        reader.consume(length);
    }
}
