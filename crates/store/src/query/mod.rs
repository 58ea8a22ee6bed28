//! Questions about the history.

mod clause;
mod clones;
mod deeds;
pub(crate) mod fragments;
mod groups;
mod hidden;
mod places;
mod project_names;
mod resolve;
mod selection;
mod session_work;
mod sources;
mod stats;
mod summary;
mod turns;
mod usage;
mod withdrawn;

pub(crate) use clause::Clause;
pub use deeds::{DeedsWanted, TurnDeeds};
pub(crate) use groups::project_turns;
pub use hidden::Hidden;
pub use places::ChosenPlaces;
pub use resolve::Resolved;
pub(crate) use selection::Selection;
pub use session_work::SessionWork;
pub(crate) use sources::responses;
pub use sources::{Response, SessionFile, SubagentFile, TurnSource};
pub use stats::Stats;
pub use turns::Place;
pub use usage::{Billing, QUARTER_HOUR, SessionFacts, Spent, ToolCalls, TurnTime, Typed, UsageRows};
pub use withdrawn::Prompts;

use crate::{
    Reader, Result,
    sql::{self, Sql},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Page {
    pub offset: usize,
    pub limit: usize,
}

impl Page {
    pub const ALL: Self = Self { offset: 0, limit: usize::MAX };

    /// A `limit` of 0 means all.
    pub fn new(offset: usize, limit: usize) -> Self {
        Self { offset, limit: if limit == 0 { usize::MAX } else { limit } }
    }

    pub fn end(self) -> usize {
        self.offset.saturating_add(self.limit)
    }

    pub(crate) fn clause(self) -> Clause {
        Clause::new("LIMIT <limit> OFFSET <offset>")
            .with_count("<limit>", self.limit)
            .with_count("<offset>", self.offset)
    }
}

impl Reader {
    /// Runs a query that packs its answer into one JSON value. Rows would each be a trip from another thread.
    async fn json_value<T: serde::de::DeserializeOwned>(&self, mut sql: Sql) -> Result<T> {
        let mut db = self.index.connect().await?;
        let text: String = sql.build_query_scalar().fetch_one(&mut *db).await?;
        sql::from_json(&text)
    }

    /// Runs a `SELECT count(*)`.
    pub(crate) async fn count_rows(&self, mut sql: Sql) -> Result<usize> {
        let mut db = self.index.connect().await?;
        let count: i64 = sql.build_query_scalar().fetch_one(&mut *db).await?;
        Ok(count as usize)
    }
}
