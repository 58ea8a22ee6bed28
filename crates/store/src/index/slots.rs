//! A turn's row number is its time, or the first free number after that.

use std::{collections::HashSet, ops::Range};

use recall_model::Millis;
use sqlx::{Row, SqliteConnection};

use crate::{Result, sql};

/// Many turns can share one time, so this much of a gap is remembered.
const REMEMBERED_SLOTS: usize = 64;

/// A free slot for each time. `times` are sorted, and so are the slots.
pub async fn assign(db: &mut SqliteConnection, times: &[Millis]) -> Result<Vec<i64>> {
    let query = sqlx::query_scalar("SELECT slot FROM turns WHERE slot IN (SELECT value FROM json_each(?))");
    let taken: Vec<i64> = query.bind(sql::json(times)).fetch_all(&mut *db).await?;
    let mut known_free: HashSet<i64> = times.iter().copied().collect();
    for slot in taken {
        known_free.remove(&slot);
    }

    let mut slots: Vec<i64> = Vec::with_capacity(times.len());
    for &time in times {
        let mut slot = match slots.last() {
            Some(previous) => time.max(previous + 1),
            None => time,
        };
        if !known_free.contains(&slot) {
            let gap = first_gap(db, slot).await?;
            slot = gap.start;
            known_free.extend(gap.take(REMEMBERED_SLOTS));
        }
        slots.push(slot);
    }
    Ok(slots)
}

/// The first run of free slots at or after `from`.
async fn first_gap(db: &mut SqliteConnection, from: i64) -> Result<Range<i64>> {
    let query = sqlx::query(
        "SELECT start, (SELECT min(slot) FROM turns WHERE slot > start) AS next_taken
         FROM (
             SELECT iif(
                 EXISTS (SELECT 1 FROM turns WHERE slot = ?1),
                 (SELECT slot + 1 FROM turns t
                  WHERE slot >= ?1 AND NOT EXISTS (SELECT 1 FROM turns WHERE slot = t.slot + 1)
                  ORDER BY slot LIMIT 1),
                 ?1
             ) AS start)",
    );
    let gap = query.bind(from).fetch_one(db).await?;
    let start: i64 = gap.try_get("start")?;
    let next_taken: Option<i64> = gap.try_get("next_taken")?;
    Ok(start..next_taken.unwrap_or(i64::MAX))
}
