//! Questions about the history.

pub(crate) mod fragments;
mod groups;
mod hidden;
mod places;
mod resolve;
mod selection;
mod sources;
mod stats;
mod turns;
mod usage;
mod withdrawn;

pub(crate) use groups::project_turns;
pub use hidden::Hidden;
pub use places::ChosenPlaces;
pub use resolve::Resolved;
pub(crate) use selection::Selection;
pub(crate) use sources::responses;
pub use sources::{Response, SessionFile, TurnSource};
pub use stats::Stats;
pub use turns::Place;
pub use usage::{Billing, SessionFacts, Spent, Typed, UsageRows};
pub use withdrawn::Prompts;

use crate::sql::Sql;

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

    pub(crate) fn push_to(self, sql: &mut Sql) -> &mut Sql {
        let [limit, offset] = [self.limit, self.offset].map(|count| i64::try_from(count).unwrap_or(i64::MAX));
        sql.push(" LIMIT ").push_bind(limit).push(" OFFSET ").push_bind(offset)
    }
}
