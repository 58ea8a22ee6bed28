//! One vector for each turn, for search by meaning.
//!
//! They are in a file of their own, and keyed by a hash of the text that each was made from, so a new index keeps them.
//! The file is a run of records: the key in 8 little-endian bytes, then a signed byte for each dimension.

use std::{
    collections::HashSet,
    io::{self, BufReader, BufWriter, Read, Write},
    path::PathBuf,
};

use recall_config::{DataFolder, Lock, private};
use recall_model::Filter;
use sqlx::Connection;

use crate::{
    Reader, Result, View,
    index::opening,
    query::{Clause, responses},
    sql,
};

pub const DIMENSIONS: usize = 384;
const KEY_BYTES: usize = 8;
const RECORD_BYTES: usize = KEY_BYTES + DIMENSIONS;
const BUFFER_BYTES: usize = 1 << 18;
/// In a vector of length 1, next to no number is above 0.3, so this fills a byte.
const SCALE: f32 = 400.0;

#[derive(Clone, Debug)]
pub struct Vector(Box<[u8; DIMENSIONS]>);

/// The text that a turn's vector is made from.
pub struct Opening {
    pub key: i64,
    pub text: String,
}

/// How far the turns are from all having a vector.
pub struct Coverage {
    /// The keys that have none, newest first.
    pub missing: Vec<i64>,
    /// How many different openings there are.
    pub total: usize,
}

#[derive(Clone)]
pub struct Vectors {
    folder: DataFolder,
}

impl Vector {
    /// Only the direction of `numbers` counts.
    pub fn new(numbers: &[f32; DIMENSIONS]) -> Self {
        let length = numbers.iter().map(|number| number * number).sum::<f32>().sqrt();
        Self(Box::new(numbers.map(|number| ((SCALE * number / length).round() as i8).cast_unsigned())))
    }

    /// The cosine of the angle between the two.
    fn similarity(&self, other: &[u8]) -> f32 {
        let product = |(a, b): (&u8, &u8)| i32::from(a.cast_signed()) * i32::from(b.cast_signed());
        let sum: i32 = self.0.iter().zip(other).map(product).sum();
        sum as f32 / (SCALE * SCALE)
    }
}

impl Vectors {
    pub fn of(folder: &DataFolder) -> Self {
        Self { folder: folder.clone() }
    }

    fn path(&self) -> PathBuf {
        self.folder.join("meaning").join("vectors")
    }

    /// Hold it from reading a text until its vector is added, so that a `forget` cannot come in between.
    pub async fn lock(&self) -> io::Result<Lock> {
        self.folder.wait_for_lock("vectors").await
    }

    pub fn add(&self, vectors: &[(i64, Vector)], _held: &Lock) -> io::Result<()> {
        let mut records = Vec::new();
        for (key, vector) in vectors {
            records.extend(key.to_le_bytes());
            records.extend(*vector.0);
        }

        // A process that was killed may have left part of a record.
        let file = private::open(&self.path())?;
        let length = file.metadata()?.len();
        file.set_len(length - length % RECORD_BYTES as u64)?;
        private::open_to_append(&self.path())?.write_all(&records)
    }

    pub fn remove_all(&self, _held: &Lock) -> io::Result<()> {
        private::remove(&self.path())
    }

    /// Of each key's vector to `sought`.
    pub(crate) fn similarities(&self, sought: &Vector) -> io::Result<Vec<(i64, f32)>> {
        let mut found = Vec::new();
        self.each(|key, numbers| {
            found.push((key, sought.similarity(numbers)));
            Ok(())
        })?;
        Ok(found)
    }

    pub async fn coverage(&self, view: &View) -> Result<Coverage> {
        let mut missing = view.opening_keys().await?;
        let total = missing.len();
        let present = self.keys()?;
        missing.retain(|key| !present.contains(key));
        Ok(Coverage { missing, total })
    }

    /// Removes those whose text is gone, or is in an excluded project.
    pub async fn prune(&self, reader: &Reader) -> Result<()> {
        // Only the folder is looked for, since whoever holds the lock may be about to make the file.
        if !private::parent(&self.path()).exists() || !reader.index.exists() {
            return Ok(());
        }
        let _held = self.lock().await?;
        let wanted: HashSet<i64> = View::new(reader, None)?.opening_keys().await?.into_iter().collect();
        if self.keys()?.is_subset(&wanted) {
            return Ok(());
        }

        private::write_with(&self.path(), |file| {
            let mut kept = BufWriter::new(file);
            self.each(|key, numbers| {
                if wanted.contains(&key) {
                    kept.write_all(&key.to_le_bytes())?;
                    kept.write_all(numbers)?;
                }
                Ok(())
            })?;
            kept.flush()
        })?;
        Ok(())
    }

    fn keys(&self) -> io::Result<HashSet<i64>> {
        let mut keys = HashSet::new();
        self.each(|key, _| {
            keys.insert(key);
            Ok(())
        })?;
        Ok(keys)
    }

    fn each(&self, mut visit: impl FnMut(i64, &[u8]) -> io::Result<()>) -> io::Result<()> {
        let Some(file) = private::if_present(fs_err::File::open(self.path()))? else { return Ok(()) };
        let count = file.metadata()?.len() / RECORD_BYTES as u64;
        let mut file = BufReader::with_capacity(BUFFER_BYTES, file);
        let mut key = [0; KEY_BYTES];
        let mut numbers = [0; DIMENSIONS];
        for _ in 0..count {
            file.read_exact(&mut key)?;
            file.read_exact(&mut numbers)?;
            visit(i64::from_le_bytes(key), &numbers)?;
        }
        Ok(())
    }
}

impl View {
    /// Each once, newest first. Those of turns in the trash are among them.
    async fn opening_keys(&self) -> Result<Vec<i64>> {
        let selection = self.select(&Filter::default()).await?;
        let mut sql = Clause::new(
            "SELECT json_group_array(opening ORDER BY latest DESC)
            FROM (SELECT opening, max(slot) AS latest FROM turns t WHERE <selected> GROUP BY opening)",
        )
        .with("<selected>", selection.condition_with_trash())
        .into_sql();
        let keys: String = sql.build_query_scalar().fetch_one(&mut *self.index.connect().await?).await?;
        sql::from_json(&keys)
    }

    /// Those of `keys` that a turn still has.
    pub async fn openings(&self, keys: &[i64]) -> Result<Vec<Opening>> {
        let selection = self.select(&Filter::default()).await?;
        let mut sql = Clause::new(
            "SELECT opening, max(slot) FROM turns t WHERE opening IN <keys> AND <selected> GROUP BY opening",
        )
        .with_list("<keys>", &keys)
        .with("<selected>", selection.condition_with_trash())
        .into_sql();

        let mut db = self.index.connect().await?;
        let mut db = db.begin().await?;
        let found: Vec<(i64, i64)> = sql.build_query_as().fetch_all(&mut *db).await?;
        let (keys, slots): (Vec<i64>, Vec<i64>) = found.into_iter().unzip();
        let turns = self.summaries(&mut db, &selection.hidden, &slots).await?;
        let responses = responses(self, &mut db, &slots).await?;

        let mut openings = Vec::new();
        for (key, (turn, response)) in keys.into_iter().zip(turns.iter().zip(responses)) {
            openings.push(Opening { key, text: opening(&turn.prompt, &response.prose()) });
        }
        Ok(openings)
    }
}
