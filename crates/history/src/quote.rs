//! Reads from the archive the passage of each hit that the index of output led to.

use std::{collections::HashMap, io};

use rayon::prelude::*;
use recall_config::Config;
use recall_model::{Hit, Match, TurnId, Via};
use recall_store::{Result, TurnSource, search::Query};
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

async fn passages(history: &History, config: &Config, query: &Query, hits: &[Hit]) -> Result<HashMap<TurnId, BestMatch>> {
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
        Some(file) => originals.open(file)?,
        None => None,
    };
    let mut content = from_archive(&originals.archive, source, reader.as_mut())?.edited(source);
    content.drop_withdrawn();
    let best = pattern.best(texts(&content).filter(|text| text.is_output), &source.veil);
    Ok(best.map(|best| (source.id.clone(), best)))
}
