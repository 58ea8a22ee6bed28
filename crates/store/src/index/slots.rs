//! A turn's row number is its time, or the first free number after that.

use std::collections::{HashMap, HashSet};

use recall_model::Millis;
use sqlx::SqliteConnection;

use crate::{Result, sql};

/// A free slot for each time. `times` are sorted, and so are the slots.
pub async fn assign(db: &mut SqliteConnection, times: &[Millis]) -> Result<Vec<i64>> {
    let taken = sqlx::query_scalar("SELECT slot FROM turns WHERE slot IN (SELECT value FROM json_each(?))");
    let taken: HashSet<i64> = taken.bind(sql::json(times)).fetch_all(&mut *db).await?.into_iter().collect();
    let mut is_free: HashMap<i64, bool> = times.iter().map(|time| (*time, !taken.contains(time))).collect();
    let mut slots: Vec<i64> = Vec::with_capacity(times.len());
    for time in times {
        let mut slot = slots.last().map_or(*time, |previous| (*time).max(previous + 1));
        if is_free.get(&slot) != Some(&true) {
            let free = first_gap(db, slot).await?;
            slot = free.start;
            // Many turns can share one time, so remember some of the gap.
            is_free.extend(free.take(64).map(|slot| (slot, true)));
        }
        slots.push(slot);
    }
    Ok(slots)
}

async fn first_gap(db: &mut SqliteConnection, from: i64) -> Result<std::ops::Range<i64>> {
    let gap = sqlx::query_as(
        "SELECT start, (SELECT min(slot) FROM turns WHERE slot > start) FROM (
             SELECT iif(EXISTS (SELECT 1 FROM turns WHERE slot = ?1), (
                 SELECT slot + 1 FROM turns t
                 WHERE slot >= ?1 AND NOT EXISTS (SELECT 1 FROM turns WHERE slot = t.slot + 1) ORDER BY slot LIMIT 1
             ), ?1) AS start)",
    );
    let (start, end): (i64, Option<i64>) = gap.bind(from).fetch_one(db).await?;
    Ok(start..end.unwrap_or(i64::MAX))
}
