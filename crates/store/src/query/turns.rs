//! Lists and counts turns, and finds one by its id.

use recall_model::{Filter, Millis, SessionKey, TurnId, TurnSummary};
use sqlx::{Connection, SqliteConnection};

use super::{Clause, Page, hidden::Hidden};
use crate::{Error, Result, View, sql::Sql};

/// Where a turn stands in its session.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place {
    /// Counted from 1.
    pub number: usize,
    pub count: usize,
    pub previous: Option<TurnId>,
    pub next: Option<TurnId>,
}

impl View {
    /// Newest first.
    pub async fn turns(&self, filter: &Filter, page: Page) -> Result<Vec<TurnSummary>> {
        self.ordered_turns(filter, "DESC", page).await
    }

    /// In the order that they were typed.
    pub async fn session_turns(&self, session: &SessionKey, page: Page) -> Result<Vec<TurnSummary>> {
        self.ordered_turns(&Filter::of_session(session), "ASC", page).await
    }

    async fn ordered_turns(&self, filter: &Filter, direction: &str, page: Page) -> Result<Vec<TurnSummary>> {
        let selection = self.select(filter).await?;
        let text = format!(
            "SELECT t.slot FROM turns t WHERE <selected> ORDER BY t.sort_at {direction}, t.key {direction} <page>"
        );
        let mut sql =
            Clause::new(text).with("<selected>", selection.condition()).with("<page>", page.clause()).into_sql();

        let mut db = self.index.connect().await?;
        let mut db = db.begin().await?;
        let slots: Vec<i64> = sql.build_query_scalar().fetch_all(&mut *db).await?;
        self.summaries(&mut db, &selection.hidden, &slots).await
    }

    pub async fn count_turns(&self, filter: &Filter) -> Result<usize> {
        let is_unfiltered = *filter == Filter { only_prompts: filter.only_prompts, ..Filter::default() };
        if is_unfiltered && self.hides_nothing() {
            // SQLite counts a whole table without looking at its rows.
            let mut all = self.count_rows(Sql::new("SELECT count(*) FROM turns")).await?;
            if filter.only_prompts {
                let unprompted = self.count_rows(Sql::new("SELECT count(*) FROM turns WHERE NOT has_prompt")).await?;
                all = all.saturating_sub(unprompted);
            }
            let deleted = self.count_passing(&Filter { deleted: true, ..filter.clone() }).await?;
            return Ok(all.saturating_sub(deleted));
        }
        self.count_passing(filter).await
    }

    async fn count_passing(&self, filter: &Filter) -> Result<usize> {
        let selection = self.select(filter).await?;
        let count =
            Clause::new("SELECT count(*) FROM turns t WHERE <selected>").with("<selected>", selection.condition());
        self.count_rows(count.into_sql()).await
    }

    /// The turn that answers to `id`, which is whole. It may be a deleted one.
    pub async fn turn(&self, id: &TurnId) -> Result<TurnSummary> {
        let hidden = self.hidden().await?;
        let mut db = self.index.connect().await?;
        let mut db = db.begin().await?;
        let slot = slot_of(&mut db, &hidden, id).await?;
        self.summaries(&mut db, &hidden, &[slot]).await?.pop().ok_or_else(|| Error::NotFound(id.to_string()))
    }

    /// Turns typed before `before` that nothing answered, newest first. An agent answers a prompt together with
    /// the next one, so a turn counts only if it was rewound, or if no later turn was answered either.
    pub async fn unanswered_turns(&self, before: Millis) -> Result<Vec<TurnId>> {
        let selection = self.select(&Filter { before: Some(before), ..Filter::default() }).await?;
        let ids = Clause::new(
            "SELECT json_group_array(t.id ORDER BY t.sort_at DESC) FROM turns t
            WHERE t.file IS NOT NULL AND t.segment_count = 0 AND t.at > 0
                AND (t.rewound OR NOT EXISTS (
                    SELECT 1 FROM turns later
                    WHERE later.session = t.session AND later.sort_at > t.sort_at AND later.segment_count > 0))
                AND <selected>",
        )
        .with("<selected>", selection.condition());
        self.json_value(ids.into_sql()).await
    }

    pub async fn place(&self, turn: &TurnSummary) -> Result<Place> {
        let its_session = Filter { deleted: turn.deleted, ..Filter::of_session(&turn.session()) };
        let selection = self.select(&its_session).await?;
        let query =
            Clause::new("SELECT json_group_array(t.id ORDER BY t.sort_at, t.key) FROM turns t WHERE <selected>")
                .with("<selected>", selection.condition());
        let ids: Vec<TurnId> = self.json_value(query.into_sql()).await?;

        let at = ids.iter().position(|id| *id == turn.id).unwrap_or(0);
        Ok(Place {
            number: at + 1,
            count: ids.len(),
            previous: ids[..at].last().cloned(),
            next: ids.get(at + 1).cloned(),
        })
    }
}

/// The row of the turn that answers to `id`. Every read of one turn starts here.
pub(super) async fn slot_of(db: &mut SqliteConnection, hidden: &Hidden, id: &TurnId) -> Result<i64> {
    let mut sql = Clause::new(
        "SELECT slot FROM turns t
        WHERE key = coalesce((SELECT turn_key FROM sightings WHERE id = <id>), <id>) AND NOT <hidden>",
    )
    .with_text("<id>", id.as_str())
    .with("<hidden>", hidden.condition())
    .into_sql();
    let slot: Option<i64> = sql.build_query_scalar().fetch_optional(db).await?;
    slot.ok_or_else(|| Error::NotFound(id.to_string()))
}
