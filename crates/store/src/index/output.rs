//! What the index keeps of tool output: enough to pick the turns that may hold a passage, and how each command ended.

use foldhash::{HashSet, HashSetExt};
use recall_agents::{Outputs, without_colours};
use recall_model::{Agent, Deeds, Segment, Verdict, stable_number};
use sqlx::{AssertSqlSafe, SqliteConnection};

use super::text::compress;
use crate::{
    Result,
    search::{
        hash,
        tokens::{self, is_in_sequence},
    },
    sql::{self, insert},
};

/// The output of one turn or file, ready to insert.
#[derive(Default)]
pub struct Output {
    /// Each once, with spaces between them.
    words: String,
    /// A filter of the words that follow one another.
    pairs: Vec<u8>,
    /// The side files that it points to.
    spills: Vec<i64>,
    /// Its own name, if it is such a side file.
    spill: Option<i64>,
    is_clipped: bool,
    deeds: Option<PackedDeeds>,
}

struct PackedDeeds {
    has_failure: bool,
    has_decision: bool,
    compressed: Vec<u8>,
}

#[derive(Clone, Copy)]
pub(super) enum Owner {
    Turn { slot: i64 },
    File { id: i64 },
}

struct Collector {
    words: String,
    seen_words: HashSet<u64>,
    pairs: HashSet<u64>,
}

impl Output {
    pub fn of_segments(agent: Agent, segments: &[Segment], is_clipped: bool) -> Self {
        let outputs = Outputs::among(segments);
        let included: Vec<&Segment> = Segment::walk(segments).filter(|segment| outputs.include(segment)).collect();
        let mut collector = Collector::for_bytes(included.iter().map(|segment| segment.body.len()).sum());
        let mut spills = Vec::new();
        for segment in included {
            collector.add(&segment.body, segment.has_failed());
            spills.extend(segment.spill.as_deref().map(spill_number));
        }
        Self {
            spills,
            is_clipped,
            deeds: PackedDeeds::new(&recall_agents::deeds(agent, segments)),
            ..collector.finish()
        }
    }

    pub fn of_spill(name: &str, text: &str, is_clipped: bool) -> Self {
        let mut collector = Collector::for_bytes(text.len());
        collector.add(text, false);
        Self { spill: Some(spill_number(name)), is_clipped, ..collector.finish() }
    }

    /// Roughly the memory that it takes.
    pub fn weight(&self) -> usize {
        self.words.len() + self.pairs.len() + self.deeds.as_ref().map_or(0, |deeds| deeds.compressed.len())
    }

    fn is_empty(&self) -> bool {
        self.words.is_empty() && self.spills.is_empty() && self.deeds.is_none() && !self.is_clipped
    }
}

impl PackedDeeds {
    fn new(deeds: &Deeds) -> Option<Self> {
        (!deeds.is_empty()).then(|| Self {
            has_failure: deeds.runs.iter().any(|run| run.verdict == Verdict::Failed),
            has_decision: !deeds.decisions.is_empty(),
            compressed: compress(sql::json(deeds).as_bytes()),
        })
    }
}

impl Collector {
    /// With room for what is usual, since growing a set is slow.
    fn for_bytes(bytes: usize) -> Self {
        const BYTES_PER_WORD: usize = 64;
        const BYTES_PER_PAIR: usize = 16;
        const MAX_BYTES: usize = 1 << 20;
        let bytes = bytes.min(MAX_BYTES);
        Self {
            words: String::new(),
            seen_words: HashSet::with_capacity(bytes / BYTES_PER_WORD),
            pairs: HashSet::with_capacity(bytes / BYTES_PER_PAIR),
        }
    }

    fn add(&mut self, text: &str, has_failed: bool) {
        let mut previous = None;
        tokens::each(&without_colours(text), |token, shape, _| {
            let word = hash::of_word(token);
            if self.seen_words.insert(word) {
                self.words.extend([token, " "]);
            }
            if is_in_sequence(token, shape)
                && let Some(before) = previous.replace(word)
            {
                let pair = hash::of_pair(before, word);
                self.pairs.insert(pair);
                if has_failed {
                    self.pairs.insert(in_failure(pair));
                }
            }
        });
    }

