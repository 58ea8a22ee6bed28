//! Reads from the archive the passage of each hit that the index of output led to.

use std::{
    collections::HashMap,
    io::{self, BufRead, Read},
};

use rayon::prelude::*;
use recall_agents::MAX_LINE_BYTES;
use recall_archive::ByteReader;
use recall_config::Config;
use recall_model::{Hit, Match, TurnId, Via};
use recall_store::{Result, TurnSource, search::Query};
use regex::bytes;
use tokio::task::spawn_blocking;

use crate::{
    History,
    originals::Originals,
    pattern::{BestMatch, Pattern},
    read::from_archive,
    texts::texts,
};

pub struct Quoted {
    pub hits: Vec<Hit>,
    /// How many did not hold the words after all, as when those are in a secret or were edited out.
    pub dropped: usize,
}

/// The first `wanted` of `hits` that stand.
pub async fn quote(history: &History, config: &Config, query: &Query, hits: Vec<Hit>, wanted: usize) -> Result<Quoted> {
    let mut quoted = Quoted { hits: Vec::new(), dropped: 0 };
    let mut hits = hits.into_iter();
    while quoted.hits.len() < wanted && hits.len() > 0 {
        let batch: Vec<Hit> = hits.by_ref().take(wanted - quoted.hits.len()).collect();
        let mut passages = passages(history, config, query, &batch).await?;
        for hit in batch {
            match passages.remove(&hit.turn.id) {
                Some(BestMatch { part, place, excerpt }) => {
                    quoted.hits.push(Hit { part, place, excerpt, message: String::new(), ..hit });
                }
                None if hit.via != Via::Output => quoted.hits.push(hit),
                None if hit.matched == Match::All => quoted.hits.push(Hit { via: Via::Words, ..hit }),
                None => quoted.dropped += 1,
            }
        }
    }
    Ok(quoted)
}

async fn passages(
    history: &History,
    config: &Config,
    query: &Query,
    hits: &[Hit],
) -> Result<HashMap<TurnId, BestMatch>> {
    let ids: Vec<TurnId> = hits.iter().filter(|hit| hit.via == Via::Output).map(|hit| hit.turn.id.clone()).collect();
    if ids.is_empty() {
        return Ok(HashMap::new());
    }
    let pattern = Pattern::words(query)?;
    let sources = history.sources_of(&ids).await?;
    let originals = Originals::of(history, config);
    let read_all = move || -> io::Result<_> {
        sources.par_iter().filter_map(|source| passage(&originals, source, &pattern).transpose()).collect()
    };
    Ok(spawn_blocking(read_all).await??)
}

fn passage(originals: &Originals, source: &TurnSource, pattern: &Pattern) -> io::Result<Option<(TurnId, BestMatch)>> {
    let mut reader = match &source.file {
        Some(file) => originals.open_part(file, source.span.clone())?,
        None => None,
    };
    let best_in = |turn: &TurnSource, reader: Option<&mut ByteReader>| -> io::Result<_> {
        let mut content = from_archive(&originals.archive, turn, reader)?.edited(turn);
        content.drop_withdrawn();
        let best = pattern.best(texts(&content).filter(|text| text.is_output), &turn.veil);
        Ok(best.map(|best| (turn.id.clone(), best)))
    };

    // A subagent's steps are placed among all of the turn's, and an edit is in none of its bytes.
    let is_all_in_span = source.subagents.is_empty() && source.edits.is_empty();
    if is_all_in_span
        && let Some((reader, clue)) = reader.as_mut().zip(pattern.clue.as_ref())
        && let Some(length) = length_to_last_clue(reader, clue)?
    {
        let start = TurnSource { span: source.span.start..source.span.start + length, ..source.clone() };
        if let Some(found) = best_in(&start, Some(reader))? {
            return Ok(Some(found));
        }
    }
    best_in(source, reader.as_mut())
}

/// To the end of the last line that holds `clue`. Parsing is most of a search, and later lines hold no passage.
fn length_to_last_clue(reader: &mut impl BufRead, clue: &bytes::Regex) -> io::Result<Option<u64>> {
    let mut line = Vec::new();
    let mut length = 0;
    let mut to_last_clue = None;
    while reader.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? > 0 {
        length += line.len() as u64;
        if clue.is_match(&line) {
            to_last_clue = Some(length);
        }
        line.clear();
    }
    Ok(to_last_clue)
}
