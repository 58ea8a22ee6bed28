//! Keeps one row per API response.
//!
//! Their ids are hashes, so a batch written straight into the table would rewrite a page for each
//! row, and a long import would write gigabytes. Reports are queued instead, and merged many at once.

use recall_model::{TurnId, Usage, stable_number};
use sqlx::{Connection, SqliteConnection};

use super::{Index, ResponseRow, write::advance_revision};
use crate::{QUARTER_HOUR, Result, sql::insert};

/// A merge sorts the queue in memory, which takes a few megabytes at this length.
const MAX_QUEUE_LENGTH: i64 = 30_000;

/// A response as one file reports it.
pub(super) struct Report<'a> {
    /// `None` if it is in none of the file's turns.
    pub turn: Option<&'a TurnId>,
    pub file: Option<i64>,
    pub response: &'a ResponseRow,
}

impl Report<'_> {
    /// A hash of all that usage tells apart, but for the length of the context, whose steps depend on the prices.
    fn bundle(&self) -> i64 {
        let Usage { at, model, is_fast, recorded_cost, .. } = &self.response.usage;
        let file = self.file.unwrap_or_default().to_le_bytes();
        let turn = self.turn.map_or("", TurnId::as_str);
        let quarter = at.div_euclid(QUARTER_HOUR).to_le_bytes();
        let billing = [u8::from(*is_fast), u8::from(recorded_cost.is_some())];
        stable_number(&[&file, turn.as_bytes(), &quarter, model.as_bytes(), &billing])
    }
}

impl Index {
    /// Counts the responses that are still queued, by this sweep or by one that was killed.
    pub async fn merge_responses(&self) -> Result<()> {
        let mut db = self.connect().await?;
        if queue_length(&mut db).await? > 0 {
            let mut transaction = db.begin_with("BEGIN IMMEDIATE").await?;
            merge(&mut transaction).await?;
            transaction.commit().await?;
        }
        Ok(())
    }
}

pub(super) async fn queue(db: &mut SqliteConnection, reports: Vec<Report<'_>>) -> Result<()> {
    insert(db, "INSERT INTO queued_responses", reports, |mut row, report| {
        let Usage { at, model, tokens, is_fast, recorded_cost, .. } = &report.response.usage;
        row.push_bind(report.response.id)
            .push_bind(report.turn.map(TurnId::as_str))
            .push_bind(report.file)
            .push_bind(at)
            .push_bind(model)
            .push_bind(tokens.input_tokens)
            .push_bind(tokens.output_tokens)
            .push_bind(tokens.cache_read_tokens)
            .push_bind(tokens.cache_write_tokens)
            .push_bind(tokens.cache_write_1h_tokens)
            .push_bind(is_fast)
            .push_bind(recorded_cost)
            .push_bind(report.bundle());
    })
    .await?;

    if queue_length(db).await? >= MAX_QUEUE_LENGTH {
        merge(db).await?;
    }
    Ok(())
}

/// Rows are numbered from 1 again once the queue is emptied.
async fn queue_length(db: &mut SqliteConnection) -> Result<i64> {
    Ok(sqlx::query_scalar("SELECT coalesce(max(rowid), 0) FROM queued_responses").fetch_one(db).await?)
}

/// Of several reports of one response, the last has the most output. A copy may have a later time.
async fn merge(db: &mut SqliteConnection) -> Result<()> {
    let keep_fullest = sqlx::query(
        "INSERT INTO responses SELECT * FROM queued_responses ORDER BY id, rowid
         ON CONFLICT DO UPDATE
         SET (turn_key, file, at, model, input, output, cache_read, cache_write, cache_1h, fast, cost, bundle) =
             (excluded.turn_key, excluded.file, excluded.at, excluded.model, excluded.input, excluded.output,
              excluded.cache_read, excluded.cache_write, excluded.cache_1h, excluded.fast, excluded.cost,
              excluded.bundle)
         WHERE (excluded.output, excluded.input, -excluded.at, coalesce(excluded.turn_key, ''), excluded.file)
            >= (output, input, -at, coalesce(turn_key, ''), file)",
    );
    keep_fullest.execute(&mut *db).await?;
    sqlx::query("DELETE FROM queued_responses").execute(&mut *db).await?;
    advance_revision(db).await
}

#[cfg(test)]
mod tests {
    use recall_model::Tokens;

    use super::*;
    use crate::sql;

    async fn database(folder: &tempfile::TempDir) -> SqliteConnection {
        let path = folder.path().join("index.db");
        sql::migrate(&path, super::super::MIGRATIONS).await.unwrap();
        SqliteConnection::connect_with(&sql::options(&path).pragma("wal_autocheckpoint", "0")).await.unwrap()
    }

    async fn report(db: &mut SqliteConnection, numbers: std::ops::Range<i64>, output: i64) {
        let response = |number: i64| ResponseRow {
            id: number.wrapping_mul(0x5851_f42d_4c95_7f2d),
            usage: Usage { tokens: Tokens { output_tokens: output, ..Tokens::default() }, ..Usage::default() },
        };
        let responses: Vec<_> = numbers.map(response).collect();
        let mut db = db.begin().await.unwrap();
        let reports = responses.iter().map(|response| Report { turn: None, file: Some(1), response }).collect();
        queue(&mut db, reports).await.unwrap();
        db.commit().await.unwrap();
    }

    async fn count_and_output(db: &mut SqliteConnection) -> (i64, i64) {
        sqlx::query_as("SELECT count(*), sum(output) FROM responses").fetch_one(db).await.unwrap()
    }

    #[tokio::test]
    async fn the_fullest_report_wins_within_a_merge_and_across_merges() {
        let folder = tempfile::tempdir().unwrap();
        let db = &mut database(&folder).await;
        for outputs in [[1, 7, 3], [5, 2, 6]] {
            for output in outputs {
                report(db, 0..2, output).await;
            }
            merge(db).await.unwrap();
            assert_eq!(count_and_output(db).await, (2, 14));
        }
    }

    #[tokio::test]
    async fn many_batches_write_little_more_than_they_keep() {
        let folder = tempfile::tempdir().unwrap();
        let db = &mut database(&folder).await;
        for start in (0..2 * MAX_QUEUE_LENGTH).step_by(500) {
            report(db, start..start + 500, 1).await;
        }
        assert_eq!(count_and_output(db).await, (2 * MAX_QUEUE_LENGTH, 2 * MAX_QUEUE_LENGTH));
        let kept: i64 = sqlx::query_scalar("PRAGMA page_count").fetch_one(&mut *db).await.unwrap();
        let (_, written, _): (i64, i64, i64) = sqlx::query_as("PRAGMA wal_checkpoint").fetch_one(db).await.unwrap();
        assert!(written < 5 * kept, "wrote {written} pages to keep {kept}");
    }
}
