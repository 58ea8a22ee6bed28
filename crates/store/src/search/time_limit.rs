//! Bounds a search's time, in a way that cannot outlive the search.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use sqlx::{Sqlite, SqliteConnection, pool::PoolConnection};

use crate::Result;

const DEADLINE: Duration = Duration::from_secs(10);

/// A connection whose statements are interrupted at the deadline.
///
/// If it is dropped before [`Self::lift`], as when a browser gives up on a request, the work stops and the connection
/// is closed. Back in the pool, it would interrupt whatever used it next.
pub struct TimeLimit {
    db: PoolConnection<Sqlite>,
    is_abandoned: Arc<AtomicBool>,
    is_lifted: bool,
}

impl TimeLimit {
    pub async fn start(db: PoolConnection<Sqlite>) -> Result<Self> {
        let mut limit = Self { db, is_abandoned: Arc::default(), is_lifted: false };
        let is_abandoned = Arc::clone(&limit.is_abandoned);
        let started = Instant::now();
        let may_go_on = move || started.elapsed() < DEADLINE && !is_abandoned.load(Ordering::Relaxed);
        limit.db.lock_handle().await?.set_progress_handler(10_000, may_go_on);
        Ok(limit)
    }

    pub fn db(&mut self) -> &mut SqliteConnection {
        &mut self.db
    }

    pub async fn lift(mut self) -> Result<()> {
        self.db.lock_handle().await?.remove_progress_handler();
        self.is_lifted = true;
        Ok(())
    }
}

impl Drop for TimeLimit {
    fn drop(&mut self) {
        if !self.is_lifted {
            self.is_abandoned.store(true, Ordering::Relaxed);
            self.db.close_on_drop();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_abandoned_connection_does_not_go_back_to_the_pool() {
        const LONG_COUNT: &str =
            "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 50000) SELECT max(i) FROM n";
        let pool = crate::sql::pool().max_connections(1).connect("sqlite::memory:").await.unwrap();
        drop(TimeLimit::start(pool.acquire().await.unwrap()).await.unwrap());
        assert_eq!(sqlx::query_scalar::<_, i64>(LONG_COUNT).fetch_one(&pool).await.unwrap(), 50_000);
    }
}
