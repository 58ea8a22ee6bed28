//! Searches the archive itself, on all cores, newest first.

use std::{
    collections::{BTreeMap, HashMap},
    io::{self, BufRead},
    sync::{Mutex, PoisonError},
};

use rayon::prelude::*;
use recall_archive::{ArchiveReader, FileKey, Reader};
use recall_config::{Config, private::if_present};
use recall_model::{Excerpt, Filter, Hit, Match, Part};
use recall_store::{Result, TurnSource};
use tokio::task::spawn_blocking;

use crate::{
    History,
    pattern::{MAX_CLUE_BYTES, Pattern},
    read::from_archive,
    roots::{Root, roots},
};

/// So that one large file is shared among the cores.
const TURNS_PER_RUN: usize = 48;

/// The newest `wanted` hits, and one more if there are more.
pub async fn scan(
    store: &History,
    config: &Config,
    pattern: Pattern,
    filter: &Filter,
    wanted: usize,
) -> Result<Vec<Hit>> {
    let scan = Scan {
        archive: store.archive.clone(),
        roots: roots(&store.locations, config),
        turns: store.sources(filter).await?,
        pattern,

        wanted: wanted.saturating_add(1),
        found: Mutex::default(),
    };
    let found = spawn_blocking(move || {
        scan.run()?;
        let found = scan.found.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().take(scan.wanted);
        io::Result::Ok(found.map(|(position, best)| (scan.turns[position].id.clone(), best)).collect::<Vec<_>>())
    });
    let mut hits = Vec::new();
    for (id, (part, excerpt)) in found.await?? {
        hits.push(Hit { turn: store.turn(&id).await?, matched: Match::All, part, excerpt, message: String::new() });
    }
    Ok(hits)
}

struct Scan {
    archive: ArchiveReader,
    roots: Vec<Root>,
    /// Newest first.
    turns: Vec<TurnSource>,
    pattern: Pattern,

    wanted: usize,
    /// By position in `turns`.
    found: Mutex<BTreeMap<usize, (Part, Excerpt)>>,
}

impl Scan {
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
        let found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        found.len() >= self.wanted && found.range(..position).count() >= self.wanted
    }

    /// The turns of a run share a file.
    fn search(&self, run: &[usize]) -> io::Result<()> {
        let file = self.turns[run[0]].file.as_ref();
        let mut reader = file.map(|file| self.open(file)).transpose()?.flatten();
        if file.is_some() && reader.is_none() {
            return Ok(());
        }
        for position in run.iter().rev() {
            let turn = &self.turns[*position];
            if turn.edits.is_empty() && !reader.as_mut().map_or(Ok(true), |reader| self.may_match(turn, reader))? {
                continue;
            }
            let mut content = from_archive(&self.archive, turn, reader.as_mut())?.edited(turn);
            content.drop_withdrawn();
            if let Some(best) = self.pattern.best(&content, &turn.veil) {
                self.found.lock().unwrap_or_else(PoisonError::into_inner).insert(*position, best);
            }
        }
        Ok(())
    }

    fn open(&self, file: &FileKey) -> io::Result<Option<Reader>> {
        let source = self.roots.iter().find(|root| root.name == file.root()).map(|root| root.path.join(file.path()));
        Ok(if_present(self.archive.read(file))?.map(|archived| archived.reader(0..u64::MAX, source.as_deref())))
    }

    fn may_match(&self, turn: &TurnSource, reader: &mut Reader) -> io::Result<bool> {
        let Some(clue) = &self.pattern.clue else { return Ok(true) };
        reader.move_to(turn.span.clone());
        let mut holds_clue = holds(reader, clue)?;
        for (_, file) in &turn.subagents {
            holds_clue = holds_clue || self.open(file)?.map_or(Ok(false), |mut subagent| holds(&mut subagent, clue))?;
        }
        Ok(holds_clue)
    }
}

fn holds(reader: &mut Reader, clue: &regex::bytes::Regex) -> io::Result<bool> {
    let mut seam = Vec::new();
    loop {
        let chunk = reader.fill_buf()?;
        seam.extend_from_slice(&chunk[..chunk.len().min(MAX_CLUE_BYTES)]);
        if chunk.is_empty() || clue.is_match(&seam) || clue.is_match(chunk) {
            return Ok(!chunk.is_empty());
        }
        if chunk.len() > MAX_CLUE_BYTES {
            seam = chunk[chunk.len() - MAX_CLUE_BYTES..].to_vec();
        }
        seam.drain(..seam.len().saturating_sub(MAX_CLUE_BYTES));
        let length = chunk.len();
        reader.consume(length);
    }
}