    fn finish(self) -> Output {
        Output { words: self.words, pairs: hash::filter_of(self.pairs.into_iter()), ..Output::default() }
    }
}

/// What the filter also holds for a pair in the output of a call that failed.
pub(crate) fn in_failure(pair: u64) -> u64 {
    !pair
}

fn spill_number(name: &str) -> i64 {
    stable_number(&[name.as_bytes()])
}

/// None of the owners has an output in the index.
pub(super) async fn write(db: &mut SqliteConnection, mut outputs: Vec<(Owner, Output)>) -> Result<()> {
    outputs.retain(|(_, output)| !output.is_empty());
    if outputs.is_empty() {
        return Ok(());
    }
    let first: i64 = sqlx::query_scalar("SELECT coalesce(max(number), 0) + 1 FROM outputs").fetch_one(&mut *db).await?;

    insert(db, "INSERT INTO outputs", (first..).zip(&outputs), |mut row, (number, (owner, output))| {
        let (slot, file) = match *owner {
            Owner::Turn { slot } => (Some(slot), None),
            Owner::File { id } => (None, Some(id)),
        };
        row.push_bind(number).push_bind(slot).push_bind(file).push_bind(output.spill).push_bind(output.is_clipped);
    })
    .await?;

    let mut spills = Vec::new();
    let mut pairs = Vec::new();
    let mut words = Vec::new();
    let mut deeds = Vec::new();
    for (number, (_, output)) in (first..).zip(outputs) {
        spills.extend(output.spills.into_iter().map(|name| (number, name)));
        pairs.push((number, output.pairs));
        words.push((number, output.words));
        deeds.extend(output.deeds.map(|packed| (number, packed)));
    }
    insert(db, "INSERT INTO deeds", deeds, |mut row, (number, deeds)| {
        row.push_bind(number).push_bind(deeds.has_failure).push_bind(deeds.has_decision).push_bind(deeds.compressed);
    })
    .await?;
    insert(db, "INSERT OR IGNORE INTO spills", spills, |mut row, (number, name)| {
        row.push_bind(number).push_bind(name);
    })
    .await?;
    insert(db, "INSERT INTO output_pairs", pairs, |mut row, (number, pairs)| {
        row.push_bind(number).push_bind(pairs);
    })
    .await?;
    insert(db, "INSERT INTO output_words (rowid, words)", words, |mut row, (number, words)| {
        row.push_bind(number).push_bind(words);
    })
    .await
}

/// `keys` is a JSON list of the turns' keys.
pub(super) async fn remove_of_turns(db: &mut SqliteConnection, keys: &str) -> Result<()> {
    remove(db, "slot IN (SELECT slot FROM turns WHERE key IN (SELECT value FROM json_each(?)))", keys).await
}

pub(super) async fn remove_of_files(db: &mut SqliteConnection, ids: &[i64]) -> Result<()> {
    remove(db, "file IN (SELECT value FROM json_each(?))", &sql::json(ids)).await
}

async fn remove(db: &mut SqliteConnection, condition: &'static str, parameter: &str) -> Result<()> {
    let removal = sqlx::query_scalar(AssertSqlSafe(format!("DELETE FROM outputs WHERE {condition} RETURNING number")));
    let numbers: Vec<i64> = removal.bind(parameter).fetch_all(&mut *db).await?;
    if numbers.is_empty() {
        return Ok(());
    }
    for statement in [
        "DELETE FROM output_words WHERE rowid IN (SELECT value FROM json_each(?))",
        "DELETE FROM output_pairs WHERE number IN (SELECT value FROM json_each(?))",
        "DELETE FROM deeds WHERE number IN (SELECT value FROM json_each(?))",
        "DELETE FROM spills WHERE output IN (SELECT value FROM json_each(?))",
    ] {
        sqlx::query(statement).bind(sql::json(&numbers)).execute(&mut *db).await?;
    }
    Ok(())
}
